"""The ways in which asking the model fails, told apart by what should happen next."""

import re


class ModelError(Exception):
    """This request has failed; others may yet succeed."""


class TransientError(ModelError):
    """The same request may succeed later."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnreachableError(TransientError):
    """No connection was made."""


class HaltError(ModelError):
    """No further request can succeed: a setting is wrong, or the budget is spent."""


class RefusedError(ModelError):
    """The server objects to something in the request. The message may name a parameter."""


class TooLongError(ModelError):
    """The prompt does not fit the window, whose size the server may have named."""

    def __init__(self, message: str, window: int = 0) -> None:
        super().__init__(message)
        self.window = window


class CutOffError(ModelError):
    """The reply ran out of room."""

    def __init__(self, message: str, partial: str = "") -> None:
        super().__init__(message)
        self.partial = partial


_TOO_LONG = re.compile(r"context[ _-]?(length|size|window)|maximum context|too long|too many tokens", re.IGNORECASE)
_WINDOW = re.compile(r"maximum context length is (\d{4,9})")
_UNKNOWN_MODEL = re.compile(
    r"model.{0,80}(not (be )?found|not exist|not a valid)|(unknown|invalid|unsupported|no such) model"
    r"|(supported|valid).{0,10} model (name|id)|model_not_found",
    re.IGNORECASE,
)
_NO_TOOLS = re.compile(r"support.{0,20}tool", re.IGNORECASE)


def status_failure(status: int, said: str, key_variable: str, retry_after: float) -> ModelError:
    """`said` is the server's own message."""
    message = f"The server answered {status}: {said.rstrip('.')}."
    cures = {
        401: f"Check the key in {key_variable}.",
        402: f"Top up the account behind {key_variable}.",
        403: f"Check that the key in {key_variable} may use this model, and any proxy on the way.",
        404: "Check REVIEWER_BASE_URL (it usually ends in /v1) and REVIEWER_MODEL.",
        405: "Check REVIEWER_BASE_URL (it usually ends in /v1).",
        407: "Check the credentials in HTTPS_PROXY or HTTP_PROXY.",
    }
    if _NO_TOOLS.search(said):  # OpenRouter says so with a 404, llama.cpp with a 500.
        return RefusedError(message)
    if status in cures:
        return HaltError(f"{message} {cures[status]}")
    if "insufficient_quota" in said:
        return HaltError(f"{message} {cures[402]}")
    if status in (408, 409, 429) or status >= 500:
        return TransientError(message, retry_after)
    if status == 413 or _TOO_LONG.search(said):
        window = int(named[1]) if (named := _WINDOW.search(said)) else 0
        return TooLongError(f"{message} Set REVIEWER_WINDOW to the server's real context size.", window)
    if _UNKNOWN_MODEL.search(said):
        return HaltError(f"{message} Check the model's name in REVIEWER_MODEL or --model.")
    return RefusedError(message)

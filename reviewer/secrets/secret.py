"""What every form of secret shares: the result, how a form is written down, and what marks a placeholder."""

import re
from typing import NamedTuple

PRIVATE_KEY = "a private key"
AWS_SECRET_KEY = "an AWS secret key"
AZURE_STORAGE_KEY = "an Azure storage key"
GOOGLE_API_KEY = "a Google API key"


class Secret(NamedTuple):
    kind: str
    spans: tuple[tuple[int, int], ...]  # None of them crosses a line end.
    certain: bool = True
    reported: bool = True  # False for what is masked only as a precaution.
    # Of the forms that found it. A finding's fingerprint is made of the earliest edition's secrets on its line,
    # so a wider form never renames a finding that is already on a pull request. Give new forms the next number.
    edition: int = 1


def verbose(expression: str) -> re.Pattern[str]:
    return re.compile(expression, re.VERBOSE | re.ASCII)


PLACEHOLDER = re.compile(
    r"""
      example | placeholder | change.?me | redacted | dummy | your[_-]
    | x{6} | 0{12} | \*{3}
    | ^[$%] \(? [a-z_]+ \b      # A variable: $TOKEN, $(token), %TOKEN%
    | ^uV3F3YluFJax1ckn         # The key in older AWS manuals, which does not say EXAMPLE
    | ^dXNlcm5hbWU6 | ^QWxhZGRpbj   # username:password and Aladdin:open sesame, in base64
    """,
    re.VERBOSE | re.IGNORECASE,
)

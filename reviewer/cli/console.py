"""Results go to stdout, and messages for people to stderr."""

from contextlib import suppress

import click

from reviewer.domain.errors import ReviewerError
from reviewer.report.escape import inert
from reviewer.secrets.masking import mask


def show(text: str = "", *, nl: bool = True) -> None:
    try:
        click.echo(text, nl=nl)
    except BrokenPipeError:  # The reader has left, as `head` does.
        raise
    except OSError as error:
        raise ReviewerError(f"stdout cannot be written: {error.strerror}. Send it somewhere else.") from None


def warn(message: str) -> None:
    with suppress(OSError):  # A full log should not cost the review.
        click.echo(inert(mask(message)), err=True)

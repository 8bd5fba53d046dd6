"""Messages for people, which go to stderr."""

import click

from reviewer.report.escape import inert
from reviewer.rules.secrets import mask


def warn(message: str) -> None:
    click.echo(inert(mask(message)), err=True)

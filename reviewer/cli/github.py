"""reviewer github"""

import signal
from pathlib import Path

import click

from reviewer.cli import INCOMPLETE
from reviewer.cli.console import warn
from reviewer.cli.options import config_option, review_options, watch_options
from reviewer.cli.output import output_options, parse_outputs, write_reports
from reviewer.cli.watch import watching
from reviewer.domain.errors import ReviewerError
from reviewer.github.board import Board
from reviewer.github.client import Client, GitHubError
from reviewer.github.event import read_event
from reviewer.github.flow import Run
from reviewer.github.runner import set_outputs

_EXIT_CODES = {"success": 0, "pending": 0, "failure": 1, "error": INCOMPLETE}


@click.command("github")
@click.option("--pr", "number", type=click.IntRange(1), metavar="N", help="The pull request.  [default: the event's]")
@click.option("--repo", "repository", metavar="OWNER/NAME", help="Its repository.  [default: GITHUB_REPOSITORY]")
@click.option(
    "--verdict-in",
    type=click.Choice(["job", "status"], case_sensitive=False),
    default="job",
    help="With status, exit 0 on any verdict that the commit status shows.  [default: job]",
)
@click.option("--bot-login", metavar="LOGIN", help="Who the token posts as.  [default: asked of GitHub]")
@click.option("--comment-on", metavar="high|medium|low|never", help="The lowest severity that goes inline.")
@config_option
@output_options
@review_options
@watch_options
def command(
    number: int | None,
    repository: str | None,
    verdict_in: str,
    bot_login: str | None,
    config: Path | None,
    format_: str,
    output: tuple[str, ...],
    trace: Path | None,
    verbose: bool,
    **flags: object,
) -> None:
    """Review a pull request, post the result and set the commit status `reviewer`.

    In GitHub Actions it acts on the current event: a pull request, a /reviewer comment or the merge queue.
    It needs GITHUB_TOKEN, and a clone of the repository as the working directory.
    """
    outputs, event = parse_outputs(output), read_event(number, repository)
    if event.number is None:
        warn("This is no new comment on a pull request; nothing was done.")
        return
    client = Client(event.repository, event.number, bot_login)
    board = Board(client, event, warn)
    # A cancelled job gets to fail its status.
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with watching(trace, verbose) as observe:
            result = Run(event, client, board, flags, config, observe, warn).start()
    except ReviewerError:
        raise
    except GitHubError as error:
        warn(f"error: {error}")
        raise click.exceptions.Exit(INCOMPLETE) from None
    finally:
        signal.signal(signal.SIGTERM, handler)
    for line in result.annotations:
        click.echo(line, err=format_ != "terminal")
    if result.run:
        write_reports(result.run, format_, outputs)
        set_outputs(report=next((path for kind, path in outputs if kind == "json"), ""))
    warn(result.message)
    # The status decides the exit code, since an override is in no report.
    if result.status and (verdict_in == "job" or board.status_refused):
        raise click.exceptions.Exit(_EXIT_CODES[result.status.state])

"""reviewer hook"""

import os
import sys
import time
import traceback
from pathlib import Path

import click

from reviewer.cli.console import show, warn
from reviewer.cli.options import config_option, review_options, watch_options
from reviewer.cli.output import write_reports
from reviewer.cli.watch import watching
from reviewer.domain import FileResult, Review
from reviewer.domain.errors import ReviewerError
from reviewer.engine.pipeline import prepare
from reviewer.git.repository import open_repository
from reviewer.git.text import decode_names
from reviewer.hook.install import install, uninstall
from reviewer.hook.push import pushed_refs, pushes
from reviewer.hook.review import DEFAULTS, review_pushes
from reviewer.knowledge.findings import remember_findings
from reviewer.report.summary import count
from reviewer.settings.schema import resolve_settings

_BYPASS = "To push without a review: git push --no-verify"


@click.group("hook")
def command() -> None:
    """Install, remove or run the pre-push hook."""


@command.command("install")
def install_command() -> None:
    """Review every push from this repository. An existing hook keeps working."""
    show(install())


@command.command("uninstall")
def uninstall_command() -> None:
    """Remove the hook, and put back the one that was there before."""
    show(uninstall())


@command.command("run")
@click.argument("remote", required=False)
@click.argument("url", required=False)
@config_option
@review_options
@watch_options
def run_command(
    remote: str | None, url: str | None, config: Path | None, trace: Path | None, verbose: bool, **flags: object
) -> None:
    """Review the commits that REMOTE lacks. Git or pre-commit runs this; by hand, it reviews HEAD.

    Here --timeout is 120 and --on-incomplete is warn, unless they are set.
    """
    started, reviews = time.monotonic(), []
    stdin = decode_names(sys.stdin.buffer.read()) if sys.stdin and not sys.stdin.isatty() else ""
    try:
        settings = resolve_settings(flags, DEFAULTS)
        with watching(trace, verbose) as observe, open_repository() as repository:
            refs = pushed_refs(stdin, by_git=url is not None)
            remote = remote or os.getenv("PRE_COMMIT_REMOTE_NAME") or repository.main_remote()
            found = pushes(repository, refs, remote, url or os.getenv("PRE_COMMIT_REMOTE_URL"))
            work = [(push, prepare(push.change, flags, config, DEFAULTS)) for push in found]
            if not work:
                warn("reviewer: this push has no new commits.")
                return
            settings = work[0][1].settings
            for (push, job), run in zip(work, review_pushes(repository, work, started, observe), strict=True):
                reviews.append(run.review)
                remember_findings(job.change, run.review, job.settings)
                warn(f"reviewer: {push.name}, {count(len(push.commits), 'new commit')}")
                write_reports(run, "terminal", ())
    except ReviewerError as error:
        raise type(error)(f"{error}\n{_BYPASS}") from None
    except KeyboardInterrupt:
        raise
    except BaseException:  # noqa: BLE001 - a crash is an incomplete review, which need not stop a push
        warn(f"{traceback.format_exc()}reviewer crashed.")
        reviews.append(Review(files=(FileResult("", "failed"),), on_incomplete=settings.on_incomplete))
    _conclude(reviews)


def _conclude(reviews: list[Review]) -> None:
    codes = {review.exit_code for review in reviews} - {0}
    if codes:
        warn(f"The push is {'blocked' if 1 in codes else 'stopped, as its review is incomplete'}. {_BYPASS}")
        raise click.exceptions.Exit(min(codes))
    if any(review.verdict == "incomplete" for review in reviews):
        warn("WARNING: this push was NOT fully reviewed, and goes ahead. To stop such pushes, set on_incomplete: fail.")

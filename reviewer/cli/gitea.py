"""reviewer gitea"""

from typing import Any

import click

from reviewer.cli.console import warn
from reviewer.cli.gate import gate_options, pull_request_options, run_gate_command, verdict_option
from reviewer.hosts.actions import write_report
from reviewer.hosts.event import find_target
from reviewer.hosts.gitea.api import Api
from reviewer.hosts.gitea.client import Gitea


@click.command("gitea")
@pull_request_options
@verdict_option
@gate_options
def command(number: int | None, repository: str | None, **options: Any) -> None:
    """Review a pull request on Gitea, post the result and set the commit status `reviewer`.

    In Gitea Actions it acts on the current event: a pull request or a /reviewer comment.
    It needs GITEA_TOKEN, GITEA_API_URL, and a clone of the repository as the working directory.
    """
    target = find_target(number, repository)
    if target is None:
        warn("The event is not a new comment on a pull request, so nothing was done.")
        return
    with Api() as api:
        gitea = Gitea(api, target.repository, target.number)
        run_gate_command(gitea, gitea.completed(target.trigger), write_report, **options)

"""Finds out which pull request a job of GitHub Actions or Gitea Actions is for, and what started it."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from reviewer.domain.errors import ReviewerError
from reviewer.gate.host import Trigger
from reviewer.hosts.payloads import Json, parse_comment


class Target(NamedTuple):
    repository: str
    number: int
    trigger: Trigger


def find_target(number: int | None, repository: str | None) -> Target | None:
    """Returns the pull request that the flags name, or else that of the Actions event.

    Returns None for a comment that is not new, or not on a pull request.
    """
    repository = repository or os.getenv("GITHUB_REPOSITORY")
    if number is not None:
        return Target(_checked(repository), number, Trigger())
    path = os.getenv("GITHUB_EVENT_PATH")
    if not path:
        raise ReviewerError("There is no Actions event here. Name the pull request: --pr N --repo OWNER/NAME.")
    try:
        event = json.loads(Path(path).read_bytes())
        return _target_of(event, _checked(repository or event.get("repository", {}).get("full_name")))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ReviewerError(f"GITHUB_EVENT_PATH names no readable event ({error!r}). Use --pr N instead.") from None


def _target_of(event: Json, repository: str) -> Target | None:
    if group := event.get("merge_group"):
        number = re.findall(r"/pr-(\d+)-[^/]*$", group["head_ref"])[0]
        return Target(repository, int(number), Trigger(queued=group["head_sha"]))
    if "comment" in event:
        return _target_of_comment(event, repository)
    if pull := event.get("pull_request"):
        return Target(repository, pull["number"], Trigger(head=pull["head"]["sha"]))
    name = os.getenv("GITHUB_EVENT_NAME", "current")
    raise ReviewerError(f"The {name} event has no pull request. Run on pull_request, or use --pr N.")


def _target_of_comment(event: Json, repository: str) -> Target | None:
    if event.get("action", "created") != "created":
        return None
    if pull := event.get("pull_request"):
        comment = parse_comment(event["comment"], inline=True)
        return Target(repository, pull["number"], Trigger(head=pull["head"]["sha"], comment=comment))
    if event.get("issue", {}).get("pull_request") is not None:
        comment = parse_comment(event["comment"], inline=False)
        return Target(repository, event["issue"]["number"], Trigger(comment=comment))
    return None


def _checked(repository: str | None) -> str:
    if not repository or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", repository):
        raise ReviewerError("Name the repository as OWNER/NAME, with --repo or GITHUB_REPOSITORY.")
    return repository

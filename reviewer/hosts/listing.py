"""Reads an item of a list of pull requests, which GitHub and Gitea give in the same form."""

from datetime import datetime

from reviewer.hosts.payloads import Json
from reviewer.team.history import ListedPull


def parse_listed_pull(data: Json, repository: str) -> ListedPull:
    return ListedPull(
        repository=repository,
        number=data["number"],
        url=data["html_url"],
        status="merged" if data.get("merged_at") else data["state"],
        updated_at=datetime.fromisoformat(data["updated_at"]),
    )

"""One merge request on GitLab, as the gate's Host."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from urllib.parse import quote

from reviewer.domain import Change, Finding
from reviewer.gate.host import Comment, Event, Host, InlineComment, Position, PullRequest, RefusedError
from reviewer.gate.markers import has_marker
from reviewer.hosts.gitlab import quick_actions
from reviewer.hosts.gitlab.api import Api, NotFoundError
from reviewer.hosts.gitlab.payloads import created_at, is_new_target, parse_merge_request, parse_note
from reviewer.hosts.gitlab.positions import find_position, position_json
from reviewer.hosts.payloads import Json
from reviewer.hosts.retries import find_posted, has_changed

_DEVELOPER = 30  # The lowest access level that may push.
_EDITS = """query($project: ID!, $iid: String!, $after: String) {
  project(fullPath: $project) { mergeRequest(iid: $iid) { notes(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id createdAt lastEditedAt lastEditedBy { id } }
  } } }
}"""


class GitLab(Host):
    sends_events = False
    dismissals_end_with_base = True

    def __init__(self, project: str, number: int) -> None:
        self._api = Api()
        self._number = number
        self._root = f"/projects/{quote(project, safe='')}"
        self._path = f"{self._root}/merge_requests/{number}"
        self._discussion_ids: dict[int, str] = {}  # By the id of each note that is part of a thread.
        self._versions: dict[str, Json] = {}  # With their diffs, by head commit.

    def pull_request(self) -> PullRequest:
        return parse_merge_request(self._api.call("GET", self._path), self._api.token)

    def comments(self) -> list[Comment]:
        comments = []
        for discussion in self._api.items(f"{self._path}/discussions"):
            first = discussion["notes"][0]
            thread = first["id"] if first.get("type") == "DiffNote" else None
            for note in discussion["notes"]:
                if note["system"] or note.get("internal"):  # A reply would make an internal note public.
                    continue
                if not discussion["individual_note"]:
                    self._discussion_ids[note["id"]] = discussion["id"]
                comments.append(self._comment(note, thread))
        return sorted(comments, key=lambda comment: comment.id)

    def events(self) -> list[Event]:
        events = []
        for version in self._api.items(f"{self._path}/versions"):
            events.append(Event("pushed", created_at(version), commit=version["head_commit_sha"]))
        for note in self._api.items(f"{self._path}/notes"):
            if is_new_target(note):
                events.append(Event("retargeted", created_at(note)))
        for data in self._api.items(f"{self._path}/resource_label_events"):
            if data["action"] == "add" and data["label"]:  # A deleted label is null.
                events.append(Event("labelled", created_at(data), data["label"]["name"]))
        return events

    def may_write(self, login: str) -> bool:
        for user in self._api.items(f"/users?username={quote(login)}"):
            with suppress(NotFoundError):
                member = self._api.call("GET", f"{self._root}/members/all/{user['id']}")
                return bool(member["state"] == "active" and member["access_level"] >= _DEVELOPER)
        return False

    def was_edited(self, comment: Comment) -> bool:
        note = self._api.call("GET", f"{self._path}/notes/{comment.id}")
        if note["updated_at"] == note["created_at"]:
            return False
        # Resolving a thread, a reaction and a push move that time too. Only GraphQL tells them from an edit.
        with suppress(LookupError, TypeError):  # It gives null for what the token may not see.
            for node in self._note_edits():
                if node["id"].endswith(f"/{comment.id}"):
                    return bool(node["lastEditedBy"] and node["lastEditedAt"] != node["createdAt"])
        raise RefusedError("GitLab's GraphQL API did not say whether the comment was edited.")

    def post(self, body: str, reply_to: Comment | None = None) -> Comment:
        path, thread = f"{self._path}/notes", None
        if reply_to and reply_to.id in self._discussion_ids:
            path, thread = f"{self._path}/discussions/{self._discussion_ids[reply_to.id]}/notes", reply_to.thread
        answer = self._api.call("POST", path, _text(body), already_done=lambda: find_posted(self, body))
        if isinstance(answer, Comment):
            return answer
        return self._comment(answer, thread)

    def edit(self, comment: Comment, body: str) -> None:
        path = f"{self._path}/notes/{comment.id}"
        self._api.call("PUT", path, _text(body), already_done=lambda: has_changed(self, comment))

    def delete(self, comment: Comment) -> None:
        self._api.call("DELETE", f"{self._path}/notes/{comment.id}")

    def positions(self, change: Change, findings: Sequence[Finding]) -> dict[str, Position]:
        version = self._version(change.head or "")
        files = {file.path: file for file in change.files}
        positions = {}
        for finding in findings:
            file = files.get(finding.path)
            if file and (position := find_position(version, file, finding)):
                positions[finding.fingerprint] = position
        return positions

    def post_review(self, head: str, body: str, comments: Sequence[InlineComment]) -> None:
        """Posts the discussions one by one, so that a refused position costs only its own."""
        refusals = []
        for comment in comments:
            try:
                self._open_discussion(head, comment)
            except RefusedError as refusal:
                refusals.append(refusal)
        if refusals:
            raise refusals[0]

    def resolve(self, threads: Sequence[Comment]) -> None:
        for comment in threads:
            self._api.call("PUT", f"{self._path}/discussions/{self._discussion_ids[comment.id]}", {"resolved": True})

    @cached_property
    def _login(self) -> str:
        return str(self._api.call("GET", "/user")["username"])

    @cached_property
    def _about(self) -> Json:
        """The merge request, for those of its fields that never change."""
        return dict(self._api.call("GET", self._path))

    def _comment(self, note: Json, thread: int | None) -> Comment:
        comment = parse_note(note, thread, self._about["web_url"])
        if has_marker(comment.body) and comment.author == self._login:
            return replace(comment, own=True, body=quick_actions.unescape(comment.body))
        return comment

    def _open_discussion(self, head: str, comment: InlineComment) -> None:
        discussion = _text(comment.body) | {"position": position_json(self._version(head), comment.position)}
        path = f"{self._path}/discussions"
        self._api.call("POST", path, discussion, already_done=lambda: find_posted(self, comment.body))

    def _version(self, head: str) -> Json:
        """Returns the newest version of the diff that ends at `head`, or an empty one."""
        if head not in self._versions:
            listed = self._api.items(f"{self._path}/versions")
            ids = [version["id"] for version in listed if version["head_commit_sha"] == head]
            self._versions[head] = self._api.call("GET", f"{self._path}/versions/{max(ids)}") if ids else {}
        return self._versions[head]

    def _note_edits(self) -> Iterator[Json]:
        project, _, _ = self._about["references"]["full"].rpartition("!")
        after = None
        while True:
            data = self._api.graphql(_EDITS, project=project, iid=str(self._number), after=after)
            page = data["project"]["mergeRequest"]["notes"]
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]


def _text(body: str) -> Json:
    return {"body": quick_actions.escape(body)}

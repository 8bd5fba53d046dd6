"""Comments that silence a rule on their own line or, where they stand alone, on the next."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ast_grep_py import SgRoot

from reviewer.domain import FileChange, Finding, Rejection, blocks, rejection_of, split_lines
from reviewer.domain.languages import PARSABLE, PROSE, language_of
from reviewer.domain.limits import MAX_SOURCE_CHARACTERS
from reviewer.settings.schema import TeamSettings

_MARKER = r"(?i)reviewer: ?ignore ?\["
_SILENCER = re.compile(_MARKER + r"([\w./, -]{1,300})\](.{0,300})")
_COMMENT_SIGNS = re.compile(r"(?:^|\s)(?:#|//|--|/\*|<!--|\{#|;|%)")
_QUOTED = re.compile(r"""(?<!\w)'[^']*'|"[^"]*["]""")
_PROSE_COMMENT_SIGNS = re.compile(r"<!--|^\s*\.\. ")


class _Silencer(NamedTuple):
    line: int
    target: int
    rule_ids: tuple[str, ...]
    reason: str
    code: tuple[str, ...]  # Its line and its target, which tell a silencer that only moved from a new one.
    new: bool = False


def silence(
    findings: Iterable[Finding], files: Iterable[FileChange], settings: TeamSettings
) -> tuple[tuple[Finding, ...], tuple[Rejection, ...], tuple[str, ...]]:
    """The findings that stay, those that are silenced, and a notice for each silencer that the change adds."""
    marked = {file.path: (file, found) for file in files if (found := _silencers(file))}
    kept, silenced, refused = [], dict[tuple[str, str, int], Rejection](), set()
    for finding in findings:
        covering = _covering(finding, *marked[finding.path]) if finding.path in marked else None
        if covering is None:
            kept.append(finding)
        elif covering.new and blocks(finding, settings.fail_on) and settings.new_silencers == "ignore":
            kept.append(finding)
            refused.add((finding.path, covering.line))
        else:
            silenced.setdefault((finding.rule_id, finding.path, finding.line), _rejection(finding, covering))
    notices = [
        f"This change adds a silencer for {', '.join(silencer.rule_ids)} at {path}:{silencer.line}."
        + (" A new silencer does not lift a blocking finding." if (path, silencer.line) in refused else "")
        for path, (_, silencers) in marked.items()
        for silencer in silencers
        if silencer.new
    ]
    return tuple(kept), tuple(silenced.values()), tuple(notices)


def _covering(finding: Finding, file: FileChange, silencers: list[_Silencer]) -> _Silencer | None:
    named = [silencer for silencer in silencers if finding.rule_id.lower() in silencer.rule_ids]
    if finding.side == "new":
        near = [one for one in named if one.target == finding.line or one.line == one.target == finding.end_line]
    else:  # A removed line can carry no comment, so its silencer stands where it was.
        lines = file.lines()
        index = next((index for index, line in enumerate(lines) if line.old == finding.line), 0)
        place = max((line.new or 0 for line in lines[:index]), default=0) + 1
        near = [one for one in named if place in (one.line, one.target)]
    return min(near, key=lambda silencer: silencer.new, default=None)


def _rejection(finding: Finding, silencer: _Silencer) -> Rejection:
    who = "a comment that this change adds" if silencer.new else "a comment"
    return rejection_of(finding, "silenced", f"silenced by {who}: {silencer.reason or 'no reason given'}")


def _silencers(file: FileChange) -> list[_Silencer]:
    now = _read(file.path, file.new_text)
    if not any(silencer.line in file.added for silencer in now):
        return now
    removed = Counter(one.code for one in _read(file.path, file.old_text) if one.line in file.removed)
    silencers = []
    for silencer in now:
        if silencer.line in file.added:
            removed[silencer.code] -= 1
        silencers.append(silencer._replace(new=silencer.line in file.added and removed[silencer.code] < 0))
    return silencers


def _read(path: str, text: str) -> list[_Silencer]:
    if not re.search(_MARKER, text):
        return []
    lines, silencers = split_lines(text), []
    for number, comment in _comments(path, text):
        for match in _SILENCER.finditer(comment):
            alone = not re.search(r"\w", lines[number - 1].partition(comment)[0])
            target = number + alone
            rule_ids = tuple(match[1].lower().replace(",", " ").split())
            reason = re.sub(r"(\*/\}?|-->|#\})$", "", match[2].strip()).strip(" :-")
            code = tuple(line.strip() for line in lines[number - 1 : target])
            silencers.append(_Silencer(number, target, rule_ids, reason, code))
    return silencers


def _comments(path: str, text: str) -> list[tuple[int, str]]:
    """Lines of comments, with their numbers. Without a grammar, a comment is what follows a usual sign."""
    language = language_of(path)
    if language in PARSABLE and language != "json" and len(text) <= MAX_SOURCE_CHARACTERS:
        nodes = SgRoot(text, language).root().find_all(regex=_MARKER)
        # Some grammars nest a comment's text in the comment; the outer node comes first, and wins.
        found = {
            number: line
            for node in reversed(nodes)
            if "comment" in node.kind()
            for number, line in enumerate(split_lines(node.text()), node.range().start.line + 1)
        }
        return sorted(found.items())
    signs = _PROSE_COMMENT_SIGNS if language in PROSE else _COMMENT_SIGNS
    return [
        (number, line[sign.start() :])
        for number, line in enumerate(split_lines(text), 1)
        if (sign := signs.search(_QUOTED.sub(lambda quoted: "_" * len(quoted[0]), line)))
    ]

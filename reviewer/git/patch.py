"""Makes a Change of a patch, with whole files where the folder has them before or after the patch."""

import codecs
import re
from dataclasses import replace

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchedFile, PatchSet

from reviewer.domain import Change, FileChange, Line, Snapshot, split_lines
from reviewer.errors import ReviewerError
from reviewer.git.diff import check_file_count
from reviewer.git.snapshots import MemorySnapshot
from reviewer.git.text import decode
from reviewer.limits import MAX_PATCH_BYTES, MAX_SOURCE_CHARACTERS

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_GIT_HEADER = re.compile(r"^diff --git (.*)\n((?:(?!diff |@@ ).*\n)*)", re.MULTILINE)
_PREFIX = re.compile(r"^[abciow12]/")
_ESCAPE = re.compile(rb'\\([0-3][0-7]{2}|[abtnvfr"\\])')


def patch_change(data: bytes, folder: Snapshot, tracked: Snapshot | None = None) -> Change:
    """`folder` gives the rules and the patched files; the model's tools see only `tracked` and the patch."""
    files = tuple(_with_whole_text(file, folder) for file in _parse(data))
    texts: dict[str, str | None] = {file.old_path: None for file in files if file.old_path}
    texts |= {file.path: None if file.deleted or file.visible is not None else file.new_text for file in files}
    return Change(files=files, new=MemorySnapshot(texts, tracked), trusted=folder)


def unquote_path(name: str) -> str:
    """Undoes git's C-style quoting."""
    if len(name) < 2 or not name[0] == name[-1] == '"':
        return name
    raw = _ESCAPE.sub(lambda match: codecs.decode(match[0], "unicode_escape").encode("latin-1"), name[1:-1].encode())
    return raw.decode(errors="replace")


def _parse(data: bytes) -> list[FileChange]:
    if len(data) > MAX_PATCH_BYTES:
        raise ReviewerError(f"The patch is over the limit of {MAX_PATCH_BYTES:,} bytes. Split it.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ReviewerError("The patch is UTF-16, as PowerShell's > saves it. Use `git diff --output=FILE`.")
    text = decode(data)
    if re.search(r"^\x1b\[[0-9;]*m(diff|---) ", text, re.MULTILINE):
        text = _COLOUR.sub("", text)
    if re.search(r"^diff --(cc|combined) ", text, re.MULTILINE):
        raise ReviewerError("The patch is a combined diff of a merge. Use `git diff FIRST_PARENT MERGE`.")
    names: dict[str, tuple[str, str]] = {}
    try:
        patch = PatchSet(_GIT_HEADER.sub(lambda header: _numbered(header, names), text.removesuffix("\n") + "\n"))
    except UnidiffParseError as error:
        raise ReviewerError(f"The patch is damaged or cut short: {str(error).partition(':')[0]}.") from None
    if text.strip() and not patch:
        raise ReviewerError("The input is not a unified diff. Make one with `git diff`.")
    check_file_count(len(patch))
    files = [_file(patched, *names.get(patched.path, _plain_names(patched))) for patched in patch]
    kept = [file.path for file in files if not file.deleted]
    if len(set(kept)) < len(kept):
        raise ReviewerError("The patch changes one file several times. Give the net change: `git diff BASE HEAD`.")
    return [file for file in files if not (file.deleted and file.path in set(kept))]


def _numbered(header: re.Match[str], names: dict[str, tuple[str, str]]) -> str:
    """Puts a number in place of a file's names, which unidiff misreads when they hold quotes, spaces or ` b/`."""
    pair, details = header.groups()
    moved = re.search(r"^(rename|copy) from (.*)\n\1 to (.*)", details, re.MULTILINE)
    middle = len(pair) // 2  # Without a move both halves are one name, so they are of one length.
    sides = re.search(r"^--- (.*?)\t?\n\+\+\+ (.*?)\t?$", details, re.MULTILINE)
    halves = sides.groups() if sides and "/dev/null" not in sides.groups() else (pair[:middle], pair[middle + 1 :])
    number = str(len(names))
    names[number] = (unquote_path(moved[2]), unquote_path(moved[3])) if moved else _unprefixed(*halves)
    if moved and moved[1] == "copy":
        names[number] = ("", names[number][1])
    details = re.sub(r"^(rename|copy) (from|to) .*\n", "", details, flags=re.MULTILINE)
    details = re.sub(r"^Binary files .* differ$", f"Binary files a/{number} and b/{number} differ", details, flags=re.M)
    details = re.sub(r"^--- (?!/dev/null).*", f"--- a/{number}", details, flags=re.MULTILINE)
    details = re.sub(r"^\+\+\+ (?!/dev/null).*", f"+++ b/{number}", details, flags=re.MULTILINE)
    return f"diff --git a/{number} b/{number}\n{details}"


def _unprefixed(old: str, new: str) -> tuple[str, str]:
    """Two names that are the same have no prefix, even where the top folder is called `a`."""
    old, new = unquote_path(old), unquote_path(new)
    return (old, new) if old == new else (_PREFIX.sub("", old), _PREFIX.sub("", new))


def _plain_names(patched: PatchedFile) -> tuple[str, str]:
    """`diff -u x.orig x` names a copy, not a move."""
    old, new = _unprefixed(patched.source_file, patched.target_file)
    path = (old if new == "/dev/null" else new).removeprefix("./")
    return path, path


def _file(patched: PatchedFile, old_path: str, path: str) -> FileChange:
    is_new = patched.source_file == "/dev/null" or not old_path
    file = FileChange(path, None if is_new else old_path, deleted=patched.target_file == "/dev/null")
    if patched.is_symlink or patched.is_submodule:
        return replace(file, unread="symlink" if patched.is_symlink else "submodule")
    if patched.is_binary_file:
        return replace(file, unread="binary")
    if any(max(hunk.source_start, hunk.target_start) > MAX_SOURCE_CHARACTERS for hunk in patched):
        return replace(file, unread="too large")
    lines = [
        Line(line.source_line_no, line.target_line_no, line.value.removesuffix("\n").removeprefix("\ufeff"))
        for hunk in patched
        for line in hunk
        if line.is_added or line.is_removed or line.is_context
    ]
    old = {line.old: line.text for line in lines if line.old}
    new = {line.new: line.text for line in lines if line.new}
    return replace(
        file,
        old_text=_padded(old),
        new_text=_padded(new),
        removed=frozenset(line.number for line in lines if line.mark == "-"),
        added=frozenset(line.number for line in lines if line.mark == "+"),
        visible=None if patched.source_file == "/dev/null" or file.deleted else frozenset(new),
    )


def _padded(lines: dict[int, str]) -> str:
    return "".join(f"{lines.get(number, '')}\n" for number in range(1, max(lines, default=0) + 1))


def _with_whole_text(file: FileChange, folder: Snapshot) -> FileChange:
    if file.visible is None:
        return file
    shown = file.lines()
    old = {line.old: line.text for line in shown if line.old}
    new = {line.new: line.text for line in shown if line.new}
    after, before = folder.read(file.path), folder.read(file.old_path) if file.old_path else None
    applied, unapplied = _holds(after, new), _holds(before, old)
    # Where both fit, as with lines added at the end, the side with more lines is the better evidence.
    if after is not None and applied and (not unapplied or len(new) >= len(old)):
        return replace(file, old_text=_other_side(after, file.added, file.removed, old), new_text=after, visible=None)
    if before is not None and unapplied:
        return replace(file, old_text=before, new_text=_other_side(before, file.removed, file.added, new), visible=None)
    return file


def _holds(text: str | None, expected: dict[int, str]) -> bool:
    lines = split_lines(text or "")
    return text is not None and all(lines[number - 1 : number] == [line] for number, line in expected.items())


def _other_side(text: str, taken_out: frozenset[int], put_in: frozenset[int], known: dict[int, str]) -> str:
    lines = [line for number, line in enumerate(split_lines(text), 1) if number not in taken_out]
    for number in sorted(put_in):
        lines.insert(number - 1, known[number])
    return "".join(f"{line}\n" for line in lines)

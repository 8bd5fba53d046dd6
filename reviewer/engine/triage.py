"""Decides, by code alone, which files of a change are reviewed."""

from reviewer.domain import FileChange, FileResult
from reviewer.domain.filekinds import is_data, is_notebook, set_aside
from reviewer.domain.languages import language_of
from reviewer.domain.limits import MAX_LINE_CHARACTERS, MAX_SOURCE_CHARACTERS
from reviewer.rules.policy import Policy

_OPAQUE = ("binary", "in Git LFS")
_EXCLUDE = "If it needs no review, add it to `exclude` in .reviewer.yml."
_CURES = {"not UTF-8": f"Save it as UTF-8. {_EXCLUDE}", "not in the patch": "Make the patch with `git diff --text`."}


def rescoped(file: FileChange, policy: Policy) -> FileChange:
    """A move is no way to bring code under rules that it has never met."""

    def standing(path: str) -> object:
        rules = [(rule.id, rule.severity, rule.description, rule.blocking) for rule in policy.rules_for(path)]
        return rules, language_of(path), bool(why_unwanted(path, policy))

    moved = file.old_path not in (None, file.path)
    return file.as_new() if moved and standing(file.path) != standing(file.old_path or "") else file


def triage(file: FileChange, policy: Policy) -> FileResult:
    if reason := why_unwanted(file.path, policy):
        return FileResult(file.path, "skipped", reason)
    if file.unread in ("symlink", "submodule") or (file.unread in _OPAQUE and not language_of(file.path)):
        return FileResult(file.path, "skipped", file.unread)
    if is_notebook(file.path) and (file.visible is not None or file.unread in _OPAQUE):
        return FileResult(file.path, "skipped", "a notebook whose cells cannot be told from their outputs")
    if obstacle := _obstacle(file):
        if file.deleted or (is_data(file.path) and obstacle not in _CURES):
            return FileResult(file.path, "skipped", obstacle)
        return FileResult(file.path, "failed", f"The file is {obstacle}. {_CURES.get(obstacle, _EXCLUDE)}")
    if not file.added and not file.removed:
        return FileResult(file.path, "skipped", _why_unchanged(file))
    return FileResult(file.path, "reviewed")


def why_unwanted(path: str, policy: Policy) -> str | None:
    return "excluded by the rules" if policy.excludes(path) else set_aside(path)


def _obstacle(file: FileChange) -> str | None:
    if file.unread:
        return file.unread
    if not file.added and not file.removed:
        return None
    if max(len(file.new_text), len(file.old_text)) > MAX_SOURCE_CHARACTERS:
        return f"over the limit of {MAX_SOURCE_CHARACTERS:,} characters"
    lines = file.new_text.split("\n")
    if any(len(lines[number - 1]) > MAX_LINE_CHARACTERS for number in file.added):
        return f"over the limit of {MAX_LINE_CHARACTERS:,} characters in a line"
    return None


def _why_unchanged(file: FileChange) -> str:
    if file.old_path is None or file.deleted:
        return "empty"
    if file.old_path != file.path:
        return "moved, not edited"
    return "only outputs or metadata changed" if is_notebook(file.path) else "only its mode or line ends changed"

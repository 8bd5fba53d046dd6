"""Turns a case into a change that holds its code and nothing else: no name, label, message or history."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from reviewer.domain import Change, Snapshot
from reviewer.domain.errors import ReviewerError
from reviewer.evaluation.cases import Files, LabelledCase
from reviewer.git.diff import diff_trees
from reviewer.git.process import output_of, start_git
from reviewer.git.repository import NotARepositoryError, Repository, open_repository
from reviewer.git.snapshots import TreeSnapshot


@contextmanager
def open_case(case: LabelledCase) -> Iterator[Change]:
    """Both sides are real git trees, so that context and tools work as in any review. Rules come from the old one."""
    with ExitStack() as stack:
        folder = case.repository or Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        if not case.repository:
            output_of(start_git(folder, "init", "--template="), "init")
        try:
            repository = stack.enter_context(open_repository(folder))
        except NotARepositoryError:
            raise ReviewerError(f"{folder} is not a git repository. Fix the `repository` path.") from None
        base = repository.commit(case.base) if case.base else repository.empty_tree()
        head = repository.commit(case.head) if case.head else base
        hidden = _hidden(case, (TreeSnapshot(repository, commit) for commit in (base, head)))
        if case.head:
            old, new = (_tree(repository, commit, hidden) for commit in (base, head))
        else:
            old = _tree(repository, base, case.before | hidden)
            new = _tree(repository, old, case.after | hidden)
        files = diff_trees(repository, old, new)
        yield Change(files=files, new=TreeSnapshot(repository, new), trusted=TreeSnapshot(repository, old))


def _hidden(case: LabelledCase, sides: Iterable[Snapshot]) -> Files:
    paths = {*case.before, *case.after, *(path for side in sides for path in side.paths())} if case.hide else set()
    hidden: Files = {}
    for name in case.hide:
        fitting = [path for path in paths if f"{path}/".startswith(f"{name}/") or fnmatchcase(path, name)]
        if not fitting:
            raise ReviewerError(f"hide: {name} fits no file.")
        hidden |= dict.fromkeys(fitting)
    return hidden


def _tree(repository: Repository, under: str, files: Files) -> str:
    if not files:
        return under
    entries = []
    for path, text in whole_texts(files, TreeSnapshot(repository, under)).items():
        if text is None:
            entries.append(f"0 {under}\t{path}\0")  # Mode 0 removes it, whatever the id.
        else:
            blob = repository.run("hash-object", "-w", "--stdin", stdin=text.encode(errors="replace"))
            entries.append(f"100644 {blob}\t{path}\0")
    index = {"GIT_INDEX_FILE": str(repository.scratch / "index")}
    repository.run("read-tree", under, env=index)
    repository.run("update-index", "-z", "--index-info", stdin="".join(entries).encode(), env=index)
    return repository.run("write-tree", env=index)


def whole_texts(files: Files, under: Snapshot) -> dict[str, str | None]:
    texts = {}
    for path, content in files.items():
        if isinstance(content, tuple):
            edits, content = content, under.read(path) or ""
            for edit in edits:
                if (count := content.count(edit.old)) != 1:
                    raise ReviewerError(f"{edit.old!r} is in {path} {count} times. An edit's `old` must be there once.")
                content = content.replace(edit.old, edit.new)
        texts[path] = content
    return texts

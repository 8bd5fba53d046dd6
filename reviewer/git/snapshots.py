"""The three places that a revision's files can be read from: a git tree, memory and a folder."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, cached_property
from itertools import islice
from pathlib import Path, PurePosixPath

from reviewer.domain import Match, Snapshot, digest, split_lines
from reviewer.domain.change import SearchMode, SnapshotView
from reviewer.domain.errors import ReviewerError
from reviewer.domain.filekinds import folders_above
from reviewer.domain.languages import language_of
from reviewer.domain.limits import MAX_FILE_BYTES
from reviewer.git.repository import Repository
from reviewer.git.search import grep_lines, grep_tree
from reviewer.git.text import text_of

MAX_MATCHES = 20_000  # For one needle; ten times as many for all together.
_MOST_SINGLE_FETCHES = 2


class TreeSnapshot:
    def __init__(self, repository: Repository, tree: str) -> None:
        self._repository = repository
        self._tree = tree
        self._fetched: set[str] = set()  # Globs.
        self._misses = Counter[str]()  # By file ending.

    @cached_property
    def _listing(self) -> tuple[dict[str, str], dict[str, str], list[str]]:
        files, links, submodules = {}, {}, []
        for entry in self._repository.run("ls-tree", "-r", "-z", "--full-tree", self._tree).split("\0"):
            about, _, path = entry.partition("\t")
            if about.startswith("100"):
                files[path] = about.rpartition(" ")[2]
            elif about.startswith("120"):
                links[path] = about.rpartition(" ")[2]
            elif about.startswith("160"):
                submodules.append(path)
        return files, links, submodules

    @cached_property
    def contents_digest(self) -> str:
        return digest(self._listing)

    def paths(self) -> Collection[str]:
        return self._listing[0].keys()

    def read(self, path: str) -> str | None:
        object_id = self._listing[0].get(path)
        if object_id and object_id in self._missing:
            # A few files are fetched singly. After that, more of their kind are likely to be read.
            name = PurePosixPath(path)
            glob = f"*{name.suffix or name.name}"
            self._misses[glob] += 1
            if self._misses[glob] > _MOST_SINGLE_FETCHES:
                self._prefetch([glob])
        return text_of(path, self._repository.blob(object_id, MAX_FILE_BYTES)) if object_id else None

    def is_link(self, path: str) -> bool:
        return not self._listing[1].keys().isdisjoint((*folders_above(path), path))

    def links(self) -> Collection[str]:
        return self._listing[1].keys()

    def link_target(self, path: str) -> str | None:
        object_id = self._listing[1].get(path)
        return text_of(path, self._repository.blob(object_id, MAX_FILE_BYTES)) if object_id else None

    def submodules(self) -> Collection[str]:
        return self._listing[2]

    def search(self, needles: Sequence[str], *, mode: SearchMode = "text", globs: Sequence[str] = ()) -> list[Match]:
        @cache
        def is_text(path: str) -> bool:
            return path in self.paths() and (language_of(path) is not None or self.read(path) is not None)

        if needles:
            self._prefetch(globs or ["*"])
        matches = grep_tree(self._repository, self._tree, needles, mode, globs)
        return _capped((match for match in matches if is_text(match.path)), needles)

    @cached_property
    def _missing(self) -> set[str]:
        return self._repository.missing_objects(self._tree) if self._repository.is_partial else set()

    def _prefetch(self, globs: Sequence[str]) -> None:
        if self._missing and not self._fetched.issuperset(globs):
            self._repository.prefetch(self._repository.empty_tree(), self._tree, globs)
            self._fetched.update(globs)


class MemorySnapshot:
    """Texts laid over another snapshot, if there is one. None stands for a deleted file."""

    def __init__(self, files: Mapping[str, str | None], under: Snapshot | None = None) -> None:
        self._files = files
        self._under = under

    @cached_property
    def _paths(self) -> dict[str, None]:
        every = (*(self._under.paths() if self._under else ()), *self._files)
        return {path: None for path in every if self._files.get(path, "") is not None}

    @cached_property
    def contents_digest(self) -> str:
        return digest(dict(self._files), self._under and self._under.contents_digest)

    def paths(self) -> Collection[str]:
        return self._paths.keys()

    def read(self, path: str) -> str | None:
        return self._files.get(path) if path in self._files or not self._under else self._under.read(path)

    def is_link(self, path: str) -> bool:
        return path not in self._files and self._under is not None and self._under.is_link(path)

    def links(self) -> Collection[str]:
        return [path for path in self._under.links() if path not in self._files] if self._under else ()

    def link_target(self, path: str) -> str | None:
        return self._under.link_target(path) if self._under and path not in self._files else None

    def submodules(self) -> Collection[str]:
        return self._under.submodules() if self._under else ()

    def search(self, needles: Sequence[str], *, mode: SearchMode = "text", globs: Sequence[str] = ()) -> list[Match]:
        if not needles:
            return []
        below = self._under.search(needles, mode=mode, globs=globs) if self._under else ()
        lines = []
        for path, text in self._files.items():
            if not globs or any(_fits(path, glob) for glob in globs):
                lines += [Match(path, number, line) for number, line in enumerate(split_lines(text or ""), 1)]
        if mode == "regex":  # Python's engine cannot be stopped once a pattern runs away; git's can.
            own = [lines[index] for index in grep_lines([line.text for line in lines], needles)]
        else:
            any_needle = "|".join(map(re.escape, needles))
            pattern = re.compile(rf"(?<!\w)(?:{any_needle})(?!\w)" if mode == "word" else any_needle)
            own = [line for line in lines if pattern.search(line.text)]
        return _capped(sorted([*own, *(match for match in below if match.path not in self._files)]), needles)


class FolderSnapshot(SnapshotView):
    """Files on disk, for the rules of uncommitted work. Only what `tracked` knows is listed or searched."""

    def __init__(self, root: Path, tracked: Snapshot | None = None) -> None:
        super().__init__(tracked or MemorySnapshot({}))
        self._root = root
        self._is_symlink = cache(lambda path: (root / path).is_symlink())  # Asked for each folder, again and again.

    @property
    def contents_digest(self) -> str:
        return digest(self._under.contents_digest, [self.read(path) for path in self.paths()])

    def read(self, path: str) -> str | None:
        file = self._root / path
        try:
            if not file.is_file():  # A sparse checkout tracks files that are not on disk.
                return self._under.read(path)
            if self.is_link(path) or not file.resolve().is_relative_to(self._root.resolve()):
                return None
            return text_of(path, file.read_bytes() if file.stat().st_size <= MAX_FILE_BYTES else None)
        except ValueError:  # No file can have that name.
            return None
        except OSError as error:
            raise ReviewerError(f"{path}: {error.strerror}") from error

    def is_link(self, path: str) -> bool:
        return any(self._is_symlink(part) for part in (*folders_above(path), path) if part)


def _fits(path: str, glob: str) -> bool:
    """As in git, a glob may also name a folder."""
    return fnmatchcase(path, glob) or path.startswith(f"{glob.rstrip('/')}/")


def _capped(matches: Iterable[Match], needles: Sequence[str]) -> list[Match]:
    """Words are counted apart, so that a common one does not crowd out the rare ones."""
    wanted, counts = set(needles), Counter[str]()

    def has_room(match: Match) -> bool:
        words = wanted.intersection(re.findall(r"[\w$]+", match.text))
        counts.update(words)
        return min((counts[word] for word in words), default=0) <= MAX_MATCHES

    return list(islice(filter(has_room, matches), MAX_MATCHES * min(len(needles), 10)))

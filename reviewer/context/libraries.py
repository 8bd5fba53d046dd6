"""Finds the locked versions of the libraries that a file imports."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from reviewer.context.imports import above
from reviewer.context.lookup import Lookup
from reviewer.context.names import Source

_Pairs = Iterable[tuple[str, str]]

_PLAIN = re.compile(r"[\w@./+!~-]{1,100}")  # Anything else is no name or version.
_TOML = re.compile(r'^name = "(.+)"\nversion = "(.+)"', re.MULTILINE)
_CARGO = re.compile(rf"{_TOML.pattern}\nsource", re.MULTILINE)  # The workspace's own crates have no source.
_PINNED = re.compile(r"^([\w.-]+)(?:\[.*\])? *===? *([\w.+!-]+)(?![\w.*])", re.MULTILINE)
_YARN = re.compile(r'^"?(@?[^@\s"]+)@.*:\n +version:? "?([^"\s]+)', re.MULTILINE)
_PNPM = re.compile(r"^ +'?([^\s']+)'?:\n +specifier: .*\n +version: (\d[^\s(]*)", re.MULTILINE)
_BUN = re.compile(r'^ +"([^"]+)": \["\1@(\d[^"]*)"', re.MULTILINE)
_GO = re.compile(r"^(?:require |replace |\s+)(\S+)(?: \S+)??(?: => \S+)? (v\d\S*)(?: *//.*)?$", re.MULTILINE)
# Python packages that are not installed under the name by which they are imported.
_DISTRIBUTIONS = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv_python",
    "git": "gitpython",
    "pil": "pillow",
    "psycopg2": "psycopg2_binary",
    "rest_framework": "djangorestframework",
    "skimage": "scikit_image",
    "sklearn": "scikit_learn",
}


def _npm(text: str) -> _Pairs:
    lock = json.loads(text)
    for place, entry in (lock.get("packages") or lock["dependencies"]).items():
        if place.count("node_modules/") == bool(lock.get("packages")) and "version" in entry:
            yield place.rpartition("node_modules/")[2], entry["version"]


def _pipenv(text: str) -> _Pairs:
    lock = json.loads(text)
    entries = lock.get("develop", {}) | lock.get("default", {})
    return ((name, entry["version"].lstrip("=")) for name, entry in entries.items() if "version" in entry)


def _go(text: str) -> _Pairs:
    return dict(_GO.findall(text)).items()  # A replacement follows its requirement.


# By the way in which a language writes its imports. In one folder, the first that exists counts.
_LOCK_FILES: dict[str, dict[str, Callable[[str], _Pairs]]] = {
    "python": {
        **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"), _TOML.findall),
        "Pipfile.lock": _pipenv,
        **dict.fromkeys(("requirements.txt", "requirements/base.txt", "constraints.txt"), _PINNED.findall),
    },
    "script": {
        **dict.fromkeys(("package-lock.json", "npm-shrinkwrap.json"), _npm),
        "pnpm-lock.yaml": _PNPM.findall,
        "yarn.lock": _YARN.findall,
        "bun.lock": _BUN.findall,
    },
    "go": {"go.mod": _go},
    "path": {"Cargo.lock": _CARGO.findall},
}


class Libraries:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._locked: dict[str, dict[str, str]] = {}

    def of(self, source: Source) -> Iterator[tuple[str, str]]:
        """Yields the nearest lock file that has it, with a line such as `requests 2.32.3`, for each library."""
        style = source.grammar.imports
        readers = _LOCK_FILES.get(style, {}) if style != "path" or source.path.endswith(".rs") else {}
        locks = [path for path in above(source.path, readers) if path in self._lookup.snapshot.paths()]
        if not locks:
            return
        for names in _imported(source):
            known = ((lock, self._read(lock, readers).get(_normal(name))) for lock in locks for name in names)
            if found := next(((lock, line) for lock, line in known if line), None):
                yield found

    def _read(self, path: str, readers: dict[str, Callable[[str], _Pairs]]) -> dict[str, str]:
        if path not in self._locked:
            read = next(read for name, read in readers.items() if path.endswith(name))
            versions: dict[str, set[str]] = defaultdict(set)
            try:
                for name, version in read(self._lookup.source(path).text):
                    if _PLAIN.fullmatch(name) and _PLAIN.fullmatch(version):
                        versions[name].add(version)
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                versions.clear()  # A broken lock file locks nothing.
            self._locked[path] = {_normal(name): f"{name} {' or '.join(sorted(own))}" for name, own in versions.items()}
        return self._locked[path]


def _normal(name: str) -> str:
    return re.sub(r"[-._]+", "_", name.lower())


def _imported(source: Source) -> Iterator[list[str]]:
    """Yields for each import the names that its library may have, the likeliest first."""
    if source.path.endswith(".rs"):  # A crate can be named without an import.
        yield from ([name] for name in sorted(set(re.findall(r"(?<![\w:])(\w+)::", "\n".join(source.code)))))
    for found in source.imports:
        if found.module and not found.module.startswith("/"):
            parts = found.module.split("/")
            if source.grammar.imports != "python":
                yield ["/".join(parts[:length]) for length in range(len(parts), 0, -1)]
            elif parts[0] not in sys.stdlib_module_names:
                first, parts = parts[0].lower(), [*parts, found.name]
                names = ["_".join(parts[:length]) for length in (3, 2, 1)]
                yield [*names, _DISTRIBUTIONS.get(first, first), f"py{first}", f"python_{first}"]

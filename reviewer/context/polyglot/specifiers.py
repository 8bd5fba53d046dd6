"""Finds the file behind a JavaScript import: by relative path, through tsconfig, or in a workspace package."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from reviewer.context.outline import Files
from reviewer.context.paths import is_aside

_ENDINGS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts")
_COMPILED = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_BUILT = re.compile(r"^(\./)?(dist|build|lib|out)/((esm|cjs|types|src)/)?")
_CONFIGS = ("tsconfig.json", "tsconfig.app.json", "jsconfig.json", "tsconfig.base.json")
_STRING_OR_EXTRA = re.compile(r'("(?:[^"\\\n]|\\.)*+")|//[^\n]*|/\*.*?(?:\*/|\Z)|,(?=\s*+[]}])', re.DOTALL)
MOST_CONFIGS = 8  # In one chain of `extends`.


class Specifiers:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._objects: dict[str, Mapping[str, object]] = {}
        self._found: dict[tuple[str, str], str | None] = {}

    def find(self, importer: str, specifier: str) -> str | None:
        key = (posixpath.dirname(importer), specifier)
        if key not in self._found:
            self._found[key] = next(filter(None, map(self._file, self._candidates(*key))), None)
        return self._found[key]

    def _candidates(self, folder: str, specifier: str) -> Iterator[str]:
        if specifier.startswith("."):
            yield _join(folder, specifier)
        else:
            yield from self._aliased(folder, specifier)
            yield from self._in_workspace(specifier)

    def _file(self, path: str) -> str | None:
        stem = _COMPILED.sub("", path)
        forms = [path, *(stem + end for end in _ENDINGS), *(_join(path, f"index{end}") for end in _ENDINGS)]
        return next((form for form in forms if form.endswith(_ENDINGS) and form in self._files.paths), None)

    def _aliased(self, folder: str, specifier: str) -> Iterator[str]:
        options = [(home, _table(config.get("compilerOptions"))) for home, config in self._configs(folder)]
        bases = [_join(home, str(given["baseUrl"])) for home, given in options if "baseUrl" in given][:1]
        for home, given in [(home, given) for home, given in options if "paths" in given][:1]:
            yield from (_join((bases or [home])[0], path) for path in _mapped(_table(given["paths"]), specifier))
        yield from (_join(base, specifier) for base in bases)

    def _configs(self, folder: str) -> Iterator[tuple[str, Mapping[str, object]]]:
        """Those of the nearest folder that has any, then the ones that they extend, each with its folder."""
        while (
            not (paths := [path for name in _CONFIGS if (path := _join(folder, name)) in self._files.paths]) and folder
        ):
            folder = posixpath.dirname(folder)
        for path in paths:
            home, config = posixpath.dirname(path), self._object(path)
            yield home, config
            for parent in reversed(list(_strings(config.get("extends")))) if len(paths) < MOST_CONFIGS else ():
                places = [_join(home, parent)] if parent.startswith(".") else self._in_workspace(parent)
                forms = (f"{place.removesuffix('.json')}.json" for place in places)
                paths += [form for form in forms if form in self._files.paths][:1]

    def _in_workspace(self, specifier: str) -> Iterator[str]:
        """What a package declares is often built from `src`, and only the source is in the repository."""
        name = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
        if name not in self._packages:
            return
        home, inner = self._packages[name], f".{specifier.removeprefix(name)}"
        manifest = self._object(_join(home, "package.json"))
        declared = list(_mapped(_table(manifest.get("exports")), inner))
        if inner == ".":
            keys = ("source", "module", "main", "types", *(() if declared else ("exports",)))
            declared += (path for key in keys for path in _strings(manifest.get(key)))
        for path in (*declared, inner, _join("src", inner)):
            yield from (_join(home, _BUILT.sub("src/", path)), _join(home, path))

    @cached_property
    def _packages(self) -> dict[str, str]:
        """Folders by package name. A name that two packages have is left out."""
        homes: dict[str, list[str]] = {}
        for path in self._files.paths:
            if posixpath.basename(path) == "package.json" and not is_aside(path):
                homes.setdefault(str(self._object(path).get("name")), []).append(posixpath.dirname(path))
        return {name: folders[0] for name, folders in homes.items() if len(folders) == 1}

    def _object(self, path: str) -> Mapping[str, object]:
        """A JSON file that may hold comments and trailing commas. A broken one says nothing."""
        if path not in self._objects:
            text = self._files.text(path)
            for _ in range(2):  # A comment can hide a trailing comma.
                text = _STRING_OR_EXTRA.sub(r"\1", text)
            try:
                self._objects[path] = _table(json.loads(text))
            except (ValueError, RecursionError):
                self._objects[path] = {}
        return self._objects[path]


def _join(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def _table(value: object) -> Mapping[str, object]:
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> Iterator[str]:
    pending = [value]
    for one in pending:
        if isinstance(one, str):
            yield one
        pending += one if isinstance(one, list) else _table(one).values()


def _mapped(patterns: Mapping[str, object], specifier: str) -> Iterator[str]:
    """What the best-fitting pattern, with at most one `*`, maps a specifier to."""
    for pattern in sorted(patterns, key=lambda pattern: ("*" in pattern, -pattern.find("*"))):
        before, star, after = pattern.partition("*")
        if pattern == specifier or (star and specifier.startswith(before) and specifier.endswith(after)):
            middle = specifier[len(before) : len(specifier) - len(after)]
            yield from (path.replace("*", middle) for path in _strings(patterns[pattern]))
            return

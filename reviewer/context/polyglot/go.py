"""Follows Go's names to the other files of their package, and to imported packages of the repository."""

import posixpath
import re
from collections import defaultdict
from functools import cached_property

from reviewer.context.outline import OUTSIDE, Files, Target
from reviewer.context.polyglot.syntax import SyntaxOutline

_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_DECLARED = re.compile(r"^(?:func (?:\([^()\n]*\) )?|type |var |const |\t)(\w+)(?![\w.:])", re.MULTILINE)


class GoPackages:
    """A package is a target with no name, at any of its files."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._imports: dict[SyntaxOutline, dict[str, str]] = {}
        self._declared: dict[str, set[str]] = {}

    def imported(self, outline: SyntaxOutline, name: str) -> list[Target]:
        if outline not in self._imports:
            self._imports[outline] = _imports(outline)
        if name not in self._imports[outline]:
            return self.member(Target(outline.path, ""), name)
        wanted = self._imports[outline][name]
        for module, folder in self._modules:
            if f"{wanted}/".startswith(f"{module}/"):
                package = self._packages.get(posixpath.join(folder, wanted[len(module) + 1 :]).rstrip("/"), [])
                return [Target(path, "") for path in package if not _is_test(path)][:1] or [OUTSIDE]
        return [OUTSIDE]

    def member(self, owner: Target, name: str) -> list[Target]:
        """A method, like any other name, may stand in any file of its package."""
        paths = [
            path
            for path in self._packages.get(posixpath.dirname(owner.path), ())
            if (_is_test(owner.path) or not _is_test(path))
            and (path in self._files.changed or name in self._names(path))
        ]
        dotted = f"{owner.name}.{name}" if owner.name else name
        return [Target(path, dotted) for path in paths] or [OUTSIDE]

    def _names(self, path: str) -> set[str]:
        """More than the file declares, at a fraction of the cost of parsing it."""
        if path not in self._declared:
            self._declared[path] = set(_DECLARED.findall(self._files.text(path)))
        return self._declared[path]

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        packages = defaultdict(list)
        for path in sorted(path for path in self._files.paths if path.endswith(".go")):
            packages[posixpath.dirname(path)].append(path)
        return dict(packages)

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """Each module's name and folder, inner before outer."""
        manifests = (path for path in self._files.paths if posixpath.basename(path) == "go.mod")
        found = (
            (name, posixpath.dirname(path)) for path in manifests for name in _MODULE.findall(self._files.text(path))
        )
        return sorted(found, key=lambda module: (-len(module[0]), len(module[1]), module))


def _is_test(path: str) -> bool:
    return path.endswith("_test.go")


def _imports(outline: SyntaxOutline) -> dict[str, str]:
    imports = {}
    for spec in outline.root.find_all(kind="import_spec"):
        alias, path = spec.field("name"), spec.text().replace("`", '"').partition('"')[2].rstrip('"')
        imports[alias.text() if alias else re.sub(r"/v\d+$", "", path).rpartition("/")[2]] = path
    return imports

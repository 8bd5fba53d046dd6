"""Finds and reads rules files, packs, guidance and templates, without ever leaving the repository."""

import posixpath
import re
from functools import cache, cached_property
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from reviewer.assets.folders import asset_folder
from reviewer.domain import Snapshot
from reviewer.domain.errors import ReviewerError
from reviewer.domain.filekinds import is_private
from reviewer.domain.limits import MAX_RULES_CHARACTERS
from reviewer.rules.overrides import template_overrides
from reviewer.rules.parsing import parse_rules, within_limit
from reviewer.rules.schema import RulesFile, TopFile
from reviewer.rules.spelling import unknown
from reviewer.secrets.masking import mask

RULES_FILE = ".reviewer.yml"
SHIPPED = "pack "  # Starts the name of a shipped pack.
_MISSPELT = re.compile(r"\.reviewer\.ya?ml(\.txt)?", re.IGNORECASE)


class Document(NamedTuple):
    name: str  # Its path, or `pack NAME` for a shipped one.
    content: RulesFile


def is_rules_file(path: str) -> bool:
    """Also under a name that is nearly right, so that the mistake is reported."""
    return _MISSPELT.fullmatch(posixpath.basename(path)) is not None


def pack_names() -> list[str]:
    return sorted(file.stem for file in asset_folder("rules").glob("*.yml"))


@cache
def shipped_pack(name: str) -> Document:
    text = (asset_folder("rules") / f"{name}.yml").read_text(encoding="utf-8")
    return Document(SHIPPED + name, parse_rules(SHIPPED + name, text, RulesFile))


class Sources:
    """The rules as one revision holds them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.consulted: set[str] = set()  # Every pack and guidance path that was tried, there or not.

    def top(self) -> Document:
        return _top_document(RULES_FILE, self._rules_text("") or "")

    def nested(self, folder: str) -> Document | None:
        path, text = f"{folder}/{RULES_FILE}", self._rules_text(folder)
        return None if text is None else Document(path, parse_rules(path, text, RulesFile))

    def folders(self) -> list[str]:
        """The top, and each one with a rules file."""
        return sorted({"", *(posixpath.dirname(path) for path in self._listed if is_rules_file(path))})

    def pack(self, name: str, user: Document) -> Document:
        if name.lower() in pack_names():
            return shipped_pack(name.lower())
        if not re.search(r"[./\\]", name):
            raise ReviewerError(f"{user.name}: extends: {unknown('pack', name, pack_names())}")
        path, text = self._named(name, user, "extends")
        return Document(path, parse_rules(path, text, RulesFile))

    def guidance(self, document: Document) -> list[str]:
        text, names = document.content.guidance, document.content.guidance_files
        if re.fullmatch(r"\S+\.(md|rst|txt)", text):  # Alone, a file's name can only mean that file.
            text, names = "", (text, *names)
        texts = [text, *(mask(self._named(name, document, "guidance_files")[1]).strip() for name in names)]
        return [text for text in texts if text]

    def templates(self) -> dict[str, str]:
        return template_overrides(self._listed, self._read)

    @cached_property
    def _listed(self) -> list[str]:
        return [path for path in self._snapshot.paths() if ".reviewer" in path.lower()]

    def _rules_text(self, folder: str) -> str | None:
        if folder and self._snapshot.is_link(folder):
            return None
        path = posixpath.join(folder, RULES_FILE)
        for other in self._listed:
            if other != path and posixpath.dirname(other) == folder and is_rules_file(other):
                raise ReviewerError(f"{other} would never be read. Rename it to {path}.")
        return self._read(path)

    def _named(self, name: str, user: Document, key: str) -> tuple[str, str]:
        """A file that `user` names: from its own folder, else from the top."""
        written = name.replace("\\", "/")
        paths = [posixpath.normpath(posixpath.join(folder, written)) for folder in (posixpath.dirname(user.name), "")]
        if PureWindowsPath(name).anchor or _is_outside(paths[0]):
            raise ReviewerError(f"{user.name}: {key}: '{name}' is outside the repository's files. Copy it in.")
        if is_private(paths[0]):
            raise ReviewerError(f"{user.name}: {key}: '{name}' may hold secrets, so it is never read. Name another.")
        for path in (path for path in paths if not _is_outside(path)):
            self.consulted.add(path)
            if (text := self._read(path)) is not None:
                return path, text
        ending = posixpath.splitext(written)[1].lower()[:2]
        similar = [path for path in self._snapshot.paths() if ending in path.lower()]
        raise ReviewerError(f"{user.name}: {key}: {unknown('file', name, similar, listing=False)}")

    def _read(self, path: str) -> str | None:
        if self._snapshot.is_link(path):
            raise ReviewerError(f"{path} is a symbolic link, or behind one. Put the file itself there.")
        text = self._snapshot.read(path)
        if text is None and path in self._snapshot.paths():
            raise ReviewerError(f"{path} is not UTF-8 text, or is far too large. Save it as UTF-8, or split it.")
        return text and within_limit(path, text)


class GivenSources(Sources):
    """One file in place of all the repository's own. What it names is looked for beside it, then in the repository."""

    def __init__(self, snapshot: Snapshot, config: Path) -> None:
        super().__init__(snapshot)
        self._config = config

    def top(self) -> Document:
        return _top_document(self._config.name, _read_file(self._config))

    def nested(self, folder: str) -> None:
        return None

    def templates(self) -> dict[str, str]:
        return {}

    def _read(self, path: str) -> str | None:
        beside = self._config.parent.resolve() / path
        if not beside.is_file():
            return super()._read(path)
        if beside.resolve() != beside:
            raise ReviewerError(f"{path} is a symbolic link, or behind one. Put the file itself there.")
        return _read_file(beside)


def _top_document(name: str, text: str) -> Document:
    content = parse_rules(name, text, TopFile)
    if "extends" not in content.model_fields_set:
        content = content.model_copy(update={"extends": ("default",)})
    return Document(name, content)


def _read_file(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            return within_limit(str(file), stream.read(MAX_RULES_CHARACTERS + 1))
    except OSError as error:
        raise ReviewerError(f"{file}: {error.strerror}. Check --config.") from error


def _is_outside(path: str) -> bool:
    return "\0" in path or not {"..", ".git"}.isdisjoint(path.lower().split("/"))

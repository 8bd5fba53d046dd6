"""Joins husky and lefthook through their own settings, since they rewrite git's hooks at every `npm install`."""

import re
from dataclasses import dataclass
from pathlib import Path

from reviewer.domain.errors import ReviewerError
from reviewer.git.repository import Repository
from reviewer.hook.script import KEEP_INPUT, content, write_script

_HUSKY_LINES = f"""\
# Runs diff-reviewer in clones where `reviewer hook install` was run.
reviewer_hook="$(git rev-parse --git-common-dir)/reviewer/pre-push"
if [ -x "$reviewer_hook" ]; then
  {KEEP_INPUT}
  "$reviewer_hook" "$@" <&9 || exit
fi
""".encode()
_HUSKY_MARK = b"/reviewer/pre-push"
# A shebang, and the line with which husky 8 starts a hook.
_HUSKY_PREAMBLE = re.compile(rb"(?: \#! .* \n )? (?: \s* \.[ ] .* husky\.sh .* \n )?", re.VERBOSE)
_HUSKY_COMMAND = re.compile(
    rb"""
    " (?: prepare | postinstall ) " \s* : \s* " [^"]*? \b husky (?: [ ]install )? (?: [ ] (?P<folder> [\w.][\w./-]* ) )?
    """,
    re.VERBOSE,
)

_LEFTHOOK_SCRIPT = ".lefthook-local/pre-push/reviewer"
# A script, because lefthook skips a command when it sees no changed file, as for a tag or a key added and removed.
_LEFTHOOK_ENTRY = """\
pre-push:
  scripts:
    reviewer:
      runner: sh
      use_stdin: true
"""
_LEFTHOOK_LINES = f"# Added by `reviewer hook install`.\n{_LEFTHOOK_ENTRY}".encode()
_LEFTHOOK_BY_HAND = """\
lefthook would overwrite the hook, and {file} has settings that cannot be added to safely.
Merge this into that file, then run `reviewer hook install` again:

{entry}"""
_LEFTHOOK_HOOK = b"call_lefthook"


@dataclass(frozen=True)
class Husky:
    """Husky runs a file that the team commits, so that file names no path of this machine."""

    repository: Repository
    team_hook: Path
    runs_already: bool

    def add(self) -> str:
        write_script(self._script())
        text = content(self.team_hook)
        if _HUSKY_MARK in text:
            return f"Installed for husky. {self.team_hook} runs it."
        preamble = _HUSKY_PREAMBLE.match(text)
        start = preamble.end() if preamble else 0
        self.team_hook.parent.mkdir(parents=True, exist_ok=True)
        self.team_hook.write_bytes(text[:start] + _HUSKY_LINES + text[start:])
        if not text:
            self.team_hook.chmod(0o755)
        return (
            f"Installed for husky, through new lines in {self.team_hook}. Commit them, so that every branch has them. "
            "They do nothing for those who have not installed the hook."
        )

    def remove(self) -> bool:
        """Leaves lines that were committed, as others may rely on them."""
        script = self._script()
        if not script.exists():
            return False
        script.unlink()
        name = self.team_hook.relative_to(self.repository.root).as_posix()
        committed = self.repository.ask("cat-file", "blob", f"HEAD:{name}") or ""
        if _HUSKY_MARK.decode() not in committed:
            _remove_lines(self.team_hook, _HUSKY_LINES)
        return True

    def _script(self) -> Path:
        return self.repository.git_path("info").parent / "reviewer" / "pre-push"


@dataclass(frozen=True)
class Lefthook:
    """Lefthook merges a personal file into the team's settings, so nothing needs to be committed."""

    repository: Repository
    local_settings: Path
    runs_already: bool

    def add(self) -> str:
        text = content(self.local_settings)
        if not re.search(rb"""\breviewer["']?\s*[:\]]""", text):
            is_yaml = self.local_settings.suffix in (".yml", ".yaml")
            if not is_yaml or b"pre-push" in text or text.lstrip().startswith(b"{"):
                raise ReviewerError(_LEFTHOOK_BY_HAND.format(file=self.local_settings, entry=_LEFTHOOK_ENTRY))
            _append_lines(self.local_settings, _LEFTHOOK_LINES)
        write_script(self.repository.root / _LEFTHOOK_SCRIPT)
        for name in (self.local_settings.relative_to(self.repository.root).as_posix(), _LEFTHOOK_SCRIPT):
            if not self.repository.ask("check-ignore", "--no-index", "--", name):
                _append_lines(self.repository.git_path("info/exclude"), f"/{name}\n".encode())
        return f"Installed for lefthook, through {self.local_settings}. Each worktree needs its own install."

    def remove(self) -> bool:
        script = self.repository.root / _LEFTHOOK_SCRIPT
        if not script.exists():
            return False
        _remove_lines(self.local_settings, _LEFTHOOK_LINES)
        if b"reviewer" in content(self.local_settings):
            raise ReviewerError(f"Delete the `reviewer` script from {self.local_settings}, then run this again.")
        script.unlink()
        return True


def find_manager(repository: Repository, hook: Path) -> Husky | Lefthook | None:
    """Returns the tool that writes this repository's hooks, or that will at the next `npm install`."""
    if not repository.has_worktree:
        return None
    hooks_path = repository.ask("config", "core.hooksPath")
    folder = hook.parent
    is_huskys = folder.name == "_" and (folder.parent.name == ".husky" or (folder / "husky.sh").exists())
    if is_huskys and folder.is_relative_to(repository.root):
        return Husky(repository, folder.parent / "pre-push", runs_already=(folder / "h").exists())
    if not hooks_path and (planned := _planned_husky_folder(repository.root)):
        return Husky(repository, planned / "pre-push", runs_already=False)
    if _lefthook_files(repository.root, "lefthook"):
        local = _lefthook_files(repository.root, "lefthook-local") or [repository.root / "lefthook-local.yml"]
        return Lefthook(repository, local[0], runs_already=_LEFTHOOK_HOOK in content(hook))
    return None


def would_displace(manager: Husky | Lefthook, hook: Path) -> bool:
    """Says whether joining lefthook would make it set aside a hook that it has so far left alone."""
    if isinstance(manager, Husky) or manager.runs_already or not hook.exists():
        return False
    return not any(b"pre-push" in content(file) for file in _lefthook_files(manager.repository.root, "lefthook"))


def _planned_husky_folder(root: Path) -> Path | None:
    command = _HUSKY_COMMAND.search(content(root / "package.json"))
    if command and command["folder"] and b".." not in command["folder"]:
        return root / command["folder"].decode()
    if command or (root / ".husky").is_dir():
        return root / ".husky"
    return None


def _lefthook_files(root: Path, stem: str) -> list[Path]:
    files = []
    for name in (stem, f".{stem}", f".config/{stem}"):
        files += [root / f"{name}.{ending}" for ending in ("yml", "yaml", "toml", "json", "jsonc")]
    return [file for file in files if file.is_file()]


def _append_lines(file: Path, lines: bytes) -> None:
    text = content(file)
    if text and not text.endswith(b"\n"):
        text += b"\n"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text + lines)


def _remove_lines(file: Path, lines: bytes) -> None:
    text = content(file)
    if text == lines:
        file.unlink()
    elif lines in text:
        file.write_bytes(text.replace(lines, b""))

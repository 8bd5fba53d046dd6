"""A change written as whole files, with + before each added line and - before each removed one."""

import re
from textwrap import dedent

from reviewer.assets.templates import Templates
from reviewer.context.background import SHORT_FILE
from reviewer.context.symbols import outline_of
from reviewer.context.view import ChangeView
from reviewer.domain import FileChange
from reviewer.git.snapshots import MemorySnapshot

SECTION = re.compile(r"^## (\S+)(?: \((.*)\))?\n((?:(?!## |</).*\n)*)", re.MULTILINE)


def file_change(path, marked):
    lines = dedent(marked).strip("\n").split("\n")
    old, new = ([line for line in lines if not line.startswith(mark)] for mark in "+-")
    return FileChange(
        path,
        path if old else None,
        "".join(f"{line.removeprefix('-')}\n" for line in old),
        "".join(f"{line.removeprefix('+')}\n" for line in new),
        removed=frozenset(number for number, line in enumerate(old, 1) if line.startswith("-")),
        added=frozenset(number for number, line in enumerate(new, 1) if line.startswith("+")),
        deleted=not new,
    )


def view_of(files, level="full"):
    every = [file_change(path, marked) for path, marked in files.items()]
    snapshot = MemorySnapshot({file.path: file.new_text for file in every if not file.deleted})
    return ChangeView([file for file in every if file.added or file.removed], snapshot, None, level, Templates({}))


def units_of(files, level="full"):
    """Checks, for every test, that each changed line is in exactly one unit."""
    units = [unit for part in view_of(files, level).parts(10**9) for unit in part.units]
    for path, marked in files.items():
        own = [line for unit in units if unit.path == path for line in unit.lines if line.changed]
        changed = [line for line in file_change(path, marked).lines() if line.changed]
        assert sorted(own, key=repr) == sorted(changed, key=repr)
    return units


def long(files):
    """Ends each edited file with comments, so that it is not shown whole for being short."""
    padded = dict(files)
    for path, marked in files.items():
        file = file_change(path, marked)
        if (file.added or file.removed) and not file.deleted:
            comment = "#" if path.endswith((".py", ".rb", ".sh", ".tf")) else "//"
            padded[path] = dedent(marked).strip("\n") + "\n" * 5 + f"{comment} padding\n" * SHORT_FILE
    return padded


def prompt_of(files, level="full"):
    [part] = view_of(files, level).parts(10**9)
    return part.text


def helpers_of(files):
    """Returns `path:name` for each function that is shown as background."""
    shown = set()
    for path, _, code in SECTION.findall(prompt_of(long(files))):
        numbers = {int(number) for number in re.findall(r"^(\d+) \|", code, re.MULTILINE)}
        outline = outline_of(path, file_change(path, files[path]).new_text)
        functions = (found for found in outline.definitions if found.kind == "function")
        shown |= {f"{path}:{found.name}" for found in functions if found.signature_start in numbers}
    return shown


def uses_of(files):
    """Returns by path what the headings say about the uses that are shown."""
    return {path: note for path, note, _ in SECTION.findall(prompt_of(long(files))) if re.search("uses|refers", note)}


def lines_of(prompt, path):
    [code] = [code for own, _, code in SECTION.findall(prompt) if own == path]
    return [re.sub(r"^\d+ ?[-+| ]?", "", line).strip() for line in code.splitlines()]


def code_of(unit):
    return [line.text.strip() for line in unit.lines]

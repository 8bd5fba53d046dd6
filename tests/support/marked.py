"""A change written as whole files, with + before each added line and - before each removed one."""

from textwrap import dedent

from reviewer.assets.templates import Templates
from reviewer.context.packing import render
from reviewer.context.units import build_units
from reviewer.domain import FileChange
from reviewer.git.snapshots import MemorySnapshot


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


def units_of(files, level="full"):
    """Checks, for every test, that each changed line is in exactly one unit."""
    every = [file_change(path, marked) for path, marked in files.items()]
    changed = [file for file in every if file.added or file.removed]
    snapshot = MemorySnapshot({file.path: file.new_text for file in every if not file.deleted})
    units = build_units(changed, snapshot, level)
    for file in changed:
        shown = [line for unit in units if unit.path == file.path for line in unit.lines if line.changed]
        assert sorted(shown, key=repr) == sorted((line for line in file.lines() if line.changed), key=repr)
    return units


def background_of(files):
    """Relations by `path:name`."""
    return {f"{item.path}:{item.name}": item.relation for unit in units_of(files) for item in unit.background}


def text_of(units, intent=""):
    return render(units, intent, Templates({}))


def prompt_of(files):
    return text_of(units_of(files))


def code_of(unit):
    return [line.text.strip() for line in unit.lines]

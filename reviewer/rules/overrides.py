"""A team's own versions of the shipped templates."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from reviewer.assets.folders import asset_folder
from reviewer.domain.errors import ReviewerError
from reviewer.rules.spelling import unknown

TEMPLATES = ".reviewer/templates/"
_OVERRIDABLE = re.compile(r"prompts/(?!judge).*|ask/.*|reports/markdown\.j2")
_STILL_GIVEN = ("malformed",)  # Earlier versions of the shipped templates used these names.


def template_overrides(paths: Iterable[str], read: Callable[[str], str | None]) -> dict[str, str]:
    """Returns the text of each override by its name, and of each template that one of them includes."""
    folder = asset_folder("templates")
    shipped = {file.relative_to(folder).as_posix() for file in folder.rglob("*.*")}
    allowed = set(filter(_OVERRIDABLE.fullmatch, shipped))
    names = set(allowed)  # Tried even if they are not listed, since git may ignore them.
    for path in paths:
        name = path.removeprefix(TEMPLATES)
        if path.startswith(TEMPLATES) and (name in shipped or name.endswith((".j2", ".jinja", ".jinja2"))):
            names.add(name)
    overrides = {}
    for name in sorted(names):
        if (text := read(TEMPLATES + name)) is not None:
            overrides[name] = text
    for name, text in overrides.items():
        if name in shipped - allowed:
            raise ReviewerError(f"{TEMPLATES}{name}: this template cannot be overridden. Remove the file.")
        if name not in allowed and not any(name in other for other in overrides.values()):
            raise ReviewerError(f"{TEMPLATES}{name}: {unknown('template', name, allowed)}")
        _check_template(name, text)
    return overrides


def unknown_names(overrides: Mapping[str, str]) -> Iterator[str]:
    """Yields a warning for each name in an override that no shipped template of its folder uses."""
    for name, text in overrides.items():
        known = set(_STILL_GIVEN)
        for file in (asset_folder("templates") / name).parent.glob("*.j2"):
            known |= _names_in(file.read_text(encoding="utf-8"))
        # One that is included may use what another one sets.
        if not any(name in other for other in overrides.values()):
            for used in sorted(_names_in(text) - known):
                yield f"{TEMPLATES}{name}: {unknown('name', used, known, listing=False)} It may be undefined."


def _names_in(template: str) -> set[str]:
    from jinja2 import Environment, meta

    return meta.find_undeclared_variables(Environment().parse(template))


def _check_template(name: str, text: str) -> None:
    from jinja2 import Environment, TemplateSyntaxError

    try:
        Environment().parse(text)
    except TemplateSyntaxError as error:
        raise ReviewerError(f"{TEMPLATES}{name}, line {error.lineno}: {error.message}") from None
    except RecursionError:
        raise ReviewerError(f"{TEMPLATES}{name} is nested too deeply. Flatten it.") from None

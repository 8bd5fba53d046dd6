"""Describes the public surface as JSON values, and compares it with what was released."""

import dataclasses
import inspect
from pathlib import Path

import click
import yaml

import reviewer
from reviewer.cli import main

ROOT = Path(__file__).parents[2]


def lost(released, today, place=""):
    """Lists the places where `today` lacks a key of `released` or has another value. It may have more keys."""
    if not (isinstance(released, dict) and isinstance(today, dict)):
        return [] if released == today else [f"{place}: {released!r} became {today!r}"]
    places = []
    for key, value in released.items():
        if key in today:
            places += lost(value, today[key], f"{place}/{key}")
        else:
            places.append(f"{place}/{key} is gone")
    return places


def commands(command=main, name="reviewer"):
    """Maps each command to its flags and its positional arguments."""
    parameters = {}
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for position, argument in enumerate(arguments):
        parameters[f"argument {position}"] = "many" if argument.nargs == -1 else "one"
    for option in command.params:
        if option in arguments:
            continue
        for flag in option.opts + option.secondary_opts:
            parameters[flag] = "switch" if option.is_flag else "value"
            if option.multiple:
                parameters[f"{flag} repeated"] = "value"
            for choice in getattr(option.type, "choices", ()):
                parameters[f"{flag} {choice}"] = "choice"
    found = {name: parameters}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for child in command.list_commands(context):
            found |= commands(command.get_command(context, child), f"{name} {child}")
    return found


def signature(function):
    parameters = {}
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        described = {"required": parameter.default is parameter.empty}
        if parameter.kind is not parameter.KEYWORD_ONLY:
            described["position"] = position
        if isinstance(parameter.default, str | int | tuple | None):
            described["default"] = repr(parameter.default)
        parameters[parameter.name] = described
    return parameters


def python_api():
    names = {}
    for name in reviewer.__all__:
        value = getattr(reviewer, name)
        names[name] = {}
        if inspect.isfunction(value):
            names[name]["parameters"] = signature(value)
        if dataclasses.is_dataclass(value):
            public = {key: parameter for key, parameter in signature(value).items() if not key.startswith("_")}
            properties = inspect.getmembers(value, lambda member: isinstance(member, property))
            names[name]["parameters"] = public
            names[name]["attributes"] = dict.fromkeys([*public, *dict(properties)], True)
    return names


def action():
    described = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
    inputs = {}
    for name, given in described["inputs"].items():
        inputs[name] = {"default": given.get("default"), "required": given.get("required", False)}
    return {"inputs": inputs, "outputs": dict.fromkeys(described["outputs"], True)}


def pre_commit_hooks():
    hooks = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))
    return {hook["id"]: {"stages": dict.fromkeys(hook["stages"], True)} for hook in hooks}

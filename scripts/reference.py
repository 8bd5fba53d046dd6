"""Writes the JSON Schema and the rule reference. Run it at the top of a checkout."""

import json
from pathlib import Path

from reviewer.domain.languages import language_of
from reviewer.rules.schema import Rule, TopFile
from reviewer.rules.sources import pack_names, shipped_pack
from reviewer.secrets.masking import mask


def generated_files() -> dict[str, str]:
    return {"rules/reviewer.schema.json": _json_schema(), "docs/rule-reference.md": _reference()}


def _json_schema() -> str:
    schema = TopFile.model_json_schema()
    schema["title"] = ".reviewer.yml"
    pack = {"anyOf": [{"enum": pack_names()}, {"type": "string", "pattern": "[./]"}, {"$ref": "#/$defs/SharedPack"}]}
    schema["properties"]["extends"] = {
        "anyOf": [pack, {"type": "array", "items": pack}],
        "default": ["default"],
        "description": schema["properties"]["extends"]["description"],
    }
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2) + "\n"


def _reference() -> str:
    blocks = [
        "# Rule reference",
        "<!-- Made from rules/*.yml by `python scripts/reference.py`. -->",
        "The rules of each shipped pack. [Rules](rules.md) says how to choose packs and change their rules.",
    ]
    for name in pack_names():
        blocks.append(f"## Pack `{name}`")
        blocks += [block for rule in shipped_pack(name).content.rules for block in _entry(rule)]
    return "\n\n".join(blocks) + "\n"


def _entry(rule: Rule) -> list[str]:
    severity = f"up to {rule.severity}, by impact" if rule.graded else rule.severity
    facts = [f"Severity: {severity}.", f"Checked by: {rule.checked_by}."]
    if rule.scope == "change":
        facts.append("Judged on the whole change.")
    for label, values in (("Languages", rule.languages), ("Paths", rule.paths)):
        facts += [f"{label}: {', '.join(f'`{value}`' for value in values)}."] if values else []
    blocks = [f"### `{rule.id}`", " ".join(facts), rule.description, f"Why: {rule.why}"]
    language = rule.languages[0] if rule.languages else "python"
    for label, examples in (("Bad:", rule.examples.bad), ("Good:", rule.examples.good)):
        blocks += [label, *(_example(example, language) for example in examples)]
    return blocks


def _example(example: str | dict[str, str], language: str) -> str:
    if isinstance(example, str):
        return f"```{language}\n{mask(example).rstrip()}\n```"
    files = [f"`{path}`:\n\n{_example(text, language_of(path) or 'text')}" for path, text in example.items()]
    return "\n\n".join(files)


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8", newline="\n")

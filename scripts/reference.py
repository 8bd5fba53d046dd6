"""Writes the JSON Schema and the rule reference. Run it at the top of a checkout."""

import json
from pathlib import Path

from reviewer.rules.schema import Rule, TopFile
from reviewer.rules.sources import pack_names, shipped_pack
from reviewer.secrets.masking import mask


def generated_files() -> dict[str, str]:
    return {"rules/reviewer.schema.json": _json_schema(), "docs/rule-reference.md": _reference()}


def _json_schema() -> str:
    schema = TopFile.model_json_schema()
    schema["title"] = ".reviewer.yml"
    pack = {"anyOf": [{"enum": pack_names()}, {"type": "string", "pattern": "[./]"}]}
    schema["properties"]["extends"] |= {"anyOf": [pack, {"type": "array", "items": pack}], "default": ["default"]}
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
    facts = [f"Severity: {rule.severity}.", f"Checked by: {rule.checked_by}."]
    for label, values in (("Languages", rule.languages), ("Paths", rule.paths)):
        facts += [f"{label}: {', '.join(f'`{value}`' for value in values)}."] if values else []
    blocks = [f"### `{rule.id}`", " ".join(facts), rule.description, f"Why: {rule.why}"]
    language = rule.languages[0] if rule.languages else "python"
    for label, examples in (("Bad:", rule.examples.bad), ("Good:", rule.examples.good)):
        blocks += [label, *(f"```{language}\n{mask(code).rstrip()}\n```" for code in examples)]
    return blocks


if __name__ == "__main__":
    for path, text in generated_files().items():
        Path(path).write_text(text, encoding="utf-8", newline="\n")

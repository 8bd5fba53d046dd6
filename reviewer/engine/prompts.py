"""Fills the templates of the prompts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from reviewer.context.intent import without_boilerplate
from reviewer.context.layout import file_label, label, render
from reviewer.domain import Finding, Unit, digest, estimate_tokens
from reviewer.engine.briefing import Briefing
from reviewer.engine.questions import ChangeRules, Excerpt, Question
from reviewer.rules.schema import Rule
from reviewer.secrets.masking import mask

_MOST_LIST_TOKENS = 12_000
_SHOWN = "Shown below"
_PARTLY_SHOWN = "Shown below in part; the rest is reviewed elsewhere, or is plain deletion"
_ELSEWHERE = "Reviewed elsewhere"


def first_look_prompt(briefing: Briefing, question: Question, tools: str) -> str:
    if subject := question.change_rules:
        return change_rules_prompt(briefing, subject, question.excerpt, tools)
    paths = [unit.path for unit in question.excerpt.units]
    return code_prompt(briefing, paths, question.excerpt, tools)


def code_prompt(briefing: Briefing, paths: Sequence[str], excerpt: Excerpt, tools: str) -> str:
    # Examples stay out: `reviewer rules test` would otherwise hand the model its answers.
    rules = {rule.id: rule for path in set(paths) for rule in briefing.model_rules(path)}
    # Rules for every file come first, so that requests share as long a prefix as they can.
    listed = sorted(rules.values(), key=lambda rule: (rule.paths, rule.languages, rule.id))
    return _prompt(briefing, "prompts/review.j2", paths, excerpt, tools=tools, rules=listed)


def change_rules_prompt(briefing: Briefing, subject: ChangeRules, excerpt: Excerpt, tools: str) -> str:
    values = {"tools": tools, "rules": subject.rules, "shown": bool(excerpt.units)}
    return _prompt(briefing, "prompts/whole-change.j2", subject.paths, excerpt, **values)


def finding_prompt(briefing: Briefing, name: str, finding: Finding, rule: Rule, excerpt: Excerpt, tools: str) -> str:
    """Fills a template that asks about one finding."""
    tag = digest(finding.quote, finding.message)[:8]
    return _prompt(briefing, name, [finding.path], excerpt, tools=tools, rule=rule, finding=finding, tag=tag)


def _prompt(briefing: Briefing, name: str, paths: Sequence[str], excerpt: Excerpt, **values: object) -> str:
    code = render(
        excerpt.units,
        without_boilerplate(briefing.intent)[: briefing.prompt_room // 4],
        briefing.templates,
        also_changed=excerpt.also_changed,
        surrounding=excerpt.surrounding,
    )
    return briefing.templates.render(
        name,
        # Part of `change`, so that a team's own version of a template shows the list too.
        change=f"{_file_list(briefing, excerpt.units)}\n\n{code}",
        guidance=_guidance(briefing, paths),
        language=briefing.settings.language,
        today=date.today().isoformat(),
        **values,
    )


def _guidance(briefing: Briefing, paths: Iterable[str]) -> str:
    """Gives each text once, and says which files it is for unless it is for all."""
    files = sorted(set(paths))
    readers: dict[str, list[str]] = defaultdict(list)
    for path in files:
        for _, text in briefing.policy.guidance_parts(path):
            readers[text].append(path)
    blocks = []
    for text, own in readers.items():
        names = ", ".join(label(path) for path in dict.fromkeys(own))
        blocks.append(text if len(set(own)) == len(files) else f"Only for {names}:\n{text}")
    return mask("\n\n".join(blocks))


def _file_list(briefing: Briefing, shown: Sequence[Unit]) -> str:
    """Lists the changed files by their state. If there is no room for all, it says how many are missing."""
    lines_shown: dict[str, set[tuple[str, int]]] = defaultdict(set)
    for unit in shown:
        lines_shown[unit.path].update((line.side, line.number) for line in unit.lines if line.changed)
    states = {path: _state(briefing, path, lines_shown.get(path)) for path in briefing.files}
    room = min(briefing.prompt_room // 8, _MOST_LIST_TOKENS)
    groups: dict[str, list[str]] = defaultdict(list)
    for path in sorted(states, key=lambda path: (path not in lines_shown, states[path] == _ELSEWHERE)):
        text = file_label(briefing.files[path])
        room -= estimate_tokens(text)
        if room < 0:
            break
        groups[states[path]].append(text)
    missing = len(states) - sum(map(len, groups.values()))
    values = {"groups": groups, "missing": missing, "tag": digest(groups)[:8]}
    return briefing.templates.render("prompts/files.j2", **values).strip()


def _state(briefing: Briefing, path: str, lines_shown: set[tuple[str, int]] | None) -> str:
    file, result = briefing.files[path], briefing.triaged[path]
    if lines_shown is not None:
        return _SHOWN if len(lines_shown) >= len(file.added) + len(file.removed) else _PARTLY_SHOWN
    if result.status == "skipped":
        return f"Skipped, {result.reason}"
    return _ELSEWHERE if result.status == "reviewed" else "Could not be read"

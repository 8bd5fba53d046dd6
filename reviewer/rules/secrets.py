"""Recognises secrets by their form, to mask them and to report the ones that a change adds.

Every expression starts with a literal and never reads a run twice, so the time is linear in the text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from reviewer.domain import FileChange, Finding, split_lines
from reviewer.filekinds import is_test
from reviewer.languages import PROSE, language_of

if TYPE_CHECKING:
    from reviewer.rules.schema import Rule

MASK = "MASKED_SECRET"  # An identifier, so the code around it still parses.

# What it is, how it starts, and what follows.
_TOKENS = (
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}"),
    ("a GitHub token", "github_pat_", r"\w{40,}"),
    ("a GitLab token", "glpat- gldt- glrt- glptt-", r"[\w-]{20,}(?:\.[\w-]+)*"),
    ("an AWS access key", "AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("a Google API key", "AIza", r"[\w-]{35,}"),
    ("a Google OAuth secret", "GOCSPX- ya29.", r"[\w.-]{24,}"),
    ("a Slack token", "xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp-", r"\d[A-Za-z0-9-]{15,}"),
    ("a Slack webhook", "hooks.slack.com/services/", r"T[A-Z0-9]{6,}/B[A-Z0-9]{6,}/[A-Za-z0-9]{20,}"),
    ("an Anthropic key", "sk-ant-", r"[\w-]{24,}"),
    ("an OpenAI key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{24,}"),
    ("an OpenRouter key", "sk-or-v1-", r"[A-Za-z0-9]{32,}"),
    ("an OpenAI or DeepSeek key", "sk-", r"[A-Za-z0-9]{32,}"),
    ("a Stripe key", "sk_live_ rk_live_ whsec_", r"[A-Za-z0-9]{20,}"),
    ("an npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("a PyPI token", "pypi-AgE", r"[\w-]{50,}"),
    ("a Hugging Face token", "hf_", r"[A-Za-z0-9]{34,}"),
    ("a SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43,}"),
    ("an Azure storage key", "AccountKey=", r"[A-Za-z0-9+/]{86}=="),
)

_NAMES = "|".join(
    f"{word}|{word.title()}|{word.upper()}" for word in ("secret", "password", "passwd", "token", "credential")
)
_NAMED = rf"(?:{_NAMES}|key|Key|KEY)(?i:(?<!key)|(?<=api.key)|(?<=apikey)|(?<=(?:access|secret).key)|(?<=sskey|etkey))"
_ASSIGNED = r"""["']?\]?(?:: ?str)?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}"""
# Only their surroundings suggest that these are secrets, so they count only if they look random.
_GUESSES = tuple(
    (kind, re.compile(expression, re.ASCII))
    for kind, expression in (
        ("a password or key", rf"""{_NAMED}{_ASSIGNED}[bru]?["'`]([^\s"'`\\{{}}<>]{{10,500}}+)["'`]"""),
        ("a password or key", rf"{_NAMED}{_ASSIGNED}([A-Za-z0-9][\w+/-]{{15,500}}+={{0,2}})(?=[ \t]*(?:\n|\Z| #))"),
        ("a password in a URL", r"""://[^\s:/@"']{0,100}+:([^\s/@"'\\{}<>]{8,200}+)@"""),
        ("a bearer token", r"Bearer ([\w.+/=-]{20,})"),
        ("a signed token", r"(eyJ(?<![\w-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,})"),
        ("an AWS secret key", r"(?s)AKIA[A-Z0-9]{16}\W.{0,80}?(?<![\w+/])([A-Za-z0-9+/]{40})(?![\w+/])"),
    )
)
_PLACEHOLDER = re.compile(
    r"(?i)example|placeholder|change.?me|redacted|dummy|your[_-]|x{6}|0{12}|\*{3}|^[$%]\(?[a-z_]+\b"
)
_NO_HOST = re.compile(r"(?<=@)(?:[\w.-]{0,100}\.)?(?:example\.(?:com|org|net)|localhost)\b")
_WORDS = re.compile(r"[a-z]*+\d{0,3}+(?:[A-Z][a-z]{2,}+\d{0,3}+)++")
_SWITCH = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")

_PRIVATE_KEY = "a private key"
_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----")
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
# Between the rows of a key stand line ends, and in source code also quotes, escapes and calls.
_KEY_ROW = re.compile(rf"(?s)(?:(?!-----).){{0,160}}?(?<!\\)({_BASE64}{{60,}}+|{_BASE64}{{24,}}+(?![(.]))")
_KEY_FOOTER = re.compile(r"(?s).{0,200}?(-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)")
_SHORT_ROW = re.compile(
    rf"""(?:(?<=["'`])|(?<=\\n)){_BASE64}{{2,}}+(?=["'`\\\s]|$)|(?<=\s){_BASE64}{{2,}}+(?=\\?\r?\n|\\n| ?$)"""
)
# A patch or a log may show rows of a key without its header.
_LONE_ROW = re.compile(r"""\n[ \t"'+-]{0,40}+([A-Za-z0-9+/]{63,76}+=*+)(?:\\n)?["', +]{0,4}(?![^\n])""")


class _Secret(NamedTuple):
    kind: str
    spans: tuple[tuple[int, int], ...]  # None of them crosses a line end.
    certain: bool = True
    reported: bool = True  # False for what is masked only as a precaution.


def mask(text: str) -> str:
    """The text with each secret replaced by a fixed word. Line numbers stay as they are."""
    pieces, done = [], 0
    for start, end in sorted(span for secret in _secrets(text) for span in secret.spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def held_before(files: Iterable[FileChange]) -> frozenset[str]:
    """The secrets that a change may merely have moved out of these files."""
    return frozenset(value for file in files if file.removed for value in _values(file.old_text))


def secret_findings(file: FileChange, rules: Sequence["Rule"], moved: frozenset[str] = frozenset()) -> list[Finding]:
    """One finding for each added line with a secret that was neither in the file before nor `moved` from another."""
    rule = next((rule for rule in rules if rule.check == "secrets"), None)
    if rule is None or not file.added:
        return []
    text = file.new_text
    illustrates = is_test(file.path) or language_of(file.path) in PROSE  # Full of passwords that open nothing.
    secrets = [secret for secret in _secrets(text) if secret.reported and (secret.certain or not illustrates)]
    if is_test(file.path):  # A key made for a test's own server looks like any other.
        secrets = [secret._replace(certain=secret.kind != _PRIVATE_KEY) for secret in secrets]
    if not secrets:
        return []
    known = moved | _values(file.old_text)
    spans = sorted((start, end, index) for index, secret in enumerate(secrets) for start, end in secret.spans)
    first_lines: dict[int, int] = {}
    line, counted = 1, 0
    for start, end, index in spans:
        line, counted = line + text.count("\n", counted, start), start
        if line in file.added and text[start:end] not in known:
            first_lines.setdefault(index, line)
    by_line = {first_lines[index]: secrets[index] for index in sorted(first_lines, key=lambda i: secrets[i].certain)}
    lines = split_lines(mask(text))
    return [
        rule.finding(
            file.path,
            line,
            lines[line - 1 : line],
            f"This line {'holds' if secret.certain else 'seems to hold'} {secret.kind}. "
            "Revoke it, and read it from the environment or a secret store.",
            certain=secret.certain,
        )
        for line, secret in sorted(by_line.items())
    ]


def _values(text: str) -> set[str]:
    return {text[start:end] for secret in _secrets(text) for start, end in secret.spans}


def _secrets(text: str) -> Iterator[_Secret]:
    yield from _tokens(text)
    yield from _private_keys(text)
    for kind, expression in _GUESSES:
        for match in expression.finditer(text):
            if _looks_random(match[1]) and not _PLACEHOLDER.search(match[1]):
                yield _Secret(kind, (match.span(1),), certain=False, reported=not _NO_HOST.match(text, match.end()))
    for match in _LONE_ROW.finditer(f"\n{text}"):
        if _looks_random(match[1]) and match[1] not in (match[1].lower(), match[1].upper()):
            yield _Secret("a row of a key", ((match.start(1) - 1, match.end(1) - 1),), reported=False)


def _tokens(text: str) -> Iterator[_Secret]:
    for kind, prefixes, rest in _TOKENS:
        for prefix in (re.escape(prefix) for prefix in prefixes.split() if prefix in text):
            starts_a_word = rf"(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[0-9A-F]{{2}}{prefix}))"
            for match in re.finditer(f"{prefix}{starts_a_word}({rest})", text, re.ASCII):
                made_up = len(set(match[1])) < 3 or _PLACEHOLDER.search(match[1])
                yield _Secret(kind, (match.span(),), reported=not made_up)


def _private_keys(text: str) -> Iterator[_Secret]:
    """Masks the rows alone, since the quotes between them may be syntax. A header with no rows is just code."""
    position = 0
    while header := _KEY_HEADER.search(text, position):
        position, rows = header.end(), list[tuple[int, int]]()
        while row := _KEY_ROW.match(text, position):
            if rows or len(row[1]) >= 60 or not _WORDS.fullmatch(row[1]):
                rows.append(row.span(1))
            position = row.end()
        if not rows:
            continue
        made_up = len({character for start, end in rows for character in text[start:end]}) < 5
        if footer := _KEY_FOOTER.match(text, position):
            rows += [*(row.span() for row in _SHORT_ROW.finditer(text, position, footer.start(1))), footer.span(1)]
        yield _Secret(_PRIVATE_KEY, (header.span(), *rows), reported=not made_up)


def _looks_random(value: str) -> bool:
    """Words and names seldom switch between small letters, capitals and digits."""
    switches_often = len(_SWITCH.findall(value)) >= max(3, len(value) / 6)
    return switches_often and any(map(str.isdigit, value)) and not _WORDS.fullmatch(value)

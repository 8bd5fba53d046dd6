"""Recognises secrets by their form.

Every expression starts with a literal and reads only a bounded stretch twice, so the time is linear in the text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewer.secrets.randomness import WORDS, looks_random, may_be_random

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
_QUOTED = r"""[^\s"'`\\{}<>]{10,500}+"""
_BARE = r"[\w+/-]{16,500}+={0,2}"
_GAP = r"\s{0,80}+"
_QUOTE = r"""\\{0,3}+["'`]"""  # Escaped where the code stands in a string, as in a notebook.
_LINKS = (  # What stands between a telling name and its value.
    # An assignment, perhaps wrapped, or of the default for a variable with another name.
    r"""(?:: ?(?:str|string|String))?[ \t]{0,20}+(?::=|=>|:-|[:=])[ \t]{0,20}+"""
    rf"""(?:(?:[(\\]|[>|]-?)?(?:\r?\n[ \t]{{1,80}}+)?"""
    rf"""|[\w.]{{1,40}}+\({_GAP}{_QUOTE}[A-Z\d_]{{1,60}}+{_QUOTE},{_GAP})""",
    rf"""(?:(?<=["']),|{_GAP}(?:\|\||\?\?|\?:|or\b)){_GAP}(?:default ?= ?)?(?=[bru]?{_QUOTE})""",  # A default.
    rf""",?{_GAP}(?:{_QUOTE})?[vV]alue(?:{_QUOTE})? ?[:=] ?""",  # A pair of name and value.
    rf"""(?: [\w:]{{1,20}}+="[^"\n]{{0,40}}+")?>{_GAP}(?:<!\[CDATA\[)?(?P<element>)""",
    r"[ \t]{1,20}+(?P<spaced>)",
)
# The value is only looked ahead at, since it may be the next telling name.
_NAMED_VALUE = re.compile(
    rf"""{_NAMED}(?=(?:{_QUOTE})?[\])]?(?:{"|".join(_LINKS)})"""
    rf"""(?:[bru]?{_QUOTE}(?P<quoted>{_QUOTED}){_QUOTE}"""
    rf"""|(?P<bare>(?(element)[^\s<>{{}}\]]{{10,500}}+(?={_GAP}(?:</|\]\]>))|{_BARE}(?![^\s;&"'`}}\\])))))""",
    re.ASCII,
)
_SETS_A_VALUE = re.compile(r"(?:\b(?:ENV|set|setenv|setx)[ \t]+|--)[\w.-]*\Z")
AWS_SECRET_KEY = "an AWS secret key"
_AWS_NAME = re.compile(r"(?i)(?:secret.?access|aws.?secret).?key\Z")
_AWS_KEY = re.compile(r"[A-Za-z0-9+/]{40}")
_VALUES = (re.compile(_QUOTED), re.compile(_BARE))
# Only their surroundings suggest that these are secrets, so they count only if they look random.
_GUESSES = tuple(
    (kind, re.compile(expression, re.ASCII))
    for kind, expression in (
        ("a password in a URL", r"""://[^\s:/@"']{0,100}+:([^\s/@"'\\{}<>]{8,200}+)@"""),
        ("a bearer token", r"Bearer ([\w.+/=-]{20,})"),
        ("a signed token", r"(eyJ(?<![\w-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}+\.[\w-]{20,})"),
        (AWS_SECRET_KEY, r"(?s)AKIA[A-Z0-9]{16}\W.{0,80}?(?<![\w+/])([A-Za-z0-9+/]{40})(?![\w+/])"),
    )
)
_PLACEHOLDER = re.compile(
    r"(?i)example|placeholder|change.?me|redacted|dummy|your[_-]|x{6}|0{12}|\*{3}|^[$%]\(?[a-z_]+\b"
    r"|^uV3F3YluFJax1ckn"  # The key in older AWS manuals, which does not say EXAMPLE.
)
_NO_HOST = re.compile(r"(?<=@)(?:[\w.-]{0,100}\.)?(?:example\.(?:com|org|net)|localhost)\b")

PRIVATE_KEY = "a private key"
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


class Secret(NamedTuple):
    kind: str
    spans: tuple[tuple[int, int], ...]  # None of them crosses a line end.
    certain: bool = True
    reported: bool = True  # False for what is masked only as a precaution.


def find_secrets(text: str) -> Iterator[Secret]:
    yield from _tokens(text)
    yield from _private_keys(text)
    yield from _named_values(text)
    for kind, expression in _GUESSES:
        for match in expression.finditer(text):
            if may_be_random(match[1]) and not _PLACEHOLDER.search(match[1]):
                reported = looks_random(match[1]) and not _NO_HOST.match(text, match.end())
                yield Secret(kind, (match.span(1),), certain=False, reported=reported)
    for match in _LONE_ROW.finditer(f"\n{text}"):
        if all(any(map(has, match[1])) for has in (str.isdigit, str.islower, str.isupper)) and looks_random(match[1]):
            yield Secret("a row of a key", ((match.start(1) - 1, match.end(1) - 1),), reported=False)


def may_hold_a_value(line: str) -> bool:
    """Whether a telling name on an earlier line could make a secret of something on this one."""
    return any(may_be_random(value) for form in _VALUES for value in form.findall(line))


def _named_values(text: str) -> Iterator[Secret]:
    for match in _NAMED_VALUE.finditer(text):
        group = "quoted" if match["quoted"] else "bare"
        value, name = match[group], text[max(match.start() - 80, 0) : match.end()]
        if not may_be_random(value) or _PLACEHOLDER.search(value):
            continue
        if _AWS_KEY.fullmatch(value) and _AWS_NAME.search(name) and value not in (value.lower(), value.upper()):
            yield Secret(AWS_SECRET_KEY, (match.span(group),))
        else:
            in_a_sentence = match["spaced"] is not None and not _SETS_A_VALUE.search(name)
            reported = looks_random(value) and not in_a_sentence
            yield Secret("a password or key", (match.span(group),), certain=False, reported=reported)


def _tokens(text: str) -> Iterator[Secret]:
    for kind, prefixes, rest in _TOKENS:
        for prefix in (re.escape(prefix) for prefix in prefixes.split() if prefix in text):
            starts_a_word = rf"(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[0-9A-F]{{2}}{prefix}))"
            for match in re.finditer(f"{prefix}{starts_a_word}({rest})", text, re.ASCII):
                made_up = len(set(match[1])) < 3 or _PLACEHOLDER.search(match[1])
                yield Secret(kind, (match.span(),), reported=not made_up)


def _private_keys(text: str) -> Iterator[Secret]:
    """Masks the rows alone, since the quotes between them may be syntax. A header with no rows is just code."""
    position = 0
    while header := _KEY_HEADER.search(text, position):
        position, rows = header.end(), list[tuple[int, int]]()
        while row := _KEY_ROW.match(text, position):
            if rows or len(row[1]) >= 60 or not WORDS.fullmatch(row[1]):
                rows.append(row.span(1))
            position = row.end()
        if not rows:
            continue
        made_up = len({character for start, end in rows for character in text[start:end]}) < 5
        if footer := _KEY_FOOTER.match(text, position):
            rows += [*(row.span() for row in _SHORT_ROW.finditer(text, position, footer.start(1))), footer.span(1)]
        yield Secret(PRIVATE_KEY, (header.span(), *rows), reported=not made_up)

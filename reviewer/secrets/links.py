"""The ways in which code and settings link a name to its value. Each is matched where the name ends."""

import re
from typing import NamedTuple

from reviewer.secrets.secret import verbose

QUOTED_TEXT = r"""[^\s"'`\\{}<>]{10,500}+"""
BARE_TEXT = r"[\w+/-]{16,500}+={0,2}"

_GAP = r"\s{0,80}+"
_BLANKS = r"[ \t]{0,20}+"
_QUOTE = r"""\\{0,3}+["'`]"""  # Escaped where the code stands in a string, as in a notebook.
_STRING = rf"[bru]? {_QUOTE} (?P<quoted> {QUOTED_TEXT} ) {_QUOTE}"
_VALUE = rf"""(?: {_STRING} | (?P<bare> {BARE_TEXT} ) (?! [^\s;&"'`}}\\] ) )"""
_ELEMENT_TEXT = rf"(?: {_STRING} | (?P<bare> [^\s<>{{}}\]]{{10,500}}+ ) (?= {_GAP} (?: </ | \]\]> ) ) )"


class Link(NamedTuple):
    pattern: re.Pattern[str]  # Its last group is the value.
    examples: tuple[str, ...]  # With NAME and VALUE.
    fits_prose: bool = False  # Whether a sentence can have this form too.


def _after_name(expression: str) -> re.Pattern[str]:
    """The name may close a string and a bracket first, as in env["NAME"]."""
    return verbose(rf"(?: {_QUOTE} )? [\])]? {expression}")


# The first that matches counts.
LINKS = (
    Link(
        _after_name(
            rf"""
            (?: : [ ]? (?: str | string | String ) )?
            {_BLANKS} (?: := | => | :- | [:=] ) {_BLANKS}
            (?: (?: [(\\] | [>|]-? )? (?: \r?\n [ \t]{{1,80}}+ )?   # Perhaps wrapped onto the next line
              | [\w.]{{1,40}}+ \( {_GAP} {_QUOTE} [A-Z\d_]{{1,60}}+ {_QUOTE} , {_GAP}   # or another variable's default
            )
            {_VALUE}
            """
        ),
        ("NAME=VALUE", '"NAME": "VALUE"', "NAME: str = 'VALUE'", "NAME: >-\n  VALUE", 'NAME = env("OTHER", "VALUE")'),
    ),
    Link(
        _after_name(
            rf"""
            (?: (?<= ["'] ) , | {_GAP} (?: \|\| | \?\? | \?: | or\b ) )
            {_GAP} (?: default [ ]? = [ ]? )? {_STRING}
            """
        ),
        ('getenv("NAME", "VALUE")', 'config("NAME", default="VALUE")', 'env.NAME || "VALUE"'),
    ),
    Link(
        _after_name(rf",? {_GAP} (?: {_QUOTE} )? [vV]alue (?: {_QUOTE} )? [ ]? [:=] [ ]? {_VALUE}"),
        ("- name: NAME\n  value: VALUE", '<add key="NAME" value="VALUE"/>'),
    ),
    Link(
        _after_name(
            rf"""
            (?: [ ] [\w:]{{1,20}}+ = "[^"\n]{{0,40}}+" )?   # An attribute
            > {_GAP} (?: <!\[CDATA\[ )? {_ELEMENT_TEXT}
            """
        ),
        ("<NAME>VALUE</NAME>", '<NAME type="plain"><![CDATA[VALUE]]></NAME>'),
    ),
    Link(_after_name(rf"[ \t]{{1,20}}+ {_VALUE}"), ("ENV NAME VALUE", "tool --NAME VALUE"), fits_prose=True),
)

"""The ways in which code and settings link a name to its value. Each is matched where the name ends."""

import re
from typing import NamedTuple

from reviewer.secrets.secret import verbose

QUOTED_TEXT = r"""[^\s"'`\\{}<>]{10,500}+"""
BARE_TEXT = r"[\w+/-]{16,500}+={0,2}"
PUNCTUATED_TEXT = r"""[^\s"'`\\]{10,200}+"""  # As a password manager makes it.

_GAP = r"\s{0,80}+"
_BLANKS = r"[ \t]{0,20}+"
_QUOTE = r"""\\{0,3}+["'`]"""  # Escaped where the code stands in a string, as in a notebook.
_STRING = rf"[bru]? {_QUOTE} (?P<quoted> {QUOTED_TEXT} ) {_QUOTE}"
_VALUE = rf"""(?: {_STRING} | (?P<bare> {BARE_TEXT} ) (?! [^\s;&"'`}}\\] ) )"""
_ELEMENT_TEXT = rf"(?: {_STRING} | (?P<bare> [^\s<>{{}}\]]{{10,500}}+ ) (?= {_GAP} (?: </ | \]\]> ) ) )"

_ANY_STRING = rf"""
    (?: [A-Za-z@$]{{1,2}} \#? )? (?: {_QUOTE} ){{1,3}}+     # With a prefix such as L, @ or r#, or in triple quotes
    (?P<any_quoted> {PUNCTUATED_TEXT} ) {_QUOTE}
"""
_WRAPPERS = rf"(?: (?: (?: new[ ] )? [\w.:!&\[\]]{{0,40}}+ \( | \[ ) {_GAP} ){{0,2}}"  # SecretStr(, []byte(, a list


class Link(NamedTuple):
    pattern: re.Pattern[str]  # Its last group is the value.
    examples: tuple[str, ...]  # With NAME, and VALUE or a PUNCTUATED one.
    fits_prose: bool = False  # Whether a sentence can have this form too.
    may_be_code: bool = False  # Whether an expression can stand where its value does.
    edition: int = 1


def _after_name(expression: str) -> re.Pattern[str]:
    """The name may close a string and a bracket first, as in env["NAME"]."""
    return verbose(rf"(?: {_QUOTE} )? [\])]? {expression}")


# The first that gives a secret counts.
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
    Link(
        _after_name(
            rf"""
            (?: \[ \w{{0,20}} \]                            # An array in C
              | [ ]? : [ ]? [\w&'.|?<>\[\] ]{{1,40}}+       # A type after a colon
              | [ ] (?: As[ ] )? [\w\[\]]{{1,20}}+          # or after a space
            )?
            {_GAP} (?: [=!]==? | => | <- | :?= | [?|]{{1,2}}= | : | to\b ) {_GAP} {_WRAPPERS} {_ANY_STRING}
            """
        ),
        (
            'const NAME: &str = "VALUE";',
            'var NAME string = "VALUE"',
            'char NAME[] = "VALUE";',
            'NAME = SecretStr("VALUE")',
            'NAME := []byte("VALUE")',
            'NAME = @"VALUE";',
            "NAME = '''VALUE'''",
            'if NAME == "VALUE":',
            'mapOf("NAME" to "VALUE")',
        ),
        edition=2,
    ),
    Link(
        _after_name(rf"(?: \. (?: equals | set | Equals ) )? [ ]? [(,] {_GAP} {_WRAPPERS} {_ANY_STRING}"),
        ('builder.NAME("VALUE")', 'NAME.equals("VALUE")', 'put(Keys.NAME, "VALUE")', 'set("NAME", Secret("VALUE"))'),
        edition=2,
    ),
    Link(
        _after_name(
            rf"""
            (?: </ \w{{1,20}}+ )? > {_GAP} < (?: string | value | Value | param-value ) > {_GAP} {_ELEMENT_TEXT}
            """
        ),
        ("<key>NAME</key>\n<string>VALUE</string>", '<property name="NAME"><value>VALUE</value></property>'),
        edition=2,
    ),
    Link(
        _after_name(
            rf"""
            \s{{1,80}}+ -[ ] {_VALUE}                       # The next item of a list of arguments
            """
        ),
        ("- --NAME\n- VALUE",),
        fits_prose=True,
        edition=2,
    ),
    Link(
        _after_name(
            rf"""
            [ ]? \{{ {_GAP} (?: [^\n{{}}]{{1,200}}+ \n {_GAP} ){{0,4}}? default {_BLANKS} = {_BLANKS} {_STRING}
            """
        ),
        ('variable "NAME" {\n  type = string\n  default = "VALUE"\n}',),
        edition=2,
    ),
    Link(
        _after_name(
            rf"""
            {_BLANKS} [:=] {_BLANKS}
            (?: (?: & | !! ) \w{{1,40}}+ [ ]                # YAML's anchor or tag
              | \$\{{ \w{{1,60}}+ :-?                       # Another variable's default
              | [\w.]{{1,40}}+ [(\[] {_QUOTE} \w{{1,60}}+ {_QUOTE} [)\]] [ ] (?: or | \|\| | \?\? ) [ ]
            )
            {_VALUE}
            """
        ),
        ("NAME: &shared VALUE", "NAME: ${OTHER:-VALUE}", 'NAME = getenv("OTHER") or "VALUE"'),
        edition=2,
    ),
    Link(
        _after_name(
            rf"""
            (?: {_BLANKS} [?:]?= {_BLANKS} | : [ \t]{{1,20}}+ | \s{{1,80}}+ value:[ ] )
            (?P<bare> [^\s"'`\\;]{{10,200}}+ )
            (?= ; [\w ]{{1,40}} = | ;? \\? ["'] | [ \t]{{0,20}}+ (?: [\r\n\#\\] | -- | \Z ) )   # Where a setting ends
            """
        ),
        ("NAME ?= VALUE", "NAME=PUNCTUATED", '"Server=db;NAME=PUNCTUATED;Encrypt=true"'),
        may_be_code=True,
        edition=2,
    ),
)

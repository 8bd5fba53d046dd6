import pytest

from reviewer.domain.tokens import plain_form, tokens

SAME = [
    ("python", "run(a, b)", "run(\n    a,  # first\n    b,\n)  # type: ignore"),
    ("python", "q = f'a {x[\"k\"]} b'", "q = (\n    f\"a {x['k']} \"\n    'b'\n)"),
    ("python", "say('it\\'s')", 'say(u"it\'s")'),
    ("python", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
    ("python", "if a and b:\n  go()", "if (\n    a\n    and b\n):\n    go()"),
    ("python", "x = a + \\\n  b", "x = (\n    a + b\n)"),
    ("python", "run(f'{x}' % y)", "run((f'{x}') % y,)"),
    ("typescript", "list.map(x => f({a: 'b'}))", 'list.map((x) =>\n  f({\n    a: "b", // why\n  }),\n);'),
    ("go", "f(a, 'x')", "f(\n\ta, /* one */\n\t'x',\n)"),
    ("ruby", "puts 'a'", 'puts "a" # b'),
    (None, "RUN  make", "RUN make # all of it"),
]
DIFFERENT = [
    ("python", "(a + b) * c", "a + b * c"),
    ("python", "x = (a + b) * c", "x = a + b * c"),
    ("python", "run(q, (x,))", "run(q, (x))"),
    ("python", "run((a, b))", "run(a, b)"),
    ("python", "f(x)", "f, x"),
    ("python", "'{x}'", "f'{x}'"),
    ("python", "['a', 'b']", "['a' 'b']"),
    ("python", "'a # b'", "'a # c'"),
    ("python", "'a  b'", "'a b'"),
    ("python", "a // b", "a // c"),
    ("javascript", "f('${x}')", "f(`${x}`)"),
    ("javascript", "s.split(/[/*]/); a()", "s.split(/[/*]/); b()"),
    ("bash", "rm '$x'", 'rm "$x"'),
    ("bash", "echo $# a", "echo $# b"),
    (None, "ADD https://a.test/x", "ADD https://b.test/x"),
]


@pytest.mark.parametrize(("language", "one", "other"), SAME)
def test_layout_does_not_change_the_form(language, one, other):
    assert plain_form(one, language) == plain_form(other, language)


@pytest.mark.parametrize(("language", "one", "other"), DIFFERENT)
def test_meaning_changes_the_form(language, one, other):
    assert plain_form(one, language) != plain_form(other, language)


def test_tokens_know_their_lines():
    found = tokens("if a:\n  # why\n  f(\n b)\nc\n", "python")
    assert [(token.text, token.line) for token in found[3:]] == [("f", 3), ("(", 3), ("b", 4), (")", 4), ("c", 5)]

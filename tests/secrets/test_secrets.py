import ast
import base64
import json
import random
import string

import pytest

from reviewer.checks.secrets import secret_findings
from reviewer.context.notebooks import source_view
from reviewer.git.changes import memory_change
from reviewer.rules.sources import shipped_pack
from reviewer.secrets.masked_change import masked
from reviewer.secrets.masking import MASK, mask

RULES = shipped_pack("default").content.rules


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


TOKENS = {
    "github": "ghp" + "_" + noise(36),
    "github fine-grained": "github" + "_pat_" + noise(22) + "_" + noise(59),
    "gitlab": "glpat" + "-" + noise(9) + "-" + noise(10),
    "aws": "AKIA" + noise(16, string.ascii_uppercase + "234567"),
    "google": "AIza" + noise(20) + "_" + noise(14),
    "slack": "xoxb" + "-1234567890-987654321098-" + noise(24),
    "openai": "sk" + "-proj-" + noise(40) + "_-" + noise(60),
    "openai, older": "sk" + "-" + noise(48),
    "anthropic": "sk" + "-ant-api03-" + noise(93) + "AA",
    "deepseek": "sk" + "-" + noise(32, "0123456789abcdef"),
    "stripe": "sk" + "_live_" + noise(24),
}
TOKEN = TOKENS["github"]
BODY = base64.b64encode(random.Random(1).randbytes(199)).decode()
ROWS = [BODY[start : start + 64] for start in range(0, len(BODY), 64)]
PEM = ["-----BEGIN RSA " + "PRIVATE KEY-----", *ROWS, "-----END RSA " + "PRIVATE KEY-----"]


def found(new, old=None):
    (file,) = memory_change({} if old is None else {"a.py": old}, {"a.py": new}).files
    return secret_findings(file, RULES)


@pytest.mark.parametrize("kind", TOKENS)
@pytest.mark.parametrize("line", ['key = "{}"', "# {}", r'text = "one\n{}"', "url = 'https://host/?key%3D{}&a=1'"])
def test_a_token_is_masked_whole_and_blocks(kind, line):
    text = f"first = 1\n{line.format(TOKENS[kind])}\n"
    assert mask(text) == f"first = 1\n{line.format(MASK)}\n"
    assert [(one.line, one.severity, one.quote) for one in found(text)] == [(2, "high", line.format(MASK))]


@pytest.mark.parametrize(
    "text",
    [
        'KEY = """' + "\n".join(PEM) + '\n"""\n',
        "KEY = " + repr("\n".join(PEM)) + "\n",
        "KEY = (\n" + "".join(f'    b"{row}\\n"\n' for row in PEM) + ")\n",
        "KEY = ''\n" + "".join(f"KEY += '{row}'\n" for row in PEM),
        "".join(f"lines.append('{row}')\n" for row in PEM),
        "".join(f"# {row}\n" for row in PEM),
        "KEY = '" + " ".join(PEM) + "'\n",
        "KEY = '" + "".join(PEM) + "'\n",
        'KEY = """'
        + "\n".join([PEM[0], "Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC," + "A1" * 16, "", *PEM[1:]])
        + '"""\n',
        'KEY = """' + "\n".join(PEM[:3]) + '"""\n',
    ],
    ids=range(10),
)
def test_a_private_key_is_masked_and_the_code_around_it_stays(text):
    text += "after = 1\n"
    result = mask(text)
    assert not any(row[:8] in result or row[-8:] in result for row in ROWS)
    assert "PRIVATE KEY" not in result
    assert result.count("\n") == text.count("\n")
    assert ast.unparse(ast.parse(result).body[-1]) == "after = 1"
    assert [one.severity for one in found(text)] == ["high"]


def test_rows_of_a_key_are_masked_without_their_header():
    assert mask(f"+{ROWS[1]}\n {ROWS[2]}\n") == f"+{MASK}\n {MASK}\n"


NAMED = [
    'NAME = "VALUE"',
    '"NAME": "VALUE",',
    "NAME: str = 'VALUE'",
    "NAME = VALUE",
    "export NAME=VALUE",
    "docker run -e NAME=VALUE image",
    "x=${NAME:-VALUE}",
    'os.getenv("NAME", "VALUE")',
    'config(\n    "NAME",\n    default="VALUE",\n)',
    'NAME = os.environ.get("OTHER", "VALUE")',
    'os.getenv("NAME") or "VALUE"',
    'process.env.NAME || "VALUE"',
    "process.env['NAME'] ??\n  'VALUE'",
    'const NAME =\n  "VALUE";',
    'NAME = (\n    "VALUE"\n)',
    'NAME = \\\n    "VALUE"',
    "NAME: >-\n  VALUE",
    "ENV NAME VALUE",
    "tool --NAME VALUE",
    "- name: NAME\n  value: VALUE",
    '{"name": "NAME", "value": "VALUE"}',
    '<add key="NAME" value="VALUE"/>',
    "<NAME>VALUE</NAME>",
    '<NAME type="plain">\n  VALUE\n</NAME>',
    "<NAME><![CDATA[VALUE]]></NAME>",
    '<string name="NAME">VALUE</string>',
    '{"kind": "password", "NAME": "VALUE"}',
]


@pytest.mark.parametrize("form", NAMED)
@pytest.mark.parametrize(
    ("name", "value", "severity"),
    [
        ("password", noise(20), "medium"),
        ("apiKey", noise(32, "0123456789abcdef"), "medium"),
        ("DB_PASSWORD", noise(24, string.ascii_letters), "medium"),
        ("SECRET_KEY", noise(40), "medium"),
        ("AWS_SECRET_ACCESS_KEY", "/" + noise(39), "high"),
        ("secretAccessKey", "+" + noise(39), "high"),
    ],
)
def test_a_random_value_under_a_telling_name_is_masked_and_reported_on_its_line(form, name, value, severity):
    form = form.replace("NAME", name) + "\n"
    text, line = form.replace("VALUE", value), form.partition("VALUE")[0].count("\n") + 1
    for end in ("\n", "\r\n"):
        assert mask(text.replace("\n", end)) == form.replace("VALUE", MASK).replace("\n", end)
    assert [(one.line, one.severity) for one in found(text)] == [(line, severity)]


@pytest.mark.parametrize("form", NAMED)
def test_a_notebooks_quoting_hides_no_secret(form):
    source = form.replace("NAME", "password").replace("VALUE", noise(20)).splitlines(keepends=True)
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": source}]}, indent=1)
    change = memory_change({}, {"a.ipynb": notebook})
    shown = source_view(masked(change).files[0]).new_text
    assert (MASK in shown, noise(20) in shown) == (True, False)
    if len(source) == 1:
        assert [one.severity for one in secret_findings(change.files[0], RULES)] == ["medium"]


@pytest.mark.parametrize("line", ["postgres://shop:{}@db.internal/shop", "Authorization: Bearer {}"])
def test_a_random_value_in_a_telling_place_is_masked_but_does_not_block(line):
    assert mask(line.format(noise(40))) == line.format(MASK)
    assert [one.severity for one in found(line.format(noise(40)))] == ["medium"]


@pytest.mark.parametrize("line", ["aws_secret_access_key = {}\n", "export AWS_SECRET_ACCESS_KEY={}\n"])
def test_a_thousand_aws_secret_keys_are_masked_and_block(line):
    draw = random.Random(1)
    text = "".join(line.format(base64.b64encode(draw.randbytes(30)).decode()) for _ in range(1000))
    assert mask(text) == line.format(MASK) * 1000
    assert [one.severity for one in found(text)] == ["high"] * 1000


def test_a_thousand_passwords_are_masked_with_or_without_a_digit():
    draw, line = random.Random(1), 'PASSWORD = "{}"\n'
    passwords = ["".join(draw.choices(string.ascii_letters + string.digits, k=20)) for _ in range(1000)]
    assert any(map(str.isalpha, passwords))
    assert mask("".join(map(line.format, passwords))) == line.format(MASK) * 1000


def test_a_random_word_after_a_telling_one_in_a_sentence_is_masked_but_no_finding():
    text = f"# Drops the token {noise(20)} too"
    assert (mask(text), found(text)) == (f"# Drops the token {MASK} too", [])


@pytest.mark.parametrize("form", NAMED)
def test_names_and_paths_under_a_telling_name_are_left_alone(form):
    for value in (
        "/etc/ssl/private/server.key",
        "/var/lib/k8s/s3/v1/token",
        "/Users/Shared/MyApp/Keys/v2",
        "_parseHttp2Frame4Token",
        "oauth2_s3_v4_token",
        "K8S_S3_V2_OAUTH2_TOKEN",
        "getIdOfMyUserByName",
        "xsrfTokenFromJSON",
        "XMLHttpRequestToken",
        "X-CSRFToken",
        "[a-zA-Z_][a-zA-Z]*",
        "wJalrXUtnFEMI/K7MDENG/bPxRfiCY" + "EXAMPLEKEY",
        "uV3F3YluFJax1cknvbcGwgjvx4" + "QpvB+leU8dUj2o",
    ):
        text = form.replace("NAME", "aws_secret_access_key").replace("VALUE", value)
        assert mask(text) == text


@pytest.mark.parametrize(
    "text",
    [
        'token = os.environ["TOKEN"]',
        "https://user:pass@example.com",
        "postgres://user:${DB_PASSWORD_2}@host",
        'password = "correct_horse_v2"',
        'api_key = "your-api-key-a1b2c3d4"',
        "token = parseHttp2Frame4Token",
        'cache_key = "a8f3k2j4h5g6f7d8"',
        'token = f"{a1b2c3d4e5f6}"',
        'class="sk-circle-bounce-delay-animation-duration-long"',
        "task-" + noise(40),
        'log("Bad token "+x.toJs(q,z)+"!")',
        "    VeryLongName" + "z" * 60 + ",",
        "sha256 = " + noise(64, "0123456789abcdef"),
        f'if text.startswith("{PEM[0]}"):\n    return load_the_private_key_from(text, "{PEM[-1]}")',
        f'pem.replace("{PEM[0]}", "");\nnew PKCS8EncodedKeySpecificationReader(pem);',
        f"{PEM[0]}\n...\n{PEM[-1]}",
    ],
)
def test_what_is_no_secret_is_left_alone(text):
    assert mask(text) == text
    assert found(text) == []


@pytest.mark.parametrize("text", ["AKIA" + "IOSFODNN7EXAMPLE", "ghp" + "_" + "x" * 36, "sk" + "-" + "0" * 32])
def test_a_placeholder_in_a_real_format_is_no_finding(text):
    assert found(text) == []


def test_only_a_secret_that_the_change_brings_is_a_finding():
    old = f"a = 1\nb = 2\nKEY = '{TOKEN}'\n"
    assert found(old + "c = 3\n", old) == []
    assert found(f'API_KEY = "{TOKEN}"\na = 1\nb = 2\n', old) == []
    assert found("a = 1\n", old) == []
    assert [one.line for one in found(old.replace(TOKEN, TOKENS["deepseek"]), old)] == [3]


def test_a_secret_that_moves_to_another_file_is_no_finding(repo, review):
    repo.change({"a.py": f"A = '{TOKEN}'\n"}, {"a.py": "A = 1\n", "b.py": f"B = '{TOKEN}'\nC = '{TOKENS['aws']}'\n"})
    assert [(one["path"], one["line"]) for one in review("--no-model")["findings"]] == [("b.py", 2)]


def test_a_copied_secret_is_new_and_so_is_a_key_that_leaves_the_tests(repo, review):
    key, script = "\n".join(PEM), f"const a = '{TOKENS['slack']}';\n"
    before = {"a.py": f"A = '{TOKEN}'\nB = 1\n", "testdata/a.pem": key, "a.js": script}
    after = {"a.py": f"A = '{TOKEN}'\n", "b.py": f"C = '{TOKEN}'\n", "deploy/a.pem": key, "a.ts": script}
    repo.change(before, after | {"testdata/a.pem": None, "a.js": None})
    report = review("--no-model")
    assert [(one["path"], one["severity"]) for one in report["findings"]] == [
        ("b.py", "high"),
        ("deploy/a.pem", "high"),
    ]


@pytest.mark.parametrize(
    ("path", "line"), [("tests/a.py", "token = '{}'"), ("a.md", "token = '{}'"), ("a.py", "ftp://a:{}@ftp.example.com")]
)
def test_a_doubtful_secret_in_an_illustration_is_masked_but_no_finding(path, line):
    (file,) = memory_change({}, {path: f"{line.format(noise(20))}\n{TOKEN}"}).files
    assert mask(file.new_text) == f"{line.format(MASK)}\n{MASK}"
    assert [one.line for one in secret_findings(file, RULES)] == [2]


@pytest.mark.parametrize("key", [PEM, [f"aws_secret_access_key = {noise(40)}"]], ids=["private", "aws"])
def test_a_key_among_tests_does_not_block_but_a_token_does(key):
    (file,) = memory_change({}, {"tests/keys/server.pem": "\n".join([TOKEN, *key])}).files
    assert [one.severity for one in secret_findings(file, RULES)] == ["high", "medium"]


def test_a_new_key_under_an_old_header_is_a_finding():
    old = "\n".join(PEM)
    assert [one.line for one in found(old.replace(ROWS[1], ROWS[1][::-1]), old)] == [3]


@pytest.mark.parametrize(
    "piece",
    [
        *("sk-", "eyJ", "a", "://a:", "token=", "token='a", PEM[0], PEM[0] + "A" * 30, "\n ", "Bearer ", "xoxb-1"),
        *("SG.", "token>", "token:-", "token" + " " * 99, "Bearer " + "aB" * 100_000, "Bearer " + "ab" * 100_000 + "Q"),
    ],
    ids=lambda piece: piece[:12],
)
def test_hostile_text_is_masked_in_one_pass(piece):
    """An expression that is quadratic here would not end within the test run."""
    text = piece * (300_000 // len(piece))
    assert mask(f"{text}\n{TOKEN}").endswith(f"\n{MASK}")


def test_a_search_masks_a_value_whose_name_is_on_the_line_before():
    files = {"a.yml": f"- name: DB_PASSWORD\n  value: {noise(20)}\n"}
    assert [match.text for match in masked(memory_change({}, files)).new.search(["value"])] == [f"  value: {MASK}"]


def test_every_way_into_a_masked_change_is_masked(repo):
    from reviewer.git.selection import open_change

    files = {"key.pem": "\n".join(PEM), "a.py": f"KEY = '{TOKEN}'\n"}
    repo.change(files, {"a.py": f"KEY = '{TOKEN}'  # old\n"}, message=f"Use {TOKEN}")
    with open_change(repo.path, base="main") as raw:
        change = masked(raw)
        seen = [change.files, change.intent, change.history("a.py", 1, 1), *map(change.new.read, files)]
        matches = change.new.search([row[2:8] for row in ROWS] + ["KEY ="])
    assert [match.text for match in matches] == [f"KEY = '{MASK}'  # old", *[MASK] * len(ROWS)]
    assert all(MASK in str(part) and TOKEN not in str(part) and ROWS[0] not in str(part) for part in seen)


@pytest.mark.parametrize("form", [form for form in NAMED if "\n" not in form])
def test_a_search_masks_a_value_among_clean_matches(form):
    line = form.replace("NAME", "password").replace("VALUE", noise(30))
    change = masked(memory_change({}, {"a.txt": "password =\n", "b.txt": f"{line}\n", "c.txt": "/password/\n"}))
    assert [match.text for match in change.new.search(["password"])][1] == mask(line)

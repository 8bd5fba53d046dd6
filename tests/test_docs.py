"""What the manual shows is real."""

import re
import shlex
from pathlib import Path

import click
import pytest

from reviewer.cli import main
from reviewer.domain import limits
from reviewer.llm.providers import PROVIDERS
from reviewer.settings.schema import Settings, TeamSettings

ROOT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
VARIABLES = {f"REVIEWER_{name.upper()}" for name in [*Settings.model_fields, "judge_api_key", "against_api_key"]}
each_page = pytest.mark.parametrize("page", PAGES)


def blocks(page, *languages):
    return [code for language, code in FENCED.findall(PAGES[page]) if language in languages]


def prose(page):
    return FENCED.sub("", PAGES[page])


def shown_code(page):
    lines = "\n".join(blocks(page, "sh", "yaml", "console")).replace("\\\n", "").split("\n")
    return [*lines, *re.findall(r"`([^`\n]+)`", prose(page))]


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def flags_of(command):
    own = {flag for param in command.params for flag in (*param.opts, *param.secondary_opts)}
    return own | {"--help", "-h"}


def check_command(words):
    command, context = main, click.Context(main)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        named = [command.get_command(context, name) for name in re.split(r"\\?\|", words.pop(0))]
        assert all(named)
        command = named[0]
    used = {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}
    assert used <= flags_of(command)


@each_page
def test_commands_and_their_flags_exist(page):
    for code in shown_code(page):
        if found := re.match(r"[ $-]*(?:\w+=\S+ )*reviewer (.*)", code):
            check_command(shlex.split(found[1].partition(" | ")[0], comments=True))


@pytest.mark.parametrize("words", ["reveiw", "review --bass main", "hook instal"])
def test_a_wrong_command_would_be_noticed(words):
    with pytest.raises(AssertionError):
        check_command(words.split())


@each_page
def test_variables_make_targets_and_scripts_exist(page):
    assert set(re.findall(r"REVIEWER_[A-Z_]+", PAGES[page])) <= VARIABLES
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {code.split()[1] for code in shown_code(page) if code.startswith("make ")} <= set(targets)
    assert [path for path in re.findall(r"benchmarks/[\w.]+\w", PAGES[page]) if not (ROOT / path).exists()] == []


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), link


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if page != "README.md" and f"({page})" not in PAGES["README.md"]] == []


def test_every_setting_provider_and_size_is_listed():
    keys = re.findall(r"^\| `([a-z_]+)` \|", PAGES["docs/settings.md"], re.MULTILINE)
    assert sorted(keys) == sorted(TeamSettings.model_fields)
    for name in Settings.model_fields.keys() - TeamSettings.model_fields.keys():
        assert f"REVIEWER_{name.upper()}" in PAGES["docs/settings.md"]
    for name, provider in PROVIDERS.items():
        row = re.search(rf"^\| `{name}` .*", PAGES["docs/models.md"], re.MULTILINE)[0]
        assert all(f"`{fact}`" in row for fact in (provider.url, provider.key_variable) if fact)
    manual = "".join(PAGES.values()).replace("100 MB", "100,000,000")
    sizes = {name: size for name, size in vars(limits).items() if name.startswith("MAX_")}
    assert [name for name, size in sizes.items() if f"{size:,} " not in manual] == []


def test_rules_files_are_valid(repo, cli):
    shown = [code for page in PAGES for code in blocks(page, "yaml") if code.startswith("# .reviewer.yml")]
    assert shown
    for code in shown:
        named = re.findall(r"[\w./-]+\.(?:md|yml)", code.partition("\n")[2])
        repo.commit({**dict.fromkeys(named, "version: 1\n"), ".reviewer.yml": code})
        result = cli("rules", "check")
        assert result.exit_code == 0, f"{code}\n{result.stderr}"


def test_the_python_examples_run(repo, model, capsys):
    repo.change({"a.py": "x = 1\n"}, {"a.py": "def loadUser():\n    return 1\n"})
    for code in blocks("docs/getting-started.md", "python"):
        exec(code, {})
    assert re.fullmatch(r"a.py 1 function-naming .*\npass 0\npass\n", capsys.readouterr().out)
    assert "Whether a feature flag is on" in model.prompts[0]


def test_the_readme_shows_the_demos_real_catch(cli):
    printed = " ".join(cli("demo").stdout.split())
    lines = blocks("README.md", "text")[0].splitlines()
    assert [line for line in lines if " ".join(line.split()) not in printed] == []

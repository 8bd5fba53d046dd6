"""reviewer init"""

import json
import re
from pathlib import Path

import click

from reviewer.assets.folders import asset_folder
from reviewer.cli.console import show
from reviewer.domain.errors import ReviewerError
from reviewer.git.changes import working_files
from reviewer.git.repository import open_repository
from reviewer.hook.install import install
from reviewer.rules.sources import RULES_FILE, Sources

_WORKFLOW = ".github/workflows/reviewer.yml"
_PLACEHOLDER = "OWNER/diff-reviewer@main"


@click.command("init")
@click.option(
    "--workflow",
    type=click.Choice(["advisory", "required"], case_sensitive=False),
    is_flag=False,
    flag_value="advisory",
    help="Also write a GitHub workflow: one that only comments (the default), or one for a required check.",
)
@click.option("--action", metavar="OWNER/REPO@REF", default=_PLACEHOLDER, help="Where the workflow finds the Action.")
@click.option("--hook", is_flag=True, help="Also install the pre-push hook.")
def command(workflow: str | None, action: str, hook: bool) -> None:
    """Write a starter .reviewer.yml at the top of the repository. Files that exist are left alone."""
    if not re.fullmatch(r"[\w./-]+@[\w./-]+|\./[\w./-]*", action):
        raise ReviewerError("--action must look like OWNER/REPO@REF.")
    with open_repository() as repository:
        root = repository.root
        conventions = Sources(working_files(repository)).convention_globs()
    if _create(root, RULES_FILE, _starter(conventions)) and conventions:
        show(f"  It gives the model your conventions: {', '.join(conventions)}")
        show("  `reviewer rules check` shows what they cost in tokens.")
    if workflow and _create(root, _WORKFLOW, _template(f"workflows/{workflow}.yml").replace(_PLACEHOLDER, action)):
        if action == _PLACEHOLDER:
            show(f"  In it, replace {_PLACEHOLDER} with the repository that holds your copy of diff-reviewer.")
        show("  Add the secret DEEPSEEK_API_KEY to the repository.")
        if workflow == "required":
            show("  After its first run, require the status `reviewer` in the branch's protection rules.")
    if hook:
        show(install(root))
    show("Next: `reviewer doctor` checks the model, and `reviewer review` reviews your branch.")


def _starter(conventions: list[str]) -> str:
    text = _template("starter.yml")
    if not conventions:
        return text
    listed = "".join(f"\n  - {json.dumps(glob)}" for glob in conventions)
    return text.replace('# guidance_files: ["**/AGENTS.md"]', f"guidance_files:{listed}")


def _template(name: str) -> str:
    return (asset_folder("templates") / name).read_text(encoding="utf-8")


def _create(root: Path, name: str, text: str) -> bool:
    file = root / name
    if file.exists() or file.is_symlink():
        show(f"Kept {name}, which is already there. To write it anew, remove it first.")
        return False
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise ReviewerError(f"{name} cannot be written: {error.strerror}.") from None
    show(f"Wrote {name}.")
    return True

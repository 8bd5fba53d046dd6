"""The GitHub workflow that `reviewer init` writes, and what any CI file needs to reach the model."""

import json
import re
from typing import NamedTuple

from reviewer.assets.folders import asset_folder
from reviewer.domain.errors import ReviewerError
from reviewer.llm.providers import describe_endpoint
from reviewer.settings.schema import Settings

PLACEHOLDER = "OWNER/diff-reviewer@main"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_KEY_INPUT = "          api-key: ${{ secrets.DEEPSEEK_API_KEY }}\n"


class Workflow(NamedTuple):
    path: str
    text: str
    steps: list[str]  # What the user still has to do.


class ModelSetup(NamedTuple):
    settings: dict[str, str]  # Those that may stand in the file.
    secrets: dict[str, str]  # For each of the others, the name of the CI secret that holds it.
    is_local: bool  # A hosted runner cannot reach the server.


def model_setup(settings: Settings) -> ModelSetup:
    endpoint = describe_endpoint(settings)
    plain, secrets = {}, {}
    if endpoint.key or not endpoint.provider.server:
        secrets["api_key"] = endpoint.provider.key_variable or "REVIEWER_API_KEY"
    for name in ("provider", "model", "base_url", "reasoning_effort"):
        if value := getattr(settings, name):
            plain[name] = value
    if settings.base_url and ("@" in settings.base_url or endpoint.query.keys() - {"api-version"}):
        del plain["base_url"]  # It may hold a password.
        secrets["base_url"] = "REVIEWER_BASE_URL"
    return ModelSetup(plain, secrets, bool(endpoint.provider.server) or endpoint.host in _THIS_MACHINE)


def make_workflow(kind: str, action: str, settings: Settings) -> Workflow:
    """Fills the template in for the provider, model and server that the settings name."""
    if not re.fullmatch(r"[\w./-]+@[\w./-]+|\./[\w./-]*", action):
        raise ReviewerError("--action must look like OWNER/REPO@REF.")
    model = model_setup(settings)
    text = (asset_folder("templates") / f"workflows/{kind}.yml").read_text(encoding="utf-8")
    inputs, steps = {}, []
    if action == PLACEHOLDER:
        steps.append(f"In it, replace {PLACEHOLDER} with the repository that holds your copy of diff-reviewer.")
    for name, secret in model.secrets.items():
        inputs[name] = "${{ secrets." + secret + " }}"
        steps.append(f"Add the secret {secret} to the repository.")
    for name, value in model.settings.items():
        inputs[name] = json.dumps(value)
    if model.is_local:
        text = text.replace("runs-on: ubuntu-latest", "runs-on: self-hosted")
        steps.append("Register a self-hosted runner that can reach the model's server.")
    if kind == "required":
        steps.append("After its first run, require the status `reviewer` in the branch's protection rules.")
    lines = "".join(f"          {name.replace('_', '-')}: {value}\n" for name, value in inputs.items())
    text = text.replace(PLACEHOLDER, action).replace(_KEY_INPUT, lines)
    return Workflow(".github/workflows/reviewer.yml", text, steps)

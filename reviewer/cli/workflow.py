"""The GitHub workflow that `reviewer init` writes."""

import json
import re
from typing import NamedTuple

from reviewer.assets.folders import asset_folder
from reviewer.domain.errors import ReviewerError
from reviewer.llm.providers import describe_endpoint
from reviewer.settings.schema import Settings

PLACEHOLDER = "OWNER/diff-reviewer@main"
_KEY_INPUT = "          api-key: ${{ secrets.DEEPSEEK_API_KEY }}\n"


class Workflow(NamedTuple):
    text: str
    steps: list[str]  # What the user still has to do.


def make_workflow(kind: str, action: str, settings: Settings) -> Workflow:
    """Fills the template in for the provider, model and server that the settings name."""
    if not re.fullmatch(r"[\w./-]+@[\w./-]+|\./[\w./-]*", action):
        raise ReviewerError("--action must look like OWNER/REPO@REF.")
    endpoint = describe_endpoint(settings)
    text = (asset_folder("templates") / f"workflows/{kind}.yml").read_text(encoding="utf-8")
    inputs, steps = {}, []
    if action == PLACEHOLDER:
        steps.append(f"In it, replace {PLACEHOLDER} with the repository that holds your copy of diff-reviewer.")
    if endpoint.key or not endpoint.provider.server:
        secret = endpoint.provider.key_variable or "REVIEWER_API_KEY"
        inputs["api-key"] = _secret(secret)
        steps.append(f"Add the secret {secret} to the repository.")
    for name in ("provider", "model", "base_url", "reasoning_effort"):
        if value := getattr(settings, name):
            inputs[name.replace("_", "-")] = json.dumps(value)
    if settings.base_url and ("@" in settings.base_url or endpoint.query.keys() - {"api-version"}):
        inputs["base-url"] = _secret("REVIEWER_BASE_URL")
        steps.append("Add the server's URL, which may hold a password, as the secret REVIEWER_BASE_URL.")
    if endpoint.provider.server or endpoint.host in ("localhost", "127.0.0.1", "::1"):
        text = text.replace("runs-on: ubuntu-latest", "runs-on: self-hosted")
        steps.append("Register a self-hosted runner that can reach the model's server.")
    if kind == "required":
        steps.append("After its first run, require the status `reviewer` in the branch's protection rules.")
    lines = "".join(f"          {name}: {value}\n" for name, value in inputs.items())
    return Workflow(text.replace(PLACEHOLDER, action).replace(_KEY_INPUT, lines), steps)


def _secret(name: str) -> str:
    return "${{ secrets." + name + " }}"

"""reviewer doctor"""

import time
from collections.abc import Mapping
from pathlib import Path

import click

from reviewer.cli import INCOMPLETE
from reviewer.cli.checkout import open_checkout
from reviewer.cli.console import show
from reviewer.cli.options import config_option, endpoint_options
from reviewer.llm.budget import Budget
from reviewer.llm.cache import Cache
from reviewer.llm.deadline import run_until
from reviewer.llm.failures import ModelError
from reviewer.llm.model import Model
from reviewer.llm.providers import NO_MODEL, Endpoint, find_endpoint
from reviewer.report.escape import inert
from reviewer.settings.schema import Settings, resolve_settings

_QUESTION = 'Reply with this JSON object and nothing else: {"ok": true}'
_PATIENCE_SECONDS = 120


@click.command("doctor")
@config_option
@endpoint_options
@click.option("--timeout", metavar="SECONDS", help=f"How long to wait for the model.  [default: {_PATIENCE_SECONDS}]")
def command(config: Path | None, **flags: object) -> None:
    """Check git, the rules, the cache and, with one small request, the model.

    Exit codes: 0 all is well, 2 bad settings or rules, 3 no model, or one that does not answer.
    """
    settings = resolve_settings(flags, _team_settings(config), {"timeout": _PATIENCE_SECONDS})
    cache = Cache(settings)
    cache.get(["any key opens the file"])
    _say("warn" if cache.warning else "ok", "cache", cache.warning or str(settings.cache_folder))
    try:
        _check_model(settings)
    except ModelError as error:
        _say("FAIL", "model", str(error))
        raise click.exceptions.Exit(INCOMPLETE) from None


def _team_settings(config: Path | None) -> Mapping[str, object]:
    with open_checkout(config, need_rules=False) as (repository, root, _, policy):
        if repository:
            _say("ok", "git", f"{repository.run('--version')}, in {root}")
        else:
            _say("warn", "git", "This folder is in no repository, so only --diff can be reviewed here.")
        policy.every_scope()  # Finds the mistakes in subfolders' rules too.
    _say("ok", "rules", f"{sum(placed.enabled for placed in policy.in_folder('').rules.values())} in force at the top")
    return policy.settings


def _check_model(settings: Settings) -> None:
    endpoint = find_endpoint(settings)
    if endpoint is None:
        raise ModelError("REVIEWER_NO_MODEL is set." if settings.no_model else NO_MODEL)
    key = f"key from {endpoint.key_variable}" if endpoint.key else "no key"
    facts = f"window {endpoint.window:,}, tools {endpoint.tools}, price {'known' if endpoint.prices else 'unknown'}"
    _say("ok", "setup", f"{endpoint.model} at {endpoint.host}, {key}, {facts}")
    started = time.monotonic()
    run_until(lambda: _ask(endpoint, settings), settings.timeout)
    _say("ok", "model", f"answered in {time.monotonic() - started:.1f} s")


async def _ask(endpoint: Endpoint, settings: Settings) -> None:
    async with Model(endpoint, Budget(settings)) as model:
        await model.complete([{"role": "user", "content": _QUESTION}], "doctor", json_mode=True)


def _say(state: str, subject: str, detail: str) -> None:
    show(f"{state:<5} {subject:<6} {inert(detail)}")

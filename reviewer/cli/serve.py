"""`reviewer serve`."""

import signal
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click

from reviewer.cli.console import show, warn
from reviewer.cli.options import config_option, review_options
from reviewer.domain.errors import ReviewerError, missing_extra
from reviewer.git.changes import no_change, working_files
from reviewer.git.repository import open_repository
from reviewer.rules.loading import load_policy
from reviewer.settings.schema import resolve_settings


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1.  [default: a free one]")
@config_option
@review_options
def command(port: int, config: Path | None, **flags: object) -> None:
    """Review and ask in a browser.

    Prints an address on 127.0.0.1 that holds the token, and serves this repository until Ctrl-C.
    """
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise ReviewerError(missing_extra("`reviewer serve`", "web"))
    from reviewer.web.app import Server
    from reviewer.web.service import Service

    resolve_settings(flags)  # A mistake should show here, not at the first request.
    with open_repository() as repository:
        if config:
            load_policy(no_change(working_files(repository)), config)
        server = Server(Service(repository.root, flags, config), port)
    show(server.url)
    warn("Open that address in a browser. Its token lets anyone on this machine read the repository. Ctrl-C stops.")
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # As under nohup.
            signal.signal(ending, signal.default_int_handler)  # So that temporary folders are removed.
    with suppress(KeyboardInterrupt):
        server.run()

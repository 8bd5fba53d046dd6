"""What every request to the model's server needs: the key, the certificate authority and the way past a proxy."""

import ssl
import subprocess
import tempfile
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from reviewer.llm.failures import HaltError

if TYPE_CHECKING:
    from reviewer.llm.providers import Endpoint

_KEY_COMMAND_SECONDS = 60


def verification(endpoint: "Endpoint") -> ssl.SSLContext | bool:
    return ssl.create_default_context(cafile=endpoint.ca_file) if endpoint.ca_file else True


def uses_proxy(endpoint: "Endpoint") -> bool:
    url = urlsplit(endpoint.url)
    return bool(getproxies().keys() & {"all", url.scheme}) and not proxy_bypass(url.netloc.rpartition("@")[2])


def fetch_key(command: str) -> str:
    """Runs REVIEWER_API_KEY_COMMAND and returns what it prints. No error quotes the command or its output."""
    # In an empty folder, so that no file of the change under review can stand in for a program or a module.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        try:
            done = subprocess.run(
                command,
                shell=True,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_KEY_COMMAND_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise HaltError(f"REVIEWER_API_KEY_COMMAND did not end within {_KEY_COMMAND_SECONDS} seconds.") from None
    if done.returncode:
        raise HaltError(f"REVIEWER_API_KEY_COMMAND ended with exit code {done.returncode}. Run it yourself to see why.")
    key = done.stdout.decode("utf-8-sig", errors="replace").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise HaltError("REVIEWER_API_KEY_COMMAND must print the key alone, on one line.")
    return key

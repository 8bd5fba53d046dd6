"""Runs `doctor` and a review against real servers on loopback. Not part of `make test`: see `make servers`.

It needs `llama-server` and `ollama` on the PATH, and in TINY_MODEL the file that scripts/tiny_gguf.py writes.
Under conda, give each server an environment of its own, or Ollama loads the other one's libraries and crashes.
The model is too small to review, so this tests the protocol alone. LiteLLM is tried if `litellm` is on the PATH.
"""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from urllib.request import urlopen

import pytest

from tests.support.model_server import Reply, issue, issues
from tests.support.shop import fault, faulty_change, reasons

WINDOW = 6144  # Unlike any window that is assumed.


@pytest.fixture
def port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]


@pytest.fixture
def start(port, tmp_path):
    """Starts a server, and waits until it answers at `path`."""

    def run(command, path, **variables):
        server = stack.enter_context(
            subprocess.Popen(list(map(str, command)), env=os.environ | variables, cwd=tmp_path)
        )
        stack.callback(server.terminate)
        for _ in range(600):
            assert server.poll() is None
            with suppress(OSError), urlopen(f"http://127.0.0.1:{port}{path}", timeout=5):
                return
            time.sleep(0.5)
        pytest.fail(f"{command[0]} did not start.")

    with ExitStack() as stack:
        yield run


def check_tiny_model(repo, cli, review, provider, port):
    flags = ("--provider", provider, "--model", "tiny", "--base-url", f"http://127.0.0.1:{port}/v1", "--timeout", 400)
    doctor = cli("doctor", *flags).stdout
    print(doctor)
    assert f"{WINDOW:,} tokens (as the server says)" in doctor
    assert "tokens in and" in doctor
    faulty_change(repo)
    report = review(*flags, "--no-second-opinion")
    print(report["verdict"], report["usage"], report["notices"], reasons(report))
    assert report["usage"]["completion_tokens"] > 0
    assert report["verdict"] == "incomplete"  # Its nonsense must not pass.
    assert "server, 127.0.0.1, answered" not in reasons(report)


def test_llamacpp(repo, cli, review, start, port):
    sizes = ("-c", WINDOW, "--parallel", 1, "--threads", 1)
    stop = ("--reverse-prompt", "\n")  # The model would ramble for minutes.
    start(["llama-server", "-m", os.environ["TINY_MODEL"], "--port", port, *sizes, *stop, "--log-disable"], "/health")
    check_tiny_model(repo, cli, review, "llamacpp", port)


def test_ollama(repo, cli, review, start, port, tmp_path):
    own = {"OLLAMA_HOST": f"127.0.0.1:{port}", "HOME": str(tmp_path), "OLLAMA_MODELS": str(tmp_path / "models")}
    start(["ollama", "serve"], "/api/version", **own, OLLAMA_NO_CLOUD="1", OLLAMA_CONTEXT_LENGTH=str(WINDOW))
    recipe = tmp_path / "Modelfile"
    recipe.write_text(f'FROM {os.environ["TINY_MODEL"]}\nPARAMETER num_thread 1\nPARAMETER stop " the "\n')
    subprocess.run(["ollama", "create", "tiny", "-f", recipe], env=os.environ | own, check=True, capture_output=True)
    check_tiny_model(repo, cli, review, "ollama", port)


@pytest.mark.skipif(not shutil.which("litellm"), reason="LiteLLM's proxy is not installed")
def test_litellm(repo, model, cli, review, start, port, tmp_path, monkeypatch):
    behind = {"model": "deepseek/deepseek-flash", "api_base": model.url, "api_key": "behind"}
    config = {
        "model_list": [{"model_name": "deepseek-flash", "litellm_params": behind}],
        "general_settings": {"master_key": "sk-for-the-trial-only"},
    }
    (tmp_path / "litellm.yml").write_text(json.dumps(config))
    command = ["litellm", "--config", "litellm.yml", "--host", "127.0.0.1", "--port", port]
    start(command, "/health/liveliness", LITELLM_LOCAL_MODEL_COST_MAP="True")
    monkeypatch.setenv("REVIEWER_API_KEY", "sk-for-the-trial-only")
    flags = ("--base-url", f"http://127.0.0.1:{port}/v1", "--model", "deepseek-flash")
    read = Reply(calls=[("read_file", {"path": "limits.toml"})], reasoning="What is the size?")
    model.script = [read, issues(issue('return len(items) // limits["page_size"]', "pages.py"))]
    doctor = cli("doctor", *flags).stdout
    print(doctor)
    assert {line.split()[0] for line in doctor.splitlines()} == {"ok"}
    assert model.requests[1]["messages"][1]["reasoning_content"] == "What is the size?"
    faulty_change(repo)
    model.script = [issues(fault())]
    assert review(*flags)["verdict"] == "blocked"

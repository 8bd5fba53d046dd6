"""Asks Ollama, llama.cpp or vLLM for the window that it really serves, which is often far below the model's."""

from typing import TYPE_CHECKING, Any

import httpx2

from reviewer.llm.connection import fetch_key, uses_proxy, verification
from reviewer.llm.failures import HaltError

if TYPE_CHECKING:
    from reviewer.llm.providers import Endpoint

_ANSWER_SECONDS = 3
_LOADING_SECONDS = 120


def ask_window(endpoint: "Endpoint", timeout: float | None = None) -> int | None:
    """Returns the window and notes it for later runs. None if the server does not tell; a review then says why."""
    try:
        with _client(endpoint) as client:
            if endpoint.provider.server == "ollama":
                window = _from_ollama(client, endpoint.model, min(timeout or _LOADING_SECONDS, _LOADING_SECONDS))
            elif endpoint.provider.server == "llamacpp":
                properties = client.get("/props", params={"model": endpoint.model}).json()
                window = properties["default_generation_settings"]["n_ctx"]
            else:
                models = client.get("/v1/models").json()["data"]
                window = {model["id"]: model["max_model_len"] for model in models}[endpoint.model]
    except (httpx2.HTTPError, HaltError, OSError, ImportError, ValueError, LookupError, TypeError):
        return None
    if not isinstance(window, int) or window <= 0:
        return None
    if endpoint.window_note:
        endpoint.window_note.write(window)
    return window


def _client(endpoint: "Endpoint") -> httpx2.Client:
    key = fetch_key(endpoint.key_command) if endpoint.key_command else endpoint.key
    verify = verification(endpoint)
    return httpx2.Client(
        base_url=endpoint.url.removesuffix("/v1"),
        headers={"Authorization": f"Bearer {key or 'none'}", **endpoint.headers},
        timeout=_ANSWER_SECONDS,
        verify=verify,
        transport=None if uses_proxy(endpoint) else httpx2.HTTPTransport(verify=verify),
    )


def _from_ollama(client: httpx2.Client, model: str, seconds: float) -> Any:
    """Ollama settles on a window when it loads the model, which a request with no prompt makes it do."""
    client.post("/api/generate", json={"model": model, "stream": False}, timeout=seconds)
    windows = {}
    for loaded in client.get("/api/ps").json()["models"]:
        windows[str(loaded["name"]).lower().removesuffix(":latest")] = loaded["context_length"]
    return windows[model.lower().removesuffix(":latest")]

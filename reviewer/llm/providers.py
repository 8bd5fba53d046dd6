"""Providers and models as rows of data, and the endpoint that the settings choose."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from reviewer.domain.errors import ReviewerError
from reviewer.domain.limits import MAX_TOOL_RESULT_CHARACTERS
from reviewer.settings.schema import Settings

ToolMode = Literal["native", "text", "none"]
_SMALLEST_TOOL_WINDOW = 8000
NO_MODEL = (
    "No model is configured. Set DEEPSEEK_API_KEY, or REVIEWER_BASE_URL, REVIEWER_MODEL and REVIEWER_API_KEY "
    "for another server; --no-model asks for patterns alone."
)


class Prices(NamedTuple):
    """US dollars for a million tokens."""

    cached: float
    prompt: float
    completion: float

    def cost(self, prompt: int, completion: int, cached: int = 0) -> float:
        return (cached * self.cached + (prompt - cached) * self.prompt + completion * self.completion) / 1e6


class Provider(NamedTuple):
    url: str | None
    key_variable: str | None
    model: str | None
    window: int | None = None  # Where the server, not the model, sets it.
    length_parameter: str = "max_tokens"
    json_mode: bool = True


class ModelFacts(NamedTuple):
    window: int = 32_768
    tools: ToolMode = "text"
    prices: Prices | None = None
    temperature: float | None = None


PROVIDERS = {
    "deepseek": Provider("https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-flash"),
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-5.4", None, "max_completion_tokens"),
    "azure": Provider(None, "AZURE_OPENAI_API_KEY", None, None, "max_completion_tokens"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "deepseek/deepseek-v4.1-flash"),
    "ollama": Provider("http://localhost:11434/v1", None, "deepseek-r1", 4096),
    # In JSON mode llama.cpp's models often write until they are cut off.
    "llamacpp": Provider("http://localhost:8080/v1", None, "default", 8192, json_mode=False),
    "vllm": Provider("http://localhost:8000/v1", None, "deepseek-ai/DeepSeek-R1"),
}
# The first row whose pattern fits the whole name counts. DeepSeek's prices are those of its peak hours.
MODELS = {
    r"deepseek-(v4-)?flash": ModelFacts(1_000_000, "native", Prices(0.006, 0.30, 1.20)),
    r"deepseek-v4-pro": ModelFacts(1_000_000, "native", Prices(0.044, 1.32, 3.96)),
    r"deepseek/deepseek-v4.*": ModelFacts(128_000, "native"),
    r".*deepseek-r1.*": ModelFacts(temperature=0.6),  # It can loop at lower ones.
    r"gpt-[56].*": ModelFacts(128_000),  # These refuse native tools while they reason.
    r".*": ModelFacts(),
}


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    provider: Provider
    url: str = field(repr=False)
    key: str = field(repr=False)
    key_variable: str
    headers: Mapping[str, str] = field(repr=False)
    ca_file: Path | None
    model: str
    window: int
    tools: ToolMode
    prices: Prices | None
    temperature: float | None
    reasoning_effort: str | None

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def reply_room(self) -> int:
        """Tokens for a reply. Reasoning counts, so a small figure can leave no answer."""
        return min(self.window // 4, 65_536)

    @property
    def result_characters(self) -> int:
        """How much of a tool's result the model gets."""
        return min(self.window // 4, MAX_TOOL_RESULT_CHARACTERS)


def find_endpoint(settings: Settings) -> Endpoint | None:
    """None under `no_model`, and where a hosted provider has no key."""
    if settings.no_model:
        return None
    endpoint = describe_endpoint(settings)
    return endpoint if endpoint.key or settings.base_url or not endpoint.provider.key_variable else None


def describe_endpoint(settings: Settings) -> Endpoint:
    """What would be used, whether or not it has a key."""
    name = settings.provider or _provider_at(settings.base_url)
    if name is not None and name not in PROVIDERS:
        raise ReviewerError(f"Unknown provider {name!r}. Choose one of {', '.join(PROVIDERS)}, or give --base-url.")
    # An unnamed server is no provider, so no provider's key goes to it.
    provider = PROVIDERS[name] if name else PROVIDERS["deepseek"]._replace(key_variable=None)
    url, model = settings.base_url or provider.url, settings.model or provider.model
    if not url or not model:
        raise ReviewerError(f"The provider {name} needs both REVIEWER_BASE_URL and REVIEWER_MODEL.")
    if settings.ca_file and not settings.ca_file.is_file():
        raise ReviewerError(f"REVIEWER_CA_FILE: {settings.ca_file} is not a file.")
    facts = next(facts for pattern, facts in MODELS.items() if re.fullmatch(pattern, model, re.I | re.S))
    key_variable, key = _key(settings, provider)
    headers = {header: value.get_secret_value() for header, value in (settings.headers or {}).items()}
    if not all(text.isascii() and text.isprintable() for text in (key, *headers, *headers.values())):
        raise ReviewerError(f"{key_variable} or REVIEWER_HEADERS holds a line break or a letter that is not ASCII.")
    window = settings.window or provider.window or facts.window
    return Endpoint(
        provider=provider,
        url=url.rstrip("/").removesuffix("/chat/completions"),
        key=key,
        key_variable=key_variable,
        headers=headers,
        ca_file=settings.ca_file,
        model=model,
        window=window,
        tools=settings.tools or (facts.tools if window >= _SMALLEST_TOOL_WINDOW else "none"),
        prices=_prices(settings, model, facts.prices),
        temperature=facts.temperature,
        reasoning_effort=settings.reasoning_effort,
    )


def _provider_at(url: str | None) -> str | None:
    if url is None:
        return "deepseek"
    origin = urlsplit(url)[:2]
    return next((name for name, row in PROVIDERS.items() if row.key_variable and urlsplit(row.url)[:2] == origin), None)


def _key(settings: Settings, provider: Provider) -> tuple[str, str]:
    if settings.api_key or not provider.key_variable:
        return "REVIEWER_API_KEY", settings.api_key.get_secret_value() if settings.api_key else ""
    return provider.key_variable, os.getenv(provider.key_variable, "").strip()


def _prices(settings: Settings, model: str, known: Prices | None) -> Prices | None:
    if settings.price_input is not None and settings.price_output is not None:
        return Prices(settings.price_input, settings.price_input, settings.price_output)
    if settings.price_input is not None or settings.price_output is not None:
        raise ReviewerError("Set both REVIEWER_PRICE_INPUT and REVIEWER_PRICE_OUTPUT, or neither.")
    if settings.max_cost and not known:
        raise ReviewerError(
            f"--max-cost needs the price of {model}. Set REVIEWER_PRICE_INPUT and REVIEWER_PRICE_OUTPUT "
            "(US dollars for a million tokens), or use --max-tokens."
        )
    return known

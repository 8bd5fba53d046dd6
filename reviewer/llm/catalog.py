"""What is known of models: families as rows of data, with windows and prices from the genai-prices package."""

import re
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from reviewer.llm.notes import Note
from reviewer.settings.schema import Settings


class Prices(NamedTuple):
    """US dollars for a million tokens."""

    cached: float
    prompt: float
    completion: float
    long_prompt: int = 0  # A request with more prompt tokens than this is billed at `long_prices`.
    long_prices: tuple[float, float, float] | None = None

    def for_prompt(self, tokens: int) -> "Prices":
        if self.long_prices and tokens > self.long_prompt:
            return Prices(*self.long_prices)
        return self

    def cost(self, prompt: int, completion: int, cached: int = 0) -> float:
        rates = self.for_prompt(prompt)
        return (cached * rates.cached + (prompt - cached) * rates.prompt + completion * rates.completion) / 1e6


class Family(NamedTuple):
    maker: str | None = None  # Its id in genai-prices.
    window: int = 32_768  # Where genai-prices has none.
    longest_reply: int | None = None
    native_tools: bool = False
    reasons: bool = False
    effort: str | None = None  # For a model that reasons little or not at all unless it is asked to.
    hides_reasoning: bool = False  # A reply without any does not show that there was none.
    wants_reasoning_back: bool = False  # With tools, each earlier reply must carry `reasoning_content`.
    temperature: float | None = None
    prices: Prices | None = None


_DEEPSEEK = Family(None, 1_000_000, 393_216, native_tools=True, reasons=True, wants_reasoning_back=True)
_CLAUDE = Family("anthropic", 200_000, 64_000, reasons=True, hides_reasoning=True)
_GPT = Family("openai", 128_000, 100_000, reasons=True, effort="high", hides_reasoning=True)
_MISTRAL = Family("mistral", 128_000, native_tools=True)
UNKNOWN = Family()
# The first pattern that is found in the model's name counts. Gateways put their own prefixes before a name.
FAMILIES = {
    # DeepSeek's prices are those of its peak hours.
    r"^deepseek-(v4-)?flash$": _DEEPSEEK._replace(prices=Prices(0.006, 0.30, 1.20)),
    r"^deepseek-v4-pro$": _DEEPSEEK._replace(prices=Prices(0.044, 1.32, 3.96)),
    r"deepseek-(v4|flash).*": Family("deepseek", 128_000, native_tools=True, reasons=True, effort="high"),
    r"deepseek-r1": Family(reasons=True, temperature=0.6),  # It can loop at lower ones.
    r"claude-3.*": Family("anthropic", 200_000, 4096, native_tools=True),
    # These think after a native call only if they get their thinking back, which this protocol leaves out.
    r"claude-[a-z]+-4.*": _CLAUDE._replace(effort="high"),
    r"claude-.*": _CLAUDE._replace(native_tools=True, longest_reply=128_000),
    r"gpt-oss": Family(None, 128_000, 16_384, native_tools=True, reasons=True),
    r"gpt-4\.1.*": Family("openai", 128_000, 32_768, native_tools=True),
    r"gpt-(4o|[\d.]+-chat).*": Family("openai", 128_000, 16_384, native_tools=True),
    r"gpt-[5-9].*": _GPT,  # These refuse native tools while they reason.
    r"\bo[34](-.*)?$": _GPT._replace(native_tools=True),
    r"gemini-.*": Family("google", 1_000_000, 65_536, native_tools=True, reasons=True, hides_reasoning=True),
    r"mistral-(medium-3-5|small-(latest|26)|large-4).*": _MISTRAL._replace(reasons=True, effort="high"),
    r"magistral-.*": _MISTRAL._replace(reasons=True),
    r"(mistral-(medium|large)|codestral|devstral).*": _MISTRAL,
    r"grok-.*": Family("x-ai", 128_000, native_tools=True),
}


class Listing(NamedTuple):
    window: int | None = None
    prices: Prices | None = None


def family_of(model: str) -> tuple[Family, str]:
    """Returns the model's family, and its name without a gateway's prefix."""
    for pattern, family in FAMILIES.items():
        if found := re.search(pattern, model.lower()):
            return family, found[0]
    return UNKNOWN, model


def listing(settings: Settings, model: str, seller: str | None) -> Listing:
    """Returns the window and prices that `seller`, a provider's id in genai-prices, or else the maker lists."""
    family, own_name = family_of(model)
    places = [(place, name) for place, name in ((seller, model), (family.maker, own_name)) if place]
    if family.prices or not places:
        return Listing(prices=family.prices)
    # Loading the package would add a fifth to a cached review, so its answer is kept for the day.
    note, today = Note(settings, "listing", places), date.today().isoformat()
    match note.read():
        case {"day": day, "window": window, "prices": prices} if day == today:
            return Listing(window, Prices(*prices) if prices else None)
    found = _look_up(places)
    note.write({"day": today, **found._asdict()})
    return found


def _look_up(places: list[tuple[str, str]]) -> Listing:
    from genai_prices import Usage, calc_price

    window, prices = None, None
    for place, name in places:
        try:
            found = calc_price(Usage(), name, provider_id=place, genai_request_timestamp=datetime.now(UTC))
        except LookupError:
            continue
        window = window or found.model.context_window
        prices = prices or _prices(found.model_price)
    return Listing(window, prices)


def _prices(listed: Any) -> Prices | None:
    """Each listed price is a number, or a base price with dearer tiers for long prompts."""
    if listed.input_mtok is None or listed.output_mtok is None:
        return None
    base, dearest, long_prompt = [], [], 0
    for price in (listed.cache_read_mtok or listed.input_mtok, listed.input_mtok, listed.output_mtok):
        tiers = getattr(price, "tiers", None)
        base.append(float(getattr(price, "base", price)))
        dearest.append(float(tiers[-1].price) if tiers else base[-1])
        if tiers:
            long_prompt = tiers[0].start
    return Prices(base[0], base[1], base[2], long_prompt, (dearest[0], dearest[1], dearest[2]))

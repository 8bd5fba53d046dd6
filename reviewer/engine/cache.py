"""The model's replies, kept by the request that they answer.

A reply is given back only if the model would be shown the same, and its tools would return the same.
"""

from collections.abc import Mapping

from pydantic import BaseModel, ValidationError

from reviewer.llm.cache import Cache
from reviewer.llm.toolbox import Toolbox
from reviewer.secrets.masking import mask

VERSION = 3  # Part of every key, so entries in another form are never read.


class Exchange(BaseModel, frozen=True, extra="forbid", defer_build=True):
    """What one message led to. No field has a default: an entry that lacks one is a miss, and never a clean answer."""

    reply: str
    drafts: tuple[str, ...]  # What the model wrote along with its tool calls.
    reads: tuple[tuple[str, str, str], ...]  # Each tool, its arguments and the hash of its result.
    notices: tuple[str, ...]


def cached_exchange(cache: Cache, key: str, toolbox: Toolbox) -> Exchange | None:
    try:
        exchange = Exchange.model_validate(cache.get([key]).get(key))
    except ValidationError:
        return None
    holds = all(toolbox.result_hash(name, arguments) == result for name, arguments, result in exchange.reads)
    return exchange if holds else None


def keep_exchanges(cache: Cache, exchanges: Mapping[str, Exchange]) -> None:
    cache.put({key: exchange.model_dump() for key, exchange in exchanges.items() if not _holds_secret(exchange)})


def _holds_secret(exchange: Exchange) -> bool:
    texts = (exchange.reply, *exchange.drafts, *(arguments for _, arguments, _ in exchange.reads))
    return any(mask(text) != text for text in texts)

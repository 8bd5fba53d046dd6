"""Makes Python repositories of any size for speed.py. The same arguments give the same files."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from harness import git

_HEAD = '''"""Orders of kind {n}."""

from dataclasses import dataclass

from {neighbour} import price_{m}_0

LIMIT = {n}


@dataclass
class Order{n}:
    items: list[dict[str, int]]
    discount: int = 0

    def total(self, rate: int) -> int:
        return price_{m}_0(self.items, rate) - self.discount


def rounded(amount: int) -> int:
    return min(amount - amount % 5, LIMIT)


def invoice(order: Order{n}) -> str:
    return f"{{order.total(2)}} for {{len(order.items)}} items"
'''
_FUNCTION = '''

def price_{n}_{k}(items: list[dict[str, int]], rate: int) -> int:
    """The price of the items in stock, by tariff {k}."""
    amount = {k}
    for item in items:
        if item["count"] > LIMIT or not item.get("stock"):
            continue
        amount += item["price"] * item["count"] * rate
    if amount < 0:
        raise ValueError(f"tariff {k} gives a negative price: {{amount}}")
    return rounded(amount)
'''


def path_of(number: int) -> str:
    return f"shop/part{number // 50}/orders{number}.py"


def module(number: int) -> str:
    """Each calls the one before it. Most have 50 to 250 lines; one in fifty, the first too, has 3,000."""
    before = abs(number - 1)
    head = _HEAD.format(n=number, m=before, neighbour=path_of(before).removesuffix(".py").replace("/", "."))
    count = 2 + number * 7 % 18 if number % 50 else 250
    return head + "".join(_FUNCTION.format(n=number, k=k) for k in range(count))


def edited(number: int) -> str:
    """One body changes. In every third module two signatures do too, one of a method whose name all modules use."""
    text = module(number).replace("amount = 1\n", "amount = len(items)\n")
    return text if number % 3 else text.replace("rate: int)", "rate: int, tax: int)", 2)


def edits(numbers: Iterable[int]) -> dict[str, str]:
    return {path_of(number): edited(number) for number in numbers}


def create(folder: Path, modules: int, others: Mapping[str, str] | None = None) -> Path:
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    commit(folder, "main", None, {path_of(number): module(number) for number in range(modules)} | dict(others or {}))
    return folder


def commit(folder: Path, branch: str, parent: str | None, files: Mapping[str, str]) -> None:
    """Writes no working tree, which a range does not need."""
    head = f"commit refs/heads/{branch}\ncommitter benchmark <benchmark@invalid> 0 +0000\ndata 6\nChange\n"
    start = f"from refs/heads/{parent}\n" if parent else ""
    body = "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    git(folder, "fast-import", "--quiet", stdin=head + start + body)

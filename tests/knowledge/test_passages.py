import random
from itertools import pairwise

import pytest

from reviewer.domain import estimate_tokens, split_lines
from reviewer.knowledge.passages import split

MARKDOWN = """\
---
title: Money
---
# Billing

## Refunds ##
Within 30 days.

```sh
# not a heading
```

### Partial
Pro rata.

Tax
---
Rounded up.
"""
RST = """\
=======
Billing
=======

Intro.

.. _refunds:

Refunds
=======

Within 30 days::

    indented
    --------

Partial
~~~~~~~
Pro rata.

Tax
===
Rounded up.
"""


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "a.md",
            MARKDOWN,
            [
                (1, 3, ""),
                (6, 11, "Billing > Refunds"),
                (13, 14, "Billing > Refunds > Partial"),
                (16, 18, "Billing > Tax"),
            ],
        ),
        (
            "a.RST",
            RST,
            [
                (1, 5, "Billing"),
                (7, 15, "Billing > Refunds"),
                (17, 19, "Billing > Refunds > Partial"),
                (21, 23, "Billing > Tax"),
            ],
        ),
        ("a.md", "(tax)=\n# Tax\nUp.\n\n(fees)=\n\n# Fees\nNone.\n", [(1, 3, "Tax"), (5, 8, "Fees")]),
        ("a.rst", "Up.\n\n.. setting:: FEE\n\nFEE\n---\nNone.\n", [(1, 1, ""), (3, 7, "FEE")]),
        ("a.txt", "\n\nJust text.\n", [(3, 3, "")]),
        ("a.md", "# Never use floats\n", [(1, 1, "Never use floats")]),
        ("a.md", "# C#\nform\x0cfeed\n# Next\nx", [(1, 2, "C#"), (3, 4, "Next")]),
        ("a.md", " \n", []),
    ],
)
def test_splits_at_headings(path, text, expected):
    assert [(found.start, found.end, found.heading) for found in split(path, text)] == expected


@pytest.mark.parametrize(
    "sentence", ["Sentence {} says a thing. ", "Sentence {} says\na thing.\n", "第{}句话说明退款规则。"]
)
def test_long_sections_are_cut_at_sentences_with_overlap(sentence):
    passages = list(split("a.md", "".join(sentence.format(number) for number in range(400))))

    assert all(450 < estimate_tokens(found.text) <= 513 for found in passages[:-1])
    assert all(found.text[0] in "S第" and found.text[-1] in ".。" for found in passages)
    for before, after in pairwise(passages):
        shared = before.text[before.text.index(after.text[:15]) :]
        assert after.text.startswith(shared)
        assert 48 <= estimate_tokens(shared) <= 65


@pytest.mark.parametrize("seed", range(10))
def test_every_word_is_in_a_passage_at_its_true_lines(seed):
    chance = random.Random(seed)
    gaps = [" "] * 60 + [". ", "\n", "\n\n", "。", "\n```\n", "字" * 700 + " "] + ["\n# ", "\n===\n"] * (seed % 2)
    words = [f"w{number}x" for number in range(3000)]
    text = "".join(word + chance.choice(gaps) for word in words)
    passages, lines = list(split(chance.choice(["a.md", "a.rst"]), text)), split_lines(text)

    for found in passages:
        assert estimate_tokens(found.text) <= 513
        assert found.text in "\n".join(lines[found.start - 1 : found.end])
    indexed = " ".join(f"{found.heading} {found.text}" for found in passages)
    assert [word for word in words if word not in indexed] == []

"""Measures the docs search on a clone of scrapy: how often the top five answer a question, and how fast.

    python benchmarks/docs_search.py CLONE [--embeddings] [--rewrite] [--questions tuning]
    python benchmarks/docs_search.py CLONE_OF_CLICK [--embeddings] --questions click

Tune on `tuning` and `click`. The misses of the held-out questions, the default, are not shown.
--rewrite also scores the search as `ask` makes it, with the queries that the configured model adds.
Vectors are kept in the reviewer's cache folder, so only the first run with --embeddings takes minutes.
"""

import argparse
import asyncio
import posixpath
import statistics
import tempfile
import time
from pathlib import Path

import yaml

from reviewer.assets.templates import Templates
from reviewer.domain import unobserved
from reviewer.git.repository import open_repository
from reviewer.git.snapshots import MemorySnapshot, TreeSnapshot
from reviewer.knowledge.inquiry import CANDIDATES
from reviewer.knowledge.library import Library
from reviewer.knowledge.stages import Stages
from reviewer.llm.budget import Budget
from reviewer.llm.model import Model
from reviewer.llm.providers import NO_MODEL, find_endpoint
from reviewer.settings.schema import resolve_settings

SETS = {
    "held_out": "docs_search_questions.yml",
    "tuning": "docs_search_questions.yml",
    "click": "docs_search_click.yml",
}
TOP = 5


def timed(function, *args):
    start = time.perf_counter()
    return function(*args), time.perf_counter() - start


def answers(passage, label):
    path, heading = label.split(" # ")
    return passage.path == posixpath.normpath(f"docs/{path}") and heading in passage.heading.split(" > ")


async def rewritten(questions):
    settings = resolve_settings({})
    if (endpoint := find_endpoint(settings)) is None:
        raise SystemExit(NO_MODEL)
    async with Model(endpoint, Budget(settings), settings.concurrency) as model:
        stages = (Stages(model, Templates({}), unobserved, question=question, about="") for question in questions)
        added = await asyncio.gather(*(stage.queries(history="") for stage in stages))
    if not all(added):
        raise SystemExit("The model did not rewrite every question. Check it with `reviewer doctor`.")
    return dict(zip(questions, added, strict=True))


def score(name, library, questions, added):
    missed, seconds = [], []
    for question, labels in questions.items():
        found, took = timed(library.search_all, [question, *added.get(question, ())], CANDIDATES)
        seconds.append(took)
        if not any(answers(passage, label) for passage in found[:TOP] for label in labels):
            missed.append(question)
    hits = len(questions) - len(missed)
    print(
        f"{name}: {hits} of {len(questions)} in the top {TOP} ({hits / len(questions):.0%}); "
        f"a search takes {statistics.median(seconds) * 1000:.1f} ms, at most {max(seconds) * 1000:.1f} ms"
    )
    return missed


def full_text(snapshot):
    faq = next(path for path in snapshot.paths() if path.startswith("docs/faq"))
    edited = MemorySnapshot({faq: snapshot.read(faq) + "\nOne more line.\n"}, snapshot)
    with tempfile.TemporaryDirectory() as cache:
        settings = resolve_settings({"cache_dir": cache, "embedding_model": "none"})
        library, cold = timed(Library, snapshot, settings)
        print(f"indexing from nothing: {cold:.2f} s")
        for name, revision in {"with nothing changed": snapshot, "with one file changed": edited}.items():
            _, took = timed(Library, revision, settings)
            print(f"indexing {name}: {took:.2f} s ({took / cold:.0%} of that)")
    return library


def with_embeddings(snapshot):
    library = Library(snapshot, resolve_settings({}))
    if library.embedder is None:
        raise SystemExit(" ".join(library.notices) or "Install the embeddings extra.")
    totals = [0]
    _, took = timed(library.embed, lambda done, total: not totals.append(total))
    print(f"embedding {totals[-1]:,} new passages: {took:.1f} s")
    return library


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--embeddings", action="store_true")
    parser.add_argument("--rewrite", action="store_true")
    parser.add_argument("--questions", choices=SETS, default="held_out")
    arguments = parser.parse_args()
    labelled = yaml.safe_load(Path(__file__).with_name(SETS[arguments.questions]).read_text(encoding="utf-8"))
    questions = labelled[arguments.questions]
    queries = {"as asked": {}} | ({"rewritten": asyncio.run(rewritten(questions))} if arguments.rewrite else {})
    with open_repository(arguments.clone) as repository:
        snapshot = TreeSnapshot(repository, repository.commit(labelled["commit"]))
        for build in [full_text, with_embeddings] if arguments.embeddings else [full_text]:
            library = build(snapshot)
            for form, added in queries.items():
                missed = score(f"{build.__name__.replace('_', ' ')}, {form}", library, questions, added)
                if arguments.questions != "held_out":
                    print("".join(f"  missed: {question}\n" for question in missed), end="")


if __name__ == "__main__":
    main()

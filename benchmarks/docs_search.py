"""Measures the docs search on a clone of scrapy: how often the top five answer a question, and how fast.

    python benchmarks/docs_search.py CLONE [--embeddings] [--questions tuning]

Vectors are kept in the reviewer's cache folder, so only the first run with --embeddings takes minutes.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import yaml

from reviewer.config import resolve_settings
from reviewer.git.repository import open_repository
from reviewer.git.snapshots import MemorySnapshot, TreeSnapshot
from reviewer.knowledge.library import Library

QUESTIONS = yaml.safe_load(Path(__file__).with_name("docs_search_questions.yml").read_text(encoding="utf-8"))
TOP = 5


def timed(function, *args):
    start = time.perf_counter()
    return function(*args), time.perf_counter() - start


def answers(passage, label):
    path, heading = label.split(" # ")
    return passage.path == f"docs/{path}" and heading in passage.heading.split(" > ")


def score(name, library, questions):
    missed, seconds = [], []
    for question, labels in questions.items():
        found, took = timed(library.search, question, TOP)
        seconds.append(took)
        if not any(answers(passage, label) for passage in found for label in labels):
            missed.append(question)
    hits = len(questions) - len(missed)
    print(
        f"{name}: {hits} of {len(questions)} in the top {TOP} ({hits / len(questions):.0%}); "
        f"a search takes {statistics.median(seconds) * 1000:.1f} ms, at most {max(seconds) * 1000:.1f} ms"
    )
    print("".join(f"  missed: {question}\n" for question in missed), end="")


def full_text(snapshot, questions):
    edited = MemorySnapshot({"docs/faq.rst": snapshot.read("docs/faq.rst") + "\nOne more line.\n"}, snapshot)
    with tempfile.TemporaryDirectory() as cache:
        settings = resolve_settings({"cache_dir": cache, "embedding_model": "none"})
        library, cold = timed(Library, snapshot, settings)
        print(f"indexing from nothing: {cold:.2f} s")
        for name, revision in {"with nothing changed": snapshot, "with one file changed": edited}.items():
            _, took = timed(Library, revision, settings)
            print(f"indexing {name}: {took:.2f} s ({took / cold:.0%} of that)")
    score("full text", library, questions)


def with_embeddings(snapshot, questions):
    library = Library(snapshot, resolve_settings({}))
    if library.embedder is None:
        raise SystemExit(" ".join(library.notices) or "Install the embeddings extra.")
    totals = [0]
    _, took = timed(library.embed, lambda done, total: not totals.append(total))
    print(f"embedding {totals[-1]:,} new passages: {took:.1f} s")
    score("with embeddings", library, questions)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--embeddings", action="store_true")
    parser.add_argument("--questions", choices=["held_out", "tuning"], default="held_out")
    arguments = parser.parse_args()
    with open_repository(arguments.clone) as repository:
        snapshot = TreeSnapshot(repository, repository.commit(QUESTIONS["commit"]))
        full_text(snapshot, QUESTIONS[arguments.questions])
        if arguments.embeddings:
            with_embeddings(snapshot, QUESTIONS[arguments.questions])


if __name__ == "__main__":
    main()

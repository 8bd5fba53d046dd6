"""Measures the docs search on a clone of scrapy: how often the top five answer a question, and how fast.

    python benchmarks/docs_search.py CLONE [--embeddings] [--questions tuning]
    python benchmarks/docs_search.py CLONE_OF_CLICK [--embeddings] --questions click

Tune on `tuning` and `click`. The misses of the held-out questions, the default, are not shown.
Vectors are kept in the reviewer's cache folder, so only the first run with --embeddings takes minutes.
"""

import argparse
import posixpath
import statistics
import tempfile
import time
from pathlib import Path

import yaml

from reviewer.config import resolve_settings
from reviewer.git.repository import open_repository
from reviewer.git.snapshots import MemorySnapshot, TreeSnapshot
from reviewer.knowledge.library import Library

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
    return missed


def full_text(snapshot, questions):
    faq = next(path for path in snapshot.paths() if path.startswith("docs/faq"))
    edited = MemorySnapshot({faq: snapshot.read(faq) + "\nOne more line.\n"}, snapshot)
    with tempfile.TemporaryDirectory() as cache:
        settings = resolve_settings({"cache_dir": cache, "embedding_model": "none"})
        library, cold = timed(Library, snapshot, settings)
        print(f"indexing from nothing: {cold:.2f} s")
        for name, revision in {"with nothing changed": snapshot, "with one file changed": edited}.items():
            _, took = timed(Library, revision, settings)
            print(f"indexing {name}: {took:.2f} s ({took / cold:.0%} of that)")
    return score("full text", library, questions)


def with_embeddings(snapshot, questions):
    library = Library(snapshot, resolve_settings({}))
    if library.embedder is None:
        raise SystemExit(" ".join(library.notices) or "Install the embeddings extra.")
    totals = [0]
    _, took = timed(library.embed, lambda done, total: not totals.append(total))
    print(f"embedding {totals[-1]:,} new passages: {took:.1f} s")
    return score("with embeddings", library, questions)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--embeddings", action="store_true")
    parser.add_argument("--questions", choices=SETS, default="held_out")
    arguments = parser.parse_args()
    labelled = yaml.safe_load(Path(__file__).with_name(SETS[arguments.questions]).read_text(encoding="utf-8"))
    with open_repository(arguments.clone) as repository:
        snapshot = TreeSnapshot(repository, repository.commit(labelled["commit"]))
        for measure in [full_text, with_embeddings] if arguments.embeddings else [full_text]:
            missed = measure(snapshot, labelled[arguments.questions])
            if arguments.questions != "held_out":
                print("".join(f"  missed: {question}\n" for question in missed), end="")


if __name__ == "__main__":
    main()

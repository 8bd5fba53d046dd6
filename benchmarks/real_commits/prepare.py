"""Makes a checkout of each change in BENCH_DIR/repos, with its past and no ref to its future.

Usage: prepare.py CLONES        CLONES holds a clone of each project at OWNER/NAME

The checkouts borrow the clones' objects, so the clones must stay where they are.
"""

import argparse
import shutil
from pathlib import Path

from suite import HALVES, Change, git, load_changes


def check_out(change: Change, clone: Path) -> None:
    objects = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    draft = change.checkout.with_name(f"{change.id}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    git(draft, "init", "--quiet", "--initial-branch=main")
    (draft / ".git/objects/info/alternates").write_text(objects, encoding="utf-8")
    git(draft, "reset", "--quiet", "--hard", change.commit)
    draft.rename(change.checkout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    clones = parser.parse_args().clones
    for half in HALVES:
        changes = load_changes(half)
        for change in changes:
            if not change.checkout.exists():
                check_out(change, clones / change.project)
        print(f"{half}: {len(changes)} checkouts are ready.")


if __name__ == "__main__":
    main()

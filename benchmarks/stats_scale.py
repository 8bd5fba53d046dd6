"""Counts the requests and the memory that `reviewer stats` takes for 1,000 pull requests on a stand-in host."""

import json
import sys
import tempfile
from pathlib import Path

from harness import REVIEWER, Endpoint, print_table

sys.path.append(str(Path(__file__).resolve().parents[1]))

from tests.support.past_pulls import BOT, NAME, PastPulls, Pull, comment, entry, released, reviewed

PULLS = 1000


def sample(number: int) -> Pull:
    """A quarter are as the first release left them. The rest have 12 findings and 20 comments by people."""
    if number % 4 == 0:
        return released()
    findings = [entry(f"rule-{index}", f"src/file{index}.py", "It breaks on empty input. " * 20) for index in range(12)]
    dismissed = [(findings.pop(), f"The caller checks it, as pull request {number} shows.")] if number % 2 else []
    pull = reviewed(*findings, dismissed=dismissed)
    pull.conversation += [comment("author", "Some discussion. " * 60) for _ in range(20)]
    return pull


def main() -> None:
    rows = []
    with PastPulls() as server, tempfile.TemporaryDirectory() as name:
        server.repositories[NAME] = [sample(number) for number in range(PULLS)]
        server.padding = "x" * 20_000
        folder = Path(name)
        command = [REVIEWER, "stats", "--repo", NAME, "--bot-login", BOT, "--output", folder / "stats.json"]
        for host in ("github", "gitlab", "gitea"):
            server.requests.clear()
            run = Endpoint().run(command, folder, folder, server.variables(host))
            if run.exit_code:
                sys.exit(run.output)
            report = json.loads((folder / "stats.json").read_text(encoding="utf-8"))
            of_reviews = sum("/reviews/" in request for request in server.requests)
            requests = (len(server.requests) - of_reviews, of_reviews)
            rows.append((host, report["reviewed_pull_requests"], report["findings"], *requests, f"{run.megabytes:.0f}"))
    print_table(("Host", "Pull requests", "Findings", "Requests", "Further, for reviews", "Peak MB"), rows)


if __name__ == "__main__":
    main()

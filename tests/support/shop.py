"""A small faulty change that many tests review."""

from tests.support.model_server import issue

BEFORE = """
    def share(total, people):
        return total // people[0]


    def mean(items):
        if not items:
            return 0
        total = sum(items)
        return share(total, items)
"""
AFTER = """
    def share(total, people):
        return total // people[0]


    def mean(items):
        total = sum(items)
        count = len(items)
        result = total / count
        return share(result, items)
"""


def faulty_change(repo, files=None):
    repo.change({"cart.py": BEFORE, **(files or {})}, {"cart.py": AFTER})


def fault(**fields):
    """The division on line 8."""
    return issue("result = total / count", "cart.py", line=8) | fields


def large_modules(count, version):
    """Files that each fill a request of their own."""
    body = "".join(
        f"    step_{line} = run(value, {line}, 'padding to fill one request of its own')\n" for line in range(350)
    )
    return {f"module_{n}.py": f"def job_{n}(value):\n{body}    return value + {version}\n" for n in range(count)}


def statuses(report):
    return {file["path"]: file["status"] for file in report["files"]}


def reasons(report):
    return " ".join(file["reason"] or "" for file in report["files"])

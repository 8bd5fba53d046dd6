import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewer.cli.watch import watching
from reviewer.domain import Step
from reviewer.domain.errors import ReviewerError
from tests.report.samples import HOSTILE

STEPS = [
    Step("plan", data={"tasks": 1, "cached": 3}),
    Step("start", "cart.py"),
    Step("request", "cart.py", data={"messages": [{"role": "user", "content": HOSTILE}]}),
    Step("reply", "cart.py", data={"content": "", "reasoning": "private thoughts", "finish_reason": "stop"}),
    Step("tool", "cart.py", data={"name": "read_file", "arguments": '{"path": "[bold]tax.py\x1b[2J"}'}),
    Step("observation", "cart.py", data={"name": "read_file", "arguments": "{}", "result": "RATE = 1"}),
    Step("done", "cart.py", "HTTP 503 ##[error]"),
]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def watch(**options):
    with watching(**options) as observe:
        for step in STEPS:
            observe(step)


def test_each_step_is_on_disk_at_once(tmp_path):
    trace = tmp_path / "new" / "trace.jsonl"
    with watching(trace) as observe:
        assert records(trace) == []
        for step in STEPS:
            observe(step)
            assert records(trace)[-1].items() >= {"version": 1, "kind": step.kind, "data": step.data}.items()
    observe(STEPS[0])
    assert [record["kind"] for record in records(trace)] == [*(step.kind for step in STEPS), "end"]


def test_a_failure_ends_the_trace_masked(tmp_path):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    with pytest.raises(ValueError, match="refused"), watching(tmp_path / "trace"):
        raise ValueError(f"refused {key}")
    ending = records(tmp_path / "trace")[-1]["text"]
    assert ending.startswith("ValueError: refused")
    assert key not in ending


def test_threads_do_not_mix_their_lines(tmp_path):
    with watching(tmp_path / "trace") as observe, ThreadPoolExecutor(8) as pool:
        list(pool.map(observe, (Step("reply", str(n), data={"content": "x" * 20_000}) for n in range(100))))
    assert len({record["task"] for record in records(tmp_path / "trace")[:-1]}) == 100


def test_an_unwritable_trace_is_refused_before_the_review(tmp_path):
    with pytest.raises(ReviewerError, match="--trace"), watching(tmp_path):
        pytest.fail("The review began.")


def test_piped_progress_is_plain_lines_on_stderr(capsys):
    watch()
    assert capsys.readouterr() == (
        "",
        "[0/1] Reviewing in 1 part; 3 cache hits\n[1/1] cart.py: failed: HTTP 503 ##\\[error]\n",
    )


def test_verbose_logs_every_step_but_no_reasoning(capsys):
    watch(verbose=True)
    log = capsys.readouterr().err
    assert [line.split()[1] for line in log.splitlines()] == [step.kind for step in STEPS]
    assert "private thoughts" not in log


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_shows_what_each_request_does_unless_colour_is_off(monkeypatch, no_colour):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_colour)
    monkeypatch.setattr("sys.stderr", screen := Terminal())
    with watching() as observe:
        for step in STEPS[:-1]:
            observe(step)
    shown = screen.getvalue()
    assert ("\x1b" in shown) == ('cart.py: read_file {"path": "[bold]tax.py' in shown) == (not no_colour)
    assert "\x1b[2J" not in shown

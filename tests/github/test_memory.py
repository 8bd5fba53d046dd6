"""The stored form of the record, and how it is cut to fit a comment."""

import base64
import json
import zlib

from reviewer.domain import Finding, digest
from reviewer.gate.host import Comment
from reviewer.gate.markers import read_record
from reviewer.gate.record import Entry, Gap, Outcome, Record
from reviewer.gate.status import status_of
from reviewer.gate.summary import summary_body
from reviewer.hosts.github.payloads import parse_pull_request

PULL = parse_pull_request({"number": 7, "head": {"sha": "h"}, "base": {"ref": "main", "sha": "b"}}, "acme/shop", "")
FINDING = {"rule_id": "r", "severity": "high", "line": 2, "end_line": 2, "quote": "", "source": "model"}


def stored(body):
    return read_record(Comment(id=1, author="us", body=body))


def test_version_1_stays_readable():
    entries = [
        {"finding": FINDING | {"path": "a.py", "message": "m", "fingerprint": key}, "evidence": "e", "told": True}
        for key in ("f1", "f2")
    ]
    record = {
        "outcome": {"kind": "reviewed", "head": "h", "base": "main", "entries": entries},
        "decisions": [{"kind": "dismiss", "key": "k", "by": "maintainer", "reason": "No.", "target": "f1"}],
    }
    packed = base64.b64encode(zlib.compress(json.dumps(record).encode())).decode()
    status = status_of(stored(f"<!-- diff-reviewer:summary:1 {packed} -->\nText"), "h", "main")
    assert status == ("failure", "Blocked by 1 finding.")


def test_what_does_not_fit_is_still_counted():
    noise = [digest(number) for number in range(2500)]
    entries = tuple(Entry(Finding(**FINDING, path=f"{n}/é.py", message=n * 18, fingerprint=n), n[:16]) for n in noise)
    gaps = tuple(Gap(True, text * 18, 2, (text,)) for text in noise[:300])
    outcome = Outcome(kind="reviewed", head="h", base="main", entries=entries, gaps=gaps, notices=tuple(noise))
    body = summary_body(Record(outcome), PULL, {})
    record = stored(body)
    assert len(body) <= 65_536
    assert (record.blocker_count, record.outcome.failed_files) == (2500, 600)
    assert len(record.outcome.entries) >= 400
    assert summary_body(record, PULL, {}).count("left out") == 1

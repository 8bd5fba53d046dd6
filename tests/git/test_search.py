from reviewer.git import snapshots
from reviewer.git.selection import open_change


def test_a_common_word_does_not_crowd_out_a_rare_one(repo, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_MATCHES", 2)
    texts = {"a.py": "total()\n" * 5, "z.py": "total()\ntotal(refund())\n"}
    repo.commit(texts)
    with open_change(base="main") as change:
        for snapshot in (change.new, snapshots.MemorySnapshot(texts)):
            found = snapshot.search(["total", "refund"], mode="word")
            assert [match[:2] for match in found] == [("a.py", 1), ("a.py", 2), ("z.py", 2)]
            assert len(snapshot.search(["tot"])) == 2

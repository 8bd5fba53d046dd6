import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewer.git.selection import open_change
from reviewer.git.snapshots import MemorySnapshot
from reviewer.knowledge import index
from reviewer.knowledge.docs import read_docs
from reviewer.knowledge.index import Index
from reviewer.knowledge.tool import DocsQuery, docs_tool
from reviewer.settings.schema import resolve_settings

DOCS = {
    "docs/billing.md": "# Billing\n\n## Refunds\nMoney is refunded within 30 days.\n\n## Tax\nTax is rounded up.\n",
    "docs/net.rst": "Network\n=======\n\nHttpCacheMiddleware honours MAX_RETRY_COUNT. Café is near.\n",
    "docs/zh.md": "# 规则\n\n## 一\n所有退款必须在三十天内完成，使用Decimal类型。\n\n## 二\n日志不得含密码和税。\n",
}


def search(snapshot, query, **flags):
    return docs_tool(snapshot, resolve_settings(flags))(DocsQuery(query=query))


@pytest.mark.parametrize(
    ("question", "place"),
    [
        ("What did we decide about refunding?", "docs/billing.md:3-4"),
        ("ＴＡＸ", "docs/billing.md:6-7"),
        ("http cache", "docs/net.rst:1-4"),
        ("httpcachemiddleware", "docs/net.rst:1-4"),
        ("max_retry_count", "docs/net.rst:1-4"),
        ("cafe", "docs/net.rst:1-4"),
        ("退款", "docs/zh.md:3-4"),
        ("我们的日志可以记录密码吗？", "docs/zh.md:6-7"),
        ("税", "docs/zh.md:6-7"),
        ("decimal", "docs/zh.md:3-4"),
        ('refunds" OR NOT (heading: * ^ AND', "docs/billing.md:3-4"),
        ("tax'); DROP TABLE words; --\0\ud800", "docs/billing.md:6-7"),
    ],
)
def test_finds_the_passage(tmp_path, question, place):
    assert Index(DOCS, tmp_path).search(question, 1)[0].place == place


@pytest.mark.parametrize("query", ["", '"', "* - ()", "_", "\u0301", "zebra", "x " * 1900])
def test_says_when_nothing_matches(query):
    assert search(MemorySnapshot(DOCS), query) == "Nothing in the docs matches."


@pytest.mark.parametrize("changelog", ["CHANGELOG.md", "docs/news.rst", "docs/release-notes/2.md"])
def test_a_changelog_comes_first_only_where_it_matches_better(tmp_path, changelog):
    built = Index(DOCS | {changelog: "Coupons expire, fixed.", "newsletter.md": "Coupons expire every year."}, tmp_path)

    assert [found.path for found in built.search("coupons", 2)] == ["newsletter.md", changelog]
    assert built.search("coupons fixed", 1)[0].path == changelog


def test_a_dotted_name_is_found_in_its_order(tmp_path):
    built = Index(DOCS | {"a.md": "Use 8.3.1.", "b.md": "Use 8.1.3."}, tmp_path)
    assert built.search("Why 8.1.3?", 1)[0].path == "b.md"


def test_tool_shows_numbered_lines():
    assert search(MemorySnapshot(DOCS), "rounded") == "docs/billing.md:6-7\n6: ## Tax\n7: Tax is rounded up."


def test_no_tool_without_docs():
    files = {"a.py": "x", "requirements-dev.txt": "x", "CMakeLists.txt": "x", "node_modules/a/README.md": "x"}
    files |= {"tests/data/urls.txt": "x", "pkg/testdata/out.txt": "x"}
    assert docs_tool(MemorySnapshot(files), resolve_settings({})) is None


def test_making_the_tool_loads_no_index_and_using_it_no_embeddings():
    program = """
import sys
from reviewer.settings.schema import resolve_settings
from reviewer.git.snapshots import MemorySnapshot
from reviewer.knowledge.tool import DocsQuery, docs_tool
settings = resolve_settings({"embedding_model": "some/model"})
tool = docs_tool(MemorySnapshot({"a.md": "Refunds."}), settings)
assert "reviewer.knowledge.index" not in sys.modules and not list(settings.cache_folder.iterdir())
assert "a.md:1" in tool(DocsQuery(query="refund"))
assert not {"numpy", "onnxruntime", "reviewer.knowledge.ask"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("folder", ["handbook", "./Handbook/", "handbook\\"])
def test_named_folders_add_text_files_of_any_kind(folder):
    files = {"handbook/a.adoc": "A", "handbook/.env": "B", "handbook2/c.adoc": "C", "d.md": "D"}
    docs, notices = read_docs(MemorySnapshot(files), [folder, "../outside"])

    assert docs == {"d.md": "D", "handbook/a.adoc": "A"}
    assert len(notices) == 1
    assert "../outside" in notices[0]


def test_docs_past_the_limit_are_named():
    docs, notices = read_docs(MemorySnapshot({"data.txt": "x" * 1_000_001, "a.md": "A"}), [])
    assert list(docs) == ["a.md"]
    assert "data.txt" in notices[0]


def test_reads_the_revision_and_nothing_beside_it(repo, tmp_path):
    (tmp_path / "outside.md").write_text("Refunds outside.", encoding="utf-8")
    (repo.path / "link.md").symlink_to(tmp_path / "outside.md")
    repo.change({"a.md": b"\xef\xbb\xbf# Refunds\r\nTake 30 days.\r\n"}, {"a.md": "# Refunds\nAre never given.\n"})
    repo.write({"untracked.md": "Refunds untracked."})

    with open_change(base="main") as change:
        assert search(change.new, "refunds") == "a.md:1-2\n1: # Refunds\n2: Are never given."
        assert search(change.trusted, "refunds") == "a.md:1-2\n1: # Refunds\n2: Take 30 days."


def test_secrets_are_neither_shown_nor_stored(tmp_path):
    body = "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hL2nR4"
    found = Index({"a.md": f"# Deploy\nUse {'ghp' + '_'}{body} to deploy.\n"}, tmp_path).search("deploy", 5)

    assert "to deploy" in found[0].text
    assert body not in found[0].text
    (stored,) = tmp_path.rglob("*.sqlite")
    assert body.lower().encode() not in stored.read_bytes().lower()


def test_only_what_changed_is_indexed_again(tmp_path, monkeypatch):
    Index(DOCS, tmp_path)
    Index({"other.md": "Another repository."}, tmp_path)
    indexed, split = [], index.split
    monkeypatch.setattr(index, "split", lambda path, text: indexed.append(path) or split(path, text))

    Index(DOCS, tmp_path)
    Index(DOCS | {"docs/net.rst": "New."}, tmp_path)

    assert indexed == ["docs/net.rst"]


def test_results_depend_on_the_docs_alone_even_in_parallel(tmp_path):
    chance, words = random.Random(1), [f"w{number}" for number in range(12)]
    docs, revisions = {}, []
    for _ in range(30):
        docs = docs | {f"{chance.randrange(12)}.md": " ".join(chance.choices(words, k=chance.randrange(1, 9)))}
        revisions.append({path: text for path, text in docs.items() if chance.random() < 0.9})

    def rankings(docs, folder):
        built = Index(docs, folder)
        return [built.search(f"{word} w0", 20) for word in words]

    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(lambda docs: rankings(docs, tmp_path / "shared"), revisions))

    assert shared == [rankings(docs, tmp_path / str(number)) for number, docs in enumerate(revisions)]
    Index(DOCS, tmp_path / "shared")
    assert len(list((tmp_path / "shared").glob("*/*"))) <= index.KEPT_INDEXES


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"junk" * 500,
        lambda data: data[:9000],
        lambda data: data.replace(b"30 d", b"99 d"),
    ],
)
def test_a_damaged_index_is_rebuilt(tmp_path, damage):
    expected = Index(DOCS, tmp_path).search("refund", 5)
    (file,) = tmp_path.rglob("*.sqlite")
    file.write_bytes(damage(file.read_bytes()))

    assert Index(DOCS, tmp_path).search("refund", 5) == expected


def test_an_unwritable_cache_still_gives_an_answer(tmp_path):
    (tmp_path / "file").touch()
    assert "30 days" in search(MemorySnapshot(DOCS), "refund", cache_dir=tmp_path / "file" / "cache")


def test_a_review_searches_the_docs_of_the_base(repo, model, review):
    repo.change({"a.md": "Refunds take 30 days.\n"}, {"a.md": "Refunds take no time.\n", "a.py": "days = 0\n"})
    model.script = [{"tool_calls": [{"name": "search_docs", "arguments": {"query": "refunds"}}]}]

    assert review()["verdict"] == "pass"
    assert "a.md:1\n1: Refunds take 30 days." in model.requests[-1]["messages"][-1]["content"]


def test_docs_that_cannot_be_read_are_named_and_prose_about_requirements_is_kept(repo):
    prose = {"product-requirements.txt": "Refunds.", "requirements-process.txt": "Ask."}
    repo.commit(prose | {"gbk.md": "退款".encode("gbk"), "wide.md": "Refunds.".encode("utf-16")})
    with open_change() as change:
        docs, [notice] = read_docs(change.new, ())
    assert set(prose) <= set(docs)
    assert notice.endswith("Save them as UTF-8: gbk.md")

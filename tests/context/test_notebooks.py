"""A notebook is reviewed as the source of its cells."""

import json

import pytest

from tests.support.model_server import issue, issues

IMAGE = "iVBORw0KGgo" * 100_000


def notebook(last_line, image=IMAGE, indent=1):
    output = {"output_type": "display_data", "data": {"image/png": image}, "source": ["an output"]}
    cells = [
        {"cell_type": "markdown", "source": ["Means of the sales"]},
        {"cell_type": "code", "outputs": [], "source": ["%matplotlib inline\n", "def load():\n", "    return []"]},
        {"cell_type": "code", "outputs": [output], "source": ["rows = load()\n", last_line]},
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=indent).encode()


@pytest.mark.parametrize("indent", [1, None])
def test_an_edited_cell_is_sent_without_outputs(repo, model, review, indent):
    repo.change(
        {"a.ipynb": notebook("rows", indent=indent)}, {"a.ipynb": notebook('print("n", rows[0])', indent=indent)}
    )
    assert review()["files"][0]["status"] == "reviewed"
    [prompt] = model.prompts
    assert 'print("n", rows[0])' in prompt
    assert not any(text in prompt for text in ("iVBOR", "an output", "cell_type"))


def test_a_finding_has_the_line_of_the_file_and_a_helper_comes_from_another_cell(repo, model, review):
    repo.change({"a.ipynb": notebook("rows", "")}, {"a.ipynb": notebook("load()[0]", "")})
    model.script = [issues(issue("load()[0]", "a.ipynb"))]
    [finding] = review("--no-second-opinion")["findings"]
    assert "load()[0]" in (repo.path / "a.ipynb").read_text().split("\n")[finding["line"] - 1]
    assert "return []" in model.prompts[0]


def test_new_outputs_alone_need_no_request(repo, model, review):
    repo.change({"a.ipynb": notebook("rows", "old")}, {"a.ipynb": notebook("rows", "new")})
    assert (review()["verdict"], model.prompts) == ("pass", [])


@pytest.mark.parametrize(
    "text", [b"import os\nos.remove(path)\n", b'{"worksheets": [{"cells": [{"input": ["go()"]}]}]}']
)
def test_a_notebook_without_cells_is_never_called_reviewed_unseen(repo, model, review, text):
    repo.change({"README.md": "Notes\n"}, {"a.ipynb": text})
    [file] = review()["files"]
    assert (file["status"], model.prompts) == ("skipped", [])
    assert "notebook" in file["reason"]

import threading

import pytest

from reviewer.web.app import Server
from reviewer.web.service import Service


@pytest.fixture
def shop(repo):
    """A branch with one fault for a pattern and one for the model, and a page of docs."""
    repo.change(
        {
            "cart.py": "def total(price):\n    return price\n",
            "tax.py": "RATE = 7\n",
            "docs/money.md": "# Money\n\nRefunds are paid in whole cents. <img src=x onerror='window.pwned=1'>\n",
        },
        {
            "cart.py": "def total(price):\n    return float(price)  # </code><script>window.pwned=1</script>\n",
            "load.py": "def load(path):\n    try:\n        return path.read_text()\n    except:\n        return ''\n",
        },
    )
    return repo


@pytest.fixture
def server(shop, model, monkeypatch):
    monkeypatch.setenv("REVIEWER_EMBEDDING_MODEL", "none")
    running = Server(Service(shop.path, {}, None), 0)
    thread = threading.Thread(target=running.run)
    thread.start()
    yield running
    running.should_exit = True
    thread.join()

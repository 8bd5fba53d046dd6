import pytest

from tests.support.gitea_server import gitea  # noqa: F401
from tests.support.past_pulls import PastPulls
from tests.support.pull_request import pauses, pr  # noqa: F401


@pytest.fixture
def default_host():
    return "memory"


@pytest.fixture
def past(request, monkeypatch, pauses):  # noqa: F811
    """A host with past pull requests. It is GitHub, unless the test names another."""
    with PastPulls() as server:
        server.host = getattr(request, "param", "github")
        for name, value in server.variables(server.host).items():
            monkeypatch.setenv(name, value)
        yield server

import pytest

from tests.support.gitea_server import gitea  # noqa: F401
from tests.support.pull_request import no_key, pauses, pr  # noqa: F401


@pytest.fixture
def default_host():
    return "github"

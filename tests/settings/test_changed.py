import pytest
from pydantic import ValidationError

from reviewer.settings.schema import resolve_settings


@pytest.mark.parametrize("changes", [{"no_modle": True}, {"timeout": -1}, {"fail_on": "severe"}])
def test_a_mistaken_override_is_refused(changes):
    with pytest.raises(ValidationError):
        resolve_settings({}).changed(**changes)


def test_an_override_is_converted_and_leaves_the_rest():
    settings = resolve_settings({"headers": '{"X-Team": "a"}', "timeout": 5}).changed(fail_on="LOW")
    assert (settings.fail_on, settings.timeout, settings.headers["X-Team"].get_secret_value()) == ("low", 5, "a")

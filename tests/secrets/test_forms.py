import pytest

from reviewer.secrets.forms import find_secrets
from reviewer.secrets.links import LINKS
from reviewer.secrets.masking import MASK, mask
from reviewer.secrets.places import PLACES

VALUE = "q7Lw2ZxV9mKc4RtB8nYd3HsJ6fPa1GuE5oXi0TzN"


@pytest.mark.parametrize(("link", "example"), [(link, example) for link in LINKS for example in link.examples])
def test_each_link_is_the_first_to_read_its_own_examples(link, example):
    text = example.replace("NAME", "password").replace("VALUE", VALUE)
    end_of_name = text.index("password") + len("password")
    assert next(one for one in LINKS if one.pattern.match(text, end_of_name)) is link
    assert mask(text) == text.replace(VALUE, MASK)


@pytest.mark.parametrize(("place", "example"), [(place, example) for place in PLACES for example in place.examples])
def test_each_place_reads_its_own_examples(place, example):
    text = example.replace("VALUE", VALUE)
    assert place.pattern.search(text)["value"].endswith(VALUE)
    assert place.kind in [secret.kind for secret in find_secrets(text)]
    assert VALUE not in mask(text)

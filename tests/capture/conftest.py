from functools import partial

import pytest

from tests.support.hosts import Relay


@pytest.fixture
def make_relay(make_gateway):
    return partial(Relay, make_gateway)


@pytest.fixture
def relay(make_relay):
    return make_relay()

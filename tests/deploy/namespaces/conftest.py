import contextlib

import pytest

from containers import Network


@pytest.fixture
def network(tmp_path):
    with contextlib.closing(Network(tmp_path)) as opened:
        yield opened

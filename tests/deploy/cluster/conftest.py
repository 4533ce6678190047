import contextlib
import tempfile
from pathlib import Path

import pytest

from servers import Cluster


@pytest.fixture(scope="session")
def servers():
    # Not in pytest's folder, which PostgreSQL's user could not enter.
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Cluster(Path(folder))) as made:
        made.start()
        made.trackctl("sample", ".")
        yield made


@pytest.fixture
def cluster(servers):
    """With every server running, whatever the test before has done to them."""
    servers.start()
    known = {server: len(server.log()) for server in servers.servers}
    yield servers
    for server, length in known.items():
        print(f"--- {server.host}\n{server.log()[length:][-2500:]}")

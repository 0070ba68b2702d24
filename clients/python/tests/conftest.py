import asyncio
import os
import subprocess
import threading
from uuid import uuid4

import pytest

from failshut import AsyncClient, Client
from services import TESTS, StandIn, serving

for name in [name for name in os.environ if name.startswith(("FAILSHUT_", "LANGSMITH_", "LANGCHAIN_"))]:
    del os.environ[name]
os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "1"


class Awaited:
    """An `AsyncClient` that one test can drive as it does a `Client`. Each call has a new event loop."""

    def __init__(self, *url, **options):
        self._client = AsyncClient(*url, **options)

    def __getattr__(self, name):
        return lambda *args, **options: asyncio.run(getattr(self._client, name)(*args, **options))


@pytest.fixture(params=[Client, Awaited], ids=["sync", "async"])
def connect(request):
    clients = []

    def connect(url, **options):
        clients.append(request.param(url, **{"timeout": 10, **options}))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()


@pytest.fixture
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.ended.set()
        server.shutdown()


@pytest.fixture
def gate(stand_in, connect):
    """Each client in turn, for the stand-in."""
    return connect(stand_in.url)


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    key = tmp_path_factory.mktemp("permits") / "key.pem"
    subprocess.run(["openssl", "genpkey", "-algorithm", "ed25519", "-out", key], check=True)
    trail = tmp_path_factory.mktemp("trail")
    with serving(TESTS / "policy", "--permit-key", key, "--audit", trail) as service:
        yield service


@pytest.fixture
def real_gate(service):
    with Client(service.url, timeout=10) as gate:
        yield gate


@pytest.fixture
def subject():
    """Somebody new, so that tests share no approvals or runs."""
    return str(uuid4())


@pytest.fixture
def runs():
    """What the protected side saw."""
    return []

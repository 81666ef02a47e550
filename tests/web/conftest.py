from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from inspector.simulation import demo
from inspector.simulation.line import SimulatedLine
from inspector.station.web_settings import WebSettings
from inspector.web.credentials import Account, Credentials, Role, hash_password, new_token
from inspector.web.server import serving
from tests.web.support import PASSWORD


@pytest.fixture(scope="session")
def accounts(tmp_path_factory):
    """Anna has a password, and each role has an account of its name with a token."""
    tokens = {role.value: new_token() for role in Role}
    listed = [Account(name=role, role=role, secret=secret) for role, (_, secret) in tokens.items()]
    anna = Account(name="anna", role="operator", secret=hash_password(PASSWORD))
    file = tmp_path_factory.mktemp("access") / "credentials.toml"
    Credentials(accounts=(anna, *listed)).save(file)
    return SimpleNamespace(file=file, tokens={role: token for role, (token, _) in tokens.items()})


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    """The demo's line, ready, with an empty belt."""
    with SimulatedLine(demo.layout({}, tracking=True), tmp_path_factory.mktemp("line")) as line:
        line.station.start()
        line.wait_until_ready()
        yield line


@pytest.fixture(scope="module")
def station(line):
    return line.station


@pytest.fixture(scope="module")
def url(station, accounts):
    settings = WebSettings(port=0, credentials=accounts.file, allowed_hosts=["line2.plant.example"])
    with serving(station, settings) as url:
        yield url


@pytest.fixture
def connect(url, accounts):
    """Makes a client: anonymous, or with the token of a role."""
    with ExitStack() as clients:

        def connect(role=None, **options):
            if role:
                options["headers"] = {"Authorization": f"Bearer {accounts.tokens[role]}"}
            return clients.enter_context(httpx.Client(base_url=url, timeout=60, **options))

        yield connect


@pytest.fixture
def alarm(station):
    """Raises an alarm for the length of the test."""
    with ExitStack() as raised:

        def alarm(code, message, *, blocking=False):
            station.alarms.set(code, message, "See to it.", blocking=blocking)
            raised.callback(station.alarms.clear, code)

        yield alarm

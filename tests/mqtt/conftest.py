import shutil
from contextlib import closing

import pytest

from tests.mqtt.broker import Broker, Mes


@pytest.fixture
def broker(tmp_path_factory):
    if not shutil.which("mosquitto"):
        pytest.skip("mosquitto is not on PATH")
    broker = Broker(tmp_path_factory.mktemp("broker"))
    broker.start()
    yield broker
    broker.stop()


@pytest.fixture
def mes(broker):
    with closing(Mes(broker)) as mes:
        yield mes

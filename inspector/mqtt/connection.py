"""One connection to the broker, driven by its caller's thread."""

import time

from paho.mqtt.client import Client, error_string
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from inspector.mqtt.settings import MqttSettings

_PROTOCOLS = {"5": MQTTProtocolVersion.MQTTv5, "3.1.1": MQTTProtocolVersion.MQTTv311}
_AT_LEAST_ONCE = 1
_GLANCE_S = 0.1


class Connection:
    """Every fault is an `OSError`, after which it is of no more use.

    One message is under way at a time and none is queued, so none can overtake another.
    """

    def __init__(self, settings: MqttSettings, will_topic: str, will: bytes) -> None:
        self._settings = settings
        self._answers: list[ReasonCode] = []
        self._client = client = Client(
            CallbackAPIVersion.VERSION2,
            settings.identity,
            protocol=_PROTOCOLS[settings.protocol],
            reconnect_on_failure=False,
        )
        client.on_connect = lambda _c, _u, _flags, reason, _p: self._answers.append(reason)
        client.on_publish = lambda _c, _u, _mid, reason, _p: self._answers.append(reason)
        client.will_set(will_topic, will, _AT_LEAST_ONCE, retain=True)
        client.username_pw_set(settings.username, settings.password())
        if context := settings.tls_context():
            client.tls_set_context(context)

    def open(self) -> None:
        settings = self._settings
        self._client.connect(settings.host, settings.broker_port, settings.keepalive_s)
        self._expect_consent("the connection")

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Returns once the broker has accepted it."""
        self._client.publish(topic, payload, _AT_LEAST_ONCE, retain)
        self._expect_consent(f"a message on {topic}")

    def idle(self, seconds: float = _GLANCE_S) -> None:
        """Keeps the connection alive. It returns early if the broker sends anything."""
        if (code := self._client.loop(seconds)) and not self._answers:
            raise ConnectionError(error_string(code))

    def close(self) -> None:
        """Without a farewell, so the broker publishes the will however the station ends."""
        if connected := self._client.socket():
            connected.close()
        # They refer back to this object, and would keep the client's own sockets open.
        self._client.on_connect = self._client.on_publish = None

    def _expect_consent(self, to_what: str) -> None:
        give_up_at = time.monotonic() + self._settings.keepalive_s
        while not self._answers:
            if time.monotonic() > give_up_at:
                raise TimeoutError(f"it did not answer {to_what}")
            self.idle()
        if (answer := self._answers.pop()).is_failure:
            raise ConnectionRefusedError(f"it refused {to_what}: {answer}")

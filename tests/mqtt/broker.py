"""Mosquitto on loopback, and an MES that subscribes to it."""

import getpass
import json
import socket
import subprocess

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.plc.wiring import until

HOST, TOPIC = "127.0.0.1", "plant/line 2"


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


class Broker:
    """`port` is open to all. `guarded_port` has the options that `start` is given."""

    def __init__(self, folder):
        self.folder, self.port, self.guarded_port = folder, free_port(), free_port()
        self.section = {"host": HOST, "port": self.port, "tls": False, "topic": TOPIC}
        self.section["reconnect_s"] = 0.05

    def start(self, *guard):
        options = [
            f"user {getpass.getuser()}",
            "per_listener_settings true",
            "persistence true",
            f"persistence_location {self.folder}/",
            "max_queued_messages 100000",
            "set_tcp_nodelay true",
            *([f"listener {self.guarded_port} {HOST}", *guard] if guard else []),
            f"listener {self.port} {HOST}",
            "allow_anonymous true",
        ]
        (config := self.folder / "mosquitto.conf").write_text("\n".join(options) + "\n")
        self.process = subprocess.Popen(["mosquitto", "-c", config], stderr=subprocess.DEVNULL)
        until(self._is_listening)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def _is_listening(self):
        assert self.process.poll() is None, "mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Mes:
    """Its session outlasts a stop of the broker."""

    def __init__(self, broker, name="mes"):
        self.messages, subscribed = [], []
        self.client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        self.client.on_message = lambda _c, _u, message: self.messages.append(message)
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.reconnect_delay_set(0.05, 0.2)
        self.client.connect(HOST, broker.port)
        self.client.subscribe(f"{TOPIC}/#", qos=1)
        self.client.loop_start()
        until(lambda: subscribed)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()

    def got(self, name):
        topic = f"{TOPIC}/{name}"
        return [json.loads(m.payload) for m in tuple(self.messages) if m.topic == topic]

    def ids(self):
        """In the order in which each came first."""
        return list(dict.fromkeys(panel["id"] for panel in self.got("results")))

    def state(self):
        return next((state["state"] for state in reversed(self.got("state"))), None)

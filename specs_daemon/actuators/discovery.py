"""The box as a device in Home Assistant, by MQTT discovery: an event for each command, and its health."""

from __future__ import annotations

import json
import logging
import re
import socket
import threading
import zlib
from typing import Any

from specs_daemon.actuators.action import Job
from specs_daemon.actuators.mqtt import Broker
from specs_daemon.config import Config

KEEPALIVE_S = 10  # the broker announces our death after one and a half times this
DEAD = json.dumps({"listening": False, "health": "The bridge is not running."})
LONGEST_STATE = 255  # characters that Home Assistant takes

log = logging.getLogger(__name__)


class Discovery:
    """Also the action that sends the event. Only descriptions and health use the lasting connection."""

    device = "Home Assistant's event"
    toggles = False

    def __init__(self, config: Config, broker: Broker) -> None:
        self._broker = broker
        name = broker.settings.name or f"{socket.gethostname()} {config.profile.name}"
        self._name = broker.settings.name or f"SPECS {config.profile.name}"
        plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
        self._id = plain if name.isascii() and plain else f"{plain}_{zlib.crc32(name.encode()):08x}"
        self._commands = [command.name for command in config.commands]
        self._health = json.dumps({"listening": False, "health": "Starting."})
        self._telling = threading.Lock()  # or the connection's thread could publish an old health after a new one
        self._client = broker.client()
        self._stopping, self._closed = False, threading.Event()

    def start(self) -> None:
        self._client.will_set(f"specs/{self._id}/health", DEAD, retain=True)
        self._client.on_connect = self._connected
        self._client.on_message = lambda *heard: self._announce() if heard[2].payload == b"online" else None
        self._client.reconnect_delay_set(1, 5)
        self._client.connect_async(self._broker.host, self._broker.port, KEEPALIVE_S)
        self._client.loop_start()

    def stop(self) -> None:
        self._stopping = True
        self._tell_health(DEAD)
        self._client.on_disconnect = lambda *_: self._closed.set()
        if self._client.disconnect() == 0:
            self._closed.wait(1.0)  # not loop_stop, which waits for as long as a dead broker takes

    def show(self, fault: str | None) -> None:
        health = json.dumps({"listening": not fault, "health": (fault or "Listening")[:LONGEST_STATE]})
        if health != self._health:
            self._tell_health(health)

    def run(self, job: Job) -> None:
        with self._broker.session() as session:
            session.publish(f"specs/{self._id}/event", json.dumps({"event_type": job.command}), job)

    def check(self) -> None:
        with self._broker.session():
            pass

    def _tell_health(self, changed: str | None = None) -> None:
        with self._telling:
            self._health = changed or self._health
            self._client.publish(f"specs/{self._id}/health", self._health, retain=True)

    def _connected(self, *reply: Any) -> None:
        if self._stopping:  # it was still connecting at the time
            self._client.disconnect()
        elif reply[3].is_failure:
            log.warning('The MQTT broker refused us: %s. Check "username" and "password" under "mqtt".', reply[3])
            self._client.reconnect_delay_set(60, 60)
        else:
            self._client.reconnect_delay_set(1, 5)
            self._client.subscribe("homeassistant/status")
            self._announce()

    def _announce(self) -> None:
        health = f"specs/{self._id}/health"
        event = {
            "name": "Command",
            "state_topic": f"specs/{self._id}/event",
            "event_types": self._commands,
            "availability_topic": health,
            "availability_template": "{{ 'online' if value_json.listening else 'offline' }}",
        }
        sensor = {"name": "Health", "state_topic": health, "value_template": "{{ value_json.health }}"}
        device = {"identifiers": [f"specs_{self._id}"], "name": self._name, "model": "SPECS"}
        self._tell_health()
        for kind, entity in ("event", event), ("sensor", sensor):
            described = {**entity, "unique_id": f"specs_{self._id}_{kind}", "device": device}
            self._client.publish(f"homeassistant/{kind}/specs_{self._id}/config", json.dumps(described), retain=True)

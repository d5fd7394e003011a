"""MQTT 5. Each action has a connection of its own, so there is no queue from which a message could come late."""

from __future__ import annotations

import json
import re
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.subscribeoptions import SubscribeOptions

from specs_daemon.actuators.action import TIMEOUT_S, Job, Timeout, cause, hang_up_abruptly, is_toggle
from specs_daemon.actuators.template import Secrets, Template, in_topic, public, secret
from specs_daemon.config.reader import Setting
from specs_daemon.errors import SpecsError

NO_SUBSCRIBERS = 0x10  # a reason code of PUBACK
LONGEST_TOPIC = 1000  # characters


class BrokerSettings(Struct, frozen=True, kw_only=True):
    host: Setting
    port: Annotated[int, Meta(ge=1, le=65_535)] | None = None
    username: Setting | None = None
    password: Setting | None = None
    tls: bool = False
    ca: Setting | None = None
    discovery: bool = True
    name: str | None = None  # of the box, in Home Assistant

    def __post_init__(self) -> None:
        if self.password and not self.username:
            raise ValueError('there is a password but no user. Add "username: NAME".')


class Broker:
    def __init__(self, setting: Setting, secrets: Secrets) -> None:
        self.settings = given = setting.read(BrokerSettings)
        self.host = given.host.read(str)
        if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", self.host):
            raise given.host.error('write only a name or an address, such as 192.168.1.5. The port goes in "port".')
        self._username = Template(given.username, secrets).fill() if given.username else None
        self._password = secret(given.password, secrets) if given.password else None
        self._tls = None
        if given.tls or given.ca or given.port == 8883:
            try:
                self._tls = ssl.create_default_context(cafile=given.ca.read(Path) if given.ca else None)
            except OSError as error:
                problem = f'"ca" cannot be used: {cause(error)}. Name the certificate file, in PEM form.'
                raise (given.ca or setting).error(problem) from None
        self.port = given.port or (8883 if self._tls else 1883)

    def client(self) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, protocol=MQTTProtocolVersion.MQTTv5)
        client.username_pw_set(self._username, self._password)
        if self._tls:
            client.tls_set_context(self._tls)
        return client

    @contextmanager
    def session(self, timeout_s: float = TIMEOUT_S) -> Iterator[Session]:
        """A connection that the broker has accepted. It lasts `timeout_s` at most, and never reconnects."""
        client = self.client()
        client.connect_timeout = timeout_s
        session = Session(client, timeout_s)
        fix = 'Check that it is running, and "host", "port" and "tls" under "mqtt".'
        try:
            try:
                client.connect(self.host, self.port)
            except (OSError, UnicodeError) as error:
                raise SpecsError(f"cannot reach the broker at {self.host}:{self.port}: {cause(error)}. {fix}") from None
            connection: Any = client.socket()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            hang_up_abruptly(connection)
            if (code := session.reply(f"the broker at {self.host}:{self.port} does not answer. {fix}")).is_failure:
                raise SpecsError(
                    f'the broker refused us: {code}. Check "username" and "password", and that it has MQTT 5.'
                )
            yield session
        finally:
            if session.settled:
                client.disconnect()
            if left_open := client.socket():
                left_open.close()


class Session:
    """Drives one client in the calling thread."""

    def __init__(self, client: Client, timeout_s: float) -> None:
        self._client, self._deadline = client, time.monotonic() + timeout_s
        self.settled = False  # nothing that we sent awaits its reply
        self.states: list[bytes] = []
        codes: list[Any] = []
        states, self._codes = self.states, codes
        client.on_connect = client.on_publish = lambda *reply: codes.append(reply[3])
        client.on_subscribe = lambda *reply: codes.append(reply[3][0])
        client.on_message = lambda *reply: states.append(reply[2].payload)

    def wait(self, condition: Callable[[], object], otherwise: str) -> None:
        while not condition():
            left = self._deadline - time.monotonic()
            if left <= 0 or (self._client.loop(left) and not condition()):
                raise SpecsError(otherwise)

    def reply(self, otherwise: str = "the broker stopped answering.") -> Any:
        self.settled = False
        self.wait(lambda: self._codes, otherwise)
        self.settled = True
        return self._codes.pop()

    def watch(self, topic: str) -> None:
        """Collect new messages in `states`. A retained one says only what was true once."""
        options = SubscribeOptions(noLocal=True, retainHandling=SubscribeOptions.RETAIN_DO_NOT_SEND)
        self._client.subscribe(topic, options=options)
        if (code := self.reply()).is_failure:
            raise SpecsError(f"the broker will not let us read {topic}: {code}. Check this user's rights.")

    def publish(self, topic: str, payload: str, job: Job) -> None:
        properties = Properties(PacketTypes.PUBLISH)
        properties.MessageExpiryInterval = max(1, int(job.time_left()))  # or it is kept for an absent device
        self._client.publish(topic, payload, qos=1, properties=properties)
        if (code := self.reply()).is_failure:
            raise SpecsError(f"the broker refused the message: {code}. Check this user's rights.")
        if code.value == NO_SUBSCRIBERS:
            raise SpecsError(f"nothing listens on {topic}. Check the topic, and that the device is on the network.")


class MessageSettings(Struct, frozen=True, kw_only=True):
    topic: Setting
    payload: Setting
    state_topic: Setting | None = None
    state: Setting | None = None
    timeout: Timeout = TIMEOUT_S

    def __post_init__(self) -> None:
        if self.state and not self.state_topic:
            raise ValueError('there is a "state" but nowhere to read it. Add "state_topic: TOPIC".')


class Publish:
    def __init__(self, setting: Setting, broker: Broker, secrets: Secrets) -> None:
        given = setting.read(MessageSettings)
        self._broker, self._timeout_s = broker, given.timeout
        self._topic = _topic(given.topic, secrets)
        self._payload = Template(given.payload, secrets, body=True)
        self._state_topic = given.state_topic and _topic(given.state_topic, secrets)
        topic = self._topic.text
        self.toggles = is_toggle(topic, self._payload.text)
        self._state = (
            Template(given.state, secrets, body=True) if given.state else None if self.toggles else self._payload
        )
        one_device = re.match(r"cmnd/[^/]+(?=/)|.+(?=/set(/|$))", topic)  # Tasmota and zigbee2mqtt have several topics
        self.device = one_device[0] if one_device else topic

    def run(self, job: Job) -> None:
        with self._broker.session(self._timeout_s) as session:
            state_topic = self._state_topic and self._state_topic.fill(job.command, in_topic)
            if state_topic:
                session.watch(state_topic)
            session.publish(self._topic.fill(job.command, in_topic), self._payload.fill_body(job.command), job)
            if state_topic:
                wanted = self._state.fill_body(job.command) if self._state else None
                session.wait(
                    lambda: any(wanted is None or _confirms(state, wanted) for state in session.states),
                    f'it did not confirm on {state_topic}. Check that it has power, and "state_topic" and "state".',
                )

    def check(self) -> None:
        with self._broker.session(self._timeout_s):
            pass


def _topic(setting: Setting, secrets: Secrets) -> Template:
    topic = public(setting, secrets)
    if not 0 < len(topic.text) <= LONGEST_TOPIC or re.search("[+#]", topic.text) or not topic.text.isprintable():
        raise setting.error(f"{setting.name} should name one topic, such as cmnd/lamp/POWER, with no + or #.")
    return topic


def _confirms(state: bytes, wanted: str) -> bool:
    """Whether `state` is the `wanted` text, or JSON with at least the wanted members."""
    with suppress(ValueError, RecursionError):
        members, reported = json.loads(wanted), json.loads(state)
        if isinstance(members, dict) and isinstance(reported, dict):
            return all(str(reported.get(name)).lower() == str(value).lower() for name, value in members.items())
    return state.decode(errors="replace").strip().lower() == wanted.lower()

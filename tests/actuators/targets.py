"""What the bridge's tests talk to. Every server is started here, on loopback, on a free port."""

import getpass
import json
import queue
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from paho.mqtt.client import CallbackAPIVersion, Client, MQTTv5
from paho.mqtt.subscribeoptions import SubscribeOptions
from ports import accepts, free_port
from sound_server import wait_until

PATIENCE_S = 30


def system_program(name):
    return shutil.which(name) or f"/usr/sbin/{name}"


def certificate(folder):
    """A self-signed certificate for 127.0.0.1, and its key."""
    files = folder / "server.crt", folder / "server.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext"
    arguments = ["subjectAltName=IP:127.0.0.1", "-out", files[0], "-keyout", files[1]]
    subprocess.run([*command.split(), *arguments], check=True, capture_output=True)
    return files


class Mosquitto(ExitStack):
    """`port` is open to all. `guarded_port` has the further settings given to `start`."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.port, self.guarded_port = folder, free_port(), free_port()
        self.section = f"mqtt: {{host: 127.0.0.1, port: {self.port}, name: Box}}\n"
        self.callback(self.stop)

    def start(self, *guarded):
        lines = [f"user {getpass.getuser()}", "per_listener_settings true"]
        lines += [f"listener {self.port} 127.0.0.1", "allow_anonymous true"]
        lines += [f"listener {self.guarded_port} 127.0.0.1", *guarded] if guarded else []
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        command = [system_program("mosquitto"), "-c", self.folder / "mosquitto.conf"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        wait_until(lambda: accepts(socket.AF_INET, ("127.0.0.1", self.guarded_port if guarded else self.port)))
        return self

    def stop(self):
        self.process.send_signal(signal.SIGKILL)
        self.process.wait()

    def device(self, topic, answer=None, **connect):
        """A subscriber. `answer(payload)` gives the topic and payload of its reply."""
        device = Device(self.port, topic, answer, **connect)
        self.callback(device.close)
        return device


class Device:
    def __init__(self, port, topic, answer, name="", **connect):
        self.messages, self._answer, self._marks = [], answer, queue.Queue()
        self.client = Client(CallbackAPIVersion.VERSION2, name, protocol=MQTTv5, reconnect_on_failure=False)
        self.client.on_message = self._receive
        self.client.on_subscribe = lambda *_: self._marks.put(None)
        self.client.connect("127.0.0.1", port, **connect)
        self.client.loop_start()
        self._options = SubscribeOptions(qos=1, retainAsPublished=True)
        self._subscribe(topic)

    def _subscribe(self, topic):
        self.client.subscribe(topic, options=self._options)
        self._marks.get(timeout=PATIENCE_S)

    def _receive(self, client, _, message):
        self.messages.append(message)
        if self._answer:
            client.publish(*self._answer(message.payload.decode()))

    def payloads(self):
        """Everything that the broker has had for it so far."""
        self._subscribe("unused")  # the reply queues behind them
        return [message.payload.decode() for message in self.messages]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class WebServer(ThreadingHTTPServer):
    """Keeps `requests`. `respond(request)` gives the status, the body and any headers; `release` ends a hang."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.requests, self.release = [], threading.Event()
        self.respond = lambda request: (200, "")
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def hang(self, request):
        self.release.wait(PATIENCE_S * 2)
        return 200, ""

    @property
    def paths(self):
        return [request.path for request in self.requests]

    def handle_error(self, *_):
        """The bridge hangs up abruptly."""

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        request = SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
        self.server.requests.append(request)
        status, reply, *headers = self.server.respond(request)
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        with suppress(OSError):
            for part in [reply] if isinstance(reply, str) else reply:
                self.wfile.write(part.encode())

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class HomeAssistant:
    """A `respond` with the replies of Home Assistant 2026.12.4, less the times and the context of each state."""

    TOKEN = "a-long-lived-token"

    def __init__(self):
        self.states = {"light.bedside": "off", "light.unplugged": "unavailable"}

    def __call__(self, request):
        path = request.path.removeprefix("/api/")
        if request.headers["Authorization"] != f"Bearer {self.TOKEN}":
            return 401, "401: Unauthorized"
        if path == "":
            return 200, '{"message":"API running."}'
        if path.startswith("states/"):
            entity = path.removeprefix("states/")
            return (200, self._state(entity)) if entity in self.states else (404, '{"message":"Entity not found."}')
        if path not in ("services/light/turn_on", "services/light/turn_off"):
            return 400, "400: Bad Request"
        entity, wanted = json.loads(request.body)["entity_id"], path.rpartition("_")[2]
        if self.states.get(entity) in (None, "unavailable", wanted):
            return 200, "[]"
        self.states[entity] = wanted
        return 200, f"[{self._state(entity)}]"

    def _state(self, entity):
        return json.dumps({"entity_id": entity, "state": self.states[entity], "attributes": {}})


class Lircd(ExitStack):
    """lircd with its file driver, and a remote called "television"."""

    KEYS = {"KEY_POWER": 0x10EF, "KEY_VOLUMEUP": 0x40BF, "KEY_1": 0x8877, "KEY_2": 0x48B7, "KEY_3": 0xC837}

    def __init__(self, folder):
        super().__init__()
        self.socket, self._sent = folder / "lircd", folder / "sent"
        self._sent.touch()
        remote = "begin remote|name television|bits 16|flags SPACE_ENC|header 9000 4500|one 560 1690|zero 560 560"
        codes = [f"{name} {code:#x}" for name, code in self.KEYS.items()]
        lines = [*remote.split("|"), "ptrail 560", "gap 10000", "begin codes", *codes, "end codes", "end remote\n"]
        (folder / "lircd.conf").write_text("\n".join(lines))
        files = ["-d", self._sent, "-o", self.socket, "-P", folder / "pid", "-L", folder / "log", "-O", "/dev/null"]
        command = [system_program("lircd"), "-n", "-H", "file", *files, folder / "lircd.conf"]
        self.callback(self.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)).terminate)
        wait_until(lambda: accepts(socket.AF_UNIX, str(self.socket)))

    def keys(self):
        """The keys that were sent, decoded from their pulses."""
        names = {code: name for name, code in self.KEYS.items()}
        frames = self._sent.read_text().split("space 4500\n")[1:]
        spaces = [[line for line in frame.splitlines() if line.startswith("space")][:16] for frame in frames]
        return [names[int("".join("01"[space == "space 1690"] for space in frame), 2)] for frame in spaces]

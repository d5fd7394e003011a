import http.client
import json
import ssl
import time
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from ports import free_port

from .conftest import ODD
from .targets import HomeAssistant, WebServer, certificate


def request(settings):
    return f"actions:\n  other commands:\n    - http: {{{settings}}}"


def test_a_request_has_its_method_headers_and_body(box, web):
    settings = f"url: '{web.url}/a b?x=é', method: put, headers: {{Title: Zoë 助}}, body: {{on: true}}"
    assert box.start(request(settings)).do("lamp on").ok
    (sent,) = web.requests
    assert (sent.method, sent.path, sent.body) == ("PUT", "/a%20b?x=%C3%A9", '{"on": true}')
    assert sent.headers["Content-Type"] == "application/json"
    assert sent.headers["Title"].encode("latin-1").decode() == "Zoë 助"


def test_a_command_stays_text_in_a_url_and_a_form(box, web):
    form = "headers: {content-type: application/x-www-form-urlencoded}, body: 'say={command}'"
    assert box.start(request(f"url: '{web.url}/{{command}}?say={{command}}', {form}")).do(ODD).ok
    (sent,) = web.requests
    url = urlsplit(sent.path)
    assert [unquote(part) for part in url.path.split("/")] == ["", ODD]
    assert parse_qs(url.query) == parse_qs(sent.body) == {"say": [ODD]}


@pytest.mark.parametrize(
    ("reply", "problem"),
    [((401, ""), "401 Unauthorized. Check the password"), ((500, "ON"), "500"), ((200, "Unknown"), '"expect"')],
)
def test_a_bad_reply_is_a_failure_and_is_not_tried_again(box, web, reply, problem):
    web.respond = lambda request: reply
    assert problem in box.start(request(f"url: '{web.url}', expect: ON")).do("lamp on").detail
    assert len(web.requests) == 1


def test_the_timeout_holds_against_silence_and_against_a_trickle(box, web):
    daemon = box.start(request(f"url: '{web.url}', timeout: 0.3"))
    web.respond = web.hang
    assert "no answer" in daemon.do("lamp on").detail
    web.respond = lambda request: (200, (time.sleep(0.05) or "." for _ in range(2000)))
    assert "no answer" in daemon.do("lamp on").detail


def test_a_secret_does_not_follow_a_redirect_to_another_server(box, web, other_web):
    web.respond = lambda request: (307, "", ("Location", other_web.url))
    outcome = box.start(request(f"url: '{web.url}', headers: {{Authorization: secret}}")).do("lamp on")
    assert "redirects to another server" in outcome.detail
    assert other_web.requests == []


@pytest.mark.parametrize(("status", "method"), [(308, "POST"), (303, "GET")])
def test_a_redirect_within_the_server_is_followed(box, web, status, method):
    web.respond = lambda request: (200, "") if request.path == "/new" else (status, "", ("Location", "/new"))
    assert box.start(request(f"url: '{web.url}/old', body: hello")).do("lamp on").ok
    assert [(each.method, each.path) for each in web.requests] == [("POST", "/old"), (method, "/new")]


@pytest.mark.parametrize("status", [301, 302])
def test_a_notice_that_is_sent_on_to_https_arrives_there_whole(box, web, tmp_path, monkeypatch, status):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate(tmp_path))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.crt"))
    with WebServer(tls) as secure:
        monkeypatch.setattr(http.client.HTTPConnection, "default_port", web.server_port)
        monkeypatch.setattr(http.client.HTTPSConnection, "default_port", secure.server_port)
        web.respond = lambda request: (status, "", ("Location", "https://127.0.0.1/alice"))
        assert box.start(request("url: 'http://127.0.0.1/alice', body: Help")).do("lamp on").ok
        assert [(each.method, each.body) for each in secure.requests] == [("POST", "Help")]


def test_a_redirect_is_not_followed_once_the_command_has_expired(box, web, let_commands_expire):
    web.respond = lambda request: let_commands_expire() or (302, "", ("Location", "/relay?turn=on"))
    assert "expired" in box.start(request(f"url: '{web.url}/old'")).do("lamp on").detail
    assert web.paths == ["/old"]


def test_a_proxy_in_the_environment_is_not_used(box, web, other_web, monkeypatch):
    monkeypatch.setenv("http_proxy", other_web.url)
    monkeypatch.setenv("no_proxy", "")
    assert box.start(request(f"url: '{web.url}'")).do("lamp on").ok
    assert (len(web.requests), other_web.requests) == (1, [])


def test_https_needs_a_trusted_certificate(box, tmp_path, monkeypatch):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*certificate(tmp_path))
    with WebServer(tls) as web:
        daemon = box.start(request(f"url: '{web.url}'"))
        assert "certificate is not trusted" in daemon.do("lamp on").detail
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.crt"))
        assert daemon.do("lamp on").ok
        assert len(web.requests) == 1


def test_secrets_come_from_a_file_the_environment_and_systemd_and_reach_no_log(box, web, tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfsecret/1\r\n")
    (tmp_path / "credentials").mkdir()
    (tmp_path / "credentials" / "key").write_text("secret-3")
    web.respond = lambda request: (403, f"{request.path} {request.body}")
    daemon = box.start_daemon(f"""
actions:
  lamp on:
    - http:
        url: "{web.url.replace("//", "//me:secret-4@")}/{{file: token}}"
        headers: {{X-Key: "Key {{env: KEY}}"}}
        body: {{key: {{credential: key}}}}
    - http: {{url: "http://127.0.0.1:{free_port()}/secret-5"}}
    - program: [sh, -c, 'echo "bad key $KEY"; exit 1']
""")
    box.spawn_bridge(KEY="secret-2", CREDENTIALS_DIRECTORY=str(tmp_path / "credentials"))
    detail = daemon.do("lamp on").detail
    (sent,) = web.requests
    assert (sent.path, sent.headers["X-Key"], sent.body) == ("/secret%2F1", "Key secret-2", '{"key": "secret-3"}')
    assert sent.headers["Authorization"] == "Basic bWU6c2VjcmV0LTQ="
    for shown in detail, box.log.read_text():
        assert "403" in shown and "refused" in shown and "bad key ***" in shown
        assert "secret" not in shown


def service(web, settings, token=HomeAssistant.TOKEN):
    web.respond = HomeAssistant()
    return (
        f"home_assistant: {{url: '{web.url}/', token: {token}}}\nactions: {{lamp on: [home_assistant: {{{settings}}}]}}"
    )


def test_a_service_is_called_and_a_lamp_that_is_already_on_is_no_failure(box, web):
    daemon = box.start(service(web, "service: light.turn_on, entity_id: light.bedside, data: {brightness: 9}"))
    assert daemon.do("lamp on").ok
    assert web.respond.states["light.bedside"] == "on"
    assert json.loads(web.requests[-1].body) == {"entity_id": "light.bedside", "brightness": 9}
    assert daemon.do("lamp on").ok


@pytest.mark.parametrize(
    ("settings", "token", "problem"),
    [
        ("service: light.turn_on, entity_id: light.missing", HomeAssistant.TOKEN, "no such entity"),
        ("service: light.turn_on, entity_id: light.unplugged", HomeAssistant.TOKEN, "unavailable"),
        ("service: light.glow, entity_id: light.bedside", HomeAssistant.TOKEN, "refused light.glow"),
        ("service: light.turn_on, entity_id: light.bedside", "stale", "refused the token"),
    ],
)
def test_a_call_that_would_do_nothing_is_a_failure(box, web, settings, token, problem):
    outcome = box.start(service(web, settings, token)).do("lamp on")
    assert outcome.ok is False
    assert problem in outcome.detail

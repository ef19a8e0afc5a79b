"""The token: who is asked for it, and that nothing is served without it."""

import re
import signal
import sys
import time
from types import SimpleNamespace

import pytest
import requests
from streamlit.testing.v1 import AppTest

from recsys.ui import access
from tests import browser as drive
from tests.support import PLAYS, ROOT, triplets

LOCAL = ["localhost", "127.0.0.1", "::1"]
SECRET = "correct hörse&battery"
SMALL = ["--demo", "--method=popularity"]
STREAMLIT_RUN = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.port={port}"]
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


def ask(app, path="", method="GET", **more):
    with requests.Session() as session:
        session.trust_env = False
        more = {"allow_redirects": False, "timeout": 30, **more}
        return session.request(method, app.url + path, **more)


def sign_in(app, token, path="", **more):
    return ask(app, path, "POST", data={"token": token}, **more)


def printed_token(app):
    return re.search(r"this token: (\w+)", app.log)[1]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    places = {f"SONGLAB_{name}_DIR": folder / name for name in ("CACHE", "DATA", "RUNS")}
    with drive.Server(*SMALL, SONGLAB_TOKEN=SECRET, **places) as app:
        yield app


@pytest.mark.parametrize(
    ("address", "names", "expected"),
    [
        ("127.0.0.1", LOCAL, False),
        ("::1", LOCAL, False),
        ("localhost", LOCAL, False),
        ("0.0.0.0", LOCAL, True),
        ("::", LOCAL, True),
        ("192.0.2.7", LOCAL, True),
        ("lab.example", LOCAL, True),
        (None, LOCAL, True),
        ("", LOCAL, True),
        ("127.0.0.1", [*LOCAL, "lab.example"], True),
        ("127.0.0.1", ["*"], True),
        ("127.0.0.1", [], True),
    ],
)
def test_an_app_is_shared_unless_its_address_and_names_are_local(address, names, expected):
    assert access.is_shared(address, names) is expected


def test_only_the_proxy_setting_switches_the_token_off_and_a_set_one_wins():
    assert access.token_for(False, {}) is None
    assert access.token_for(True, {"SONGLAB_LOGIN": "proxy"}) is None
    assert access.token_for(False, {"SONGLAB_TOKEN": "mine", "SONGLAB_LOGIN": "proxy"}) == "mine"
    unclear = [{}, {"SONGLAB_TOKEN": ""}, {"SONGLAB_TOKEN": " "}, {"SONGLAB_LOGIN": "no"}]
    made = {access.token_for(True, environment) for environment in unclear}
    assert len(made) == len(unclear) and {len(token) for token in made} == {48}


def test_a_server_without_the_middleware_shows_nothing(monkeypatch):
    monkeypatch.setenv("SONGLAB_TOKEN", SECRET)
    monkeypatch.setattr(access.st, "context", SimpleNamespace(headers={"Host": "localhost"}))
    app = AppTest.from_file(ROOT / "app.py", default_timeout=60).run()
    assert "cannot ask for the token" in app.error[0].value and "tab" not in app.session_state


@pytest.mark.xdist_group("browser")
@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", ""),
        ("GET", "evaluate?k=10"),
        ("GET", "media/any.csv"),
        ("GET", "_stcore/health"),
        ("GET", "_stcore/host-config"),
        ("PUT", "_stcore/upload_file/session/file"),
        ("POST", ""),
    ],
)
def test_every_address_gives_only_the_sign_in_page(guarded, method, path):
    response = ask(guarded, path, method)
    assert response.status_code == 403 and 'name="token"' in response.text
    assert not response.cookies


@pytest.mark.xdist_group("browser")
def test_the_apps_connection_needs_the_right_cookie(guarded):
    def connect(cookies):
        return ask(guarded, "_stcore/stream", headers=UPGRADE, cookies=cookies, stream=True)

    ((name, value),) = sign_in(guarded, SECRET).cookies.items()
    for wrong in ({}, {name: ""}, {name: value[:-1]}, {name: "é"}):
        assert connect(wrong).status_code == 403
    assert connect({name: value}).status_code == 101


@pytest.mark.xdist_group("browser")
def test_only_the_token_gives_a_cookie_and_it_is_not_logged(guarded):
    for wrong in ("", SECRET[:-1], SECRET.upper(), SECRET + " " * 5000, b"\xff"):
        response = sign_in(guarded, wrong)
        assert "That is not the token" in response.text and not response.cookies
    assert ask(guarded, params={"token": SECRET}).status_code == 403
    response = sign_in(guarded, f" {SECRET}\n", "evaluate?k=10&user=a%26b")
    assert response.headers["Location"] == "./evaluate?k=10&user=a%26b"
    cookie = response.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "Secure" not in cookie
    assert sign_in(guarded, SECRET, cookies=response.cookies).status_code == 303
    assert sign_in(guarded, SECRET, "/lab.example").headers["Location"] == "./lab.example"
    by_tls = sign_in(guarded, SECRET, headers={"X-Forwarded-Proto": "https"})
    assert "Secure" in by_tls.headers["Set-Cookie"]
    assert "battery" not in cookie + guarded.log and "Traceback" not in guarded.log


@pytest.mark.parametrize(
    "start",
    [
        [sys.executable, "-m", "recsys", *SMALL, "--port={port}", "--allow-host=localhost"],
        [*STREAMLIT_RUN, "--server.allowedHosts=lab.example"],
    ],
)
def test_a_shared_app_prints_its_token_once(start):
    with drive.Server(command=start, cwd=ROOT, STREAMLIT_SERVER_HEADLESS="true") as app:
        assert ask(app).status_code == 403
        cookies = sign_in(app, printed_token(app)).cookies
        assert ask(app, cookies=cookies).status_code == 200
        assert app.log.count(printed_token(app)) == 1


def test_a_proxy_with_its_own_login_needs_no_token():
    with drive.Server(*SMALL, "--allow-host=lab.example", SONGLAB_LOGIN="proxy") as app:
        assert ask(app).status_code == 200
        assert "whoever reaches this port sees the data" in app.log


@pytest.mark.skipif(sys.platform == "win32", reason="It sends a POSIX signal.")
def test_on_loopback_a_browser_opens_with_no_token_and_ctrl_c_ends_the_app(write):
    code = """import webbrowser
from recsys.cli import main
webbrowser.open = lambda url: print("OPENED", url, flush=True)
raise SystemExit(main())"""
    command = [sys.executable, write("start.py", code), *SMALL, "--port={port}"]
    with drive.Server(command=command, STREAMLIT_SERVER_HEADLESS="false") as app:
        assert ask(app).status_code == 200
        deadline = time.monotonic() + 10
        while f"OPENED {app.url}" not in app.log:
            assert time.monotonic() < deadline, app.log
            time.sleep(0.05)
        app.process.send_signal(signal.SIGINT)
        assert app.process.wait(20) == 0, app.log
        assert not re.search("token|Traceback|Aborted", app.log.replace(str(ROOT), ""))


@pytest.mark.slow
@pytest.mark.xdist_group("browser")
def test_a_visitor_signs_in_once_and_a_link_opens_on_its_study(browser, guarded):
    context = browser.new_context()
    page, seen = context.new_page(), []
    page.on("request", lambda request: seen.append(request.url))
    page.goto(guarded.url + "evaluate?v=3&k=10")
    drive.type_in(page, "Token", "wrong")
    assert "not the token" in page.get_by_role("alert").inner_text()
    drive.type_in(page, "Token", SECRET)
    page.locator(".sl-lead").wait_for(timeout=90_000)
    assert "/evaluate?" in drive.settle(page).url and "k=10" in page.url
    page.reload()
    page.locator(".sl-lead").wait_for()
    assert "songlab-" not in page.evaluate("document.cookie")
    other = context.new_page()
    other.goto(guarded.url + "data?view=upload")
    drive.upload(drive.settle(other), "Plays", "mine.txt", triplets(PLAYS))
    assert "mine.txt has" in other.inner_text("body")
    assert not any("battery" in url for url in [*seen, page.url, other.url])
    context.close()

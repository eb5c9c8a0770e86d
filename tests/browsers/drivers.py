"""Firefox and WebKit as Debian ships them, which Playwright cannot drive.

Firefox speaks WebDriver BiDi itself, and WebKitGTK has a classic WebDriver server. Both take the same input actions.
"""

import json
import os
import re
import signal
import socket
import subprocess
from base64 import b64decode
from contextlib import contextmanager
from itertools import count

import httpx
from websockets.sync.client import connect

from tests.support.lab import wait_for

_SECONDS = 120


class BrowserError(Exception):
    """The browser refused a command, as it does while one page gives way to the next."""


@contextmanager
def _running(command, folder):
    """Run a program with a home folder of its own. Yields its log, and ends it with its children."""
    log = folder / "browser.log"
    environment = os.environ | {"HOME": str(folder)}
    with log.open("w") as output:
        process = subprocess.Popen(
            command, env=environment, stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield log
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


class Firefox:
    PROGRAMS = ("firefox-esr",)

    def __init__(self, connection):
        self._connection, self._ids = connection, count(1)
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.getTree")["contexts"][0]["context"]

    @classmethod
    @contextmanager
    def started(cls, folder):
        command = [*cls.PROGRAMS, "--headless", "--profile", folder, "--remote-debugging-port", "0"]
        with _running(command, folder) as log:
            address = wait_for(lambda: re.search(r"ws://\S+", log.read_text()))[0]
            with connect(
                f"{address}/session", proxy=None, max_size=None, open_timeout=_SECONDS
            ) as connection:
                yield cls(connection)

    def _send(self, method, **params):
        self._connection.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        reply = json.loads(self._connection.recv(_SECONDS))
        if reply["type"] == "error":
            raise BrowserError(reply["message"])
        return reply["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, expression):
        script = f"JSON.stringify(({expression}) ?? null)"
        reply = self._send(
            "script.evaluate", expression=script, target={"context": self._tab}, awaitPromise=False
        )
        if reply["type"] == "exception":
            raise BrowserError(reply["exceptionDetails"]["text"])
        return json.loads(reply["result"]["value"])

    def perform(self, source):
        self._send("input.performActions", context=self._tab, actions=[source])

    def visit_another_tab(self):
        other = self._send("browsingContext.create", type="tab")["context"]
        self._send("browsingContext.close", context=other)
        self._send("browsingContext.activate", context=self._tab)

    def screenshot(self):
        return b64decode(self._send("browsingContext.captureScreenshot", context=self._tab)["data"])


class WebKit:
    PROGRAMS = ("xvfb-run", "WebKitWebDriver")

    def __init__(self, client):
        self._client = client
        self._client.base_url = client.base_url.join(
            f"/session/{self._send('/session', capabilities={})['sessionId']}"
        )

    @classmethod
    @contextmanager
    def started(cls, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        screen, driver = cls.PROGRAMS
        command = [screen, "--auto-servernum", driver, f"--port={port}"]
        with (
            _running(command, folder),
            httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=_SECONDS) as client,
        ):
            wait_for(lambda: _is_listening(port))
            yield cls(client)

    def _send(self, path, method="POST", **body):
        response = self._client.request(method, path, json=body or None)
        if response.is_error:
            raise BrowserError(response.text)
        return response.json()["value"]

    def goto(self, url):
        self._send("/url", url=url)

    def evaluate(self, expression):
        return self._send("/execute/sync", script=f"return ({expression}) ?? null", args=[])

    def perform(self, source):
        self._send("/actions", actions=[source])

    def visit_another_tab(self):
        own = self._send("/window", "GET")
        self._send("/window", handle=self._send("/window/new", type="tab")["handle"])
        self._send("/window", "DELETE")
        self._send("/window", handle=own)

    def screenshot(self):
        return b64decode(self._send("/screenshot", "GET"))


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

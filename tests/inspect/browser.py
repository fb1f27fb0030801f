"""Drives headless Chromium through chromedriver's WebDriver protocol."""

import base64
import json
import os
import re
import shutil
import subprocess
import time
import urllib.error
import urllib.request

DEADLINE_SECONDS = 60
_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def find_programs():
    """The paths of Chromium and chromedriver, or None."""
    paths = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    return paths if all(paths) else None


def wait_for(read, holds):
    """What `read` gives once it `holds`."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not holds(value := read()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting, at {value!r}")
        time.sleep(0.05)
    return value


def start_server(stack, command, log, announcement):
    """Starts a program that `stack` will stop. Returns it, and the port that it announces."""
    with log.open("w") as output:
        process = stack.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
    stack.callback(process.terminate)
    text = wait_for(log.read_text, lambda text: re.search(announcement, text) or process.poll() is not None)
    found = re.search(announcement, text)
    assert found, text
    return process, int(found[1])


class Browser:
    def __init__(self, stack, folder):
        chromium, driver = find_programs()
        _, port = start_server(stack, [driver, "--port=0"], folder / "driver.log", r"successfully on port (\d+)\.")
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        self._url = f"http://127.0.0.1:{port}/session"
        # Chromium refuses to start as root with its sandbox on.
        flags = [*_FLAGS, f"--user-data-dir={folder / 'profile'}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        wanted = {"goog:chromeOptions": {"binary": chromium, "args": flags}, "goog:loggingPrefs": {"browser": "ALL"}}
        self._url += "/" + self._call("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
        stack.callback(self._call, "", method="DELETE")
        self.emulate()

    def _call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._url + path, data, {"Content-Type": "application/json"}, method=method)
        try:
            with self._opener.open(request, timeout=2 * DEADLINE_SECONDS) as response:
                return json.load(response)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def _find(self, selector):
        return "/element/" + self._call("/element", {"using": "css selector", "value": selector})[_ELEMENT]

    def emulate(self, width=1280, height=860, scheme="light"):
        for command, parameters in {
            "setDeviceMetricsOverride": {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
            "setEmulatedMedia": {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
        }.items():
            self._call("/goog/cdp/execute", {"cmd": "Emulation." + command, "params": parameters})

    def open(self, url):
        self._call("/url", {"url": url})

    def click(self, selector):
        self._call(self._find(selector) + "/click", {})

    def type(self, selector, text):
        """Replaces what the field holds."""
        select_all = "\ue009a\ue000"
        self._call(self._find(selector) + "/value", {"text": select_all + text})

    def evaluate(self, expression, *arguments):
        return self._call("/execute/sync", {"script": "return " + expression, "args": arguments})

    def texts(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector)

    def errors(self):
        """Those that the console has shown since the last call."""
        return [entry["message"] for entry in self._call("/se/log", {"type": "browser"}) if entry["level"] == "SEVERE"]

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self._call("/screenshot")))

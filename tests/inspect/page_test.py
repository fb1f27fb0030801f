"""The status page of a real daemon, in a real browser.

Usage: page_test.py REFOLD. If REFOLD_SCREENSHOTS names a folder, each test leaves a picture there.
"""

import contextlib
import os
import sys
import tempfile
import unittest
from pathlib import Path

from browser import Browser, find_programs, start_server, wait_for

SKIPPED = 77
TOKEN = "open-sesame"
MARKUP = "<script>document.title='run'</script><img/src=x/onerror=alert(1)>"
LONG_NUMBER = "12345678901234567890123.5"


class StatusPage(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.browser = Browser(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())))

    def setUp(self):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.write("token", TOKEN)
        self.write("words.yaml", "input: text\nmapper: words\nreducer: count")
        self.write("text/a.txt", f"pear plum\nfig\nplum {MARKUP}")
        self.write("text/many.txt", "\n".join(f"w{number:03}" for number in range(70)))
        self.write("sums.yaml", "input: rows\nmapper: {type: fields, key: [1, 2], value: 3}\nreducer: sum")
        self.write("rows/a.txt", f"north tea 1.5\nnorth rum {LONG_NUMBER}\nsouth tea 2")
        command = [sys.argv[1], "watch", self.folder, "--listen", "127.0.0.1:0", "--token-file", self.folder / "token"]
        self.daemon, port = start_server(stack, command, self.folder / ".log", r"http://127\.0\.0\.1:(\d+)\s")
        self.url = f"http://user:{TOKEN}@127.0.0.1:{port}/"
        self.browser.emulate()
        stack.callback(self.leave_page)

    def leave_page(self):
        if folder := os.environ.get("REFOLD_SCREENSHOTS"):
            self.browser.screenshot(Path(folder) / f"{self._testMethodName}.png")
        self.browser.open("about:blank")
        # An answer such as 404 is logged as an error too.
        self.assertEqual([error for error in self.browser.errors() if "Failed to load resource" not in error], [])

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        with path.open("a") as file:
            file.write(text + "\n")

    def expect(self, selector, texts):
        wait_for(lambda: self.browser.texts(selector), lambda found: found == texts)

    def open_job(self, name):
        self.browser.open(self.url)
        self.expect("#jobs b", ["sums", "words"])
        self.expect("#jobs .good", ["sums", "words"])
        self.browser.click(f"#jobs a[href$={name}]")
        self.expect("#name", [name])
        wait_for(lambda: self.browser.texts("#results td"), bool)

    def test_search_open_a_key_and_see_it_change(self):
        self.open_job("words")
        self.browser.type("#search", "p")
        self.expect("#results td", ["pear", "1", "plum", "2"])
        self.browser.click("#results tr:nth-child(2) td:last-child")
        self.expect("#why .place", ["a.txt:1", "a.txt:3"])
        self.expect("#updates .axis :first-child", ["last 1 update"])

        self.write("text/b.txt", "a plum")
        self.expect("#results td", ["pear", "1", "plum", "3"])
        self.expect("#why .place", ["a.txt:1", "a.txt:3", "b.txt:1"])
        self.expect("#skew .meter:first-of-type span", ["plum", "3"])
        wait_for(lambda: self.browser.texts("#updates .bar[title]"), lambda bars: len(bars) > 1)

    def test_markup_stays_text(self):
        self.open_job("words")
        self.browser.type("#search", "<script>")
        self.expect("#results td", [MARKUP, "1"])
        self.browser.click("#results a")
        self.expect("#why-key", [MARKUP])
        self.expect("#why .records span", ["a.txt:3", f"plum {MARKUP}"])
        self.assertEqual(self.browser.texts("main script, main img"), [])
        self.assertEqual(self.browser.evaluate("document.title"), "words · refold")
        loaded = self.browser.evaluate("performance.getEntriesByType('resource').map(e => new URL(e.name).hostname)")
        self.assertEqual(set(loaded), {"127.0.0.1"})

    def test_pages_of_results(self):
        self.open_job("words")
        self.browser.type("#search", "w")
        self.expect("#results a", [f"w{number:03}" for number in range(50)])
        self.browser.click("#results-pages [name=next]")
        self.expect("#results a", [f"w{number:03}" for number in range(50, 70)])
        self.browser.click("#results-pages [name=previous]")
        self.expect("#results tr:first-child a", ["w000"])

    def test_keys_of_several_parts_and_exact_numbers(self):
        self.open_job("sums")
        self.browser.type("#search", "north | r")
        self.expect("#results td", ["north", "rum", LONG_NUMBER])
        self.browser.click("#results a")
        self.expect("#why .meter span", ["a.txt", f"1 · sum {LONG_NUMBER}"])

    def test_a_held_file_and_a_lost_daemon_show(self):
        self.browser.emulate(scheme="dark")
        self.open_job("sums")
        self.write("rows/b.txt", "north tea <b>many</b>")
        self.expect("#health", ["files held"])
        self.assertRegex(self.browser.texts("#alerts p")[0], r"b\.txt:1: .*<b>many</b>")
        self.daemon.terminate()
        self.expect("#connection", ["Disconnected"])


if __name__ == "__main__":
    if not find_programs():
        print("Skipped: this test needs chromium and chromedriver on the PATH.")
        sys.exit(SKIPPED)
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])

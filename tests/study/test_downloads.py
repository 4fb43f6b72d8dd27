"""Fetching logs, from a server of the test's own."""

import gzip
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from casecast import InputError, read_log
from casecast.study.downloads import Download, find_log


def log_with(events):
    rows = (f"c{at // 2},step {at % 2},2024-01-01 0{at}:00" for at in range(events))
    return "\n".join(["case,activity,time", *rows]).encode()


def md5(content):
    return hashlib.md5(content).hexdigest()


FILES = dict.fromkeys(("four", "cut", "changed", "unlisted", "flaky"), log_with(4))
FILES |= dict.fromkeys(("six", "moved"), gzip.compress(log_with(6))) | {"page": b"<html></html>"}
LISTED = [
    {"uuid": name, "computed_md5": md5(it)} for name, it in FILES.items() if name != "unlisted"
]


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("casecast.study.downloads.PAUSES", (0, 0))
    asked = []

    class Publisher(BaseHTTPRequestHandler):
        def do_GET(self):
            name, status, lacking = self.path.rpartition("/")[2], 200, 0
            if name == "files":
                body = json.dumps(LISTED).encode() if "/a/" in self.path else b"<p>Down</p>"
            else:
                asked.append(name)
                body, flaky = FILES.get(name, b""), asked.count("flaky")
                status = {"moved": 302, "gone": 404}.get(name, 503 if flaky == 1 else 200)
                body = body.replace(b"step", b"stop") if name == "changed" or flaky == 2 else body
                lacking = name == "cut"
            self.send_response(status)
            self.send_header("Location", "/file/a/six")
            self.send_header("Content-Length", len(body) + lacking)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    def fetch(download, online=True):
        publisher = f"http://127.0.0.1:{server.server_port}" if online else None
        return find_log("log.csv", tmp_path, tmp_path / "fetched", publisher, {"log.csv": download})

    fetch.asked = asked
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield fetch
        server.shutdown()


def test_the_right_one_of_several_is_fetched_once(fetch):
    download = Download(("a/four", "a/moved"), events=6)
    assert len(read_log(fetch(download))) == 6
    assert fetch(download) == fetch(download, online=False)
    assert fetch.asked == ["four", "moved", "six"]


def test_a_checksum_that_fits_is_accepted(fetch):
    assert fetch(Download(("a/unlisted",), 4, md5(log_with(4)))).read_bytes() == log_with(4)


def test_a_refused_or_garbled_download_is_tried_again(fetch, tmp_path):
    path = fetch(Download(("a/flaky",), 4))
    assert path.read_bytes() == log_with(4)
    assert fetch.asked == ["flaky"] * 3
    assert list((tmp_path / "fetched").iterdir()) == [path]


def test_nothing_is_fetched_offline_or_for_a_log_that_is_there(fetch, tmp_path):
    download = Download(("a/four",), 4)
    with pytest.raises(InputError, match=r"Put it there as log\.csv"):
        fetch(download, online=False)
    (tmp_path / "log.csv").touch()
    assert fetch(download) == tmp_path / "log.csv"
    assert not fetch.asked


@pytest.mark.parametrize(
    ("download", "cause"),
    [
        (Download(("a/gone",), 2, md5(b"")), "404"),
        (Download(("a/cut",), 2), "fetching it failed"),
        (Download(("a/four",), 4, "0" * 32), "fails its checksum"),
        (Download(("a/changed",), 4), "fails its checksum"),
        (Download(("a/unlisted",), 4), "lists no checksum"),
        (Download(("down/four",), 4), "list of files is garbled"),
        (Download(("a/page",), 4), "Cannot read"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(fetch, tmp_path, download, cause):
    with pytest.raises(InputError, match=cause):
        fetch(download)
    assert not list((tmp_path / "fetched").iterdir())

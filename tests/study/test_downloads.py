"""Fetching logs, from a server of the test's own."""

import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from casecast import InputError, read_log
from casecast.study.downloads import Download, find_log


def log_with(events):
    rows = (f"c{at // 2},step {at % 2},2024-01-01 0{at}:00" for at in range(events))
    return "\n".join(["case,activity,time", *rows]).encode()


FILES = {"/a/four": log_with(4), "/a/six": gzip.compress(log_with(6)), "/a/page": b"<html></html>"}


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    asked = []

    class Publisher(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            body = FILES.get(self.path, log_with(2))
            self.send_response({"/a/moved": 302, "/a/gone": 404}.get(self.path, 200))
            self.send_header("Location", "/a/six")
            self.send_header("Content-Length", len(body) + (self.path == "/a/cut"))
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
    assert fetch.asked == ["/a/four", "/a/moved", "/a/six"]


def test_a_checksum_that_fits_is_accepted(fetch):
    download = Download(("a/four",), 4, hashlib.md5(FILES["/a/four"]).hexdigest())
    assert fetch(download).read_bytes() == FILES["/a/four"]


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
        (Download(("a/gone",), 2), "404"),
        (Download(("a/cut",), 2), "fetching it failed"),
        (Download(("a/four",), 4, "0" * 32), "checksum"),
        (Download(("a/page",), 4), "Cannot read"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(fetch, tmp_path, download, cause):
    with pytest.raises(InputError, match=cause):
        fetch(download)
    assert not list((tmp_path / "fetched").iterdir())

import gzip
import io
import json
import subprocess
import sys
import zipfile

import openpyxl
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import casecast
from tests.log.samples import CLEAN, csv_text, xes_text

HEADER = "case,activity,time\n"
ROW = "1,a,2024-01-01\n"


def saved(write):
    write(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", ["empty"]),
        (r'{"case": 1, "activity": "a", "time": "2024-01-01", "\ud800": 1}', ["half of"]),
        (HEADER, ["no events"]),
        (ROW * 3, ["Add a header"]),
        ("<!DOCTYPE html><html><body>Sign in", ["web page"]),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\n", ["git lfs pull"]),
        ('{"objectTypes": [], "events": []}', ["object-centric"]),
        ("ocel:eid,ocel:activity,ocel:timestamp\ne1,a,2024-01-01", ["object-centric"]),
        (HEADER + ROW + "\n ,b,2024-01-02\n" + ROW, ["case id", "blank", "row 4"]),
        (HEADER + ROW + "1,,2024-01-02\n", ["activity", "blank", "row 3"]),
        (HEADER + "1.23457E+15,a,2024-01-01\n" * 2, ["rounded", "1.23457E+15"]),
        (HEADER + ROW + "1,a, b,2024-01-02\n", ["Line 3", "4 fields"]),
        (HEADER + ROW + '1,"a,2024-01-02\n' + ROW, ["quote on line 3"]),
        (HEADER + ROW + '1,"' + ROW * 100_000, ["quote on line 3"]),
        ('{"case": 1}\n{"case": ', ["cut short", "line 2"]),
        ('[{"case": 1},', ["cut short"]),
        (gzip.compress(csv_text().encode())[:-20], ["cut short"]),
        (saved(CLEAN.write_parquet)[:-20], ["cut short"]),
        (saved(CLEAN.write_excel)[:-200], ["cut short"]),
        (b"\xd0\xcf\x11\xe0", ["xlsx"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_refused(content, words, refused):
    refused(content, "export1", *words)


def test_what_is_no_file(tmp_path):
    for source, words in (
        (tmp_path / "x", "No such"),
        (tmp_path, "folder"),
        (3, "int"),
        ([], "No log"),
    ):
        with pytest.raises(casecast.InputError, match=words):
            casecast.read_log(source)


TEN = CLEAN.head(10)
FILES = [csv_text(TEN).encode(), xes_text(TEN).encode(), saved(TEN.write_ndjson)]
FILES += [gzip.compress(FILES[0], mtime=0), saved(TEN.write_excel), saved(TEN.write_parquet)]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(range(len(FILES))), st.floats(0, 1), st.binary(max_size=3), st.integers(0, 3)
)
def test_damage_is_read_or_refused(read, file, place, new, lost):
    at = int(place * len(FILES[file]))
    try:
        log = read(FILES[file][:at] + new + FILES[file][at + lost :])
    except casecast.InputError as error:
        assert "export" in str(error)
    else:
        assert len(log) == len(TEN) or log.notes


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    return saved(book.save)


def zip_bomb():
    def write(data):
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("log.csv", b"0" * 40_000_000)

    return saved(write)


def past_the_limits():
    spaces = gzip.compress(b" " * 10_000_000)
    event = '<event><int key="{}" value="1"/></event>'
    long_attribute = f'<id key="k" value="{"x" * 99_000}"/>'
    long_text = pl.DataFrame({"text": ["x" * 30_000]}).sample(20_000, with_replacement=True)
    return [
        (gzip.compress(HEADER.encode()) + spaces * 1000, "times its size"),
        (
            gzip.compress(b"<log>") + gzip.compress((b"<a/>" + b" " * 999) * 9999) * 1000,
            "times its size",
        ),
        (zip_bomb(), "times its size"),
        (gzip.compress(gzip.compress(spaces)), "archives"),
        ("<log>" + "<a>" * 1_000_000, "nested"),
        ('{"a":' * 100_000, "nested"),
        ('{"a":' * 100 + "1" + "}" * 100, "nested"),
        ('<log><string value="' + "x" * 20_000_000, "longer"),
        (HEADER + ROW + f"1,{'x' * 200_000},2024-01-01", "longer"),
        ("x" * 5_000_000, "longer"),
        (",".join(f"c{it}" for it in range(50_000)) + "\n", "columns"),
        (",".join(f"c{it}" for it in range(4_000)) + "\n" * 1_000_000 + "1", "rows"),
        ("<log>" + "".join(map(event.format, range(100_000))), "columns"),
        ("<log>" + "".join(map(event.format, range(4_000))) + "<event/>" * 500_000, "rows"),
        (f"<log><trace>{long_attribute}{'<event/>' * 50_000}</trace></log>", "long texts"),
        (far_cell(), "columns"),
        (saved(long_text.write_excel), "long texts"),
        (saved(long_text.write_parquet), "long texts"),
    ]


CAPPED = """
import json, resource, sys
from casecast import InputError, read_log
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
for path in sys.argv[1:]:
    try:
        read_log(path)
    except InputError as error:
        print(json.dumps(str(error)))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
def test_limits_hold_under_a_cap_on_memory_and_time(save, monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")  # each thread's stack counts against the cap
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    contents, expected = zip(*past_the_limits(), strict=True)
    command = [sys.executable, "-c", CAPPED, *map(save, contents)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    for line, words in zip(result.stdout.splitlines(), expected, strict=True):
        assert words in json.loads(line)
        assert "limit" in line

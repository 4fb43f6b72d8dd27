"""Fuzz the time parser: `python -m fuzz.times -max_total_time=600`.

Nothing but an InputError may come out, one value must be read as a column of them is, and ISO 8601
as the standard library reads it.
"""

import contextlib
import re
import sys
from datetime import UTC, datetime, timedelta

import atheris
import polars as pl

with atheris.instrument_imports(include=["casecast"]):
    from casecast.errors import InputError
    from casecast.log.read import read_log
    from casecast.log.records import read_records, to_records
    from casecast.log.values.time_formats import ISO, check_format
    from casecast.log.values.time_guess import AS_NUMBERS, DATES
    from casecast.log.values.times import parse_time, parse_times

WORDS = """
    2024-03-31 2024-10-27 31/12/24 1.2.2024 13/01/2024 01/13/2024 0001-01-01 9999-12-31 1900-01-02
    2024-02-29 20240229 T 02:30 23:59:60 24:00:00 12:00 .123456789 ,5 Z +01:00 -0530 +18 CET AM pm
    Jan März déc. Mon 1704067200 000 45292.5 nan %Y %y %m %d %b %H %M %S %f %z %p %a %s %% - / :
""".split()  # noqa: SIM905
ZONES = [None, "Europe/Berlin", "Australia/Lord_Howe", "Pacific/Apia"]
PLAIN_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]0\d:[0-5]\d)?)?", re.A)


def text_of(data):
    """High bytes stand for whole words, so that the fuzzer reaches real times often."""
    return "".join(WORDS[byte % len(WORDS)] if byte > 127 else chr(byte) for byte in data)


def compare(texts, format):
    check_format(format)
    # Polars reads only long columns. It forgives a little more, such as a year of one digit.
    column = parse_times(pl.Series(texts * 129, dtype=pl.String), format)
    for text, *found in zip(texts, *column, strict=False):
        assert parse_time(text, format) in (None, tuple(found)), (text, format)


def try_times(data):
    if len(data) < 2:
        return
    choice = data[0]
    format, *texts = (text_of(part) for part in data[1:].split(b"\n")[:6])
    for text in filter(PLAIN_ISO.fullmatch, texts):
        with contextlib.suppress(ValueError):
            expected = datetime.fromisoformat(text).replace(tzinfo=UTC)
            since = expected - datetime(1970, 1, 1, tzinfo=UTC)
            assert parse_time(text, ISO)[0] == since // timedelta(microseconds=1), text
    try:
        formats = DATES + AS_NUMBERS
        compare(texts, format or formats[choice % len(formats)])
        table = pl.DataFrame({"time": texts, "due": texts[::-1]}, {"time": str, "due": str})
        table = table.with_columns(case=pl.lit("c"), activity=pl.lit("a"))
        time = ["time", "due"] if choice & 4 else "time"
        log = read_log(table, time=time, time_format=format or None, time_zone=ZONES[choice % 4])
    except InputError as error:
        str(error).encode()
        return
    assert read_records(to_records(log), log.read_options)[0].events.equals(log.events), texts
    repr(log)
    log.read_options.show_times(log.times).to_list()


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-timeout=60", "-max_len=200", *sys.argv[1:]], try_times)
    atheris.Fuzz()

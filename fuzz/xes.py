"""Fuzz the XES reader: `python -m fuzz.xes -max_total_time=600`.

Nothing but an InputError may come out, and a log has the events that ElementTree finds.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import atheris

with atheris.instrument_imports(include=["casecast"]):
    from casecast.errors import InputError
    from casecast.log.read import read_log
    from casecast.log.records import read_records, to_records
    from casecast.log.values.texts import as_text, join_names

FOLDER = tempfile.TemporaryDirectory()
PATH = Path(FOLDER.name) / "log.xes"
EVENT = (
    '<event><string key="concept:name" value="a"/>'
    '<date key="time:timestamp" value="2024-01-0{}T10:00:00+01:00"/>'
)
TRACE = '<trace><string key="concept:name" value="{}"/>'
KEYS = """
    concept:name case:concept:name time:timestamp org:resource lifecycle:transition start_timestamp
    x case:x X @case * ^.*$ sorting time date end activity
""".split()  # noqa: SIM905
VALUES = ["", "1", "1,234", "-2.5", "nan", "True", "2024-01-01", "1/2/24", "9999-12-31", "&#10;"]
# Whole steps that keep the XML well formed, and pieces that need not.
WORDS = [
    *(f"</event>{EVENT.format(day)}" for day in (1, 2, 3)),
    *(f"</event></trace>{TRACE.format(name)}{EVENT.format(1)}" for name in ("b", "", "c")),
    *("</event><event>", "</event></trace><trace/><trace><event>", "<event/>", "<trace/>"),
    *(f'<string key="{key}" value="{VALUES[at * 3 % 10]}"/>' for at, key in enumerate(KEYS)),
    *(f'<int key="x" value="{value}"/>' for value in VALUES),
    f'</event><int key="x" value="7"/>{EVENT.format(4)}',
    *('<list key="l"><values>', "</values></list>", '<string key="', '" value="', '"/>', '">'),
    *("</string>", "<event>", "</event>", "<trace>", "</trace>", "<log>", "</log>", "<x:event>"),
    *("<!--", "-->", "<![CDATA[", "]]>", "&amp;", "&e;", '<!DOCTYPE log [<!ENTITY e "v">]>'),
    *('<?xml version="1.0" encoding="', '"?>', "utf-16", "shift_jis", "latin-1", "hex", "idna"),
]


def xml_of(data):
    if data[:1] == b"\0":
        return b"<" + data[1:]
    body = b"".join(WORDS[it % len(WORDS)].encode() if it > 127 else bytes([it]) for it in data)
    if data[:1] == b"\1":
        return body[1:]
    return f"<log>{TRACE.format('a')}{EVENT.format(1)}".encode() + body + b"</event></trace></log>"


def try_xes(data):
    xml = xml_of(data)
    PATH.write_bytes(xml)
    try:
        log = read_log(PATH)
    except InputError as error:
        str(error).encode()
        return
    repr(log)
    assert read_records(to_records(log), log.read_options)[0].events.equals(log.events), xml
    if xml.startswith(b"<log>") and b":event" not in xml:
        events = ElementTree.fromstring(xml).findall(".//{*}event")
        assert len(log) == len(events), xml
        if log.read_options.activity == ("concept:name",):
            names = (event.find("*[@key='concept:name'][@value]") for event in events)
            expected = [join_names([as_text(it.get("value"))]) for it in names if it is not None]
            assert not Counter(expected) - Counter(log.events["@activity"]), xml


if __name__ == "__main__":
    atheris.Setup([sys.argv[0], "-timeout=60", "-max_len=300", *sys.argv[1:]], try_xes)
    atheris.Fuzz()

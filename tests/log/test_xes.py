import re

import pytest

from casecast.log.event_log import ACTIVITY
from tests.log.samples import CLEAN, noted, same_events, xes_text

SMALL = CLEAN.head(12)
TEXT = xes_text(SMALL)
DEFAULTS = '<string key="concept:name" value="name"/><float key="refund" value="0"/>'
NESTED = (
    '<list key="items"><values><string key="concept:name" value="child"/></values></list>'
    '<container key="box"><date key="time:timestamp" value="1999-01-01T00:00:00"/></container>'
)


def declared(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>{TEXT}'
    return text.encode(encoding, "xmlcharrefreplace")


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("<log>", '<log xmlns="http://www.xes-standard.org/">'),
        re.sub("<(/?)", r"<\1x:", TEXT).replace("<x:log>", '<x:log xmlns:x="urn:xes">'),
        *map(declared, ["ISO-8859-1", "windows-1252", "UTF-16", "Shift_JIS"]),
        "\ufeff" + TEXT,
        xes_text(
            SMALL, head=f'<global scope="event">{DEFAULTS}</global><global>{DEFAULTS}</global>'
        ),
        xes_text(SMALL, head='<trace><string key="concept:name" value="none"/></trace><trace/>'),
        xes_text(SMALL, inside_event=NESTED),
        TEXT.replace('"/>', '"><string key="concept:name" value="child"/></string>'),
        re.sub(r'(key="[^"]*") (value="[^"]*")', r"\2 \1", TEXT),
        TEXT.replace('<string key="cost"', '<int key="cost"', 3),
        TEXT.replace("<event>", "<!-- <event> --><event>"),
    ],
    ids=lambda content: "",
)
def test_the_same_events(content, read):
    same_events(read(content), read(TEXT))


def test_what_is_left_out_is_counted(read):
    log = read(
        xes_text(SMALL, head="<trace/>", inside_event=NESTED + '<int key="cost" value="1"/>')
    )
    noted(log, "1 empty trace")
    noted(log, "60 nested attributes")
    noted(log, "12 repeated keys")


def test_trace_attributes_keep_their_names_unless_they_clash(read):
    log = read(xes_text(SMALL, inside_event='<int key="amount" value="1"/>'))
    assert set(log.events["amount"]) == {1}
    assert set(log.events["case:amount"]) == set(SMALL["amount"])
    assert set(log.events["channel"]) == set(SMALL["channel"])
    assert set(log.events["urgent"]) <= {"true", "false"}


def test_a_log_longer_than_a_batch(read):
    event = (
        '<event><string key="concept:name" value="{}"/>{}'
        '<date key="time:timestamp" value="2024-01-01T00:00:00Z"/></event>'
    )
    late = '<int key="late" value="5"/>'
    events = "".join(event.format(it, late * (it == 24_000)) for it in range(25_000))
    log = read(f'<log><trace>{events}<string key="concept:name" value="c"/></trace></log>')
    assert log.events[ACTIVITY].to_list() == [str(it) for it in range(25_000)]
    assert log.events["late"].is_not_null().arg_true().to_list() == [24_000]


def test_a_file_cut_anywhere_is_refused(refused):
    for tag in list(re.finditer(">", TEXT))[:-1:9]:
        refused(TEXT[: tag.end()], "cut short", "line")
        refused(TEXT[: tag.end() + 3], "cut short")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('<!DOCTYPE log [<!ENTITY a "b">]>' + TEXT, "entities"),
        ('<!DOCTYPE log SYSTEM "log.dtd">' + TEXT, "entities"),
        (TEXT.replace("Check policy", "Check & pay"), "broken"),
        (TEXT.replace("</event>", "", 1), "inside another"),
        (re.sub("<trace><string[^>]*>", "<trace>", TEXT, count=1), "case id"),
        ('<?xml version="1.0" encoding="klingon"?>' + TEXT, "encoding"),
        ("<log><object-types/></log>", "object-centric"),
        ("<WorkflowLog/>", "not XES"),
        ("<log><trace/></log>", "no events"),
    ],
    ids=lambda value: value[:16],
)
def test_refused(content, words, refused):
    refused(content, words)

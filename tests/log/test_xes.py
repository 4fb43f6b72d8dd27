import re

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import casecast
from casecast.log.event_log import ACTIVITY
from casecast.log.read import read_like
from tests.log.samples import CLEAN, csv_text, noted, same_events, xes_text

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


@pytest.mark.parametrize("batch", [7, 61, 500])
def test_a_batch_may_end_anywhere(batch, read, monkeypatch):
    aside = "<!-- <event> ? --><![CDATA[<trace> ]]><?note <event/> ?>text > more"
    text = xes_text(SMALL.head(3), inside_event=aside + NESTED)
    expected = read(xes_text(SMALL.head(3)))
    monkeypatch.setattr("casecast.log.sources.xml_tags._BATCH", batch)
    same_events(read(f"<?xml version='1.0'?><!DOCTYPE log>{text}<!-- end -->\n"), expected)


@given(st.lists(st.text("a<>&\"'/= \n\té😀").map(lambda it: f"a{it}a"), min_size=1, max_size=3))
@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_text_comes_back(read, texts):
    table = SMALL.head(len(texts)).select("case", "time", activity=pl.Series(texts), k=1)
    log = read(xes_text(pl.concat([table, table])))
    assert set(log.events[ACTIVITY]) == set(texts)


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
        (TEXT.replace("</event>", "<event/></event>", 1), "inside another"),
        (TEXT.replace("<trace>", "", 1).replace("</trace>", "", 1), "case id"),
        ('<?xml version="1.0" encoding="klingon"?>' + TEXT, "encoding"),
        ("<log><object-types/></log>", "object-centric"),
        ("<WorkflowLog/>", "not XES"),
        ("<log><trace/></log>", "no events"),
    ],
    ids=lambda value: value[:16],
)
def test_refused(content, words, refused):
    refused(content, words)


def test_the_point_of_a_float_is_a_decimal_one(read, save):
    table = SMALL.head(3).select("case", "activity", "time", x=pl.Series(["1.250", "950", "2.125"]))
    table = table.with_columns(y=pl.lit("12,5"))
    text = xes_text(table).replace('<string key="x"', '<float key="x"')
    german = read(csv_text(table.with_columns(x=pl.lit("1.000,5")), ";"))
    for log in read(text), read_like(save(text), german.read_options):
        assert log.events["x"].to_list() == [1.25, 950, 2.125]


@pytest.mark.parametrize(
    ("name", "count"), [("", 0), ("", 2), ('<id key="concept:name" value=" "/>', 2)]
)
def test_traces_without_a_name_stay_apart(name, count, clean, save):
    text = re.sub("<trace><string[^>]*>", f"<trace>{name}", xes_text(CLEAN), count=count)
    assert casecast.read_log(save(text)).lengths.tolist() == clean.lengths.tolist()
    unnamed = casecast.read_log([save(text), save(text)]).case_count - clean.case_count
    assert unnamed == (count or clean.case_count)


@pytest.mark.parametrize(
    ("classifiers", "activity"),
    [
        (['keys="step"', 'keys="concept:name"'], ("step",)),
        (['keys="org:resource"', "keys=\"concept:name 'the part'\""], ("concept:name", "the part")),
        (['keys="the part"'], ("the part",)),
        (['keys="concept:name lifecycle:transition"', 'keys="step"'], ("concept:name",)),
        (['keys="step" scope="trace"', 'keys="absent"'], ("concept:name",)),
    ],
)
def test_the_first_classifier_gives_the_activity(classifiers, activity, read):
    head = "".join(f'<classifier name="c{at}" {it}/>' for at, it in enumerate(classifiers))
    keys = "step", "the part", "lifecycle:transition"
    text = xes_text(SMALL, head, "".join(f'<string key="{it}" value="complete"/>' for it in keys))
    assert read(text).read_options.activity == activity


def test_a_classifier_can_be_named(read):
    head = '<classifier name="With transition" keys="concept:name lifecycle:transition"/>'
    text = xes_text(SMALL, head, '<string key="lifecycle:transition" value="start"/>')
    log = read(text, activity="With transition")
    assert set(log.events[ACTIVITY]) == set(SMALL["activity"] + "+start")

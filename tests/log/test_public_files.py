"""Real exports and public logs get the readings that their publishers give."""

import pytest

import casecast
from casecast.log.read import read_like
from tests.log.samples import same_events

EXPORTS = {
    "PurchasingExample.csv": (608, 9119, "2011-01-01T00:29", "2011-10-14T15:31"),
    "callcenter_ExampleLog.csv": (3885, 7548, "2010-03-02T07:39", "2010-04-30T14:36"),
    "celonis_Pizza_Event.csv": (1826, 15809, "2018-01-11T11:33", "2018-10-19T04:47"),
    "mobis_challenge_2019_snippet.csv": (118, 464),
    "running-example.csv": (6, 42),
    "running-example.xes": (6, 42),
    "repairExample.xes.gz": (1104, 11855),
    "roadtraffic100traces.xes": (100, 390),
    "apromore_bpic2017_one_case.xes": (1, 27),
    "apromore_test1-valid.xlsx": (2, 3),
}
REFUSED = {
    "celonis_Pizza_Case.csv": "one row for each case",
    "apromore_TEST.xlsx": '"02/29/2017  13:08" in row 2',
    "production_mangled_timestamps.csv": '"Complete Timestamp"',
    "xes_20.xes": "activity or the time",
    "composite_list_attributes.xes": "activity or time",
    "ocel20_example.sqlite": "object-centric",
}
LOGS = {
    "bpic2011.xes.gz": (1143, 150291),
    "bpic2012.xes.gz": (13087, 262200),
    "bpic2013_incidents.xes.gz": (7554, 65533),
    "bpic2015_1.xes.gz": (1199, 52217),
    "bpic2015_2.xes.gz": (832, 44354),
    "bpic2015_3.xes.gz": (1409, 59681),
    "bpic2015_4.xes.gz": (1053, 47293),
    "bpic2015_5.xes.gz": (1156, 59083),
    "bpic2017_sample.csv.gz": (1878, 23941),
    "road_traffic_fines.xes.gz": (150370, 561470),
    "hospital_billing.parquet": (100000, 451359),
    "sepsis.xes.gz": (1050, 15214),
    "helpdesk.xes.gz": (4580, 21348),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports(name, data):
    summary = casecast.read_log(data / "exports" / name).summary()
    found = (
        summary["cases"],
        summary["events"],
        summary["first_time"][:16],
        summary["last_time"][:16],
    )
    assert found[: len(EXPORTS[name])] == EXPORTS[name]


@pytest.mark.parametrize("name", REFUSED)
def test_refused_exports(name, data):
    with pytest.raises(casecast.InputError, match=REFUSED[name]):
        casecast.read_log(data / "exports" / name)


@pytest.mark.parametrize("name", LOGS)
def test_logs(name, data):
    log = casecast.read_log(data / "logs" / name)
    assert (log.case_count, len(log)) == LOGS[name]
    if name == "bpic2012.xes.gz":
        expected = {"AMOUNT_REQ": "number", "REG_DATE": "time", "org:resource": "text"}
        assert expected.items() < log.read_options.attributes.items()


def test_labelled_logs(data):
    paths = sorted((data / "logs" / "labelled").glob("*.csv.gz"))
    labels = [set(casecast.read_log(path).events["label"]) for path in paths]
    assert labels == [{"regular", "deviant"}] * 4


def test_decimal_commas(data):
    log = casecast.read_log(data / "exports" / "mobis_challenge_2019_snippet.csv")
    assert log.events["cost"].sum() == pytest.approx(49_269.96)


def test_the_same_log_twice(data):
    log = casecast.read_log(data / "exports" / "running-example.xes")
    same_events(read_like(data / "exports" / "running-example.csv", log.read_options), log)


def test_a_case_table(data):
    events, cases = (data / "exports" / f"celonis_Pizza_{part}.csv" for part in ("Event", "Case"))
    log = casecast.read_log(events, cases=cases)
    assert len(log) == 15809
    assert log.cases((log.case_ids == "895").to_numpy()).events["Pizza Type"][0] == "Funghi"

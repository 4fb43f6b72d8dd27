import polars as pl
import pytest

import casecast
from casecast.log.event_log import ACTIVITY, HOUR, TIME
from tests.log.samples import CLEAN, csv_text, noted, same_events

OF_CASE = ["amount", "channel", "due"]
CASES = CLEAN.select("case", *OF_CASE).unique(maintain_order=True)
EVENTS = csv_text(CLEAN.drop(OF_CASE))


@pytest.fixture
def together(save):
    return lambda *texts: casecast.read_log([save(text) for text in texts])


def test_an_event_in_overlapping_files_counts_once(together, clean):
    later = CLEAN[100:].rename(str.upper).select(pl.all().exclude("CASE"), "CASE")
    comma = lambda number: str(number).replace(".", ",")  # noqa: E731
    log = together(csv_text(CLEAN[:250]), csv_text(later, ";", times="%d.%m.%Y %X", number=comma))
    same_events(log, clean)
    noted(log, "150 events")


def test_twins_within_a_file_are_two_events(together):
    twins = "case,activity,time\n1,a,2024-01-01\n1,a,2024-01-01\n"
    assert len(together(twins, twins + "1,a,2024-01-01\n")) == 3


def test_a_newer_status_or_row_number_makes_no_new_event(together):
    log = together(
        "n,case,activity,time,status\n1,1,a,2024-01-01,open\n2,1,b,2024-01-02,open",
        "n,case,activity,time,status\n1,1,b,2024-01-02,done\n2,1,c,2024-01-03,done",
    )
    assert log.events[ACTIVITY].to_list() == ["a", "b", "c"]


def test_another_amount_makes_another_event(together):
    header = "case,activity,time,paid\n"
    log = together(header + "1,a,2024-01-01,5\n1,b,2024-01-02,7", header + "1,b,2024-01-02,9")
    assert log.events["paid"].to_list() == [5, 7, 9]
    noted(log, "Kept 1 event")


@pytest.mark.parametrize("end", [3, 4])
def test_a_later_file_ends_a_running_event(together, end):
    first = "case,activity,start,end\n1,a,2024-01-01 01:00,2024-01-01 02:00\n1,b,2024-01-01 03:00,"
    log = together(first, f"{first}2024-01-01 {end}:00")
    assert (log.events[TIME] // HOUR % 24).to_list() == [2, end]


@pytest.mark.parametrize("key", ["case", "_CASE_KEY", "claim"])
def test_a_case_table(key, read, save, clean):
    same_events(read(EVENTS, cases=save(csv_text(CASES.rename({"case": key}).reverse()))), clean)


def test_cases_on_one_side_only_are_counted(read):
    cases = pl.concat([CASES[3:], CASES[:1].with_columns(case=pl.lit("other"))])
    log = read(EVENTS, cases=cases.with_columns(cost=1))
    noted(log, "no row for 3 cases")
    noted(log, "Left out 1 row")
    assert log.events["amount"][0] is None
    assert set(log.events["case:cost"]) == {1, None}


def test_a_case_table_that_does_not_fit(refused):
    refused(EVENTS, "different rows", "CL-100001", cases=CLEAN)
    refused(EVENTS, "none of the log's case ids", cases=CASES.with_columns(pl.col("case") + "x"))

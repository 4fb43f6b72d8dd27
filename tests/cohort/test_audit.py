import subprocess
import sys
from functools import cache

import numpy as np
import polars as pl
import pytest
from pydantic import TypeAdapter

from casecast.cohort.audit import Finding, audit
from casecast.errors import InputError
from casecast.log.event_log import ACTIVITY
from casecast.log.read import read_log
from casecast.log.simulate import simulate
from tests.logs import log_of

ENDINGS = ["Pay claim", "Reject claim", "Withdraw claim"]
activity, time = pl.col("activity"), pl.col("time")
last = activity.last().over("case")
closed, rejected = last.is_in(ENDINGS), last == "Reject claim"
days = (time.max() - time.min()).over("case").dt.total_minutes() / 1440
length = pl.len().over("case")
number = pl.col("case").str.slice(3).cast(pl.Int64)
# Chance, drawn once for each case: normal, uniform, and uniform again for each event.
noise, luck, event_luck = pl.col("noise"), pl.col("luck"), pl.col("event_luck")


def text(prefix, value):
    return prefix + value.cast(pl.Int64).cast(pl.String)


def either(condition, yes, no):
    return pl.when(condition).then(pl.lit(yes)).otherwise(pl.lit(no))


def count(name):
    return (activity == name).sum().over("case")


LEAKS = {
    "empty": (pl.lit(None, pl.String), "empty"),
    "constant": (pl.lit("x"), "same value"),
    "filled at the close": (pl.when(closed).then(text("k", luck * 4)), "only on closed"),
    "filled with one outcome": (pl.when(rejected).then(text("k", luck * 4)), "only on"),
    "placeholder": (pl.when(closed).then(1 + (luck * 5).floor()).otherwise(0), "is open"),
    "final status": (pl.when(closed).then(last).otherwise(pl.lit("New")), "gives away"),
    "outcome as a number": (rejected.cast(pl.Int8), "gives away"),
    "outcome with mistakes": (either(rejected ^ (number % 50 == 0), "p", "q"), "gives away"),
    "outcome in many values": (text("k", rejected * 100 + luck * 25), "gives away"),
    "outcome as a score": (rejected.cast(pl.Int8) + noise / 10, "gives away"),
    "amount paid": (pl.when(rejected).then(0).otherwise("amount"), "gives away"),
    "length": (length, "gives away"),
    "duration": (days, "how long"),
    "duration with noise": (days * (1 + noise / 20), "how long"),
    "duration in bands": (text("week ", days / 4), "how long"),
    "time left": ((time.max().over("case") - time).dt.total_minutes(), "how long"),
    "wait for the next event": ((time.shift(-1).over("case") - time).dt.total_seconds(), "wait"),
    "next activity": (activity.shift(-1).over("case"), "next event"),
    "count of an activity": (count("Reassess claim"), '"Reassess claim"'),
    "count with noise": (count("Send reminder") + noise / 10, '"Send reminder"'),
    "flag for an activity": (either(count("Inspect damage") > 0, "Y", "N"), '"Inspect damage"'),
    "reassignments": (pl.col("resource").rle_id().max().over("case"), "gives away"),
    "people involved": (pl.col("resource").n_unique().over("case"), "gives away"),
    "total cost": (pl.col("cost").sum().over("case"), "gives away"),
    "last resource": (pl.col("resource").last().over("case"), ""),
    "variant number": (activity.str.join().over("case").rank("dense"), "gives away"),
    "variant code": (text("v", activity.str.join().over("case").hash() % 10**6), "gives away"),
    "closing date": (time.max().over("case"), "later than its event"),
    "planned date": (time + pl.duration(days=3), "later than its event"),
    "case id": (text("ref-", luck * 1e9), "identifier"),
    "event id": (text("e", event_luck * 1e12), "identifier"),
    "serial number": (number * 7 + (luck * 7).floor(), "counts up"),
    "row number": (pl.int_range(pl.len()), "counts up"),
    "random number id": ((1e8 + luck * 8e8).floor(), "identifier"),
    "closing note": (
        either(rejected, "we refused the claim ", "we settled the claim ") + text("no ", number),
        "its words",
    ),
}
# What is known from the start speaks of an open case's future too.
to_be_rejected = rejected | (~closed & (number % 3 == 0))
days_in_the_end = days + ~closed * (5 + number % 20)
HONEST = {
    "noise": noise,
    "amount in cents": (pl.col("amount") * 100).round(),
    "strong score": to_be_rejected.cast(pl.Int8) * 1.5 + noise,
    "strong category": either(to_be_rejected ^ (luck < 0.2), "p", "q"),
    "rough estimate": days_in_the_end * (noise / 1.5).exp(),
    "many categories": text("k", luck * 40),
    "often blank": pl.when(luck < 0.3).then(noise),
    "seldom filled": pl.when(luck < 0.05).then(pl.lit("vip")),
    "rare flag": either(luck < 0.04, "Y", "N"),
    "filled late": pl.when(activity == "Pay claim").then("amount"),
    "filled from the decision on": pl.when(activity.is_in(ENDINGS)).then(activity),
    "status of the event": activity.str.to_uppercase(),
    "cost so far": pl.col("cost").cum_sum().over("case"),
    "events so far": pl.int_range(pl.len()).over("case"),
    "earlier date": time.min().over("case") - pl.duration(days=(luck * 900).floor()),
    "month": time.min().over("case").dt.month(),
    "description": text("water came through the roof of house ", luck * 1e6),
}


simulated = cache(simulate)


def audited(planted, cases=2000, seed=0, informed=True, **options):
    events, random = simulated(cases, seed), np.random.default_rng(seed + 100)
    row = events.select(number - 100_001).to_series()
    chance = events.with_columns(
        noise=random.normal(size=cases)[row],
        luck=random.random(cases)[row],
        event_luck=random.random(len(events)),
    )
    log = read_log(chance.select(*events.columns, **planted))
    if informed:
        ending = log.events[ACTIVITY].gather(log.last_rows)
        options["closed"] = ending.is_in(ENDINGS).to_numpy()
        outcome = np.where(options["closed"], (ending == "Reject claim").to_numpy(), -1)
        options["outcome"] = outcome.astype(np.int8)
    return audit(log, **options)


@cache
def finding(kind, cases, informed):
    return audited({"x": LEAKS[kind][0]}, cases, informed=informed)["x"]


@pytest.mark.parametrize(("cases", "informed"), [(150, True), (2000, True), (500, False)])
@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_under_a_neutral_name_is_left_out(kind, cases, informed):
    found = finding(kind, cases, informed)
    assert not found.used
    if cases == 2000:
        assert LEAKS[kind][1] in found.reason


@pytest.mark.parametrize("late", [closed & (days > 20), days > 12], ids=["once closed", "by now"])
def test_a_value_that_only_some_late_cases_get_is_left_out(late):
    assert "get it later" in audited({"x": either(late & (luck < 0.5), "p", "q")})["x"].reason


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("cases", "informed"), [(100, True), (200, False), (2000, True)])
def test_honest_columns_stay(cases, informed, seed):
    kinds = {f"x{index}": kind for index, kind in enumerate(HONEST)}
    findings = audited({name: HONEST[kind] for name, kind in kinds.items()}, cases, seed, informed)
    assert {kinds.get(name, name): f.reason for name, f in findings.items() if not f.used} == {}


def test_an_amount_stays_though_its_payment_makes_most_of_the_total_cost():
    spent = pl.col("cost") / 10 + pl.when(activity == "Assess claim").then("amount").otherwise(0)
    findings = audited({"spent": spent, "x": spent.sum().over("case")})
    assert findings["amount"].used
    assert not findings["x"].used


def test_the_last_value_of_a_column_of_events_is_left_out():
    team = text("team ", event_luck * 6)
    findings = audited({"team": team, "x": team.last().over("case")}, 150)
    assert findings["team"].used
    assert 'last value of "team"' in findings["x"].reason


def test_a_rare_outcome_with_wrong_values_is_left_out():
    random = np.random.default_rng(0)
    outcome = random.random(2000) < 0.05
    copy, hint = (outcome ^ (random.random(2000) < wrong) for wrong in (0.04, 0.15))
    log = log_of(*["a"] * 2000, copy=copy * 1, hint=hint * 1)
    findings = audit(log, outcome=outcome.astype(np.int8))
    assert "the outcome" in findings["copy"].reason
    assert findings["hint"].used


def test_open_cases_are_noticed_in_a_log_said_to_be_finished():
    planted = {"x": LEAKS["filled at the close"][0]}
    findings = audited(planted, 500, informed=False, closed=np.ones(500, bool))
    assert "only on closed" in findings["x"].reason


def test_a_kind_of_case_that_needs_only_one_event_is_no_leak():
    log = log_of(*["a", "abc"] * 50, desk=["quick", "front", "back", "back"] * 50)
    assert audit(log)["desk"].used


def test_findings_say_how_to_treat_a_column():
    findings = audited({"x": HONEST["description"], "y": HONEST["earlier date"]}, 300)
    assert {name: (found.treat_as, found.per_case) for name, found in findings.items()} == {
        "resource": ("category", False),
        "cost": ("number", False),
        "amount": ("number", True),
        "channel": ("category", True),
        "claim_type": ("category", True),
        "policy_months": ("number", True),
        "x": ("words", True),
        "y": ("time", True),
    }
    assert "no test proves it safe" in findings["amount"].reason
    adapter = TypeAdapter(dict[str, Finding])
    assert adapter.validate_json(adapter.dump_json(findings), strict=True) == findings


def test_reasons_do_not_quote_free_text():
    reason = finding("closing note", 2000, True).reason
    assert "refused" not in reason
    assert "settled" not in reason


def test_a_case_column_named_like_a_status_is_left_out():
    suspect = ["caseStatus", "final_state", "ISCLOSED", "Abschlussgrund", "État", "estado_actual"]
    suspect += ["case:Resolution", "label", "SLAResult", "статус", "工单状态", "einddatum"]
    harmless = ["vendor", "real_estate", "marital_status", "BillingState", "gender", "Financing"]
    findings = audited({name: text("k", luck * 3) for name in suspect + harmless}, 300)
    assert [name for name, found in findings.items() if not found.used] == suspect
    assert audited({"status": HONEST["status of the event"]}, 300)["status"].used


def test_a_stray_row_does_not_hide_a_case_column():
    stray = pl.when(pl.int_range(pl.len()) == 500).then(99).otherwise(count("Reassess claim"))
    assert not audited({"x": stray})["x"].used


def test_overrides():
    planted = {"a": days, "b": time + pl.duration(days=3), "c": noise}
    findings = audited(planted, 300, use=["a"], trusted=["b"], labels=["c"], ignore=["channel"])
    assert [name for name, found in findings.items() if not found.used] == ["channel", "c"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"use": ["amuont"]}, 'Did you mean "amount"'),
        ({"ignore": ["Amount"]}, 'Did you mean "amount"'),
        ({"use": ["amount"], "labels": ["amount"]}, "states the outcome"),
        ({"use": ["amount"], "ignore": ["amount"]}, "both"),
    ],
)
def test_bad_overrides_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        audit(log_of("ab", amount=[1, 2]), **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("traces", [["abc"], ["a", "a", "a"], ["ab", "c"]])
def test_a_tiny_log_has_no_leak_to_show(traces):
    log = log_of(*traces, x=[1, 2, None], y=["p", None, "q"])
    assert all(found.used for found in audit(log).values())
    assert not any(found.used for found in audit(log.until(0)).values())


def test_no_heavy_library_is_imported():
    code = "import sys, casecast.cohort.audit; sys.exit(bool({'scipy','sklearn'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("path", "left_out", "kept"),
    [
        ("bpic2012.xes.gz", [], ["AMOUNT_REQ", "org:resource"]),
        ("bpic2015_1.xes.gz", ["endDate", "caseStatus", "last_phase"], ["parts", "question"]),
        ("labelled/Production.csv.gz", ["label"], ["Work_Order_Qty"]),
    ],
)
def test_real_logs(data, path, left_out, kept):
    findings = audit(read_log(data / "logs" / path))
    assert [name for name in left_out + kept if findings[name].used] == kept


def test_a_variant_number_in_a_real_case_table(data):
    events, cases = (data / "exports" / f"celonis_Pizza_{part}.csv" for part in ("Event", "Case"))
    findings = audit(read_log(events, cases=cases))
    assert "gives away" in findings["Variant"].reason
    assert findings["Pizza Type"].used


@pytest.mark.parametrize("open_cases", [1, 2])
def test_a_few_open_cases_prove_no_placeholder(open_cases):
    customers = [f"c{case % 400}" for case in range(12_000)] + ["new"] * open_cases
    regions = [f"r{case % 3}" for case in range(len(customers) - 1)] + [None]
    log = log_of(*["a"] * len(customers), customer=customers, region=regions)
    findings = audit(log, closed=np.arange(len(customers)) < 12_000)
    assert findings["customer"].used
    assert findings["region"].used


@pytest.mark.parametrize("nothing", [0, None])
@pytest.mark.parametrize("endings", ["p", "pr"])
def test_an_amount_stays_that_is_nothing_for_one_rare_ending(endings, nothing):
    random = np.random.default_rng(0)
    saved, claimed = random.random(2000) < 0.03, random.lognormal(4, 1, 2000).round(2)
    traces = ["as" if it else "ab" + random.choice(list(endings)) for it in saved]
    columns = {
        "amount": [nothing if it else claim for it, claim in zip(saved, claimed, strict=True)],
        "flag": saved * 1.0,
        "refund": saved * claimed,
    }
    lengths = list(map(len, traces))
    rows = {
        name: np.repeat(np.array(own, object), lengths).tolist() for name, own in columns.items()
    }
    findings = audit(log_of(*traces, **rows), closed=np.ones(2000, bool))
    assert [name for name, found in findings.items() if found.used] == ["amount"]

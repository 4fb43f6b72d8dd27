"""The tables that several verbs print."""

import shutil
import sys
import textwrap
from dataclasses import asdict
from typing import Any

lazy import polars as pl

from casecast.cli.terminal import WIDTH_OF_A_FILE, print_table, say
from casecast.log.wording import counted, span
from casecast.report import wording
from casecast.report.wording import percent
lazy from casecast.evaluation.assessment import Assessment, OutcomeQuality
lazy from casecast.evaluation.backtest import Backtest
lazy from casecast.evaluation.verdict import verdict
lazy from casecast.model.model import Model
lazy from casecast.report.case_list import CaseList
lazy from casecast.report.verdict import headline

CASES_SHOWN = 10
DRIVERS_SHOWN = 8
BAR = 30  # characters, for the strongest driver
GAP = 2  # between columns
ROOM_FOR_REASONS = 52  # that a further column of the list must leave


def quality_as_json(model: Model, assessment: Assessment | None) -> dict[str, Any]:
    figures = asdict(assessment) if assessment else {}
    if assessment and assessment.backtest:
        figures["backtest"]["verdict"] = assessment.backtest.verdict
    drivers = [asdict(driver) for driver in model.drivers]
    return figures | {
        "threshold": model.predictor.threshold,
        "drivers": drivers,
        "verdict": verdict(assessment),
    }


def print_columns(columns: dict[str, dict[str, Any]]) -> None:
    rows = ((name, it["role"], it["used"], it["reason"]) for name, it in columns.items())
    print_table("Columns", ("column", "role", "used", "reason"), rows)


def print_assessment(model: Model, assessment: Assessment) -> None:
    _prose(assessment.method)
    if lists := assessment.lists:
        cases, days = counted(lists.cases, "case"), counted(lists.days, "past day")
        _prose(f"The learners are compared on the {cases} that were open on {days}.")
    did = wording.outcome_in_words(model.outcome).did
    for target, entries in assessment.leaderboards.items():
        title, headings, rows = wording.leaderboard(target, entries)
        names = [entry.name + (" (used)" if entry.used else "") for entry in entries]
        named = ((name, *row) for name, row in zip(names, rows, strict=True))
        print_table(title, ("learner", *headings), named, figures=True)
        if target != "outcome":
            continue
        if assessment.outcome:
            _print_quality(assessment.outcome, did)
        if assessment.backtest:
            _print_backtest(assessment.backtest)
        if assessment.alarms:
            say("\nAlarms")
            threshold = model.predictor.threshold
            _prose(" ".join(wording.alarm_sentences(assessment.alarms, threshold, did)))


def print_verdict(assessment: Assessment | None) -> None:
    say("\nVerdict")
    for line in verdict(assessment):
        _prose(line)


def print_drivers(model: Model) -> None:
    if drivers := model.drivers[:DRIVERS_SHOWN]:
        rows = (
            (it.field, f"{percent(it.share):>4} " + "#" * round(BAR * it.share / drivers[0].share))
            for it in drivers
        )
        print_table("Drivers", ("field", "share in moving the chances"), rows)


def print_list(model: Model, table: pl.DataFrame, within: str | None = None) -> None:
    """The top of the list, with the columns that fit, and a count of the decided cases."""
    cases = CaseList(model, table, within)
    say(f"\n{headline(cases)}")
    if rows := cases.first_running(CASES_SHOWN):
        columns = _list_columns(rows, cases)
        title = f"Running cases: the first {len(rows)} of {cases.running.height:,}"
        print_table(title, list(columns), list(zip(*columns.values(), strict=True)))
    if decided := cases.decided.height:
        true, did = cases.decided_true, wording.outcome_in_words(model.outcome).did
        say(f"\nOpen but already decided: {true:,} {did}, and {decided - true:,} did not.")


def _list_columns(rows: list[dict[str, Any]], cases: CaseList) -> dict[str, list[str]]:
    def cells(name: str, show: Any = str) -> list[str]:
        return ["" if row.get(name) is None else show(row[name]) for row in rows]

    alarms = cells("alarm", lambda raised: "alarm" if raised else "")
    chances = zip(cells("probability", lambda it: f"{percent(it):>4}"), alarms, strict=True)
    # The most needed stand first.
    offered = {
        "case": cells("case"),
        "chance": [" ".join(filter(None, parts)) for parts in chances],
        "deadline": cells("time_left"),
    }
    for name, title in cases.forecasts.items():
        width = 10 if cases.table[name].dtype.is_float() else 0
        heading = "time to go" if name == "remaining_days" else title.lower()
        offered[heading] = [wording.forecast(row, name)[0].rjust(width) for row in rows]
    columns, room, with_reasons = {}, _width(), cases.has("reasons")
    for name, values in offered.items():
        left = room - max(map(len, [name, *values])) - GAP
        needed = name in ("case", "chance", "deadline") or not with_reasons
        if any(values) and (needed or left >= ROOM_FOR_REASONS):
            columns[name], room = values, left
    if with_reasons:
        columns["reasons (+ raises, - lowers)"] = [_reasons(row, max(room, 20)) for row in rows]
    return columns


def _reasons(row: dict[str, Any], width: int) -> str:
    lines = [f"{'+' if way == 'up' else '-'} {text}" for text, way in row["reasons"]]
    if row.get("unseen"):
        lines.append(f"! never seen in training: {row['unseen']}")
    return "\n".join(textwrap.fill(line, width, subsequent_indent="  ") for line in lines)


def _print_quality(quality: OutcomeQuality, did: str) -> None:
    text = (
        f"On {quality.prefixes:,} undecided prefixes of {counted(quality.cases, 'case')}, "
        f"{quality.true_cases:,} of which {did}."
    )
    if quality.auc is not None and quality.auc_interval:
        low, high = quality.auc_interval
        text += f" AUC {quality.auc:.3f} ({low:.3f} to {high:.3f} with 95% confidence)."
    _prose(text)
    shown = [at for at in wording.sound_lengths(quality) if at.length in (1, 2, 3, 5, 10, 20, 40)]
    if shown:
        scores = ", ".join(f"{it.auc:.2f} after {it.length}" for it in shown)
        _prose(f"AUC by events so far: {scores}.")


def _print_backtest(backtest: Backtest) -> None:
    top = backtest.top
    rows = [
        (
            it.name,
            f"{it.hit_rate * top:.1f}",
            " to ".join(f"{end * top:.1f}" for end in it.hit_rate_interval),
            f"{it.cases_caught:,} of {backtest.true_cases:,}",
            "" if it.warning_days is None else span(it.warning_days),
        )
        for it in backtest.rankings
    ]
    header = ("ranked by", f"hits of {top}", "95% range", "caught", "warning")
    print_table(
        f"Backtest over {counted(backtest.mornings, 'morning')}", header, rows, figures=True
    )
    _prose(backtest.verdict)


def _prose(text: str) -> None:
    say(textwrap.fill(text, min(_width(), 100)) if sys.stdout.isatty() else text)


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else WIDTH_OF_A_FILE

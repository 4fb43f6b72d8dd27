"""A column's actual and usual value, in plain words."""

import math
from collections.abc import Callable

from casecast.features.fields import OTHER
from casecast.features.running import FeatureColumn
from casecast.log.wording import span

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
TIMES = ("never", "once", "twice")
LONGEST_QUOTE = 60
STATISTICS = {"sum": "total", "max": "highest", "min": "lowest", "mean": "mean", "std": "spread of"}

Show = Callable[[float], str]


def describe(column: FeatureColumn, actual: float, usual: float | None, latest: str | None) -> str:
    """`actual` may be NaN. `latest` is the field's last text in the case, for a rare level."""
    field, measure = column.field, column.measure
    if field.kind == "words":  # Words share buckets, so no one of them can be named.
        return f"the wording of {field.source}: {quote(latest or '')}"
    if measure == "since":
        name = _level(column)
        if math.isnan(actual):
            return f"no {name} so far" + (", as usual" if usual is None else "; usually there is")
        return _against(
            f"{name} was {{}} ago", span(actual), "none" if usual is None else span(usual)
        )
    if measure == "count" and not actual:
        name = _level(column) if field.kind == "activity" else f"{field.source} {_level(column)}"
        return f"no {name} so far" + (
            f"; usually {_show(column)(usual)}" if usual else ", as usual"
        )
    if column.is_categorical and actual == OTHER and measure == "latest" and latest:
        shown = f"{quote(latest)}, which is rare"
    else:
        shown = "missing" if math.isnan(actual) else _show(column)(actual)
    if field.kind == "timing" and field.source in ("hour", "weekday"):
        return f"it is now {shown}"
    return _against(_sentence(column), shown, "missing" if usual is None else _show(column)(usual))


def quote(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 3] + "..."}"'


def number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def _against(sentence: str, actual: str, usual: str) -> str:
    before, _, after = sentence.rpartition("{}")
    return before + actual + after + (", as usual" if actual == usual else f"; usually {usual}")


def _level(column: FeatureColumn) -> str:
    return "(a rare one)" if column.detail == "(other)" else quote(column.detail)


def _sentence(column: FeatureColumn) -> str:
    """With `{}` for the value."""
    source, measure, detail = column.field.source, column.measure, column.detail
    event = "the last event"
    if measure == "event":
        event = "the first event" if detail == "1" else f"event {detail}"
    elif measure == "back" and detail != "0":
        event = "the event before last" if detail == "1" else f"the event {detail} before last"

    if column.field.kind == "timing":
        wait, work = "wait between events", "work on an event"
        of_all = STATISTICS.get(measure, "").replace("highest", "longest")
        return {
            "days open": "open for {}",
            "days idle": "idle for {}",
            "event number": "events so far: {}",
            "days from the start to the event": f"{event} came {{}} after the start",
            "days between events": f"{of_all} {wait} {{}}"
            if of_all
            else f"waited {{}} for {event}",
            "days of work on the event": f"{of_all} {work} {{}}"
            if of_all
            else f"{event} took {{}}",
            "hour of the event": f"{event} was at {{}}",
            "weekday of the event": f"{event} was on a {{}}",
        }.get(source, f"{source.removesuffix(' in days')}: {{}}")
    if measure == "count":
        if column.field.kind == "activity":
            return f"{_level(column)} happened {{}}"
        return f"{source} was {_level(column)} {{}}"
    if measure == "changes":
        return f"{source} changed {{}}"
    if measure in STATISTICS:
        return f"{STATISTICS[measure]} {source} is {{}}"
    return f"{event} was {{}}" if column.field.kind == "activity" else f"{source} is {{}}"


def _show(column: FeatureColumn) -> Show:
    field, source = column.field, column.field.source
    if column.measure in ("count", "changes"):
        return lambda count: TIMES[int(count)] if count < len(TIMES) else f"{count:,.0f} times"
    if column.is_categorical:
        return lambda code: quote(field.levels[int(code) - 1]) if code else "a rare one"
    if field.kind == "time":
        return lambda days: f"{span(abs(days))} {'before' if days < 0 else 'after'} its event"
    if field.kind == "timing":
        if source.startswith("days") or source.endswith(" in days"):
            return span
        if source.startswith("hour"):
            return lambda hour: f"{int(hour):02}:{int(hour % 1 * 60):02}"
        if source.startswith("weekday"):
            return lambda day: WEEKDAYS[int(day)]
        if source.startswith("share"):
            return "{:.0%}".format
        if source == "clock is paused":
            return lambda paused: "yes" if paused else "no"
    return number

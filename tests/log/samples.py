"""A small clean log, and the means to save it in other ways."""

import csv
import io
from datetime import timedelta
from xml.sax.saxutils import quoteattr

import polars as pl

import casecast
from casecast.log.event_log import UTC_OFFSET

CLEAN = casecast.simulate(40, seed=2).with_columns(
    pl.col("resource").str.replace("Desk", "Zoë's désk"),
    due=pl.col("time").min().over("case").dt.truncate("1d") + timedelta(days=21),
    urgent=pl.col("amount") > 2000,
    refund=pl.when(pl.col("cost") > 9).then(-pl.col("amount")),
)


def csv_text(table=CLEAN, separator=",", *, times="%Y-%m-%d %H:%M:%S", number=None, **dialect):
    def cell(value):
        if hasattr(value, "strftime"):
            return times(value) if callable(times) else value.strftime(times)
        return number(value) if number and isinstance(value, float) else value

    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | dialect)
    writer.writerows([table.columns, *([cell(value) for value in row] for row in table.rows())])
    return text.getvalue()


def xes_text(table=CLEAN, head="", inside_event=""):
    names = {"activity": "concept:name", "time": "time:timestamp", "resource": "org:resource"}

    def attributes(row, keys):
        for key in keys:
            if (value := row[key]) is not None:
                text = value.isoformat() if hasattr(value, "isoformat") else str(value)
                yield f"<string key={quoteattr(names.get(key, key))} value={quoteattr(text)}/>"

    of_case = [name for name in ("amount", "channel") if name in table.columns]
    of_event = [name for name in table.columns if name not in ("case", *of_case)]
    parts = ["<log>", head]
    for (case,), rows in table.group_by("case", maintain_order=True):
        parts += [f'<trace><string key="concept:name" value="{case}"/>']
        parts += attributes(rows.row(0, named=True), of_case)
        for row in rows.rows(named=True):
            parts += ["<event>", *attributes(row, of_event), inside_event, "</event>"]
        parts += ["</trace>"]
    return "\n".join([*parts, "</log>"])


def same_events(log, expected):
    """Whatever the order of the attributes."""
    assert log.events.drop(UTC_OFFSET).to_dict(as_series=False) == expected.events.drop(
        UTC_OFFSET
    ).to_dict(as_series=False)


def noted(log, *words):
    assert any(all(word in note for word in words) for note in log.notes), log.notes

"""One log, saved as people and their tools save it, gives the same events and predictions."""

import csv
import gzip
import io
import json
import unicodedata
import zipfile
from datetime import UTC, datetime, timedelta

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casecast
from casecast.log.read import read_like
from tests.log.samples import CLEAN, csv_text, same_events, xes_text


def zipped(**files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name.replace("_", "."), text)
    return data.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def sheet(table):
    return [table.columns, *table.rows()]


def written(write):
    write(data := io.BytesIO())
    return data.getvalue()


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def german_csv(table):
    text = csv_text(table, ";", times="%d.%m.%Y %H:%M:%S", number=german, lineterminator="\r\n")
    return text.encode("cp1252")


def two_columns(table, date, clock):
    return table.with_columns(date=date, time=clock)


def with_lines(table, *lines):
    header, first, rest = csv_text(table).split("\n", 2)
    return "\n".join([header, first, *(line or header for line in lines), rest])


TIME = pl.col("time")
WAYS = {
    **{f"separator {it!r}": lambda t, it=it: csv_text(t, it) for it in ",;\t|"},
    "CRLF": lambda t: csv_text(t, lineterminator="\r\n"),
    "bare CR": lambda t: csv_text(t, lineterminator="\r"),
    "all quoted": lambda t: csv_text(t, quoting=csv.QUOTE_ALL),
    "space before quotes": lambda t: csv_text(t, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "padded": lambda t: csv_text(t).replace(",", " , "),
    "trailing separator": lambda t: csv_text(t).replace("\n", ",\n"),
    **{it: lambda t, it=it: csv_text(t).encode(it) for it in ("utf-8-sig", "utf-16", "cp1252")},
    "decomposed accents": lambda t: unicodedata.normalize("NFD", csv_text(t)),
    "gzip": lambda t: gzip.compress(csv_text(t).encode()),
    "zip": lambda t: zipped(README_txt="Claims", log_csv=csv_text(t)),
    "zip of parts": lambda t: zipped(a_csv=csv_text(t[:200]), b_csv=csv_text(t[150:], ";")),
    "titles": lambda t: "Claims, all of them\nExported:,2025-07-05\n\n" + csv_text(t),
    "sep line": lambda t: "sep=;\n" + csv_text(t, ";"),
    "empty rows": lambda t: with_lines(t, " ", ",,,"),
    "units": lambda t: with_lines(t, ",,,,EUR,EUR"),
    "header again": lambda t: with_lines(t, None),
    "footer": lambda t: csv_text(t) + "\n(400 rows affected)\n",
    "row numbers": lambda t: t.to_pandas().to_csv(),
    "nan": lambda t: t.to_pandas().to_csv(index=False, na_rep="nan"),
    "xlsx": lambda t: workbook(sheet(t)),
    "xlsx, text dates": lambda t: workbook(
        csv.reader(io.StringIO(csv_text(t, times="%d/%m/%Y %X")))
    ),
    "xlsx, cover and title": lambda t: workbook([["About", "this"]], [["Claims"], [], *sheet(t)]),
    "xlsx, two sheets": lambda t: workbook(sheet(t[:100]), sheet(t[100:])),
    "xlsx, date and clock": lambda t: workbook(
        sheet(two_columns(t, TIME.dt.date(), TIME.dt.time()))
    ),
    "Parquet": lambda t: written(t.write_parquet),
    "JSON Lines": lambda t: written(t.write_ndjson),
    "JSON list": lambda t: json.dumps(t.to_dicts(), default=str, indent=1),
    "German": german_csv,
    "thousands": lambda t: csv_text(t, number="{:,.2f}".format),
    "Swiss": lambda t: csv_text(t, ";", number=lambda it: f"CHF {it:,.2f}".replace(",", "'")),
    "SAP minus": lambda t: csv_text(t, ";", number=lambda it: german(abs(it)) + "-" * (it < 0)),
    "date and clock": lambda t: csv_text(
        two_columns(t, TIME.dt.strftime("%d.%m.%Y"), TIME.dt.strftime("%X"))
    ),
    "packed date and clock": lambda t: csv_text(
        two_columns(t, TIME.dt.strftime("%Y%m%d"), TIME.dt.strftime("%H%M%S").cast(int))
    ),
    **{
        it: lambda t, it=it: csv_text(t, times=it)
        for it in (
            *("%Y-%m-%dT%H:%M:%S.%fZ", "%Y/%m/%d %H:%M:%S", "%d/%m/%y %H:%M:%S", "%d-%m-%y %X"),
            *("%m/%d/%Y %I:%M:%S %p", "%d-%b-%y %I.%M.%S.%f %p", "%A, %B %d, %Y %X", "%y-%m-%d %X"),
            *("%c", "%d%b%Y:%H:%M:%S", "%Y-%m-%d %H:%M:%S UTC", "%Y%m%dT%H%M%SZ"),
        )
    },
    "offset": lambda t: csv_text(t, times=lambda it: f"{it + timedelta(hours=5.5)}+0530"),
    "epoch seconds": lambda t: csv_text(t.with_columns(TIME.dt.epoch("s"))),
    "epoch milliseconds": lambda t: csv_text(t.with_columns(TIME.dt.epoch("ms"))),
    "epoch nanoseconds": lambda t: csv_text(t.with_columns(TIME.dt.epoch("ns"))),
    "serial days": lambda t: csv_text(t.with_columns(TIME.dt.epoch("s") / 86400 + 25569)),
}
RENAMING = {
    "header case": lambda t: csv_text(t.rename(lambda it: f" {it.upper().replace('_', ' ')} ")),
    "XES": xes_text,
    "XES, gzip": lambda t: gzip.compress(xes_text(t).encode()),
    "PM4Py's CSV": lambda t: csv_text(
        t.rename(
            {"case": "case:concept:name", "activity": "concept:name", "time": "time:timestamp"}
            | {"resource": "org:resource", "amount": "case:amount"}
        )
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_same_events(way, read, clean):
    same_events(read(WAYS[way](CLEAN)), clean)


@pytest.mark.parametrize("way", WAYS | RENAMING)
def test_the_same_events_for_a_model(way, save, clean):
    path = save((WAYS | RENAMING)[way](CLEAN))
    for source in path, casecast.read_log(path):
        log = read_like(source, clean.read_options)
        same_events(log, clean)
        assert log.read_options.attributes == clean.read_options.attributes


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.lazy,
        pl.DataFrame.to_arrow,
        pl.DataFrame.to_pandas,
        lambda t: t.to_pandas().astype(object),
        lambda t: t.to_pandas().convert_dtypes().set_index("case"),
        lambda t: t.cast({"activity": pl.Categorical, "cost": pl.Float32, "due": pl.Date}),
        lambda t: t.cast({"amount": pl.Decimal(12, 2), "time": pl.Datetime("ns", "UTC")}),
        lambda t: [t[:99], t[99:].to_pandas()],
    ],
)
def test_tables_in_memory(convert, clean):
    same_events(casecast.read_log(convert(CLEAN)), clean)


def test_a_duration_is_a_number_of_seconds():
    table = CLEAN.with_columns(wait=timedelta(minutes=2))
    for source in table, table.to_pandas():
        assert set(casecast.read_log(source).events["wait"]) == {120}


@pytest.mark.parametrize("zone", ["Asia/Tokyo", datetime.now(UTC).tzinfo])
def test_a_pandas_zone(zone, clean):
    table = CLEAN.drop("due").to_pandas()
    table["time"] = table["time"].dt.tz_localize("UTC").dt.tz_convert(zone)
    log = casecast.read_log(table)
    assert (log.times == clean.times).all()
    assert set(log.events["@utc_offset"]) == {9 * 3600 if zone == "Asia/Tokyo" else 0}


@pytest.mark.parametrize("way", ["German", "xlsx", "JSON Lines", "XES", "header case"])
def test_the_same_predictions(way, save, claims, fast_model):
    path = save((WAYS | RENAMING)[way](claims))
    assert_frame_equal(fast_model.predict(path), fast_model.predict(claims))


def test_the_same_model_from_another_export(save, claims, fast_model):
    model = casecast.train(
        save(german_csv(claims)), 'F("Reject claim")', cost="cost", preset="fast"
    )
    assert_frame_equal(model.predict(claims), fast_model.predict(claims))

"""Parquet files and Arrow tables."""

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import casecast
from casecast.log.event_log import UTC_OFFSET
from casecast.log.sources.parquet import ParquetFile
from tests.log.samples import CLEAN, csv_text, same_events
from tests.log.test_saved_again import written


def at_offset(offset):
    table = CLEAN.drop("due").with_columns(tags=["a"]).to_arrow()
    position = table.column_names.index("time")
    return table.set_column(position, "time", table["time"].cast(pa.timestamp("us", offset)))


@pytest.mark.parametrize(("offset", "hours"), [("+05:30", 5.5), ("-0330", -3.5), ("+01:00", 1)])
def test_a_fixed_offset(offset, hours, read):
    table = at_offset(offset)
    for log in casecast.read_log(table), read(written(lambda to: pq.write_table(table, to))):
        same_events(log, casecast.read_log(CLEAN.drop("due")))
        assert set(log.events[UTC_OFFSET]) == {hours * 3600}


def test_some_rows_at_a_fixed_offset():
    data = written(lambda to: pq.write_table(at_offset("+05:30"), to, row_group_size=50))
    assert ParquetFile(data, "log").read(70, 100)["case"].equals(CLEAN["case"][70:170])


def test_the_size_is_checked_before_a_page_is_unpacked(refused):
    table = pa.table({"text": ["x" * 100_000] * 400})
    data = written(lambda to: pq.write_table(table, to, compression="zstd", use_dictionary=False))
    refused(data[:4] + bytes(200) + data[204:], "300 times its size")


def test_a_float_keeps_its_value_beside_a_german_file(save):
    events = {"activity": "a", "time": "2024-01-13"}
    typed = pl.DataFrame({"case": "1", **events, "x": [1.125, 2.0]})
    german = pl.DataFrame({"case": "2", **events, "x": ["1.000,5", "2,5"]})
    log = casecast.read_log([save(written(typed.write_parquet)), save(csv_text(german, ";"))])
    assert log.events["x"].to_list() == [1.125, 2, 1000.5, 2.5]

"""Scoring in chunks, and Parquet data sets, against the whole log in memory."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casecast
from casecast.log import data_set, parts
from casecast.report.table_file import write_chunks, write_table

AS_OF = "2025-04-01 12:00"


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr(data_set, "PARTITION_EVENTS", 700)
    monkeypatch.setattr(data_set, "SAMPLE_EVENTS", 1500)
    monkeypatch.setattr(data_set, "MOST_EVENTS_AT_ONCE", 1000)


def by_time(claims, folder):
    for at, rows in enumerate(claims.iter_slices(300)):
        rows.write_parquet(folder / f"part.{at}.parquet")
    (folder / "_SUCCESS").touch()
    claims.clear().write_parquet(folder / "empty.parquet")


def by_case(claims, folder):
    for at, rows in enumerate(claims.group_by(pl.col("case").hash() % 3)):
        rows[1].select(claims.columns).write_parquet(folder / f"{at}.parquet")


def by_column(claims, folder):
    for (channel,), rows in claims.group_by("channel"):
        (folder / f"channel={channel}").mkdir()
        rows.drop("channel").write_parquet(folder / f"channel={channel}" / "000000_0")


def spelt_otherwise(claims, folder):
    padded = pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.col("case") + " ").otherwise("case")
    claims.with_columns(case=padded).rename({"case": "Case"}).write_parquet(folder / "all[1].pq")


@pytest.mark.parametrize("write", [by_time, by_case, by_column, spelt_otherwise])
def test_a_data_set_gives_the_answers_of_the_whole_log(write, claims, fast_model, tmp_path):
    tmp_path /= "case=1"  # Only the folders below the named one give columns.
    tmp_path.mkdir()
    write(claims, tmp_path)
    in_memory = fast_model.predict(casecast.read_log(tmp_path))
    assert_frame_equal(in_memory, fast_model.predict(claims))
    for options in {}, {"as_of": AS_OF}, {"every_event": True, "as_of": AS_OF}:
        found, expected = (fast_model.predict(log, **options) for log in (tmp_path, claims))
        assert_frame_equal(found, expected, check_row_order="every_event" not in options)
    assert len(list(fast_model.predict_in_chunks(tmp_path, every_event=True))) > 3


@pytest.mark.parametrize("file", ["part.1.parquet", "alone.parquet"])
def test_a_mistyped_year_is_set_aside_and_named(file, claims, fast_model, tmp_path, caplog):
    by_time(claims, tmp_path)
    rows = claims[0].with_columns(pl.col("time").dt.offset_by("27y"))
    pl.concat([rows, claims[300:600] if "part" in file else rows[:0]]).write_parquet(
        tmp_path / file
    )
    assert_frame_equal(fast_model.predict(tmp_path), fast_model.predict(claims))
    assert f"row 1 of {tmp_path / file}" in caplog.text


def test_large_files_are_a_data_set_and_take_a_case_table(
    claims, fast_model, tmp_path, monkeypatch
):
    claims.drop("amount").write_parquet(tmp_path / "events.parquet")
    amounts = claims.select("case", "amount").unique()
    chunks = list(
        fast_model.predict_in_chunks(tmp_path / "events.parquet", every_event=True, cases=amounts)
    )
    assert len(chunks) > 3
    assert_frame_equal(pl.concat(chunks), fast_model.predict(claims, every_event=True))


def test_a_folders_keys_are_read_as_they_are_written(claims, tmp_path):
    for at, key in enumerate(["01", "1.50", "a%2Fb", "__HIVE_DEFAULT_PARTITION__"]):
        (tmp_path / f"region={key}").mkdir()
        claims[at::4].write_parquet(tmp_path / f"region={key}" / "0.parquet")
    assert set(casecast.read_log(tmp_path).events["region"]) == {"01", "1.50", "a/b", None}


def test_what_only_some_partitions_lack_is_no_fault(claims, fast_model, tmp_path):
    early = pl.col("case") < "CL-100200"
    claims.filter(early).drop("amount", "channel").write_parquet(tmp_path / "1.parquet")
    claims.filter(~early).drop("channel").write_parquet(tmp_path / "2.parquet")
    cases = claims.filter(early).select("case", "channel").unique()
    found = pl.concat(fast_model.predict_in_chunks(tmp_path, cases=cases))
    assert_frame_equal(found, fast_model.predict(fast_model.read(tmp_path, cases=cases)))


def test_the_zone_and_the_drift_are_those_of_all_partitions(claims, fast_model, tmp_path, caplog):
    offsets = pl.col("time").dt.replace_time_zone("Europe/Berlin").dt.to_string("%FT%T%:z")
    channel = pl.when(pl.col("case") < "CL-100300").then(pl.lit("Post")).otherwise("channel")
    later = claims.with_columns(offsets, case="new " + pl.col("case"), channel=channel)
    by_time(later, tmp_path)
    found = fast_model.predict(tmp_path, as_of="2025-06-02 12:00")
    assert "channel differs" in caplog.text
    assert_frame_equal(found, fast_model.predict(later, as_of="2025-06-02 12:00"))


def test_faults_name_the_file_and_its_row(claims, fast_model, tmp_path):
    with pytest.raises(casecast.InputError, match="no files in"):
        fast_model.predict(tmp_path)
    blank = claims.with_columns(claims["activity"].clone().scatter(1499, None))
    blank.write_parquet(tmp_path / "a.parquet")
    with pytest.raises(casecast.InputError, match=r"row 1500 of .*a\.parquet"):
        fast_model.predict(tmp_path)
    claims.drop("amount").write_parquet(tmp_path / "a.parquet")
    with pytest.raises(casecast.InputError, match='lacks "amount"'):
        fast_model.predict(tmp_path)
    (tmp_path / "b.csv").write_text("case,activity\n")
    with pytest.raises(casecast.InputError, match=r"b\.csv.*no Parquet file"):
        fast_model.predict(tmp_path)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_chunks_are_written_as_one_table_or_not_at_all(
    suffix, claims, fast_model, tmp_path, monkeypatch
):
    claims = claims.head(600)
    write_table(fast_model.predict(claims, every_event=True), tmp_path / f"whole.{suffix}")
    monkeypatch.setattr(parts, "PART_EVENTS", 40)
    chunks = list(fast_model.predict_in_chunks(claims, every_event=True))
    assert len(chunks) > 1
    assert write_chunks(chunks, tmp_path / f"chunks.{suffix}") == len(claims)
    read = {"csv": pl.read_csv, "parquet": pl.read_parquet, "xlsx": pl.read_excel}[suffix]
    assert_frame_equal(*(read(tmp_path / f"{name}.{suffix}") for name in ("chunks", "whole")))

    def failing():
        yield chunks[0]
        raise casecast.InputError("midway")

    with pytest.raises(casecast.InputError, match="midway"):
        write_chunks(failing(), tmp_path / f"broken.{suffix}")
    assert len(list(tmp_path.iterdir())) == 2

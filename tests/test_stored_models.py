"""Models that a released version wrote open whole, and answer as they did.

`stored/N/models` has models of format N, trained on an invented log of tickets. Between them they
cover each preset, each kind of rule, cost, text, bucketing, alarms and smoothing. Beside each is
what it gave for `events.csv`: its list, and its answer at every event.
"""

import json
import zipfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from casecast.model.model import load
from casecast.storage.parts import SCHEMAS, to_data

STORED = Path(__file__).parent / "stored"
each_model = pytest.mark.parametrize(
    "path",
    sorted(STORED.glob("*/models/*.casecast")),
    ids=lambda it: f"{it.parts[-3]}-{it.stem}",
)


def values_in(data):
    if isinstance(data, dict | list):
        items = data.values() if isinstance(data, dict) else data
        return {value for item in items for value in values_in(item)}
    return {data}


@each_model
@pytest.mark.parametrize("table", ["list", "events"])
def test_a_stored_model_answers_as_it_did(path, table):
    expected = pl.read_parquet(path.with_suffix(f".{table}.parquet"))
    model = load(path)
    given = model.predict(path.with_name("events.csv"), every_event=table == "events")
    # The words of a reason may get better. Its field and direction come from the same scores.
    kept = [name for name in expected.columns if name not in ("reasons", "unseen")]
    assert_frame_equal(given.select(kept), expected.select(kept), rel_tol=1e-4, abs_tol=1e-5)
    if "reasons" in expected.columns:
        directions = pl.col("reasons").str.extract_all(r"\((up|down)\)")
        assert_frame_equal(given.select(directions), expected.select(directions))


@each_model
def test_no_number_or_blob_is_lost_and_it_can_be_saved_again(path, tmp_path):
    model = load(path)
    with zipfile.ZipFile(path) as archive:
        blobs = {archive.read(name) for name in archive.namelist() if name.startswith("blobs/")}
        blobs = {it for it in blobs if b"recurrent" not in it}  # The LSTM's heads have new names.
        numbers = {
            it for it in values_in(json.loads(archive.read("model.json"))) if type(it) is float
        }
    assert blobs | numbers <= values_in(to_data(model))
    model.save(tmp_path / "again.casecast")
    assert load(tmp_path / "again.casecast") == model


def test_the_options_of_format_1_are_recovered():
    config = load(STORED / "1/models/working_time.casecast").config
    assert (config.outcome, config.closed) == ("duration > hours h working", 'F("Close")')
    assert (config.working_hours, config.holidays) == (
        "Mon-Fri 08:00-16:00",
        ("DE-BY", "2024-02-02"),
    )
    assert (config.pause, config.preset, config.ignore) == (
        'status == "Waiting"',
        "fast",
        ("note",),
    )
    assert load(STORED / "1/models/label_table.casecast").config.use == ("note",)
    config = load(STORED / "1/models/balanced_deadline.casecast").config
    assert (config.cost, config.closed, config.alarms.smoothing) == ("cost", None, 0.3)


def test_the_schemas_are_those_on_record():
    """A released schema changes only with a new version and a migration: docs/architecture.md."""
    lines = [
        f"{kind} {schema.version}: {' '.join(schema.attributes)}".rstrip()
        for kind, schema in sorted(SCHEMAS.items())
        if schema.cls.__module__.startswith("casecast.")
    ]
    assert lines == STORED.with_name("stored_schemas.txt").read_text().splitlines()

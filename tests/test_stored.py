"""What a released version wrote opens, whole. A new format gets a new folder in `stored`.

Each folder has a model of simulated claims, a few of their events, the list that it gave for
those, and the state of a monitor that had taken them.
"""

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import casecast

FOLDERS = sorted((Path(__file__).parent / "stored").iterdir())
pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda it: it.name)


def test_a_stored_model_gives_its_list(folder):
    expected = pl.read_parquet(folder / "list.parquet")
    listed = casecast.load(folder / "model.casecast").predict(folder / "events.csv")
    assert_frame_equal(listed.select(expected.columns), expected, rel_tol=1e-4, abs_tol=1e-5)


def test_a_stored_state_has_its_cases_and_alarms(folder, tmp_path):
    expected = pl.read_parquet(folder / "list.parquet")
    state = shutil.copytree(folder / "state", tmp_path / "state")
    model = casecast.load(folder / "model.casecast")
    with casecast.Monitor(model, state=state, clock="events") as monitor:
        cases = {it["case"]: it["probability"] for it in monitor.cases()["cases"]}
        alarmed = [it["case"] for it in monitor.alarms()["alarms"]]
    assert cases == pytest.approx(dict(expected.select("case", "probability").rows()), abs=1e-4)
    assert len(alarmed) == len(set(alarmed))
    assert set(alarmed) >= set(expected.filter("alarm")["case"])

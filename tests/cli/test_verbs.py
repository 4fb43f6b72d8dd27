import io
import json
import logging
import re
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import polars as pl
import pytest

import casecast
from casecast.cli import main
from casecast.report.table_file import write_table

RULE = 'F("Reject claim")'
TRAIN = ("train", "claims.csv", "--outcome", RULE, "--preset", "fast")
PREDICT = ("predict", "claims.casecast", "claims.csv")
COLUMNS = {"case", "events", "time", "status", "probability", "remaining_days", "next_activity"}


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, claims, fast_model):
    """Run the command in a folder that holds a log and a model. `width` makes it a terminal."""
    monkeypatch.chdir(tmp_path)
    claims.write_csv("claims.csv")
    fast_model.save("claims.casecast")
    # `main` takes over the logger, which other tests listen to.
    logger = logging.getLogger("casecast")
    for name in ("handlers", "propagate", "level"):
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def run(*arguments, width=None):
        monkeypatch.setattr(sys, "argv", ["casecast", *arguments])
        if width:
            monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
            monkeypatch.setenv("COLUMNS", str(width))
            monkeypatch.setenv("TTY_COMPATIBLE", "0")  # no colours
        with pytest.raises(SystemExit) as stopped:
            main()
        return Result(stopped.value.code, *capsys.readouterr())

    return run


def test_a_charset_reaches_the_readers(run, tmp_path, claims):
    (tmp_path / "mainframe.csv").write_bytes(claims.write_csv().encode("cp500"))
    for verb in ["inspect"], ["predict", "claims.casecast"], ["evaluate", "claims.casecast"]:
        assert run(*verb, "mainframe.csv").code != 0
        assert run(*verb, "mainframe.csv", "--charset", "cp500").code == 0


def report(path):
    return " ".join(path.read_text("utf-8").split())


def test_help_imports_no_heavy_library():
    code = "import sys, casecast.cli as cli\ntry: cli.main()\nfinally: print(*sys.modules)"
    shown = subprocess.run(
        [sys.executable, "-c", code, "train", "--help"], capture_output=True, text=True, check=True
    ).stdout
    assert "--report FILE.html" in shown
    heavy = {"numpy", "polars", "jax", "lightgbm", "xgboost", "sklearn", "jinja2", "fastapi"}
    assert not heavy & set(shown.split())


def test_inspect(run, claims):
    found = run("inspect", "claims.csv", "--json").json
    assert (found["cases"], found["events"]) == (400, len(claims))
    assert datetime.fromisoformat(found["first_time"]) == claims["time"].min()
    assert datetime.fromisoformat(found["last_time"]) == claims["time"].max()
    assert set(found["columns"]) == set(claims.columns)
    assert found["columns"]["activity"]["role"] == "activity"
    assert all(set(it) == {"role", "used", "reason"} for it in found["columns"].values())
    assert f"400 cases and {len(claims):,} events" in run("inspect", "claims.csv").out


def test_label(run, claims):
    counts = run("label", "claims.csv", "--outcome", RULE, "-o", "labels.csv", "--json").json
    labels = pl.read_csv("labels.csv", infer_schema=False)
    assert labels.columns == ["case", "outcome", "decided_at"]
    assert set(labels["outcome"]) == {"true", "false", None}
    rejected = claims.filter(activity="Reject claim")["case"]
    assert set(labels.filter(outcome="true")["case"]) == set(rejected)
    assert (counts["true"], counts["unknown"]) == (len(rejected), labels["outcome"].null_count())


def test_train_as_json_with_a_report(run, tmp_path):
    found = run(*TRAIN, "-o", "new.casecast", "--report", "new.html", "--json").json
    model = casecast.load("new.casecast")
    assert found["columns"] == run("inspect", "claims.csv", "--json").json["columns"]
    assert found["backtest"]["verdict"] == model.assessment.backtest.verdict
    assert found["drivers"] == [{"field": it.field, "share": it.share} for it in model.drivers]
    assert found["threshold"] == model.predictor.threshold
    assert model.predict("claims.csv")["case"][0] in report(tmp_path / "new.html")


def test_train_prints_the_backtest_after_the_outcome(run):
    result = run(*TRAIN, "-o", "new.casecast", "--outcome-cost", "10", "--action-cost", "2")
    verdict = casecast.load("new.casecast").assessment.backtest.verdict
    order = ["\nOutcome\n", "\nBacktest", verdict, "that saves", "\nRemaining", "\nDrivers\n"]
    places = [result.out.index(text) for text in order]
    assert places == sorted(places)
    assert result.err.endswith("Saved new.casecast.\n")


def test_a_time_limit_keeps_time_back_for_the_report(run, monkeypatch, fast_model):
    limits = []

    def train(*_, time_limit, **__):
        limits.append(time_limit)
        return fast_model

    monkeypatch.setattr("casecast.cli.train.train_model", train)
    monkeypatch.setattr("casecast.cli.train.time", type("Clock", (), {"monotonic": float}))
    run(*TRAIN, "-o", "new.casecast", "--time-limit", "60")
    run(*TRAIN, "-o", "new.casecast", "--time-limit", "60", "--report", "new.html")
    assert 55 < limits[1] < limits[0] - 1


@pytest.mark.parametrize(
    ("name", "read"),
    [("list.csv", pl.read_csv), ("list.xlsx", pl.read_excel), ("list.parquet", pl.read_parquet)],
)
def test_predict_writes_each_format(run, fast_model, claims, name, read):
    result = run(*PREDICT, "-o", name)
    table, expected = read(name), fast_model.predict(claims)
    assert (result.code, result.out) == (0, "")
    assert set(table.columns) >= COLUMNS | {"cost", "alarm", "reasons"}
    assert table["case"].to_list() == expected["case"].to_list()
    assert table["probability"].to_list() == pytest.approx(expected["probability"].to_list())


def test_predict_into_a_pipe_and_as_json(run):
    piped, rows = pl.read_csv(io.StringIO(run(*PREDICT).out)), run(*PREDICT, "--json").json["rows"]
    assert piped["case"].to_list() == [row["case"] for row in rows]
    assert piped.filter(status="running")["probability"].is_sorted(descending=True)
    assert set(rows[0]) >= COLUMNS


def test_predict_every_event_as_of_a_time_with_a_report(run, tmp_path, claims):
    options = ("--every-event", "--as-of", "2025-03-01T00:00:00", "--report", "list.html")
    rows = run(*PREDICT, *options, "--json").json["rows"]
    assert len(rows) == (claims["time"] <= datetime(2025, 3, 1)).sum()
    assert "reasons" not in rows[0]
    page = report(tmp_path / "list.html")
    assert "As of 1 Mar 2025, 00:00" in page
    assert "Measured when the model was trained" in page


@pytest.mark.parametrize("width", [80, 120, 160])
def test_the_list_fits_a_terminal(run, fast_model, claims, width):
    lines = run(*PREDICT, width=width).out.splitlines()
    top = fast_model.predict(claims).row(0, named=True)
    first = next(line for line in lines if line.startswith(top["case"]))
    assert max(map(len, lines)) <= width
    assert f"{top['probability']:.0%} alarm" in first
    assert top["reasons"][:15] in first
    assert (top["next_activity"] in first) == (width > 80)


def test_evaluate(run, tmp_path):
    casecast.simulate(200, seed=5).with_columns(pl.col("case") + "b").write_csv("later.csv")
    found = run("evaluate", "claims.casecast", "later.csv", "--report", "e.html", "--json").json
    assert found["method"].startswith("Measured on 200 cases")
    assert {"outcome", "remaining_days", "next_activity", "cost"} == set(found["leaderboards"])
    assert "morning" in found["backtest"]["verdict"]
    page = report(tmp_path / "e.html")
    assert f"<b>{found['outcome']['auc']:.2f}</b>" in page
    assert "when the model was trained" not in page.lower()


def test_evaluate_on_the_training_log_says_so_first(run):
    assert run("evaluate", "claims.casecast", "claims.csv").out.startswith("NOT AN HONEST TEST")


def test_demo(run, tmp_path, monkeypatch, claims):
    monkeypatch.setattr("casecast.cli.demo.simulate", lambda: claims)
    monkeypatch.setattr("casecast.cli.demo.train", partial(casecast.train, preset="fast"))
    result = run("demo", "shown")
    assert result.code == 0
    top = pl.read_csv("shown/open-claims.csv")["case"][0]
    assert top in result.out
    assert top in report(tmp_path / "shown/report.html")
    assert run("predict", "shown/claims.casecast", "shown/claims.csv", "--json").json["rows"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("inspect", "missing.csv"), "missing.csv"),
        (("label", "claims.csv", "--outcome", 'F("Reject clam")', "-o", "l.csv"), "Reject claim"),
        (("label", "claims.csv", "--outcome", "F(", "-o", "l.csv"), "F("),
        ((*TRAIN, "-o", "claims.csv"), "overwritten"),
        ((*TRAIN, "-o", "m", "--preset", "fats"), '"fast"'),
        ((*TRAIN, "-o", "m", "--report", "nowhere/r.html"), "folder"),
        ((*TRAIN, "-o", "m.html", "--report", "m.html"), "twice"),
        ((*TRAIN, "-o", "m", "--report", "narrow.csv"), ".html"),
        ((*TRAIN, "-o", "m", "--report", "r.html", "--time-limit", "0"), "time limit"),
        ((*PREDICT, "-o", "list.txt", "--report", "r.html"), ".xlsx"),
        ((*PREDICT, "-o", "list.csv", "--report", "r.pdf"), ".html"),
        ((*PREDICT, "--as-of", "2001-01-01", "--report", "r.html"), "--as-of"),
        ((*PREDICT, "--as-of", "soon", "--report", "r.html"), "soon"),
        (("predict", "claims.csv", "claims.csv", "-o", "list.csv"), "claims.csv"),
        (("predict", "claims.casecast", "narrow.csv", "--report", "r.html"), "amount"),
        (("predict", "claims.casecast", "empty.csv", "--report", "r.html"), "empty.csv"),
        (("evaluate", "claims.casecast", "narrow.csv", "--report", "r.html"), "amount"),
        (("evaluate", "claims.casecast", "claims.csv", "--report", "."), "folder"),
        (("demo", "claims.csv"), "folder"),
        ((*TRAIN, "-o", "m", "--outcome-cost", "1e308", "--action-cost", "1e308"), "costs"),
        ((*TRAIN, "-o", "m", "--capacity", "9" * 400), "--capacity"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(run, tmp_path, claims, arguments, named):
    claims.drop("amount").write_csv("narrow.csv")
    claims.clear().write_csv("empty.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run(*arguments)
    assert (result.code, result.out) == (2, "")
    assert result.err.startswith("Error: ")
    assert result.err.count("Error: ") == 1
    assert named in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_an_output_replaces_only_a_file_of_its_own_kind(run, tmp_path, claims, suffix):
    label = ("label", "claims.csv", "--outcome", RULE)
    writers = {f"list.{suffix}": PREDICT, f"labels.{suffix}": label}
    for name, verb in [*writers.items()] * 2:
        assert run(*verb, "-o", name).code == 0
    write_table(claims, f"january.{suffix}")
    write_table(claims.select("case", "amount").unique(), f"cases.{suffix}")
    (tmp_path / f"garbled.{suffix}").write_bytes(bytes(range(256)))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for name in (path.name for path in tmp_path.glob(f"*.{suffix}")):
        for verb in {TRAIN, PREDICT, label} - {writers.get(name)}:
            result = run(*verb, "-o", name)
            assert (result.code, "overwritten" in result.err) == (2, True), (name, verb)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_demo_keeps_a_log_that_has_the_name_of_its_own(run, tmp_path, claims):
    claims.drop("amount").write_csv("claims.csv")
    assert "is not the demo's log" in run("demo", ".").err
    assert "amount" not in pl.read_csv("claims.csv").columns


def test_a_terminal_in_a_code_page_shows_other_characters_as_escapes(run, monkeypatch, claims):
    claims.with_columns(case="登" + pl.col("case")).write_csv("chinese.csv")
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", terminal)
    assert run("predict", "claims.casecast", "chinese.csv", width=100).code == 0
    terminal.seek(0)
    assert r"\u767bCL-" in terminal.read()


def test_a_huge_cost_is_scored_but_not_learned_from(run, claims):
    case = run(*PREDICT, "--json").json["rows"][0]["case"]
    own = pl.col("case") == case
    huge = (pl.when(own).then(1e308).otherwise(it).alias(it) for it in ("cost", "amount"))
    claims.with_columns(huge).write_csv("huge.csv")
    rows = run("predict", "claims.casecast", "huge.csv", "--json").json["rows"]
    assert [row["case"] for row in rows if row["cost"] >= 1e308] == [case]
    assert run("inspect", "huge.csv", "--json").json["columns"]["amount"]["used"]
    for verb in ("evaluate", "claims.casecast"), ("train", "-o", "m", "--cost", "cost"):
        assert f'is 1e+308 in case "{case}"' in run(*verb, "huge.csv").err


@pytest.mark.parametrize("outcome", [(), ("--outcome", "duration > 10min")])
def test_a_process_of_minutes_is_shown_in_minutes(run, tmp_path, claims, outcome):
    began = claims["time"].min()
    claims.with_columns(time=began + (pl.col("time") - began) / 1440).write_csv("quick.csv")
    shown = run("train", "quick.csv", *outcome, "--preset", "fast", "-o", "m").out
    shown += run("predict", "m", "quick.csv", "--report", "r.html", width=160).out
    for text in shown, report(tmp_path / "r.html"):
        assert "Remaining minutes" in text
        assert re.search(r"\d minutes", text)
        assert not re.search(r"\d days|in days", text)

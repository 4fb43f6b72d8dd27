"""The examples in the README and the docs run, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import casecast

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def run_page(page, folder):
    """What each of its commands and programs printed."""
    lines = "".join(blocks(page, "sh")).splitlines()
    runs = [["sh", "-c", it] for it in lines if it.startswith(("casecast ", "python "))]
    runs += [[sys.executable, "-c", it] for it in blocks(page, "python")]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    printed = []
    for run in runs:
        done = subprocess.run(
            run, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert not re.search("Warning|Traceback", done.stderr)
        printed.append(done.stdout)
    return printed


def test_the_tutorial_leads_to_a_list(tmp_path):
    trained = run_page("docs/tutorial.md", tmp_path)[3]
    topics = [line.split(":")[0] for line in trained.splitlines()[-3:]]
    assert topics == ["Ranking", "Dates", "Chances and ranges"]
    listed = pl.read_excel(tmp_path / "list.xlsx")
    assert listed.filter(status="running")["probability"].is_sorted(descending=True)
    assert listed["ends_within"].is_between(0, 1).all()
    assert "Ends within 7 days" in (tmp_path / "list.html").read_text()


def test_the_readme_runs(tmp_path):
    run_page("README.md", tmp_path)
    written = {it.name for it in tmp_path.rglob("*")}
    assert written >= {"report.html", "late.casecast", "list.xlsx", "list.html", "claims.casecast"}


def test_the_export_on_the_reading_page_gives_the_notes_shown(tmp_path):
    (tmp_path / "orders.csv").write_text(blocks("docs/reading.md", "csv")[0], "cp1252")
    shown = blocks("docs/reading.md", "console")[0].splitlines()[2:-1]
    assert list(casecast.read_log(tmp_path / "orders.csv").notes) == shown


def test_the_examples_for_researchers_run():
    names = {}
    exec("".join(blocks("docs/learners.md", "python")), names)
    assert names["aucs"]["extra trees"] > 0.55
    chances = names["stack"].predict_proba(names["table"].drop("case"))[:, 1]
    assert roc_auc_score(names["labels"], chances) > 0.7


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda it: it.name
)
def test_links_lead_to_a_page_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings
            ]

import os
import stat
import subprocess
import sys

import pytest

import casecast
from casecast.files import replacing


def write(path, text):
    with replacing(path) as draft:
        draft.write_text(text)
        return stat.S_IMODE(draft.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444], ids=oct)
def test_writing_over_a_file_keeps_its_permissions(tmp_path, mode):
    path = tmp_path / "list.csv"
    path.write_text("old")
    path.chmod(mode)
    os.utime(path, (0, 0))
    assert write(path, "new") == 0o600  # Nor could others read the draft.
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)
    assert path.stat().st_mtime > 0


def test_a_new_file_has_the_usual_permissions(tmp_path):
    (tmp_path / "usual").touch()
    write(tmp_path / "new", "")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


@pytest.mark.parametrize("exists", [True, False])
def test_a_symbolic_link_is_followed(tmp_path, fast_model, exists):
    (tmp_path / "models").mkdir()
    link, target = tmp_path / "current", tmp_path / "models" / "first"
    link.symlink_to("models/first")
    if exists:
        target.touch()
    fast_model.save(link)
    assert link.is_symlink()
    assert casecast.load(target).outcome == fast_model.outcome


def test_the_library_replaces_only_a_file_of_the_same_kind(tmp_path, fast_model, claims):
    saves = {
        "model": fast_model.save,
        "report": lambda path: casecast.write_report(path, fast_model, claims),
    }
    for kind, save in saves.items():
        save(tmp_path / f"{kind}.html")
        save(tmp_path / f"{kind}.html")
    claims.write_csv(tmp_path / "log.csv")
    claims.write_excel(tmp_path / "workbook.html")  # a zip, as a model is
    (tmp_path / "link.html").symlink_to("log.csv")
    (tmp_path / "page.html").write_text("<!doctype html><p>Mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for kind, save in saves.items():
        for path in set(tmp_path.glob("*.html")) - {tmp_path / f"{kind}.html"}:
            with pytest.raises(casecast.InputError, match=f"is not a {kind}"):
                save(path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_pipe_is_not_replaced(tmp_path, fast_model):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(casecast.InputError, match="is not a model"):
        fast_model.save(tmp_path / "pipe")


FULL_DISK = """
import gc, pathlib, resource, polars as pl
from casecast.errors import InputError
from casecast.report.table_file import write_table
table = pl.select(case=pl.int_range(9000).hash().cast(pl.String))
for size in 10, 3000, 20_000:
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    for path in sorted(pathlib.Path().iterdir()):
        try:
            write_table(table, path)
        except InputError as error:
            print(error)
        gc.collect()
"""


def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path):
    before = {tmp_path / f"list.{suffix}": "old" for suffix in ("csv", "parquet", "xlsx")}
    for path, text in before.items():
        path.write_text(text)
    done = subprocess.run(
        [sys.executable, "-c", FULL_DISK],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    assert done.stdout.count("Cannot write list.") == done.stdout.count("File too large") == 9
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before

import hashlib
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import casecast
from casecast.rules import syntax


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "model.casecast"
    model.save(path)
    return path


def rewritten(saved, path, change):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return path


def edited(saved, path, edit):
    """With other contents, and checksums that fit them."""
    with zipfile.ZipFile(saved) as archive:
        contents, manifest = (
            json.loads(archive.read(f"{it}.json")) for it in ("model", "manifest")
        )
    edit(contents)
    files = {"model.json": json.dumps(contents).encode()}
    manifest["sha256"]["model.json"] = hashlib.sha256(files["model.json"]).hexdigest()
    files["manifest.json"] = json.dumps(manifest)
    return rewritten(saved, path, files.get)


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (lambda part: part["params"].pop("smoothing"), '"alarms" has no field "smoothing"'),
        (lambda part: part["params"].update(volume=3), 'an unknown field "volume"'),
        (lambda part: part["blobs"].update(capacity=3), 'an unknown field "capacity"'),
        (lambda part: part["params"].update(capacity="3"), "wrong type"),
        (lambda part: part["params"].update(capacity=2.5), "wrong type"),
        (lambda part: part["params"].update(smoothing=None), "wrong type"),
        (lambda part: part.update(kind="siren"), 'unknown kind "siren"'),
        (lambda part: part.update(kind="rule/spending", params={}), "wrong type"),
        (lambda part: part.update(version=2), "version 2"),
    ],
)
def test_a_part_must_fit_its_schema(saved, tmp_path, edit, fault):
    def in_alarms(model):
        edit(model["params"]["predictor"]["params"]["alarms"])

    with pytest.raises(casecast.InputError, match=fault):
        casecast.load(edited(saved, tmp_path / "edited", in_alarms))


@pytest.mark.parametrize("edit", [lambda it: it.pop("smoothing"), lambda it: it.update(volume=3)])
def test_the_migration_neither_drops_nor_invents_a_field(tmp_path, edit):
    old = Path(__file__).parents[1] / "stored/1/models/due_date.casecast"
    with pytest.raises(casecast.InputError, match='"alarms" has'):
        casecast.load(edited(old, tmp_path / "edited", lambda it: edit(it["predictor"]["alarms"])))


def test_a_stored_rule_does_not_depend_on_the_language(model, saved, claims, monkeypatch):
    expected = model.predict(claims)
    monkeypatch.setattr(syntax, "_parser", None)
    assert_frame_equal(casecast.load(saved).predict(claims), expected)


def test_what_has_no_stored_form_is_named_and_nothing_is_written(model, tmp_path):
    with pytest.raises(casecast.InputError, match="Ellipsis has no safe stored form"):
        replace(model, notes=(...,)).save(tmp_path / "model.casecast")
    assert not list(tmp_path.iterdir())


def test_a_saved_model_answers_as_it_did_before(model, saved, claims):
    loaded = casecast.load(saved)
    assert loaded == model
    for options in {}, {"every_event": True}:
        before, after = (it.predict(claims, **options) for it in (model, loaded))
        assert_frame_equal(after, before, check_exact=True)


def test_a_changed_learner_fails_its_checksum(saved, tmp_path):
    def change(name, content):
        return content[:-50] if name.startswith("blobs/") else content

    with pytest.raises(casecast.InputError, match="fails its checksum"):
        casecast.load(rewritten(saved, tmp_path / "changed", change))


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    def change(name, content):
        newer = name == "manifest.json"
        return json.dumps(json.loads(content) | {"version": 99}) if newer else content

    with pytest.raises(casecast.InputError, match=r"version 99.*Upgrade"):
        casecast.load(rewritten(saved, tmp_path / "newer", change))


@pytest.mark.parametrize("content", [b"", b"case,activity,time\n", b"PK\x05\x06" + bytes(18)])
def test_a_foreign_file_is_named_as_such(content, tmp_path):
    (tmp_path / "foreign").write_bytes(content)
    with pytest.raises(casecast.InputError, match="not a casecast model"):
        casecast.load(tmp_path / "foreign")


def test_any_damage_is_refused_or_harmless(model, saved, tmp_path):
    whole, random, refused = saved.read_bytes(), np.random.default_rng(0), 0
    directory = len(whole) - random.integers(1, 900, 80)
    for at in [*random.integers(len(whole), size=20), *directory]:
        flipped = whole[:at] + bytes([whole[at] ^ random.integers(1, 256)]) + whole[at + 1 :]
        for content in flipped, whole[:at]:
            (tmp_path / "damaged").write_bytes(content)
            try:
                assert casecast.load(tmp_path / "damaged") == model
            except casecast.InputError:
                refused += 1
    assert refused > 120


def test_a_failed_save_leaves_nothing(model, tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(casecast.InputError, match="is a folder"):
        model.save(tmp_path / "folder")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]

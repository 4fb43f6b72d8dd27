"""From the data of each older model format to that of the next. No other code knows of them."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import safetensors.numpy

from casecast.cohort.silences import Silences
from casecast.log.event_log import DAY
from casecast.log.read_options import ReadOptions
from casecast.rules.calendar import USUAL_HOURS, Calendar
from casecast.rules.cost import Cost
from casecast.rules.rule import parse_rule
from casecast.storage.parts import Part, from_data, stored, to_data
from casecast.targets.amount import STORED_FIELDS, Amount
from casecast.targets.target import Labels, Prefixes

Data = dict[str, Any]


@stored("target/remaining_days", STORED_FIELDS)
class MedianDaysLeft(Amount):
    """The time left as format 1 has it: a median and a range, with no distribution behind them."""

    name = "remaining_days"
    title = "Remaining days"

    @classmethod
    def labels(cls, prefixes: Prefixes) -> Labels:
        left = prefixes.cohort.closed_at[prefixes.case] - prefixes.moments.time
        return Labels(np.maximum(left, 0) / DAY, prefixes.weights(prefixes.cohort.closed_at))


def _from_1(model: Data) -> Part:
    """Format 1 is a tree of plain objects, with no kinds or versions, and rules as text."""
    history = {name: it for name, it in model["history"].items() if name not in ("preset", "seed")}
    return _part(
        "model",
        model | {"config": _config(model), "history": history},
        {"reading": "read_options", "familiarity": "drift"},
        read_options=_read_options,
        closing=_closing,
        findings=_each(_of("finding")),
        predictor=_predictor,
        history=_of("history"),
        drift=_drift,
        assessment=_assessment,
        drivers=_each(_of("driver")),
    )


def _config(model: Data) -> Part:
    """From what the options left behind. The time limit and the four choices left nothing."""
    tracker, closing = model["predictor"]["tracker"], model["closing"]
    rule, reasons = tracker["rule"], {name: it["reason"] for name, it in model["findings"].items()}
    calendar = (
        rule["calendar"] if rule else {"working_hours": USUAL_HOURS, "holidays": [], "pause": None}
    )
    all_closed = "all" if closing["explanation"].startswith("Every case of this log") else None
    options = {
        "outcome": rule and rule["text"],
        "preset": model["history"]["preset"],
        "seed": model["history"]["seed"],
        "learners": [],
        "closed": closing["rule"]["text"] if closing["rule"] else all_closed,
        "cost": tracker["cost"] and tracker["cost"]["column"],
        "use": [name for name, it in reasons.items() if it.startswith("Kept by --use")],
        "ignore": [name for name, it in reasons.items() if it == "Left out by --ignore."],
        "working_hours": None if (hours := calendar["working_hours"]) == USUAL_HOURS else hours,
        "holidays": calendar["holidays"],
        "pause": calendar["pause"],
        "alarms": _part("alarms", model["predictor"]["alarms"]),
    }
    unknown = ("time_limit", "encoding", "bucketing", "balance", "search")
    return _part("train_config", options | dict.fromkeys(unknown))


def _closing(old: Data) -> Part:
    """No case was dormant."""
    return _part("closing", old | {"dormancy": to_data(Silences())}, rule=_rule, endings=_endings)


def _endings(old: Data) -> Part:
    """Steps and pairs had a table each, under the same names."""
    endings = dict(old)
    after = endings.pop("after_step") | endings.pop("after_pair")
    silences = {"after": after, "column": None, "otherwise": endings.pop("otherwise")}
    return _part("endings", endings | {"silences": _part("silences", silences)})


def _read_options(reading: Data) -> Part:
    return _part("read_options", reading)


def _rule(old: Data) -> Part:
    """The language only ever gains texts that were errors before, so this one means the same."""
    if old.keys() != {"text", "reading", "calendar", "cost", "completing"}:
        raise ValueError("a rule has an unknown or missing field")
    rule = parse_rule(
        old["text"],
        from_data(_read_options(old["reading"]), ReadOptions),
        from_data(_part("calendar", old["calendar"]), Calendar),
        from_data(old["cost"] and _part("cost_column", old["cost"]), Cost | None),
    )
    return to_data(replace(rule, completing=tuple(old["completing"])))


def _predictor(old: Data) -> Part:
    """The targets were fields of the predictor, and had shorter names."""
    predictor, trees = dict(old), _of("lightgbm", {"kind": None})
    stack = _of("stack", members=_each(_member), metalearner=_of("metalearner"))
    amount = {"boosted": _of("amount_trees", trees=trees), "interval": _of("interval")}
    next_trees = _of("next_trees", successors=_of("successors"), trees=trees)
    converters = {
        "outcome": _of(
            "target/outcome", stack=stack, usual=_of("usual_values"), idle_tail=_of("idle_tail")
        ),
        "time": _of("target/remaining_days", {"look_up": "baseline"}, **amount),
        "next": _of("target/next_activity", boosted=next_trees),
        "cost": _of("target/cost", {"look_up": "baseline"}, **amount),
    }
    gains = {
        "outcome": {"usual": predictor.pop("usual"), "idle_tail": predictor.pop("silences")}
        | {"calibration": _part("calibration", {"shift": 0.0, "slope": 1.0})},
        "next": {"classes": predictor.pop("classes")},
    }
    predictor["targets"] = {
        _target_named(name): convert(target | gains.get(name, {}))
        for name, convert in converters.items()
        if (target := predictor.pop(name))
    }
    predictor["seconds"] = {_target_named(name): it for name, it in old["seconds"].items()}
    fields = _of("fields", plain=_each(_of("field")))
    encoder = _of("encoder", fields=fields, features=_each(_feature))
    rules = {"rule": _rule, "closer": _rule, "cost": _of("cost_column")}
    tracker = _of("tracker", encoder=encoder, lstm=_lstm, **rules)
    return _part("predictor", predictor, tracker=tracker, alarms=_of("alarms"))


def _target_named(key: str) -> str:
    """For a target's name, and for a name that begins with one, such as `time/trees`."""
    names = {"time": "remaining_days", "next": "next_activity"}
    return re.sub(r"^(time|next)(?![a-z])", lambda found: names[found[0]], key)


def _lstm(old: Data) -> Part:
    tensors = {
        _target_named(name): it for name, it in safetensors.numpy.load(old["tensors"]).items()
    }
    targets = [_target_named(name) for name in old["targets"]]
    return _part("lstm", old | {"tensors": safetensors.numpy.save(tensors), "targets": targets})


def _member(member: Data) -> Part:
    if member["kind"] == "bucketed":
        parts = {"router": _of("router"), "pooled": _member, "own": _each(_member)}
        return _part("bucketed", member, {"kind": None}, **parts)
    return _part(member["kind"], member, {"kind": None})


def _feature(feature: Data) -> Part:
    if feature["kind"] in ("count", "since"):
        return _part("feature/per_level", feature, {"kind": "measure"})
    return _part(f"feature/{feature['kind']}", feature, {"kind": None})


def _drift(familiarity: Data) -> Part:
    of_drift = dict.fromkeys(("spreads", "steps", "long_waits"))
    seen = _part("seen_values", familiarity, of_drift | {"seen": "checksums"})
    renames = {"ranges": None, "always_filled": None, "spreads": "histograms"}
    return _part(
        "drift_reference", familiarity | {"seen": seen}, renames, histograms=_each(_of("histogram"))
    )


def _assessment(assessment: Data) -> Part:
    lengths, bands = _each(_of("length_score")), _each(_of("calibration_band"))
    return _part(
        "assessment",
        assessment | {"lists": None},
        leaderboards=_each(_each(_of("leaderboard_entry"))),
        outcome=_of("outcome_quality", auc_by_length=lengths, calibration=bands),
        backtest=_of("backtest", rankings=_each(_of("ranking"))),
        alarms=_of("alarm_quality"),
    )


Convert = Callable[[Any], Any]
Renames = dict[str, str | None]
BLOBS = {
    "lightgbm": "text",
    "xgboost": "json",
    "lstm": "tensors",
    "history": "spans",
    "seen_values": "checksums",
}


def _part(kind: str, old: Data, renames: Renames | None = None, /, **converters: Convert) -> Part:
    """A part with all of `old`'s fields, but for those renamed to None. Null stays null."""
    named = {(renames or {}).get(name, name): value for name, value in old.items()}
    params = {name: value for name, value in named.items() if name is not None}
    for name, convert in converters.items():
        params[name] = None if params[name] is None else convert(params[name])
    blobs = {BLOBS[kind]: params.pop(BLOBS[kind])} if kind in BLOBS else {}
    return {"kind": kind, "version": 1, "params": params, "blobs": blobs}


def _of(kind: str, renames: Renames | None = None, /, **converters: Convert) -> Convert:
    return lambda old: _part(kind, old, renames, **converters)


def _each(convert: Convert) -> Convert:
    def convert_all(old: Any) -> Any:
        if isinstance(old, dict):
            return {key: convert(item) for key, item in old.items()}
        return [convert(item) for item in old]

    return convert_all


MIGRATIONS: dict[int, Convert] = {1: _from_1}

"""From the data of each older model format to that of the next. No other code knows of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from casecast.log.reading import Reading
from casecast.rules.calendar import Calendar
from casecast.rules.cost import Cost
from casecast.rules.rule import parse_rule
from casecast.storage.parts import Part, from_data, to_data

Data = dict[str, Any]


def _from_1(model: Data) -> Part:
    """Format 1 is a tree of plain objects, with no kinds or versions, and rules as text."""
    return _part(
        "model",
        model,
        {"reading": "read_options", "familiarity": "drift"},
        read_options=_read_options,
        closing=_of("closing", rule=_rule, endings=_of("endings")),
        findings=_each(_of("finding")),
        predictor=_predictor,
        history=_of("history"),
        drift=_drift,
        assessment=_assessment,
        drivers=_each(_of("driver")),
    )


def _read_options(reading: Data) -> Part:
    return _part("read_options", reading)


def _rule(old: Data) -> Part:
    """The language only ever gains texts that were errors before, so this one means the same."""
    if old.keys() != {"text", "reading", "calendar", "cost", "completing"}:
        raise ValueError("a rule has an unknown or missing field")
    rule = parse_rule(
        old["text"],
        from_data(_read_options(old["reading"]), Reading),
        from_data(_part("calendar", old["calendar"]), Calendar),
        from_data(old["cost"] and _part("cost_column", old["cost"]), Cost | None),
    )
    return to_data(replace(rule, completing=tuple(old["completing"])))


def _predictor(predictor: Data) -> Part:
    trees = _of("lightgbm", {"kind": None})
    amount = _of("amount", boosted=_of("amount_trees", trees=trees), interval=_of("interval"))
    next_trees = _of("next_trees", successors=_of("successors"), trees=trees)
    stack = _of("stack", members=_each(_member), metalearner=_of("metalearner"))
    encoder = _of(
        "encoder", fields=_of("fields", plain=_each(_of("field"))), features=_each(_feature)
    )
    return _part(
        "predictor",
        predictor,
        tracker=_of(
            "tracker",
            encoder=encoder,
            rule=_rule,
            closer=_rule,
            cost=_of("cost_column"),
            lstm=_of("lstm"),
        ),
        outcome=_of("target/outcome", stack=stack),
        time=amount,
        cost=amount,
        next=_of("target/next_activity", boosted=next_trees),
        usual=_of("usual_values"),
        silences=_of("idle_tail"),
        alarms=_of("alarms"),
    )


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
    return _part("drift_reference", familiarity, spreads=_each(_of("histogram")))


def _assessment(assessment: Data) -> Part:
    lengths, bands = _each(_of("length_score")), _each(_of("calibration_band"))
    return _part(
        "assessment",
        assessment,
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
    "drift_reference": "seen",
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

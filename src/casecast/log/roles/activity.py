"""Which column is the activity."""

from itertools import product

import polars as pl

from casecast.log import names
from casecast.log.names import best_named, is_sure, key_of, rank_of
from casecast.log.roles.content import (
    NUMBER,
    changes,
    could_name,
    counts_up,
    first_events,
    holds_transitions,
    mostly,
    only,
    sample,
)
from casecast.log.table import Table, texts_of


def find_activity(
    table: Table, free: list[str], cases: pl.Series, time: tuple[str, ...]
) -> tuple[str, ...]:
    """The activity's columns among the `free` ones, or none. Several candidates are an error."""
    if declared := _by_classifier(table, free):
        return declared
    choices = best_named(free, "activity")
    if choices and rank_of(choices[0], "activity") not in (0, 1):
        free = [name for name in free if not _is_event_id(table, name)]
        choices = best_named(free, "activity")
    if not choices or not is_sure(choices[0], "activity"):
        fitting = [
            name
            for name in free
            if could_name(table, name, "activity")
            and changes(cases, table.columns[name]) != 0
            and not holds_transitions(table, name)
            and key_of(name) != "duration"
        ]
        few = [name for name in fitting if _has_few_values(table, name)]
        worded = [name for name in few if not mostly(sample(table, name), NUMBER)]
        choices = (
            best_named(fitting, "activity")
            or [name for name in few if names.ACTIVITY_WORDS.search(key_of(name))]
            or worded
            or choices
        )
        if len(choices) == 1 and counts_up(cases, table.columns[choices[0]]):
            choices = choices + worded
        if len(choices) > 1 and time:
            choices = _new_states(table, choices, free, cases, time[0]) or choices
    activity = only(table, choices, "the activity", "--activity")
    return (_without_blanks(table, activity, free, cases),) if activity else ()


def _by_classifier(table: Table, free: list[str]) -> tuple[str, ...]:
    """The columns of the first XES classifier that is not one of people.

    The lifecycle stays a role of its own, so that a rule names an activity without its transition.
    """
    for keys in table.classifiers.values():
        keys = tuple(key for key in keys if not is_sure(key, "lifecycle"))
        if {*keys} <= {*free} and not all(map(names.names_people, keys)):
            first, standard = table.columns[keys[0]], table.columns.get("concept:name")
            if standard is None or not (
                first.has_nulls() or (len(keys) == 1 and first.equals(standard))
            ):
                return keys
            break
    return ()


def _has_few_values(table: Table, name: str) -> bool:
    return 1 < table.columns[name].n_unique() <= max(50, len(table) / 4)


def _new_states(
    table: Table, choices: list[str], free: list[str], cases: pl.Series, time: str
) -> list[str]:
    """The choices that another column repeats one event later, as "From" repeats "To".

    People who hand a case on form such a chain too, but cases do not all start with one of them.
    """
    events = first_events(table, cases, [time]).sort("case", maintain_order=True)
    is_first = events["case"].is_first_distinct()
    texts = {name: texts_of(table.columns[name].gather(events["row"])) for name in free}
    found = []
    for after, before in product(choices[:20], free[:100]):
        old, new = texts[before], texts[after]
        starts = old.filter(is_first).unique_counts().to_numpy()
        is_named = names.BEFORE_WORDS.search(key_of(before)) and names.AFTER_WORDS.search(
            key_of(after)
        )
        # Ties and gaps in a history break some links, so names that agree need fewer.
        links = old.eq_missing(new.shift()).filter(~is_first).to_numpy()
        is_chain = links.sum() > (0.4 if is_named else 0.8) * len(links)
        if after != before and is_chain and (is_named or 2 * starts.max() > starts.sum()):
            found.append(after)
    return found


def _without_blanks(table: Table, name: str, free: list[str], cases: pl.Series) -> str:
    """Where some activities have no name, the column of their codes, if there is one."""
    cells = table.columns[name]
    if not cells.has_nulls():
        return name
    for other in free:
        codes = table.columns[other]
        if (
            codes.null_count() < cells.null_count()
            and _has_few_values(table, other)
            and not changes(codes, cells)
            and changes(cases, codes)
            and 1 < codes.filter(cells.is_not_null()).n_unique() <= 2 * cells.n_unique()
        ):
            return other
    return name


def _is_event_id(table: Table, name: str) -> bool:
    cells = table.columns[name].head(10_000)
    return len(cells) > 50 and cells.n_unique() == len(cells)

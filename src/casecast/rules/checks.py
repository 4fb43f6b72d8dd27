"""Mistakes in a rule that only the log's values, or the options beside the rule, can show."""

import difflib

import numpy as np

from casecast.errors import InputError, near_matches
from casecast.log.event_log import ACTIVITY, EventLog
from casecast.rules.calendar import Calendar
from casecast.rules.conditions import expression, matches
from casecast.rules.formula import Formula, Overrun, Test

MOST_VALUES_TO_SEARCH = 1000
SLIP = 0.8  # How alike two texts are when one is taken for a misspelling of the other


def check_spelling(tests: list[Test], log: EventLog) -> None:
    """An activity must occur. Another text need not, unless it looks like a slip for one."""
    texts = [test for test in tests if isinstance(test.value, str)]
    values = {
        column: log.events.get_column(column).drop_nulls().unique().sort()
        for column in {test.column for test in texts}
    }
    # `== true` tests several spellings, of which one is enough.
    found = {(t.column, str(t.value).casefold()) for t in texts if t.value in values[t.column]}
    for test in texts:
        text, known = str(test.value), values[test.column]
        if test.operator == "like":
            if test.column == ACTIVITY and not matches(text, known).any():
                raise InputError(
                    f'No activity in the log is like "{text}". Letter case counts, and * stands '
                    f"for any text. {near_matches(text, known)}"
                )
        elif (test.column, text.casefold()) in found:
            continue
        elif test.column == ACTIVITY:
            raise InputError(f'The log has no activity "{text}". {near_matches(text, known)}')
        elif len(known) <= MOST_VALUES_TO_SEARCH and _is_slip(text, known.to_list()):
            raise InputError(
                f'The column "{test.column}" never holds "{text}". {near_matches(text, known)}'
            )


def _is_slip(text: str, known: list[str]) -> bool:
    """Texts that differ in their digits, like "Level 2" and "Level 3", are meant to differ."""
    digits = list(filter(str.isdigit, text))
    alike = [value.casefold() for value in known if list(filter(str.isdigit, value)) == digits]
    return bool(difflib.get_close_matches(text.casefold(), alike, n=1, cutoff=SLIP))


def check_clock(
    overruns: list[Overrun],
    calendar: Calendar,
    sets_hours: bool,
    pause: Formula | None,
    log: EventLog,
) -> None:
    """Refuse hours, holidays or a pause that the rule would not use, or that cannot be right."""
    if any(overrun.working for overrun in overruns):
        calendar.worked(log.times[:1])  # Reads the hours now, so that bad ones fail now.
        calendar.check_years(log)
    elif sets_hours:
        raise InputError(
            "--working-hours and --holidays apply only to a duration in working time, and the rule "
            "has none. Write one such as duration > 16h working, or leave the option out."
        )
    if pause is None:
        return
    if all(overrun.unit is None for overrun in overruns):
        raise InputError(
            "--pause stops the clock of a duration, and the rule has none (a due date does not "
            "move). Write one such as duration > 5d, or leave the option out."
        )
    meets = log.events.with_columns(expression(pause).alias(ACTIVITY))[ACTIVITY].to_numpy()
    pausing = np.bincount(log.case_of_row, meets)
    if not meets.any():
        raise InputError(
            f"--pause: no event in the log meets {calendar.pause}. "
            "Check its spelling and letter case, or leave the option out."
        )
    if (pausing > 1).any() and ((pausing == 0) | (pausing == log.lengths)).all():
        raise InputError(
            f"--pause: in each case, {calendar.pause} holds for all events or for none, so the "
            "column has the export day's value and not its history. Name the activity that "
            "pauses the clock, or export the status of each event."
        )

"""Counts, names and values as messages and notes show them."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(text: object) -> str:
    """Short, and with nothing in it that a terminal would act on."""
    text = str(text)
    shown = "".join(it if it.isprintable() else ascii(it)[1:-1] for it in text[:60])
    return f'"{shown}{"..." if len(text) > 60 else ""}"'


def listed(names: Iterable[str], joint: str = ", ") -> str:
    names = list(names)
    return joint.join(map(quoted, names[:12])) + (", ..." if len(names) > 12 else "")


def span(days: float) -> str:
    """A length of time in its largest unit: "3 days", "40 minutes"."""
    units = (("day", 1), ("hour", 24), ("minute", 1440), ("second", 86_400))
    unit, a_day = next((it for it in units if abs(days) * it[1] >= 1), units[-1])
    count = round(days * a_day, 1 if abs(days * a_day) < 10 else None)
    return f"{count:,g} {unit}{'' if count == 1 else 's'}"

"""The fields of an event as numbers, with vocabularies fitted on training cases."""

import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from casecast.cohort.audit import Finding
from casecast.errors import InputError
from casecast.log.event_log import ACTIVITY, CASE, DAY, TIME, EventLog

OTHER = 0  # the code of a value outside the vocabulary; a missing value is NaN
WORD_BUCKETS = 64
MOST_ACTIVITIES = 1000
MOST_LEVELS = 100
FEWEST_CASES_A_LEVEL = 4
LARGEST_NUMBER = 1e15  # its square, summed over a case, still fits in 32 bits


@dataclass(frozen=True)
class Field:
    """One number that an event carries. For a category it is the code of the level."""

    source: str
    kind: Literal["activity", "category", "number", "time", "words", "timing"]
    levels: tuple[str, ...] = ()  # the most common first; `levels[i]` has the code `i + 1`
    per_case: bool = False

    @property
    def is_categorical(self) -> bool:
        return self.kind in ("activity", "category")


@dataclass(frozen=True)
class Fields:
    """The activity, then the attributes in use. A free text takes `WORD_BUCKETS` fields."""

    plain: tuple[Field, ...]
    texts: tuple[str, ...]
    lifecycle: str | None

    @cached_property
    def all(self) -> tuple[Field, ...]:
        buckets = (Field(text, "words") for text in self.texts for _ in range(WORD_BUCKETS))
        return (*self.plain, *buckets)

    @property
    def columns(self) -> tuple[str, ...]:
        """The attribute columns that are read."""
        named = (*(field.source for field in self.plain[1:]), *self.texts, self.lifecycle)
        return tuple(dict.fromkeys(name for name in named if name is not None))

    def encode(self, log: EventLog) -> np.ndarray:
        """A row for each event, with a value for each of `all`."""
        plain = log.events.select(self._expressions).to_numpy(order="c")
        return np.hstack([plain, *(_hash_words(log.events[text]) for text in self.texts)])

    @cached_property
    def _expressions(self) -> list[pl.Expr]:
        return [
            _as_number(field, self.lifecycle).cast(pl.Float32).alias(str(number))
            for number, field in enumerate(self.plain)
        ]


def fit_fields(log: EventLog, findings: Mapping[str, Finding]) -> Fields:
    """The fields of the columns that the audit let through, with this log's vocabularies."""
    used = {name: finding for name, finding in findings.items() if finding.used}
    lifecycle = log.reading.lifecycle if log.reading.lifecycle in used else None
    activities = _common_levels(log, activity_pair(lifecycle), 2, MOST_ACTIVITIES)
    plain = [Field("activity", "activity", activities)]
    for name, finding in used.items():
        if finding.treat_as == "category":
            levels = _common_levels(log, _text(name), FEWEST_CASES_A_LEVEL, MOST_LEVELS)
            plain.append(Field(name, "category", levels, finding.per_case))
        elif finding.treat_as != "words":
            plain.append(Field(name, finding.treat_as, per_case=finding.per_case))
    texts = tuple(name for name, finding in used.items() if finding.treat_as == "words")
    return Fields(tuple(plain), texts, lifecycle)


def require_columns(log: EventLog, names: Iterable[str]) -> None:
    if missing := ", ".join(f'"{name}"' for name in names if name not in log.reading.attributes):
        raise InputError(
            f"The log lacks {missing}, which the model needs. Export the same columns as for "
            "training (with --cases, if that had a case table), or train with --ignore."
        )


def activity_pair(lifecycle: str | None) -> pl.Expr:
    """The activity as features see it: with its lifecycle transition, where there is one."""
    if lifecycle is None:
        return pl.col(ACTIVITY)
    return pl.concat_str(pl.col(ACTIVITY), " (" + _text(lifecycle) + ")", ignore_nulls=True)


def word_buckets(text: str) -> dict[str, int]:
    """CRC-32 is the same in every release."""
    words = re.findall(r"\w+", text.casefold())
    return {word: zlib.crc32(word.encode()) % WORD_BUCKETS for word in words}


def _column(name: str) -> pl.Expr:
    # pl.col would take "*" or "^...$" for a pattern.
    return pl.selectors.matches(f"^{pl.escape_regex(name)}$").as_expr()


def _text(name: str) -> pl.Expr:
    return _column(name).cast(pl.String)


def _common_levels(log: EventLog, value: pl.Expr, fewest_cases: int, most: int) -> tuple[str, ...]:
    counts = log.events.select(CASE, level=value).drop_nulls().unique().group_by("level").len()
    common = counts.filter(pl.col("len") >= fewest_cases)
    return tuple(common.sort("len", "level", descending=[True, False])["level"].head(most))


def _as_number(field: Field, lifecycle: str | None) -> pl.Expr:
    if field.is_categorical:
        value = activity_pair(lifecycle) if field.kind == "activity" else _text(field.source)
        known = value.cast(pl.Enum(field.levels), strict=False).to_physical().cast(pl.Int32) + 1
        return pl.when(value.is_not_null()).then(known.fill_null(OTHER))
    if field.kind == "time":
        # A date counts in days from its event: the date itself would only tell the era.
        return (_column(field.source).dt.epoch("us") - pl.col(TIME)) / DAY
    return _column(field.source).clip(-LARGEST_NUMBER, LARGEST_NUMBER)


def _hash_words(texts: pl.Series) -> np.ndarray:
    """Which buckets each text's words fall into."""
    distinct = texts.drop_nulls().unique()
    buckets = np.zeros((len(distinct) + 1, WORD_BUCKETS), np.float32)
    buckets[-1] = np.nan
    for row, text in enumerate(distinct):
        buckets[row, list(word_buckets(text).values())] = 1
    rows = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1)
    return buckets[rows.to_numpy()]

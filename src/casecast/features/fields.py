"""The fields of an event as numbers, with vocabularies fitted on training cases."""

import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
import polars as pl

from casecast.cohort.audit import Finding
from casecast.errors import InputError
from casecast.log.event_log import ACTIVITY, CASE, EventLog
from casecast.rules.conditions import column_values
from casecast.storage.parts import stored

OTHER = 0  # the code of a value outside the vocabulary; a missing value is NaN
WORD_BUCKETS = 64
FEW_TEXTS = 100
MOST_ACTIVITIES = 1000
MOST_LEVELS = 100
FEWEST_CASES_A_LEVEL = 4
LARGEST_NUMBER = 1e15  # its square, summed over a case, still fits in 32 bits


@stored("field", "source kind levels per_case")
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

    def encode(self, texts: list[str | None]) -> np.ndarray:
        """The code and the fingerprint of each of a category's values: shape (texts, 2)."""
        codes = self._codes
        # Letter case tells only activities apart, which rules and endings name exactly.
        folded = [it and it.casefold() for it in texts] if self.kind == "category" else texts
        pairs = [
            (codes.get(text if text in codes else plain, OTHER), _fingerprint(plain))
            for text, plain in zip(texts, folded, strict=True)
        ]
        return np.array(pairs, np.float32).reshape(-1, 2)

    @cached_property
    def _codes(self) -> dict[str | None, float]:
        exact = {level: code for code, level in enumerate(self.levels, 1)}
        folded = {it.casefold(): exact[it] for it in reversed(exact) if self.kind == "category"}
        return dict([(None, np.nan), *folded.items(), *exact.items()])


@stored("fields", "plain texts lifecycle")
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

    @cached_property
    def categories(self) -> tuple[Field, ...]:
        return tuple(field for field in self.plain if field.kind == "category")

    @property
    def activity_codes(self) -> int:
        return len(self.plain[0].levels) + 1

    @property
    def columns(self) -> tuple[str, ...]:
        """The attribute columns that are read."""
        named = (*(field.source for field in self.plain[1:]), *self.texts, self.lifecycle)
        return tuple(dict.fromkeys(name for name in named if name is not None))

    def encode(self, log: EventLog) -> np.ndarray:
        """A row for each event: a value for each of `all`, then each category's fingerprint.

        Rare values share the code `OTHER`, so only their fingerprints tell them apart.
        """
        plain = [self._as_numbers(field, log) for field in self.plain]
        words = (_by_text(log.events.get_column(text), _hash_words) for text in self.texts)
        prints = (it[:, 1:] for it in plain[1:])
        blocks = [*(it[:, :1] for it in plain), *words, *prints]
        return np.concatenate(blocks, axis=1, dtype=np.float32)

    def activities(self, log: EventLog) -> np.ndarray:
        """Each event's activity code alone."""
        return self._as_numbers(self.plain[0], log)[:, 0].astype(np.intp)

    def _as_numbers(self, field: Field, log: EventLog) -> np.ndarray:
        # By columns and not by a query, whose planning would outweigh a live event's scoring.
        if field.kind != "activity":
            column = log.events.get_column(field.source)
        elif self.lifecycle is None:
            column = log.events.get_column(ACTIVITY)
        elif len(log) == 1:
            column = _one_pair(*(log.events.get_column(it)[0] for it in (ACTIVITY, self.lifecycle)))
        else:
            column = log.events.select(activity_pair(self.lifecycle)).to_series()
        if field.is_categorical:
            return _by_text(column.cast(pl.String), field.encode)
        if field.kind == "time":
            # A date counts in days from its event: the date itself would only tell the era.
            ahead = column.to_numpy() - log.times.astype("datetime64[us]")
            return ahead[:, None] / np.timedelta64(1, "D")
        return np.minimum(np.maximum(column.to_numpy(), -LARGEST_NUMBER), LARGEST_NUMBER)[:, None]


def fit_fields(log: EventLog, findings: Mapping[str, Finding]) -> Fields:
    """The fields of the columns that the audit let through, with this log's vocabularies."""
    used = {name: finding for name, finding in findings.items() if finding.used}
    lifecycle = log.read_options.lifecycle if log.read_options.lifecycle in used else None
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
    if missing := ", ".join(
        f'"{name}"' for name in names if name not in log.read_options.attributes
    ):
        raise InputError(
            f"The log lacks {missing}, which the model needs. Export the same columns as for "
            "training (with --cases, if that had a case table), or train with --ignore."
        )


def activity_pair(lifecycle: str | None) -> pl.Expr:
    """The activity as features see it: with its lifecycle transition, where there is one."""
    if lifecycle is None:
        return pl.col(ACTIVITY)
    return pl.concat_str(pl.col(ACTIVITY), " (" + _text(lifecycle) + ")", ignore_nulls=True)


@lru_cache(maxsize=MOST_ACTIVITIES)
def _one_pair(activity: str, transition: str | float | None) -> pl.Series:
    event = pl.DataFrame({ACTIVITY: [activity], "transition": [transition]})
    return event.select(activity_pair("transition")).to_series()


def _text(name: str) -> pl.Expr:
    return column_values(name).cast(pl.String)


def _common_levels(log: EventLog, value: pl.Expr, fewest_cases: int, most: int) -> tuple[str, ...]:
    counts = log.events.select(CASE, level=value).drop_nulls().unique().group_by("level").len()
    common = counts.filter(pl.col("len") >= fewest_cases)
    return tuple(common.sort("len", "level", descending=[True, False])["level"].head(most))


def _by_text(texts: pl.Series, convert: Callable[[list[str | None]], np.ndarray]) -> np.ndarray:
    """A row for each text. Of many texts, each different one is converted once."""
    if len(texts) <= FEW_TEXTS:
        return convert(texts.to_list())
    texts = texts.alias("text")  # Polars would take a name like "^...$" for a pattern.
    distinct = texts.drop_nulls().unique()
    rows = texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1)
    return convert([*distinct, None])[rows.to_numpy()]


def _fingerprint(text: str | None) -> float:
    """One of 1.7 billion numbers that 32 bits hold exactly, by the text's CRC-32."""
    if text is None:
        return np.nan
    exponent, fraction = divmod(zlib.crc32(text.encode()), 2**23)
    return (2**23 + fraction) * 2.0 ** (exponent % 200 - 100)


def _hash_words(texts: list[str | None]) -> np.ndarray:
    """Which buckets each text's words fall into. CRC-32 is the same in every release."""
    buckets = np.zeros((len(texts), WORD_BUCKETS), np.float32)
    for row, text in enumerate(texts):
        if text is None:
            buckets[row] = np.nan
        else:
            words = re.findall(r"\w+", text.casefold())
            buckets[row, [zlib.crc32(word.encode()) % WORD_BUCKETS for word in words]] = 1
    return buckets

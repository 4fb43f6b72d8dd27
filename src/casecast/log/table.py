"""A source as named columns, before any of them has a role or a type."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import polars as pl

from casecast.log import limits
from casecast.log.matching import match, match_roles
from casecast.log.values.numbers import with_clear_point
from casecast.log.values.texts import SPACES, as_text
from casecast.log.wording import counted, listed, quoted

_RESERVED = ("@case", "@activity", "@time", "@start", "@utc_offset")
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")


@dataclass(frozen=True)
class Origin:
    """One of the files behind a table."""

    name: str
    unit: str = "row"  # what a message calls its rows
    has_header: bool = True  # without one, a column that nothing fills leaves no trace
    # Whether the point of "1.234" is a decimal one, where the values do not tell.
    decimal_points: Literal["surely", "usually", "unknown"] = "surely"


@dataclass(frozen=True)
class Table:
    """Text is stripped and a blank is null. A typed source may have numbers and times too."""

    columns: dict[str, pl.Series]
    origins: tuple[Origin, ...]
    origin_of_row: np.ndarray
    number_of_row: np.ndarray  # as the user would count it in its file
    notes: tuple[str, ...] = ()
    of_case: frozenset[str] = field(default_factory=frozenset)  # from a trace or the case table
    # XES's names for sets of columns that tell activities apart. The first is the default.
    classifiers: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.number_of_row)

    @property
    def name(self) -> str:
        return ", ".join(origin.name for origin in self.origins[:3]) + " ..." * (
            len(self.origins) > 3
        )

    @property
    def has_header(self) -> bool:
        """Whether some file names its columns, so that one which is absent was left out."""
        return any(origin.has_header for origin in self.origins)

    def place(self, row: int) -> str:
        origin = self.origins[self.origin_of_row[row]]
        return f"{origin.unit} {self.number_of_row[row]} of {origin.name}"

    def text(self, name: str) -> pl.Series:
        return texts_of(self.columns[name])

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            columns={name: cells.gather(rows) for name, cells in self.columns.items()},
            origin_of_row=self.origin_of_row[rows],
            number_of_row=self.number_of_row[rows],
        )

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))


def texts_of(cells: pl.Series) -> pl.Series:
    """A typed column as a file would have it."""
    if cells.dtype == pl.String or cells.dtype.is_integer():
        return cells.cast(pl.String)
    distinct = cells.drop_nulls().unique()
    texts = pl.Series([as_text(value) for value in distinct.to_list()], dtype=pl.String)
    if cells.dtype == pl.Datetime:
        cells, distinct = cells.to_physical(), distinct.to_physical()
    return cells.replace_strict(distinct, texts, default=None, return_dtype=pl.String)


def text_bytes(columns: Iterable[pl.Series]) -> int:
    texts = (cells for cells in columns if cells.dtype == pl.String)
    return sum(int(cells.str.len_bytes().cast(pl.Int64).sum()) for cells in texts)


def make_table(
    origin: Origin,
    names: Sequence[str | None],
    columns: Sequence[pl.Series],
    *,
    first_number: int = 1,
    notes: Iterable[str] = (),
    padded: bool = True,
) -> Table:
    """Tidy the names and the cells, and leave out rows and columns that hold nothing.

    A source that knows that no cell is `padded` with spaces spares the search for them.
    """
    notes = list(notes)
    tidy: dict[str, pl.Series] = {}
    columns, stripped = _stripped(columns, padded)
    for position, (written, cells) in enumerate(zip(names, columns, strict=True)):
        name = tidy_name(written or "")
        if _UNNAMED.fullmatch(name):
            if cells.null_count() == len(cells):
                continue
            if _numbers_rows(cells):
                notes.append(f"Column {position + 1} of {origin.name} only numbers the rows.")
                continue
            name = f"column {position + 1}"
        if name in tidy or name in _RESERVED:
            notes.append(f"{quoted(name)} is taken: column {position + 1} gets its number added.")
            while name in tidy or name in _RESERVED:
                name += f" ({position + 1})"
        tidy[name] = cells
    if stripped:
        notes.append(f"Removed the spaces around {counted(stripped, 'value')} in {origin.name}.")
    count = len(columns[0]) if columns else 0
    numbers = np.arange(first_number, first_number + count)
    table = Table(tidy, (origin,), np.zeros(count, np.int32), numbers, tuple(notes))
    if all(cells.has_nulls() for cells in tidy.values()):
        filled = np.zeros(count, bool)
        for cells in tidy.values():
            filled |= cells.is_not_null().to_numpy()
        if origin.has_header and not filled.all():
            note = f"Left out {counted(count - int(filled.sum()), 'empty row')} of {origin.name}."
            table = table.take(np.flatnonzero(filled)).noting(note)
    return table


def tidy_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).strip(SPACES).split())


def _stripped(columns: Sequence[pl.Series], search: bool) -> tuple[list[pl.Series], int]:
    """The columns without spaces around their texts, and how many texts had some."""
    result, padded = list(columns), 0
    for position, cells in enumerate(columns):
        if cells.dtype != pl.String or cells.null_count() == len(cells):
            continue
        stripped = cells.str.strip_chars(SPACES) if search else cells
        lengths = stripped.str.len_bytes()
        if lengths.max() > limits.FIELD_BYTES:  # type: ignore[operator]
            raise limits.long_field(f"in column {position + 1}")
        if search and not stripped.equals(cells):
            padded += int((stripped != cells).sum())
            result[position] = stripped
        if lengths.min() == 0:
            result[position] = stripped.replace("", None)
    return result, padded


def _numbers_rows(cells: pl.Series) -> bool:
    numbers = cells.drop_nulls().cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and numbers.n_unique() == len(numbers)


def stack(tables: Sequence[Table]) -> Table:
    """Several files as one table. Columns are matched by name, in the first file's spelling."""
    if len(tables) == 1:
        return tables[0]
    files: list[dict[str, pl.Series]] = []
    types: dict[str, list[pl.DataType]] = {}  # of a column, in each file that has it
    of_case = set()
    for table in tables:
        pairs = match_names(types, table) | match_roles(types, table.columns)
        earlier = {own: name for name, own in pairs.items()}
        files.append({earlier.get(name, name): cells for name, cells in table.columns.items()})
        for name, cells in files[-1].items():
            types.setdefault(name, []).append(cells.dtype)
        of_case |= {earlier.get(name, name) for name in table.of_case}
    filled = sum(len(table) * len(table.columns) for table in tables)
    limits.check_shape(sum(map(len, tables)), len(types), filled)

    mixed = {name for name, found in types.items() if len(set(found)) > 1}
    for file in files:
        for name in mixed & file.keys():
            texts = texts_of(file[name])
            file[name] = with_clear_point(texts) if file[name].dtype.is_float() else texts
    frames = [
        pl.DataFrame(it or None, height=len(of)) for it, of in zip(files, tables, strict=True)
    ]
    # Left with its name, a column such as "^a$" would be a pattern to Polars.
    columns = {it.name: it.alias("") for it in pl.concat(frames, how="diagonal", rechunk=True)}
    notes = [note for table in tables for note in table.notes]
    if partial := [name for name, found in types.items() if len(found) < len(tables)]:
        notes.append(f"Not every file has {listed(partial)}: missing where it does not.")
    before = np.cumsum([0, *(len(table.origins) for table in tables)])
    return Table(
        columns,
        tuple(origin for table in tables for origin in table.origins),
        np.concatenate([it.origin_of_row + at for it, at in zip(tables, before, strict=False)]),
        np.concatenate([table.number_of_row for table in tables]),
        tuple(notes),
        frozenset(of_case),
        tables[0].classifiers,
    )


def match_names(wanted: Iterable[str], table: Table) -> dict[str, str]:
    """The table's own name for each wanted one that it has."""
    return match(wanted, table.columns, table.of_case)

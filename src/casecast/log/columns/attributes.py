"""Every column without a role becomes text, numbers or times."""

import polars as pl

from casecast.errors import InputError
from casecast.log.columns.event_times import real_clocks
from casecast.log.columns.formats import TYPED, Fitted, fit_numbers, fit_times
from casecast.log.names import names_people
from casecast.log.read_options import Kind
from casecast.log.table import Table, texts_of
from casecast.log.values import numbers
from casecast.log.values.texts import MISSING_VALUE, category_of, person_of, respell
from casecast.log.values.time_guess import AS_NUMBERS, DATES, is_time
from casecast.log.values.times import MISSING_TIME, NO_TIME
from casecast.log.values.zones import Zone
from casecast.log.wording import counted, listed, quoted

TYPES: dict[Kind, pl.DataType] = {
    "text": pl.String(),
    "number": pl.Float64(),
    "time": pl.Datetime("us", "UTC"),
}


def fit_attribute(table: Table, name: str, kind: Kind | None, saved: str | None) -> Fitted | None:
    """The column as its kind, or as the kind that it seems to be. None is text."""
    cells = table.columns[name]
    formats = DATES + AS_NUMBERS if kind else DATES
    kind = kind or _seeming_kind(cells)
    if kind == "text":
        return None
    if kind == "number":
        return fit_numbers(cells, table, saved)
    return fit_times(cells, table, saved, formats)


def _seeming_kind(cells: pl.Series) -> Kind:
    present = cells.drop_nulls()
    if present.is_empty():
        return "text"
    if cells.dtype == pl.Datetime:
        return "time"
    if cells.dtype.is_numeric():
        too_long = cells.dtype.is_integer() and numbers.are_codes(texts_of(present))
        return "text" if too_long else "number"
    if present[0] in MISSING_TIME or present[-1] in MISSING_TIME:
        present = present.filter(~present.is_in(list(MISSING_VALUE)))
    texts = present.gather_every(max(1, len(present) // 12)).to_list()
    texts = [text for text in texts if text not in MISSING_VALUE] or present.head(1).to_list()
    fitting = [any(numbers.parse_number(it, mark) is not None for mark in ".,") for it in texts]
    dated = [text for text in texts if text not in MISSING_TIME]
    if not all(fitting) and 2 * sum(map(is_time, dated)) > len(dated):
        return "time"
    if 2 * sum(fitting) > len(texts):
        return "text" if numbers.are_codes(present) else "number"
    return "text"


class AttributeReader:
    """Turns fitted columns into values, and notes what that took."""

    def __init__(self, table: Table, proven: set[str], zone: Zone, notes: list[str]) -> None:
        self.table, self.proven, self.zone, self.notes = table, proven, zone, notes
        self.respelt: dict[str, int] = {}

    def finish(self) -> None:
        """One note for all the columns, since a log can have dozens that say "True"."""
        if self.respelt:
            values = counted(sum(self.respelt.values()), "value")
            self.notes.append(
                f'Gave {values} of {listed(self.respelt)} the usual spelling, as "true" for "True".'
            )

    def read(
        self, name: str, fitted: Fitted | None, *, trained: bool
    ) -> tuple[Kind, str | None, pl.Series]:
        """The kind, the format and the values. A column that was trained on keeps its kind."""
        if fitted is None:
            return self._as_text(name)
        format = self._mark(fitted) if fitted.kind == "number" else fitted.choose(self.proven)
        if fault := self._fault(name, fitted, format):
            if not trained:
                self.notes.append(f"{fault}, so the column stays text.")
                return self._as_text(name)
            if format is None and fitted.options:
                remedy = "as 1234.5" if fitted.kind == "number" else "as 2024-12-31"
                raise InputError(f"{fault}. Write the values as in training, or {remedy}.")
            self.notes.append(fault + (": read as missing." if len(fitted.unread) else "."))
        if format is None:
            return fitted.kind, None, pl.Series(dtype=TYPES[fitted.kind]).clear(len(self.table))
        self._note_missing(name, fitted.missing)
        values = fitted.options[format or next(iter(fitted.options))]
        if fitted.kind == "time":
            times, _ = self.zone.place_all(real_clocks(values, quoted(name), self.notes))
            values = pl.Series(times).set(pl.Series(times == NO_TIME), None).cast(TYPES["time"])
        if format not in (TYPED, ".", "%Y-%m-%d", fitted.saved):
            how = "with a decimal comma" if format == "," else f"as {format}"
            self.notes.append(f"Read {quoted(name)} {how}.")
        return fitted.kind, format or None, values

    def _mark(self, fitted: Fitted) -> str | None:
        chosen = fitted.choose(self.proven)
        if len(fitted.options) == 1:
            return chosen
        if fitted.options["."].equals(fitted.options[","]):
            return chosen or TYPED  # whole numbers show no mark
        habits = {origin.decimal_points for origin in self.table.origins}
        points_only = not fitted.cells.str.contains(",", literal=True).any()
        if points_only and habits == {"surely"} and "," not in self.proven:
            return numbers.mark_by_zeros(fitted.cells) or "."
        usual = "." if points_only and "unknown" not in habits else None
        return chosen or numbers.mark_by_zeros(fitted.cells) or usual

    def _fault(self, name: str, fitted: Fitted, format: str | None) -> str | None:
        if len(fitted.unread):
            row = int(fitted.unread[0])
            return (
                f"{quoted(name)} has {counted(len(fitted.unread), 'value')} that cannot be read as "
                f"a {fitted.kind}, such as {quoted(fitted.cells[row])} in {self.table.place(row)}"
            )
        if format is None:
            marked = fitted.cells.filter(fitted.cells.str.contains("[-.,/]"))
            return f"In {quoted(name)}, values such as {quoted(marked[0])} can be read in two ways"
        if fitted.kind == "number" and fitted.cells.dtype == pl.String:
            mixed = numbers.mix_units(fitted.cells)
            return f"{quoted(name)} has amounts in several currencies" if mixed else None
        return None

    def _as_text(self, name: str) -> tuple[Kind, None, pl.Series]:
        cells = self.table.text(name)
        texts = respell(cells, person_of if names_people(name) else category_of)
        if texts is not cells:
            self._note_missing(name, texts.null_count() - cells.null_count())
            if respelt := int((texts != cells).sum()):
                self.respelt[name] = respelt
        return "text", None, texts

    def _note_missing(self, name: str, count: int) -> None:
        if count:
            words = counted(count, "word")
            self.notes.append(f'Read {words} such as "nan" or "NULL" in {quoted(name)} as missing.')

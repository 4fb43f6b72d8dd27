"""What the readers refuse as too large. Each limit is far above real logs."""

from casecast.errors import InputError

UNPACKED_BYTES = 16 << 30
PACKING_RATIO = 300
SMALL_BYTES = 32 << 20  # below this, any ratio is allowed
ARCHIVE_DEPTH = 2
ARCHIVE_MEMBERS = 10_000
NESTING = 64
FIELD_BYTES = 128 << 10
COLUMNS = 5_000
TEXT_RATIO = 100
CELLS_PER_BYTE = 4
SMALL_CELLS = 20_000_000  # below this, a table may be as sparse as it likes


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > UNPACKED_BYTES:
        raise InputError(
            f"It unpacks to over {UNPACKED_BYTES >> 30} GB, the limit. Export a shorter period."
        )
    if unpacked > max(SMALL_BYTES, PACKING_RATIO * packed):
        raise InputError(
            f"It unpacks to more than {PACKING_RATIO} times its size, the limit. "
            "If you trust it, unpack it yourself, or save it without compression."
        )


def check_shape(rows: int, columns: int, size: int) -> None:
    """A few bytes can name a vast, empty table, and every cell of it would take memory."""
    if columns > COLUMNS:
        raise InputError(f"It has more than {COLUMNS:,} columns, the limit. Export fewer.")
    if rows * columns > max(SMALL_CELLS, CELLS_PER_BYTE * size):
        raise InputError(
            f"It spans {rows:,} rows of {columns:,} columns, past the limit for a file of its "
            "size. Remove the empty rows and columns."
        )


def check_text(text_bytes: int, size: int) -> None:
    """A text that is stored once can stand in any number of cells."""
    if text_bytes > max(8 * SMALL_BYTES, TEXT_RATIO * size):
        raise InputError(
            f"Its cells repeat long texts to over {TEXT_RATIO} times its size, the limit. "
            "Leave the column of long texts out of the export."
        )


def long_field(place: str) -> InputError:
    return InputError(
        f"A field {place} is longer than {FIELD_BYTES >> 10} kB, the limit. "
        "Close the quote that it leaves open, or leave its column out of the export."
    )


def too_deep(place: str) -> InputError:
    return InputError(
        f"It is nested more than {NESTING} levels deep {place}, the limit. Export it flat."
    )

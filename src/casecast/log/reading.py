"""How a log was read. It is saved in the model, so that later files are read the same way."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["text", "number", "time"]


@dataclass(frozen=True)
class Reading:
    """The source columns behind each role, and the type of every other column."""

    case: tuple[str, ...]
    activity: tuple[str, ...]
    time: tuple[str, ...]
    start_time: tuple[str, ...] = ()
    lifecycle: str | None = None
    resource: str | None = None
    time_zone: str | None = None
    attributes: dict[str, Kind] = field(default_factory=dict)

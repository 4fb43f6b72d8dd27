"""XES, streamed into columns of text."""

from typing import IO
from xml.parsers import expat

import polars as pl


def read_xes(stream: IO[bytes]) -> pl.DataFrame:
    events: list[dict[str, str]] = []
    stack: list[dict[str, str] | None] = []
    trace: dict[str, str] = {}
    frames = []
    first = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal trace, first
        if tag == "event":
            events.append({})
            stack.append(events[-1])
        elif tag == "trace":
            trace, first = {}, len(events)
            stack.append(trace)
        else:
            if stack and stack[-1] is not None and "value" in attributes:
                stack[-1][attributes["key"]] = attributes["value"]
            stack.append(None)

    def end(tag: str) -> None:
        stack.pop()
        if tag == "trace":
            trace["case:concept:name"] = trace.pop("concept:name")
            for event in events[first:]:
                event.update(trace)
            if len(events) > 20_000:
                frames.append(pl.DataFrame(events, infer_schema_length=None))
                events.clear()

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.ParseFile(stream)
    return pl.concat([*frames, pl.DataFrame(events, infer_schema_length=None)], how="diagonal")

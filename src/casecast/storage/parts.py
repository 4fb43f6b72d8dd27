"""Between objects and stored parts. A part is `{kind, version, params, blobs}`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_protocol

import numpy as np

from casecast.errors import InputError

Part = dict[str, Any]
BLOB_TYPES = (bytes, dict[str, bytes])


@dataclass(frozen=True)
class Schema:
    """How the instances of one dataclass are stored."""

    kind: str
    version: int
    attributes: dict[str, str]  # by stored name
    cls: type

    @cached_property
    def types(self) -> dict[str, Any]:
        hints = get_type_hints(self.cls)
        return {name: hints[attribute] for name, attribute in self.attributes.items()}

    def section(self, name: str) -> str:
        return "blobs" if self.types[name] in BLOB_TYPES else "params"


SCHEMAS: dict[str, Schema] = {}
_BY_CLASS: dict[type, Schema] = {}


def stored[T: type](kind: str, names: str = "", version: int = 1) -> Callable[[T], T]:
    """Give a dataclass a stored form.

    `names` are the stored names of its fields, in the fields' order. Only `kind` and these reach
    the file, so the class and its fields may be renamed freely.
    """

    def register(cls: T) -> T:
        attributes = [field.name for field in fields(cls)]
        pairs = dict(zip(names.split(), attributes, strict=False))
        is_swapped = any(name != it and name in attributes for name, it in pairs.items())
        if is_swapped or not len(names.split()) == len(pairs) == len(attributes):
            raise TypeError(f'@stored("{kind}") needs a name for each of {attributes}, in order.')
        if kind in SCHEMAS:
            raise TypeError(f'The stored kind "{kind}" belongs to {SCHEMAS[kind].cls} already.')
        SCHEMAS[kind] = _BY_CLASS[cls] = Schema(kind, version, pairs, cls)
        return cls

    return register


def to_data(value: Any) -> Any:
    """Lists, dicts, scalars and bytes, with a part for each stored object."""
    if isinstance(value, np.generic):  # First, since NumPy's float64 is a float too.
        return value.item()
    if value is None or isinstance(value, str | int | float | bytes):
        return value
    if isinstance(value, tuple | list):
        return [to_data(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): to_data(item) for key, item in value.items()}
    if not (schema := _BY_CLASS.get(type(value))):
        raise InputError(
            f"The model cannot be saved: {value!r:.80} has no safe stored form, and casecast does "
            "not pickle. Train without it, or use the model in this process only."
        )
    part: Part = {"kind": schema.kind, "version": schema.version, "params": {}, "blobs": {}}
    for name, attribute in schema.attributes.items():
        part[schema.section(name)][name] = to_data(getattr(value, attribute))
    return part


def from_data(data: Any, wanted: Any) -> Any:
    """The value of the type `wanted` that `to_data` made the data from, or a `ValueError`."""
    origin, arguments = get_origin(wanted), get_args(wanted)
    match data:
        case {"kind": str(), "version": int(), "params": dict(), "blobs": dict()} if len(data) == 4:
            value = _from_part(data)
            choices = arguments if origin is Union else [wanted]
            if any(is_protocol(it) or it in type(value).__mro__ for it in choices):
                return value
        case _ if origin is Union:
            for choice in arguments:
                if _is_scalar(data, choice) or (get_origin(choice) and data is not None):
                    return from_data(data, choice)
        case list() if origin in (tuple, Sequence):
            is_fixed = origin is tuple and arguments[-1] is not ...
            types = arguments if is_fixed else arguments[:1] * len(data)
            return tuple(map(from_data, data, types, strict=True))
        case dict() if origin is dict:
            return {arguments[0](key): from_data(item, arguments[1]) for key, item in data.items()}
        case _ if _is_scalar(data, wanted):
            return int(data) if wanted is int else data
    raise ValueError(f"{data!r:.40} is of the wrong type")


def _from_part(part: Part) -> Any:
    kind, version = part["kind"], part["version"]
    if kind not in SCHEMAS or SCHEMAS[kind].version != version:
        raise ValueError(f'it has a part of the unknown kind "{kind}", version {version}')
    schema = SCHEMAS[kind]
    given = {(section, name) for section in ("params", "blobs") for name in part[section]}
    if wrong := given ^ {(schema.section(name), name) for name in schema.attributes}:
        fault = "an unknown" if min(wrong) in given else "no"
        raise ValueError(f'the part "{kind}" has {fault} field "{min(wrong)[1]}"')
    values = part["params"] | part["blobs"]
    return schema.cls(*(from_data(values[name], it) for name, it in schema.types.items()))


def _is_scalar(data: Any, wanted: Any) -> bool:
    if get_origin(wanted) is Literal:
        return data in get_args(wanted)
    if wanted in (int, float):
        return type(data) in (int, float) and (wanted is float or data.is_integer())
    return wanted in (str, bool, bytes, type(None)) and type(data) is wanted

"""What the classes of `warpt.records` have in common."""

from __future__ import annotations

import copy
import functools
import json
import keyword
from typing import (
    Any,
    Callable,
    Literal,
    NamedTuple,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from warpt import _display

_R = TypeVar("_R", bound="Record")
_Decoder = Callable[[Any], Any]


class Absence(NamedTuple):
    """Why a value is None."""

    reason: str
    """Such as `not_supported` or `permission_denied`."""
    detail: str
    """The same for people."""


class Record:
    """An object of warpt's JSON, with its keys as read-only attributes."""

    _data: dict[str, Any]

    absent: dict[str, Absence]
    """Why each value that is None was not measured."""

    def __init__(self, data: dict[str, Any]) -> None:
        own = vars(self)
        own["_data"] = data
        own["absent"] = {
            attribute_for(key): Absence(why["reason"], why["detail"])
            for key, why in data.get("absent", {}).items()
        }
        for name, key, decode in _fields_of(type(self)):  # type: ignore[arg-type]
            value = data.get(key)
            own[name] = decode(value) if decode and value is not None else value

    def to_dict(self) -> dict[str, Any]:
        """A fresh copy of what `--format json` prints."""
        return copy.deepcopy(self._data)

    def to_json(self) -> str:
        """The same as text, which `warpt.load`, `--baseline` and `warpt report` can read."""
        return json.dumps(self._data, indent=2) + "\n"

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"{type(self).__name__} is read-only; to_dict() gives a copy")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._data == other._data

    def __repr__(self) -> str:
        return _display.call_form(type(self).__name__, self._data)

    def _repr_html_(self) -> str:
        return _display.record_html(self._data)


class Document(Record):
    """A whole result. `str()` of it is what the command prints for people."""

    _screen: str

    def __init__(self, data: dict[str, Any], screen: str = "") -> None:
        super().__init__(data)
        vars(self)["_screen"] = screen

    def __str__(self) -> str:
        return _display.uncoloured(self._screen).rstrip("\n") or repr(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return _display.screen_html(self._screen) if self._screen else super()._repr_html_()


class Rows(list[_R]):
    """A list of records, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return _display.rows_html([record._data for record in self])


def attribute_for(key: str) -> str:
    """A key that Python reserves gets an underscore, as in `class_`."""
    return f"{key}_" if keyword.iskeyword(key) else key


@functools.cache
def _fields_of(kind: type[Record]) -> list[tuple[str, str, _Decoder | None]]:
    """Each attribute with its key. Types are looked at once, as a long history has many records."""
    common = get_type_hints(Document)
    return [
        (name, name[:-1] if attribute_for(name[:-1]) == name else name, _decoder_for(hint))
        for name, hint in get_type_hints(kind).items()
        if name not in common
    ]


def _decoder_for(kind: Any) -> _Decoder | None:
    """None for a value that is used as JSON has it."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is None:
        return kind if issubclass(kind, Record) else None
    if origin is Literal:
        return None
    inner = _decoder_for(arguments[1 if origin is dict else 0])
    if origin is Union:
        return inner
    if origin is dict:
        return (lambda items: {key: inner(item) for key, item in items.items()}) if inner else dict
    if inner:
        rows = Rows if isinstance(inner, type) and issubclass(inner, Record) else list
        return lambda items: rows(map(inner, items)) if items else []
    return list

"""Between the objects that Pydantic makes of a tool's arguments and the JSON that a policy reads."""

import json
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import PurePath
from re import Pattern
from typing import Any
from uuid import UUID

from pydantic import AnyUrl, BaseModel, RootModel, SecretStr
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from ._json import JsonObject

_WRITTEN_AS_TEXT = (
    date,
    time,
    timedelta,
    UUID,
    PurePath,
    Pattern,
    AnyUrl,
    IPv4Address,
    IPv4Network,
    IPv6Address,
    IPv6Network,
)


class Unfit(Exception):
    """A redaction cannot be put back into what was parsed. The tool has not started."""

    def __init__(self) -> None:
        super().__init__("An argument had to be redacted, and no longer fits its type.")


@dataclass(frozen=True)
class ParsedArgs:
    values: Mapping[str, Any]
    # The schema's fields. None for a tool that takes whatever it is given.
    declared: Mapping[str, FieldInfo] | None = None

    def as_json(self) -> JsonObject:
        """Not `model_dump`, which masks secrets, leaves out excluded fields and obeys custom serializers."""
        return {
            self._name_in_json(name): _as_json(value)
            for name, value in self.values.items()
            if not self._is_left_out(name)
        }

    def changes(self, checked: JsonObject) -> dict[str, Any]:
        """What must be replaced so that the tool runs with the args that were allowed."""
        # A default of the policy's, for an argument that the tool does not have, is nothing to the tool.
        names = [*self.values, *(checked if self.declared is None else self.declared)]
        try:
            return {
                name: _fitted(self.values.get(name), checked[key])
                for name in names
                if (key := self._name_in_json(name)) in checked
                and (name not in self.values or _as_json(self.values[name]) != checked[key])
            }
        except Exception as error:
            # A class's own constructor may refuse the new value.
            raise Unfit from error

    def _name_in_json(self, name: str) -> str:
        field = (self.declared or {}).get(name)
        return field.alias if field and field.alias else name

    def _is_left_out(self, name: str) -> bool:
        """`note: str | None = None` is how Python says that an argument may be missing."""
        field = (self.declared or {}).get(name)
        return field is not None and field.default is None and self.values[name] is None


def args_of(model: BaseModel) -> ParsedArgs:
    return ParsedArgs(dict(model), type(model).model_fields)


def _attributes_of(value: Any) -> ParsedArgs:
    return ParsedArgs({field.name: getattr(value, field.name) for field in fields(value)})


def _as_json(value: object) -> Any:
    """What it does not know stays as it is, for the client to refuse."""
    match value:
        case RootModel():
            return _as_json(value.root)
        case BaseModel():
            return args_of(value).as_json()
        case Enum():
            return _as_json(value.value)
        case SecretStr():
            return value.get_secret_value()
        case Decimal():
            return float(value) if Decimal(repr(float(value))) == value else str(value)
        case Mapping():
            members = {_key_in_json(key): _as_json(member) for key, member in value.items()}
            # Of two keys that are written alike, the policy would see only one.
            return members if len(members) == len(value) else value
        case bytes():
            with suppress(UnicodeDecodeError):
                return value.decode()
            return value
        case list() | tuple() | set() | frozenset() | deque():
            return [_as_json(item) for item in value]
        case _ if is_dataclass(value):
            return _attributes_of(value).as_json()
        case _:
            return to_jsonable_python(value) if isinstance(value, _WRITTEN_AS_TEXT) else value


def _key_in_json(key: object) -> object:
    """Pydantic makes numbers, enums and dates of the text that JSON has for keys."""
    plain = _as_json(key)
    return json.dumps(plain) if isinstance(plain, int | float) else plain if isinstance(plain, str) else key


def _fitted(parsed: Any, checked: object) -> Any:
    """The value of `parsed`'s type that stands for `checked`."""
    if _as_json(parsed) == checked:
        return parsed
    match parsed, checked:
        case BaseModel(), dict(members) if not isinstance(parsed, RootModel):
            return parsed.model_copy(update=args_of(parsed).changes(members))
        case dict(), dict(members):
            keys = {_key_in_json(key): key for key in parsed}
            return {
                (key := keys.get(name, name)): _fitted(parsed.get(key), member)
                for name, member in members.items()
            }
        case ((list() | tuple() | set() | frozenset() | deque()), list(items)) if len(parsed) == len(items):
            # A named tuple's constructor takes its members one by one.
            return getattr(parsed, "_make", type(parsed))(map(_fitted, parsed, items))
        case _, dict(members) if is_dataclass(type(parsed)):
            return replace(parsed, **_attributes_of(parsed).changes(members))
        case _ if parsed is None or type(parsed) is str:
            return checked
        case _:
            raise Unfit

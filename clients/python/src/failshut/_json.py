"""JSON that means the same to every reader. Anything else is refused, on its way out and on its way in."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._protocol import REQUEST_MAX_BYTES, REQUEST_MAX_DEPTH

JsonObject = dict[str, Any]

TOO_LARGE = f"The request is larger than {REQUEST_MAX_BYTES} bytes."
_MAX_SAFE_INTEGER = 2**53 - 1
_SURROGATE = re.compile("[\ud800-\udfff]")


class Unusable(Exception):
    """A value or an option cannot be used. The message names the cause and never quotes the value."""


@dataclass(frozen=True)
class Limits:
    max_bytes: int
    max_depth: int


REQUEST_LIMITS = Limits(REQUEST_MAX_BYTES, REQUEST_MAX_DEPTH)


def copy_as_json(value: object, *path: str, limits: Limits = REQUEST_LIMITS) -> Any:
    """A copy that survives JSON unchanged. Raises for what `json.dumps` would alter or let through."""
    return _Copier(list(path), limits).copy(value)


def encode(body: JsonObject) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


def parse_strictly(data: bytes, limits: Limits) -> Any:
    """Raises for JSON that two parsers could read differently."""
    # Given bytes, `loads` would also take UTF-16 and UTF-32.
    return copy_as_json(json.loads(data.decode("utf-8-sig"), object_pairs_hook=_unique), limits=limits)


def quoted(text: str) -> str:
    """Other people's text for a message: printable, short and in backticks."""
    shown = "".join(c if c.isprintable() else f"\\u{{{ord(c):x}}}" for c in text[:80])
    return f"`{shown}…`" if len(text) > 80 else f"`{shown}`"


def _unique(pairs: list[tuple[str, Any]]) -> JsonObject:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise Unusable("The JSON has an object with a duplicate key.")
    return members


@dataclass
class _Copier:
    path: list[str]
    limits: Limits
    # Fewer bytes than the JSON will take, counted so that a huge value is refused early.
    size: int = 0

    def copy(self, value: object) -> Any:
        self.size += len(value) if isinstance(value, str) else 1
        if self.size > self.limits.max_bytes:
            raise Unusable(TOO_LARGE)
        if value is None or isinstance(value, bool):
            return value
        # The base class's own conversion, so that a subclass cannot show one value and act as another.
        if isinstance(value, str):
            return self._text(str.__str__(value))
        if isinstance(value, int):
            return self._number(int.__int__(value))
        if isinstance(value, float):
            return self._number(float.__float__(value))
        if len(self.path) >= self.limits.max_depth:
            raise self._refusal(f"is circular or more than {self.limits.max_depth} levels deep")
        if isinstance(value, list | tuple):
            return [self._member(str(index), item) for index, item in enumerate(value)]
        if isinstance(value, Mapping):
            return {(name := self._key(key)): self._member(name, item) for key, item in value.items()}
        raise self._refusal(f"is an instance of {quoted(type(value).__name__)}")

    def _member(self, name: str, value: object) -> Any:
        self.path.append(name)
        copied = self.copy(value)
        self.path.pop()
        return copied

    def _key(self, key: object) -> Any:
        if not isinstance(key, str):
            raise self._refusal("has a key that is not a string")
        return self.copy(key)

    def _text(self, text: str) -> str:
        if not text.isascii() and _SURROGATE.search(text):
            raise self._refusal("has a lone surrogate")
        return text

    def _number(self, number: float) -> float:
        # From 1e21 up, a float reads and writes as a float everywhere.
        if abs(number) > _MAX_SAFE_INTEGER and (isinstance(number, int) or abs(number) < 1e21):
            raise self._refusal("is an integer past 2^53")
        if not math.isfinite(number):
            raise self._refusal(f"is {number}")
        return number or abs(number)  # The service reads -0.0 as 0.

    def _refusal(self, problem: str) -> Unusable:
        # Keys inside a result are part of what is being held back.
        held = self.path[:1] == ["result"]
        place = "A value in the result" if held else quoted(".".join(self.path) or "request")
        return Unusable(f"{place} {problem}, which JSON cannot carry unchanged.")

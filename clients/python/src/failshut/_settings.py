"""A client's options, checked once and with their defaults filled in."""

import os
import re
import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from ._decision import Decision, Request
from ._protocol import DEFAULT_PORT, MAX_TIMEOUT_MS

Token = str | Callable[[], str | Awaitable[str]]
OnDecision = Callable[[Decision, Request], object]


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    authority: str
    prefix: str
    tls: ssl.SSLContext | None


@dataclass(frozen=True)
class Settings:
    address: Address
    token: Token | None = field(repr=False)
    timeout: float
    on_decision: OnDecision | None


def read_settings(
    url: str | None, token: Token | None, timeout: float, ca: str | None, on_decision: OnDecision | None
) -> Settings:
    """Raises a ValueError that names the first bad option."""
    if url is None:
        url = os.environ.get("FAILSHUT_URL") or f"http://127.0.0.1:{DEFAULT_PORT}"
    if token is None:
        token = os.environ.get("FAILSHUT_TOKEN") or None
    demand(
        token is None or callable(token) or is_token(token),
        "`token` (or FAILSHUT_TOKEN) must be visible ASCII without spaces, or a function that gives that.",
    )
    demand(
        isinstance(timeout, int | float) and 1 <= timeout * 1000 <= MAX_TIMEOUT_MS,
        f"`timeout` must be a number of seconds from 0.001 to {MAX_TIMEOUT_MS // 1000}.",
    )
    demand(
        ca is None or (isinstance(ca, str) and "-----BEGIN " in ca),
        "`ca` must be the text of PEM certificates, not the name of a file.",
    )
    demand(on_decision is None or callable(on_decision), "`on_decision` must be a function.")
    return Settings(_read_address(str(url), ca), token, timeout, on_decision)


def is_token(token: object) -> bool:
    """Whether text fits in a header. Space around it, such as a file's last line break, does not count."""
    return isinstance(token, str) and re.fullmatch("[!-~]+", token.strip()) is not None


def demand(condition: bool, message: str) -> None:
    if not condition:
        raise ValueError(message)


# The messages never quote the URL, which may hold a password.
def _read_address(url: str, ca: str | None) -> Address:
    not_a_url = "`url` (or FAILSHUT_URL) must be a URL that starts with http:// or https://."
    try:
        parts = urlsplit(url.strip())
        port, authority = parts.port, parts.netloc.encode("idna").decode()
    except ValueError:
        raise ValueError(not_a_url) from None
    if parts.scheme not in ("http", "https") or not parts.hostname or port == 0:
        raise ValueError(not_a_url)
    demand(
        "@" not in authority and not parts.query and not parts.fragment,
        "`url` (or FAILSHUT_URL) must have no credentials, query or fragment. Pass a credential as `token`.",
    )
    tls = ssl.create_default_context(cadata=ca) if parts.scheme == "https" else None
    prefix = quote(parts.path.rstrip("/"), safe="/%:@!$&'()*+,;=")
    return Address(parts.hostname, port or (443 if tls else 80), authority, prefix, tls)

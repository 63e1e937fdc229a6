"""HTTP to a ResourceManager: authentication, standbys and time-outs."""

import math
import re
import time
from collections.abc import Sequence
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from optplan.core.errors import InputError
from optplan.core.extras import needing_extra
from optplan.formats.places import quote

API = "/ws/v1/cluster"
# Whom a server without an authentication filter takes everybody for.
STATIC_USER = "dr.who"

_ATTEMPTS = 4
_PAUSE_SECONDS = 1.0
_LONGEST_MESSAGE = 600
_CAUSES_SHOWN = 20
_STANDBY_TEXTS = ("This is standby RM", "Can not find any active RM")
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)


class ServerError(Exception):
    """The server cannot be reached, refuses a call, or does not hold what it should."""


class RefusedError(ServerError):
    """The server has answered a call with an error."""


def complaint(headline: str, causes: Sequence[str]) -> ServerError:
    more = [f"  and {len(causes) - _CAUSES_SHOWN:,} more"] if len(causes) > _CAUSES_SHOWN else []
    return ServerError("\n".join([headline, *(f"  {cause}" for cause in causes[:_CAUSES_SHOWN]), *more]))


class Connection:
    """`urls` has the address of a ResourceManager, or those of all in one cluster with commas between them."""

    def __init__(self, urls: str, user: str, kerberos: bool, timeout: float) -> None:
        if not (timeout > 0 and math.isfinite(timeout)):
            raise InputError(f"the time-out must be a number of seconds above 0, not {timeout:g}")
        self.addresses = [_address(url.strip()) for url in urls.split(",")]
        self.user, self._kerberos = user, kerberos
        self._hosts = {httpx.URL(address).host for address in self.addresses}
        # The header gets a POST past the filter against cross-site requests, where that is on.
        headers = {"Accept": "application/json", "X-XSRF-Header": "optplan"}
        self._client = httpx.Client(headers=headers, timeout=min(timeout, 1e6), auth=_spnego() if kerberos else None)
        self._clock_lead = 0.0

    def close(self) -> None:
        self._client.close()

    def now(self) -> int:
        """By the server's clock as its last reply gave it, which is to the second."""
        return int((time.time() + self._clock_lead) * 1000)

    def get(self, path: str, query: dict[str, str] | None = None) -> Any:
        return _content(self._exchange("GET", path, query or {}, None, self.user))

    def post(self, path: str, body: dict[str, Any] | None, user: str) -> Any:
        """Sent again only where it is certain that no server has acted on it."""
        return _content(self._exchange("POST", path, {}, body, user))

    def known_as(self, user: str) -> str:
        """Whom the server takes us for when we call as `user`. Its cookie says so."""
        reply = self._exchange("GET", f"{API}/metrics", {}, None, user)
        _content(reply)
        found = re.search(r'hadoop\.auth="?u=(.+?)&p=.*&t=(\w+)', "\n".join(reply.headers.get_list("set-cookie")))
        if not found:
            return STATIC_USER
        # A header cannot spell every name. An owner has the short one, as of a principal `name/host@REALM`.
        return re.split("[/@]", user if found[2] == "simple" else found[1])[0]

    def _exchange(self, method: str, path: str, query: dict[str, str], body: object, user: str) -> httpx.Response:
        query = query if self._kerberos else query | {"user.name": user}
        faults: dict[str, str] = {}
        for attempt in range(_ATTEMPTS):
            time.sleep(attempt * _PAUSE_SECONDS)
            waiting = list(self.addresses)
            for address in waiting:
                self._client.cookies.clear()  # the cookie of one user would outrank the name of the next
                try:
                    reply = self._client.request(method, address + path, params=query, json=body)
                except httpx.RequestError as error:
                    cause = "no reply within the time-out" if isinstance(error, httpx.TimeoutException) else str(error)
                    if method != "GET" and not isinstance(error, _NEVER_SENT):
                        raise ServerError(f"{address}: {cause}; the call may or may not have been made") from None
                    faults[address] = cause
                    continue
                if not _is_standby(reply):
                    self._note(address, reply)
                    return reply
                faults[address] = "it is on standby, and leads to no active ResourceManager"
                if reply.has_redirect_location and len(waiting) < len(self.addresses) + _ATTEMPTS:
                    active = self._redirected(address, path, reply)
                    waiting += [active] * (active not in waiting)
        raise ServerError("\n".join(f"{address}: {fault}" for address, fault in faults.items()))

    def _redirected(self, address: str, path: str, reply: httpx.Response) -> str:
        """The address to go on to. Of the redirect nothing else is used, least of all its query."""
        target = reply.url.join(reply.headers["location"])
        active = str(target.copy_with(query=None, fragment=None)).removesuffix(path)
        if not target.path.endswith(path) or target.userinfo or target.scheme not in ("http", "https"):
            fault = "which is not the same call on another ResourceManager"
        elif (reply.url.scheme, target.scheme) == ("https", "http"):
            fault = "which is not encrypted"
        elif self._kerberos and target.host not in self._hosts:
            fault = "and Kerberos tickets go only to the hosts that you name; add its address after a comma"
        else:
            return active
        raise ServerError(f"{address} redirects to {quote(active)}, {fault}")

    def _note(self, address: str, reply: httpx.Response) -> None:
        self.addresses = list(dict.fromkeys([address, *self.addresses]))
        try:
            self._clock_lead = parsedate_to_datetime(reply.headers.get("date", "")).timestamp() - time.time()
        except ValueError:
            self._clock_lead = 0.0


def _address(text: str) -> str:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if "@" in text:
        raise InputError("the address may hold no user or password; use --user or --kerberos")
    if url.scheme not in ("http", "https") or not url.host or url.query or (url.port or 0) > 65535:
        raise InputError(f"{quote(text)} is not the address of a ResourceManager; write one as http://HOST:8088")
    # What a browser shows, or the manual gives, has more than the address.
    return re.sub(r"(?<!/)(/ws/v1/cluster|/cluster|/ui2)(/.*)?$", "", str(url.copy_with(fragment=None))).rstrip("/")


def _spnego() -> httpx.Auth:
    with needing_extra("kerberos", "Kerberos"):
        from httpx_gssapi import HTTPSPNEGOAuth  # type: ignore[import-not-found, import-untyped, unused-ignore]
    auth: httpx.Auth = HTTPSPNEGOAuth()
    return auth


def _is_standby(reply: httpx.Response) -> bool:
    """Once it has tired of redirecting, a standby answers 200 with plain text."""
    return reply.is_redirect or (reply.is_success and reply.text.lstrip().startswith(_STANDBY_TEXTS))


def _content(reply: httpx.Response) -> Any:
    place = reply.url.copy_with(query=None)
    try:
        content = reply.json() if reply.content.strip() else None
    except (ValueError, RecursionError):
        if reply.is_success:
            raise ServerError(f"{place}: the reply is not JSON; is this a ResourceManager's web address?") from None
        content = None
    if reply.is_success:
        return content
    remote = content.get("RemoteException") if isinstance(content, dict) else None
    if isinstance(remote, dict):
        message = re.sub(r"\b(?:[a-z]+\.)+\w*Exception: ", "", str(remote.get("message") or remote.get("exception")))
        raise RefusedError(f"the server refuses ({reply.status_code}): {' '.join(message.split())[:_LONGEST_MESSAGE]}")
    advice = ""
    if reply.status_code in (401, 403):
        advice = "; if it uses Kerberos, run kinit and pass --kerberos"
    raise RefusedError(f"{place}: HTTP {reply.status_code} {reply.reason_phrase}{advice}")

"""What the sync and the async client share: all of a request but the waiting."""

import json
import random
import re
import uuid
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, TypedDict, TypeVar
from urllib.parse import quote

import httpx

from ._errors import CoveyError, CoveyWarning

Row = TypeVar("Row")

PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
# A caller that is told to wait longer would rather hear of it.
LONGEST_RETRY_AFTER_S = 60
FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 8
# A tool that is invoked over HTTP may take minutes.
TIMEOUT = httpx.Timeout(600, connect=10)
# Covey writes to a stream at least every 10 s, so a connection that is silent for this long is dead.
STREAM_TIMEOUT = httpx.Timeout(60, connect=10)


class Page(TypedDict, Generic[Row]):
    data: list[Row]
    next: str | None


@dataclass(frozen=True)
class Call:
    """One request, as a generated method describes it."""

    line: str
    path: Sequence[str] = ()
    json: object = None
    content: str | bytes | None = None
    media_type: str | None = None
    query: Mapping[str, Any] = field(default_factory=dict)
    # "always" does no harm when it arrives twice. "refused" is sent again only after a 429.
    retry: Literal["always", "keyed", "refused"] = "always"
    key: str | None = None

    def after(self, place: str | None) -> "Call":
        return replace(self, query={**self.query, "after": place}) if place else self


@dataclass(frozen=True)
class Settings:
    url: str
    headers: Mapping[str, str] = field(repr=False)
    retries: int

    def request(self, http: httpx.Client | httpx.AsyncClient, call: Call, stream: bool) -> httpx.Request:
        method, template = call.line.split(" ")
        values = iter(call.path)
        headers = dict(self.headers)
        check_user(headers)
        if call.media_type:
            headers["content-type"] = call.media_type
        if call.retry == "keyed":
            headers["idempotency-key"] = call.key or str(uuid.uuid4())
        return http.build_request(
            method,
            self.url + re.sub(r"\{\w+\}", lambda _: segment(next(values)), template),
            params={name: value for name, value in call.query.items() if value is not None},
            headers=headers,
            json=call.json,
            content=call.content,
            timeout=STREAM_TIMEOUT if stream else httpx.USE_CLIENT_DEFAULT,
        )

    def pause_or_raise(self, call: Call, failure: httpx.Response | httpx.TransportError, failures: int) -> float:
        """Gives the seconds to wait before the request is sent again. If it may not be, this raises the failure."""
        response = failure if isinstance(failure, httpx.Response) else None
        pause = pause_after(response, call, failures) if failures < self.retries else None
        if pause is not None:
            return pause
        if isinstance(failure, httpx.Response):
            raise refusal_of(failure)
        raise CoveyError(0, "connection", f"No answer came from {self.url}.") from failure


def settings_of(url: str, key: str, headers: Mapping[str, str] | None, retries: int) -> Settings:
    if not re.match("https?://", url):
        raise ValueError("A Covey client needs a url that starts with http:// or https://.")
    # httpx's own error for a header that cannot be sent would show the key.
    if not re.fullmatch(r"\s*[!-~]+\s*", key):
        raise ValueError("A Covey client needs a key, on one line.")
    return Settings(url.rstrip("/"), {**(headers or {}), "authorization": f"Bearer {key.strip()}"}, retries)


def check_user(headers: Mapping[str, str]) -> None:
    # A header loses the white space around its value, so the user "ann " would act as "ann".
    if any(name.lower() == "x-covey-user" and not re.fullmatch("[!-~]+", id) for name, id in headers.items()):
        raise ValueError("A user's id has only ASCII letters, digits and signs. Percent-encode other text.")


def segment(value: str) -> str:
    # A URL would lose such a segment, and so name another route.
    if value in ("", ".", ".."):
        raise ValueError(f"{value!r} is not an id or a name.")
    return quote(value, safe="")


def backoff(failures: int) -> float:
    """The pause after so many failures in a row. It is partly random, so that clients do not all come back at once."""
    return min(FIRST_PAUSE_S * 2.0 ** min(failures, 10), LONGEST_PAUSE_S) * random.uniform(0.5, 1)


def pause_after(response: httpx.Response | None, call: Call, failures: int) -> float | None:
    if call.retry == "refused" and (response is None or response.status_code != 429):
        return None
    if response is None:
        return backoff(failures)
    if response.status_code not in PASSING_STATUSES or response.headers.get("x-should-retry") == "false":
        return None
    header = response.headers.get("retry-after", "")
    asked = int(header) if header.isdigit() else 0
    return None if asked > LONGEST_RETRY_AFTER_S else max(asked, backoff(failures))


def refusal_of(response: httpx.Response) -> CoveyError:
    status = response.status_code
    try:
        error = response.json()["error"]
        return CoveyError(status, error["type"], error["message"])
    except (ValueError, LookupError, TypeError):
        # A proxy in front of Covey may answer in any format.
        return CoveyError(status, "http", f"The service answered HTTP {status}.")


def warn(listed: Sequence[Mapping[str, str]]) -> None:
    for warning in listed:
        warnings.warn(f"{warning['path']}: {warning['message']}", CoveyWarning, stacklevel=2)


def accepted(response: httpx.Response) -> httpx.Response:
    warn(json.loads(response.headers.get("x-covey-warnings", "[]")))
    return response


def result_of(response: httpx.Response) -> Any:
    if not response.content:
        return None
    result = response.json()
    warn(result.get("warnings", ()))
    return result

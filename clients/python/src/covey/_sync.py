# Generated from _async.py by `npm run generate`. Do not edit it.
import time
import copy
from collections.abc import Iterator, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

import httpx
from httpx_sse import EventSource

from ._call import TIMEOUT, Call, Page, Row, accepted, backoff, result_of, settings_of

Event = TypeVar("Event")


class Pages(Generic[Row]):
    """A list. A loop with `for` gives its rows, and reads each page when it is needed."""

    def __init__(self, read: Callable[[str | None], Page[Row]]) -> None:
        self._read = read

    def page(self) -> Page[Row]:
        """The first page alone. Pass its `next` as `after` for the one that follows."""
        return self._read(None)

    def __iter__(self) -> Iterator[Row]:
        page = self._read(None)
        for row in page["data"]:
            yield row
        while page["next"] is not None:
            page = self._read(page["next"])
            for row in page["data"]:
                yield row


class Events(Generic[Event]):
    """A stream that connects again from where it was. It is connected inside `with`."""

    def __init__(self, connect: Callable[[str | None], httpx.Response]) -> None:
        self._connect = connect
        self._response: httpx.Response | None = None
        self.last_event_id: str | None = None
        """Pass it as `after` to go on from here in another stream."""

    def __enter__(self) -> Self:
        self._response = self._connect(self.last_event_id)
        self.last_event_id = self.last_event_id or self._response.headers.get("x-covey-event-id")
        return self

    def __exit__(self, *_: object) -> None:
        response, self._response = self._response, None
        if response:
            response.close()

    def __iter__(self) -> Iterator[Event]:
        if not self._response:
            raise RuntimeError("Follow events inside `with`.")
        fruitless = 0
        while self._response:
            with suppress(httpx.TransportError):
                for event in EventSource(self._response).iter_sse():
                    self.last_event_id = event.id or self.last_event_id
                    if event.data:
                        fruitless = 0
                        yield event.json()
            self.__exit__()
            time.sleep(backoff(fruitless))
            fruitless += 1
            self.__enter__()


class Transport:
    """Sends requests, and sends them again where that is safe."""

    def __init__(
        self,
        url: str,
        key: str,
        *,
        headers: Mapping[str, str] | None = None,
        retries: int = 5,
        http: httpx.Client | None = None,
    ) -> None:
        self._settings = settings_of(url, key, headers, retries)
        self._http = http or httpx.Client(timeout=TIMEOUT)
        self._owns_http = http is None

    def _with_headers(self, headers: Mapping[str, str]) -> Self:
        """The same client, on the same connections, with more headers."""
        other = copy.copy(self)
        other._settings = replace(self._settings, headers={**self._settings.headers, **headers})
        other._owns_http = False
        return other

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _download(self, call: Call, stream: bool = False) -> httpx.Response:
        request = self._settings.request(self._http, call, stream)
        failures = 0
        while True:
            try:
                response = self._http.send(request, stream=stream)
                if response.is_success:
                    return accepted(response)
                response.read()
                pause = self._settings.pause_or_raise(call, response, failures)
            except httpx.TransportError as error:
                pause = self._settings.pause_or_raise(call, error, failures)
            time.sleep(pause)
            failures += 1

    def _json(self, call: Call) -> Any:
        return result_of(self._download(call))

    def _pages(self, call: Call) -> Pages[Any]:
        return Pages(lambda after: self._json(call.after(after)))

    def _events(self, call: Call) -> Events[Any]:
        return Events(lambda after: self._download(call.after(after), stream=True))

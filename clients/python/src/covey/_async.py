import asyncio
import copy
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Generic, Self, TypeVar

import httpx
from httpx_sse import EventSource

from ._call import TIMEOUT, Call, Page, Row, accepted, backoff, result_of, settings_of

Event = TypeVar("Event")


class AsyncPages(Generic[Row]):
    """A list. A loop with `async for` gives its rows, and reads each page when it is needed."""

    def __init__(self, read: Callable[[str | None], Awaitable[Page[Row]]]) -> None:
        self._read = read

    async def page(self) -> Page[Row]:
        """The first page alone. Pass its `next` as `after` for the one that follows."""
        return await self._read(None)

    async def __aiter__(self) -> AsyncIterator[Row]:
        page = await self._read(None)
        for row in page["data"]:
            yield row
        while page["next"] is not None:
            page = await self._read(page["next"])
            for row in page["data"]:
                yield row


class AsyncEvents(Generic[Event]):
    """A stream that connects again from where it was. It is connected inside `async with`."""

    def __init__(self, connect: Callable[[str | None], Awaitable[httpx.Response]]) -> None:
        self._connect = connect
        self._response: httpx.Response | None = None
        self.last_event_id: str | None = None
        """Pass it as `after` to go on from here in another stream."""

    async def __aenter__(self) -> Self:
        self._response = await self._connect(self.last_event_id)
        self.last_event_id = self.last_event_id or self._response.headers.get("x-covey-event-id")
        return self

    async def __aexit__(self, *_: object) -> None:
        response, self._response = self._response, None
        if response:
            await response.aclose()

    async def __aiter__(self) -> AsyncIterator[Event]:
        if not self._response:
            raise RuntimeError("Follow events inside `async with`.")
        fruitless = 0
        while self._response:
            with suppress(httpx.TransportError):
                async for event in EventSource(self._response).aiter_sse():
                    self.last_event_id = event.id or self.last_event_id
                    if event.data:
                        fruitless = 0
                        yield event.json()
            await self.__aexit__()
            await asyncio.sleep(backoff(fruitless))
            fruitless += 1
            await self.__aenter__()


class AsyncTransport:
    """Sends requests, and sends them again where that is safe."""

    def __init__(
        self,
        url: str,
        key: str,
        *,
        headers: Mapping[str, str] | None = None,
        retries: int = 5,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        self._settings = settings_of(url, key, headers, retries)
        self._http = http or httpx.AsyncClient(timeout=TIMEOUT)
        self._owns_http = http is None

    def _with_headers(self, headers: Mapping[str, str]) -> Self:
        """The same client, on the same connections, with more headers."""
        other = copy.copy(self)
        other._settings = replace(self._settings, headers={**self._settings.headers, **headers})
        other._owns_http = False
        return other

    async def close(self) -> None:
        if self._owns_http:
            await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _download(self, call: Call, stream: bool = False) -> httpx.Response:
        request = self._settings.request(self._http, call, stream)
        failures = 0
        while True:
            try:
                response = await self._http.send(request, stream=stream)
                if response.is_success:
                    return accepted(response)
                await response.aread()
                pause = self._settings.pause_or_raise(call, response, failures)
            except httpx.TransportError as error:
                pause = self._settings.pause_or_raise(call, error, failures)
            await asyncio.sleep(pause)
            failures += 1

    async def _json(self, call: Call) -> Any:
        return result_of(await self._download(call))

    def _pages(self, call: Call) -> AsyncPages[Any]:
        return AsyncPages(lambda after: self._json(call.after(after)))

    def _events(self, call: Call) -> AsyncEvents[Any]:
        return AsyncEvents(lambda after: self._download(call.after(after), stream=True))

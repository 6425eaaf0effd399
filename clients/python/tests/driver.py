"""Lets the scenarios in test/clients use this package: each line of stdin is a command, and gets one line back."""

import asyncio
import inspect
import json
import re
import sys
import threading
import warnings
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import httpx
from pydantic import BaseModel, field_validator

import covey
from covey.types import ToolCall

IS_ASYNC = sys.argv[1] == "async"


class Author(BaseModel):
    name: str


class Review(BaseModel):
    stars: int
    day: date
    author: Author

    @field_validator("stars")
    @classmethod
    def is_not_three(cls, stars: int) -> int:
        if stars == 3:
            raise ValueError("take a side")
        return stars


class FindOrder(BaseModel):
    number: str


def find_order(args: FindOrder, call: ToolCall) -> dict[str, str | None]:
    if args.number == "missing":
        raise covey.ToolError("There is no such order.")
    if args.number == "crash":
        raise RuntimeError("password=hunter2")
    return {"number": args.number, "owner": call.get("user")}


async def find_order_async(args: FindOrder, call: ToolCall) -> dict[str, str | None]:
    return find_order(args, call)


def snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name)


async def settled(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


class Driver:
    def __init__(self) -> None:
        self.client: Any = None
        self.events: Any = None
        self.iterator: Any = None
        self.deferred: list[str] = []

    async def connect(self, url: str, key: str, retries: int) -> None:
        earlier = self.client
        self.client = (covey.AsyncCovey if IS_ASYNC else covey.Covey)(url, key, retries=retries)
        if earlier:
            await settled(earlier.close())

    async def call(self, method: str, args: list[Any], options: dict[str, Any]) -> Any:
        client = self.client.for_user(options.pop("forUser")) if "forUser" in options else self.client
        if "idempotencyKey" in options:
            options["idempotency_key"] = options.pop("idempotencyKey")
        if options.pop("asReview", False):
            options["schema"] = Review
        first_page = options.pop("firstPage", False)
        result = await settled(getattr(client, snake_case(method))(*args, **options))
        match result:
            case covey.Pages() | covey.AsyncPages() if first_page:
                return await settled(result.page())
            case covey.Pages():
                return list(result)
            case covey.AsyncPages():
                return [row async for row in result]
            case covey.Events():
                self.events, self.iterator = result, iter(result.__enter__())
            case covey.AsyncEvents():
                self.events, self.iterator = result, aiter(await result.__aenter__())
            case httpx.Response():
                return result.text
            case Review():
                return {"stars": result.stars, "year": result.day.year, "author": result.author.name}
            case _:
                return result
        return None

    async def next_event(self) -> Any:
        return await anext(self.iterator) if IS_ASYNC else next(self.iterator)

    async def close_events(self) -> Any:
        await settled(self.events.__aexit__() if IS_ASYNC else self.events.__exit__())
        return self.events.last_event_id

    async def serve_tools(self, secret: str) -> str:
        tools = covey.Tools(secret)
        tools.add(find_order_async if IS_ASYNC else find_order, "find_order")

        @tools.add
        def refund(args: dict[str, Any], call: ToolCall) -> object:
            self.deferred.append(call["callId"])
            return covey.LATER

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["content-length"]))
                reply = (
                    asyncio.run(tools.handle_async(body, self.headers))
                    if IS_ASYNC
                    else tools.handle(body, self.headers)
                )
                self.send_response(reply.status)
                self.end_headers()
                self.wfile.write(reply.body)

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    async def take_deferred(self) -> str | None:
        return self.deferred.pop() if self.deferred else None

    async def verify_callback(self, body: str, headers: dict[str, str], secret: str) -> object:
        return covey.verify_callback(body, headers, secret)


async def main() -> None:
    driver = Driver()
    while line := await asyncio.to_thread(sys.stdin.readline):
        command, *args = json.loads(line)
        answer: dict[str, object]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                answer = {"value": await getattr(driver, snake_case(command))(*args)}
            except Exception as error:
                answer = {"error": {**vars(error), "name": type(error).__name__, "message": str(error)}}
        answer["warnings"] = [str(it.message) for it in caught if it.category is covey.CoveyWarning]
        print(json.dumps(answer, default=str), flush=True)


asyncio.run(main())

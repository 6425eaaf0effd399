import asyncio
import inspect
import json
import logging
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Final, NamedTuple, Protocol, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from standardwebhooks import Webhook, WebhookVerificationError

from ._errors import SignatureError, ToolError
from .types import CapReached, TaskEnded, ToolCall

Tool = TypeVar("Tool", bound=Callable[[Any, ToolCall], object])

LATER: Final = object()
"""A tool returns it to give its result later, with `finish_tool_call`."""

logger = logging.getLogger("covey")


class Headers(Protocol):
    """A dict, or a web framework's headers."""

    def items(self) -> Iterable[tuple[str, str]]: ...


class Reply(NamedTuple):
    """What to answer. Flask takes it as it is, and FastAPI as `Response(*reply)`."""

    body: bytes
    status: int


def verified(webhook: Webhook, body: bytes | str, headers: Headers) -> Any:
    try:
        return webhook.verify(body, dict(headers.items()))
    except WebhookVerificationError as error:
        raise SignatureError(f"{error}.") from None


def verify_callback(body: bytes | str, headers: Headers, secret: str) -> TaskEnded | CapReached:
    """The body of a request to a `callbackUrl` or a `capCallbackUrl`, if its signature is good."""
    callback: TaskEnded | CapReached = verified(Webhook(secret), body, headers)
    return callback


class UnknownToolError(ToolError):
    pass


def reply_of(result: object) -> Reply:
    if result is LATER:
        return Reply(b"", 202)
    return Reply(result.encode() if isinstance(result, str) else to_json(result), 200)


def failure_of(error: Exception) -> Reply:
    for kind, status in ((SignatureError, 401), (UnknownToolError, 404), (ToolError, 422)):
        if isinstance(error, kind):
            return Reply(str(error).encode(), status)
    logger.error("A tool failed", exc_info=error)
    return Reply(b"The tool failed. The app's log has the cause.", 500)


class Tools:
    """Serves the `url` of the tools under `tools.http`. It runs a tool only for a request that Covey has signed."""

    def __init__(self, secret: str) -> None:
        self._webhook = Webhook(secret)
        self._tools: dict[str, tuple[Callable[[Any, ToolCall], object], TypeAdapter[Any]]] = {}

    def add(self, tool: Tool, name: str | None = None) -> Tool:
        """Adds a function of `(args, call)` under its own name. Pydantic checks `args` by its annotation."""
        first = next(iter(inspect.signature(tool).parameters))
        annotation = get_type_hints(tool, include_extras=True).get(first, Any)
        self._tools[name or tool.__name__] = (tool, TypeAdapter(annotation))
        return tool

    def handle(self, body: bytes | str, headers: Headers) -> Reply:
        """Answers a request, given its raw body."""
        try:
            run = self._bind(body, headers)
            if inspect.iscoroutinefunction(run):
                raise TypeError("An async tool needs handle_async.")
            return reply_of(run())
        except Exception as error:
            return failure_of(error)

    async def handle_async(self, body: bytes | str, headers: Headers) -> Reply:
        """Answers a request, given its raw body. A tool that is not async runs in a thread."""
        try:
            run = self._bind(body, headers)
            return reply_of(await (run() if inspect.iscoroutinefunction(run) else asyncio.to_thread(run)))
        except Exception as error:
            return failure_of(error)

    def _bind(self, body: bytes | str, headers: Headers) -> Callable[[], object]:
        call: ToolCall = verified(self._webhook, body, headers)
        if call.get("tool") not in self._tools:
            raise UnknownToolError(f"This server has no tool {call.get('tool')}.")
        tool, adapter = self._tools[call["tool"]]
        try:
            return partial(tool, adapter.validate_json(json.dumps(call["args"])), call)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors())
            raise ToolError("; ".join(problems)) from None

import asyncio
import json
import time
from collections.abc import Iterator
from typing import Any, Self, TypeVar, overload

from pydantic import TypeAdapter, ValidationError

from ._errors import TaskError
from ._operations import AsyncOperations, Operations
from .types import CreateTaskBody, Task

Value = TypeVar("Value")

FIRST_POLL_S = 0.1
LONGEST_POLL_S = 2


def poll_pauses() -> Iterator[float]:
    pause = FIRST_POLL_S
    while True:
        yield pause
        pause = min(1.5 * pause, LONGEST_POLL_S)


def user_header(id: str) -> dict[str, str]:
    if not id:
        raise ValueError("A user's id cannot be empty.")
    return {"x-covey-user": id}


def body_of(task: str | CreateTaskBody, schema: type[Any] | None) -> CreateTaskBody:
    body: CreateTaskBody = {"task": task} if isinstance(task, str) else task
    return {**body, "outputSchema": TypeAdapter(schema).json_schema()} if schema else body


def value_of(task: Task, schema: type[Any] | None) -> Any:
    if task.get("outcome") != "success":
        raise TaskError(task, f"The task's outcome is {task.get('outcome')}. {task.get('lastError', '')}".strip())
    if not schema:
        return task.get("result", "")
    try:
        # As JSON, since a strict model takes a date or a tuple from JSON and not from a dict.
        return TypeAdapter(schema).validate_json(json.dumps(task.get("value")))
    except ValidationError as error:
        raise TaskError(task, f"The task's result does not fit: {error}") from error


class Covey(Operations):
    """Covey's HTTP API. Each operation of the OpenAPI document is a method."""

    def for_user(self, id: str) -> Self:
        """The same client, acting for one of the application's users."""
        return self.with_headers(user_header(id))

    @overload
    def run(self, task: str | CreateTaskBody, *, idempotency_key: str | None = None) -> str: ...
    @overload
    def run(self, task: str | CreateTaskBody, schema: type[Value], *, idempotency_key: str | None = None) -> Value: ...
    def run(
        self, task: str | CreateTaskBody, schema: type[Any] | None = None, *, idempotency_key: str | None = None
    ) -> Any:
        """Runs a task to its end. With a type that Pydantic knows it gives a value of it, and otherwise the text."""
        started = self.create_task(body_of(task, schema), idempotency_key=idempotency_key)
        return value_of(self.wait_for_task(started["runId"]), schema)

    def wait_for_task(self, run_id: str) -> Task:
        """Gives a task, a workflow or a batch once it has ended, with any outcome."""
        pauses = poll_pauses()
        while (task := self.get_task(run_id))["state"] != "ended":
            time.sleep(next(pauses))
        return task


class AsyncCovey(AsyncOperations):
    """Covey's HTTP API, for asyncio. Each operation of the OpenAPI document is a method."""

    def for_user(self, id: str) -> Self:
        """The same client, acting for one of the application's users."""
        return self.with_headers(user_header(id))

    @overload
    async def run(self, task: str | CreateTaskBody, *, idempotency_key: str | None = None) -> str: ...
    @overload
    async def run(
        self, task: str | CreateTaskBody, schema: type[Value], *, idempotency_key: str | None = None
    ) -> Value: ...
    async def run(
        self, task: str | CreateTaskBody, schema: type[Any] | None = None, *, idempotency_key: str | None = None
    ) -> Any:
        """Runs a task to its end. With a type that Pydantic knows it gives a value of it, and otherwise the text."""
        started = await self.create_task(body_of(task, schema), idempotency_key=idempotency_key)
        return value_of(await self.wait_for_task(started["runId"]), schema)

    async def wait_for_task(self, run_id: str) -> Task:
        """Gives a task, a workflow or a batch once it has ended, with any outcome. Cancelling leaves it running."""
        pauses = poll_pauses()
        while (task := await self.get_task(run_id))["state"] != "ended":  # noqa: ASYNC110
            await asyncio.sleep(next(pauses))
        return task

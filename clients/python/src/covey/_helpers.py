"""What `Covey` and `AsyncCovey` share beyond a single request."""

import json
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from ._errors import TaskError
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

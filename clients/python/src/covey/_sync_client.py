# Generated from _async_client.py by `npm run generate`. Do not edit it.
import time
from typing import Any, Self, overload

from ._helpers import Value, body_of, poll_pauses, user_header, value_of
from ._operations import Operations
from .types import CreateTaskBody, Task


class Covey(Operations):
    """Covey's HTTP API. Each operation of the OpenAPI document is a method."""

    def for_user(self, id: str) -> Self:
        """The same client, acting for one of the application's users."""
        return self._with_headers(user_header(id))

    @overload
    def run(self, task: str | CreateTaskBody, *, idempotency_key: str | None = None) -> str: ...
    @overload
    def run(
        self, task: str | CreateTaskBody, schema: type[Value], *, idempotency_key: str | None = None
    ) -> Value: ...
    def run(
        self, task: str | CreateTaskBody, schema: type[Any] | None = None, *, idempotency_key: str | None = None
    ) -> Any:
        """Runs a task to its end. With a type that Pydantic knows it gives a value of it, and otherwise the text."""
        started = self.create_task(body_of(task, schema), idempotency_key=idempotency_key)
        return value_of(self.wait_for_task(started["runId"]), schema)

    def wait_for_task(self, run_id: str) -> Task:
        """Gives a task, a workflow or a batch once it has ended, with any outcome. An interrupt leaves it running."""
        pauses = poll_pauses()
        while (task := self.get_task(run_id))["state"] != "ended":
            time.sleep(next(pauses))
        return task

from .types import Task


class CoveyError(Exception):
    """Covey refused a request, or could not be reached.

    `status` is the HTTP status, or 0 if no answer came. `type` is Covey's, such as `unknown_task`. It is `connection`
    if no answer came, and `http` for an answer that is not Covey's.
    """

    def __init__(self, status: int, type: str, message: str) -> None:
        super().__init__(status, type, message)
        self.status = status
        self.type = type
        self.message = message

    def __str__(self) -> str:
        return self.message


class TaskError(Exception):
    """A task did not succeed, or its result does not fit the schema."""

    def __init__(self, task: Task, message: str) -> None:
        super().__init__(task, message)
        self.task = task
        self.message = message

    def __str__(self) -> str:
        return self.message


class CoveyWarning(UserWarning):
    """A part of a request had no effect."""


class SignatureError(Exception):
    """A request is not one that Covey has signed with this secret in the last five minutes."""


class ToolError(Exception):
    """A tool raises it to tell the model what is wrong. The model sees no other error's message."""

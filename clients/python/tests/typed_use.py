"""What a user's type checker should find. Only mypy reads this file, and it refuses an `ignore` that is not needed."""

from typing import assert_type

from pydantic import BaseModel

from covey import AsyncCovey, Covey
from covey.types import Task, TaskSummary


class Rating(BaseModel):
    stars: int


def use(covey: Covey) -> None:
    assert_type(covey.run("Rate it", Rating), Rating)
    assert_type(covey.run({"task": "Rate them"}, list[Rating]), list[Rating])
    assert_type(covey.for_user("ann").run("Say hello"), str)
    assert_type(list(covey.list_tasks(state="ended")), list[TaskSummary])
    with covey.follow_session("main") as events:
        for event in events:
            if event["type"] == "delta":
                assert_type(event["text"], str)
    covey.create_task({"label": "no task"})  # type: ignore[typeddict-item]
    covey.list_tasks(state="over")  # type: ignore[arg-type]


def use_batches(covey: Covey, tasks: list[str]) -> None:
    covey.create_batch({"items": [{"id": "1", "task": "Rate it", "budget": {"usd": 1}}]})
    rows = [{"id": at, "task": task} for at, task in enumerate(tasks)]
    covey.create_batch({"items": rows})
    covey.create_batch({"items": rows, "defaults": {"modle": "misspelt"}})  # type: ignore[typeddict-unknown-key]


async def use_async(covey: AsyncCovey) -> None:
    assert_type(await covey.run("Rate it", Rating), Rating)
    assert_type(await covey.get_task("id"), Task)
    assert_type([task async for task in covey.list_tasks()], list[TaskSummary])

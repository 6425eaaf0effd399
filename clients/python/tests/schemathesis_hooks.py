"""Loaded by Schemathesis, in test/clients/schemathesis.ts."""

from itertools import count
from typing import Any

import schemathesis

schemathesis.serializer.alias("application/x-ndjson", "application/octet-stream")

# Hardly any generated body of these routes is accepted, which would leave their answers unchecked.
ACCEPTED: dict[str, dict[str, object]] = {
    "POST /v1/chat/completions": {"messages": [{"role": "user", "content": "Hello"}]},
    "POST /v1/responses": {"input": "Hello"},
}
calls = count()


@schemathesis.hook
def before_call(context: object, case: Any, kwargs: object) -> None:
    number = next(calls)
    if number % 25 == 0 and (body := ACCEPTED.get(case.operation.label)):
        case.body = {**body, "stream": number % 2 == 0}
        for name in [name for name in case.headers if name.lower().startswith("x-")]:
            del case.headers[name]

"""The usual flows of OpenAI's SDK. It prints what each gave, for test/clients/openai-python.test.ts to judge."""

import asyncio
import json
import time
from collections.abc import Callable
from typing import Any

import openai
from pydantic import BaseModel

# Strict, so that the SDK refuses an answer that does not fit its own types.
client = openai.OpenAI(max_retries=0, _strict_response_validation=True)
QUESTION: Any = [{"role": "user", "content": "What is the weather in Oslo?"}]


class Weather(BaseModel):
    """Look up the weather."""

    city: str


TOOL = openai.pydantic_function_tool(Weather, name="get_weather")
FUNCTION: Any = {"type": "function", **TOOL["function"]}


def weather(arguments: str) -> str:
    return f"Snow in {Weather.model_validate_json(arguments).city}"


def after_calls(message: Any) -> Any:
    results = [
        {"role": "tool", "tool_call_id": it.id, "content": weather(it.function.arguments)} for it in message.tool_calls
    ]
    return [*QUESTION, message, *results]


def outputs_for(response: Any) -> Any:
    calls = [item for item in response.output if item.type == "function_call"]
    return [{"type": "function_call_output", "call_id": it.call_id, "output": weather(it.arguments)} for it in calls]


def chat_tools() -> object:
    first = client.chat.completions.create(model="covey", messages=QUESTION, tools=[TOOL]).choices[0]
    second = client.chat.completions.create(model="covey", messages=after_calls(first.message), tools=[TOOL])
    return [first.finish_reason, second.choices[0].message.content]


def chat_stream_tools() -> object:
    with client.chat.completions.stream(model="covey", messages=QUESTION, tools=[TOOL]) as stream:
        first = stream.get_final_completion().choices[0]
    with client.chat.completions.stream(model="covey", messages=after_calls(first.message), tools=[TOOL]) as stream:
        return [first.finish_reason, [event.delta for event in stream if event.type == "content.delta" and event.delta]]


def chat_parse() -> object:
    parsed = (
        client.chat.completions.parse(
            model="covey", messages=[{"role": "user", "content": "Name a city."}], response_format=Weather
        )
        .choices[0]
        .message.parsed
    )
    return parsed and parsed.city


def responses_tools() -> object:
    first = client.responses.create(model="covey", input=QUESTION, tools=[FUNCTION])
    second = client.responses.create(
        model="covey", input=outputs_for(first), previous_response_id=first.id, tools=[FUNCTION]
    )
    return second.output_text


def responses_stream_tools() -> object:
    with client.responses.stream(model="covey", input=QUESTION, tools=[FUNCTION]) as stream:
        first = stream.get_final_response()
    history: Any = [*QUESTION, *first.output, *outputs_for(first)]
    with client.responses.stream(model="covey", input=history, tools=[FUNCTION]) as stream:
        deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
        return [deltas, stream.get_final_response().output_text]


def responses_parse() -> object:
    parsed = client.responses.parse(model="covey", input="Name a city.", text_format=Weather).output_parsed
    return parsed and parsed.city


def responses_background() -> object:
    response = client.responses.create(model="covey", input="Hello", background=True)
    while response.status in ("queued", "in_progress"):
        time.sleep(0.05)
        response = client.responses.retrieve(response.id)
    endless = client.responses.create(model="covey", input="WHO_endless", background=True)
    return [response.output_text, client.responses.cancel(endless.id).status]


def responses_file() -> object:
    # Covey answers an upload in its own shape, of which the SDK needs only the id.
    file = openai.OpenAI().files.create(file=("note.txt", b"The word is heron."), purpose="user_data")
    content: Any = [{"type": "input_file", "file_id": file.id}, {"type": "input_text", "text": "Read it."}]
    return client.responses.create(model="covey", input=[{"role": "user", "content": content}]).output_text


def async_stream() -> object:
    async def follow() -> str:
        async with openai.AsyncOpenAI(max_retries=0, _strict_response_validation=True) as other:
            stream = await other.chat.completions.create(
                model="covey", messages=[{"role": "user", "content": "Hello"}], stream=True
            )
            return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])

    return asyncio.run(follow())


def outcome(flow: Callable[[], object]) -> object:
    try:
        return flow()
    except Exception as error:
        return f"{error!r}: {error.__cause__}"


FLOWS = [
    chat_tools,
    chat_stream_tools,
    chat_parse,
    responses_tools,
    responses_stream_tools,
    responses_parse,
    responses_background,
    responses_file,
    async_stream,
]
print(json.dumps({flow.__name__: outcome(flow) for flow in FLOWS}))

"""The client of Covey's HTTP API. The shapes of its requests and answers are in `covey.types`."""

from ._async import AsyncEvents, AsyncPages
from ._async_client import AsyncCovey
from ._call import Page
from ._errors import CoveyError, CoveyWarning, SignatureError, TaskError, ToolError
from ._sync import Events, Pages
from ._sync_client import Covey
from ._webhooks import LATER, Reply, Tools, verify_callback

__all__ = [
    "LATER",
    "AsyncCovey",
    "AsyncEvents",
    "AsyncPages",
    "Covey",
    "CoveyError",
    "CoveyWarning",
    "Events",
    "Page",
    "Pages",
    "Reply",
    "SignatureError",
    "TaskError",
    "ToolError",
    "Tools",
    "verify_callback",
]

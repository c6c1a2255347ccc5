"""The Excel that called. Whatever Python wants of it is a request to `Serve`, in Requests.bas."""

import gc
import json
from collections.abc import Callable
from functools import partial
from typing import Any

_METHOD = 1  # COM's DISPATCH_METHOD
_NO_TIME_OUT = -1

_dispatch_ids: dict[str, int] = {}  # one Python serves one Excel


class ExcelError(Exception):
    """Excel could not carry out a request."""


class Excel:
    def __init__(self, run: Callable[..., Any], addin: str) -> None:
        """`run` is Application.Run. With no file named, it would look in the user's workbook."""
        self._run = partial(run, "'{}'!ProvstatRequests.Serve".format(addin.replace("'", "''")))

    @classmethod
    def on_windows(cls, application: Any, addin: str) -> "Excel":
        """`application` is a bare IDispatch, so that a request is one round trip."""
        if "Run" not in _dispatch_ids:
            _dispatch_ids["Run"] = application.GetIDsOfNames("Run")
        return cls(partial(application.Invoke, _dispatch_ids["Run"], 0, _METHOD, True), addin)

    @classmethod
    def on_mac(cls, application: Any, addin: str) -> "Excel":
        """AppleScript would give up on a long step, or on a message that is left open."""

        def run(macro: str, *arguments: Any) -> Any:
            named = {f"arg{place}": each for place, each in enumerate(arguments, 1)}
            reply = application.run_VB_macro(macro, **named, timeout=_NO_TIME_OUT)
            if not isinstance(reply, str):
                raise ExcelError(f"Excel answered {reply!r}, and not with text.")
            return json.loads(reply, strict=False, object_hook=lambda x: x["kept"] + x["lost"])

        return cls(run, addin)

    def ask(self, request: str, workbook: str = "", *arguments: str | int | bool) -> Any:
        problem, answer = self._run(request, workbook, *arguments)
        if problem:
            raise ExcelError(problem)
        return answer


def let_go() -> None:
    """Excel cannot quit while Python holds it, as garbage with a cycle in it would for ever.

    Libraries leave tracebacks in such cycles, and with them the arguments of every caller.
    """
    gc.collect()

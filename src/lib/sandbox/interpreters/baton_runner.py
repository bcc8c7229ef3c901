"""Runs the Python of a Code node. A job and its answer are JSON; see jobs.ts."""

import asyncio
import builtins
import collections.abc
import contextlib
import datetime
import decimal
import io
import math
import sys
import time
import traceback
from json import dumps, loads

from baton_cleanup import clean_up, note_modules
from baton_compile import FILE, READ_FIELD, compiled
from baton_roots import Roots, read_field

MAX_LOG_LINES = 1000


class Loop(asyncio.BaseEventLoop):
    """Runs only while its job does. Pyodide's own loop would go on with a job's tasks during the jobs after it."""

    def __init__(self):
        super().__init__()
        self._selector = self

    def select(self, timeout):
        if timeout is None:
            raise RuntimeError("The code waits for something that nothing here can finish")
        if timeout > 0:
            time.sleep(timeout)

    def _process_events(self, events):
        pass

    def _write_to_self(self):
        pass


def checked_import(name, *rest, **named):
    top = name.split(".")[0]
    if top not in sys.stdlib_module_names:
        raise ModuleNotFoundError(f"No module named '{top}'. Only Python's standard library is available")
    known = len(sys.modules)
    module = __import__(name, *rest, **named)
    if len(sys.modules) != known:
        note_modules()
    return module


def call(source, names, loop):
    code = compiled(source, tuple(names))
    names["__builtins__"] = {**vars(builtins), "__import__": checked_import, READ_FIELD: read_field}
    names["__name__"] = "__main__"
    exec(code, names)
    # A task has a context of its own, and with that its own precision for decimals.
    return loop.run_until_complete(names.pop("main")())


def plain(value):
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, dict):
        return {plain_key(key): plain(each) for key, each in value.items()}
    if isinstance(value, (list, tuple, range, collections.deque, collections.abc.Set, collections.abc.ValuesView)):
        return [plain(each) for each in value]
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return plain(float(value))
    raise TypeError(f"An item cannot hold a value of the type {type(value).__name__}")


def plain_key(key):
    name = plain(key)
    if isinstance(name, list):
        raise TypeError(f"The name of a field cannot be of the type {type(key).__name__}")
    return name


def failure_of(error):
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILE]
    if isinstance(error, SyntaxError) and error.filename == FILE:
        return {"message": f"{type(error).__name__}: {error.msg}", "line": error.lineno}
    return {"message": f"{type(error).__name__}: {error}".removesuffix(": "), "line": lines[-1] if lines else None}


def result_of(source, names, loop):
    try:
        value = call(source, names, loop)
    except BaseException as error:
        return {"failure": failure_of(error)}
    try:
        return {"value": plain(value)}
    except (TypeError, RecursionError) as error:
        return {"invalid": str(error)}


def run(text):
    job = loads(text)
    roots, results, printed = Roots(job), [], io.StringIO()
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed), contextlib.closing(Loop()) as loop:
            for index in range(job["snapshot"]["count"]):
                results.append(result_of(job["source"], roots.for_item(index), loop))
                if "failure" in results[-1] and not job["continueOnFail"]:
                    break
    finally:
        clean_up()
    logs = printed.getvalue().splitlines()[:MAX_LOG_LINES]
    return dumps({"results": results, "logs": logs, **plain(roots.changes())}, separators=(",", ":"))


asyncio._set_running_loop(None)
asyncio.new_event_loop = asyncio.events.new_event_loop = Loop
note_modules()

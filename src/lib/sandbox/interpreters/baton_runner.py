"""Runs the Python of a Code node. A job and its answer are JSON; see jobs.ts."""

import ast
import builtins
import contextlib
import datetime
import decimal
import functools
import io
import math
import sys
import traceback
from json import dumps, loads

from baton_roots import Roots

FILE = "workflow-code"
MAX_LOG_LINES = 1000
# These lead out of Python.
BARRED = {"js", "pyodide", "pyodide_js", "_pyodide", "_pyodide_core", "baton_runner", "baton_roots"}

# Each module as it was loaded, so that what one job changes in it is not left for the next.
pristine = {}


def note_modules():
    for name, module in list(sys.modules.items()):
        if name not in pristine and hasattr(module, "__dict__"):
            pristine[name] = (module, dict(vars(module)))


def restore_modules():
    for module, members in pristine.values():
        vars(module).update(members)
        for name in vars(module).keys() - members.keys():
            if type(vars(module)[name]) is not type(sys):
                del vars(module)[name]


def checked_import(name, *rest):
    top = name.split(".")[0]
    if top in BARRED or top not in sys.stdlib_module_names:
        raise ModuleNotFoundError(f"No module named '{top}'. Only Python's standard library is available")
    known = len(sys.modules)
    module = __import__(name, *rest)
    if len(sys.modules) != known:
        note_modules()
    return module


@functools.lru_cache(maxsize=200)
def compiled(source):
    """The code as the body of a function, so that it can return."""
    module = ast.parse("async def main(): pass")
    module.body[0].body = ast.parse(source, FILE).body or module.body[0].body
    return compile(module, FILE, "exec")


def call(source, names):
    names["__builtins__"] = {**vars(builtins), "__import__": checked_import}
    names["__name__"] = "__main__"
    exec(compiled(source), names)
    try:
        names["main"]().send(None)
    except StopIteration as finished:
        return finished.value
    raise RuntimeError("The code waits for something that nothing here can finish")


def plain(value):
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, dict):
        return {key: plain(each) for key, each in dict.items(value)}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [plain(each) for each in value]
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, decimal.Decimal):
        return plain(float(value))
    raise TypeError(f"An item cannot hold a value of the type {type(value).__name__}")


def failure_of(error):
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILE]
    if isinstance(error, SyntaxError) and error.filename == FILE:
        return {"message": f"{type(error).__name__}: {error.msg}", "line": error.lineno}
    return {"message": f"{type(error).__name__}: {error}".removesuffix(": "), "line": lines[-1] if lines else None}


def result_of(source, names):
    try:
        value = call(source, names)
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
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            for index in range(job["snapshot"]["count"]):
                results.append(result_of(job["source"], roots.for_item(index)))
                if "failure" in results[-1] and not job["continueOnFail"]:
                    break
    finally:
        restore_modules()
    logs = printed.getvalue().splitlines()[:MAX_LOG_LINES]
    return dumps({"results": results, "logs": logs, **plain(roots.changes())}, separators=(",", ":"))


note_modules()

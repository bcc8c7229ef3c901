"""Undoes what a job has changed in the interpreter, which the next job shares."""

import os
import shutil
import sys

HOME = os.getcwd()
ENVIRONMENT = dict(os.environ)
RECURSION_LIMIT = sys.getrecursionlimit()
FOLDERS = {folder: set(os.listdir(folder)) for folder in ("/", "/tmp", "/home", HOME)}

# Each module as it was loaded.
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


def remove_files():
    os.chdir(HOME)
    for folder, known in FOLDERS.items():
        os.makedirs(folder, exist_ok=True)
        for name in set(os.listdir(folder)) - known:
            path = os.path.join(folder, name)
            (shutil.rmtree if os.path.isdir(path) and not os.path.islink(path) else os.remove)(path)


def clean_up():
    restore_modules()
    remove_files()
    sys.setrecursionlimit(RECURSION_LIMIT)
    if os.environ != ENVIRONMENT:
        os.environ.clear()
        os.environ.update(ENVIRONMENT)
    if "random" in sys.modules:
        sys.modules["random"].seed()
    if "logging" in sys.modules:
        sys.modules["logging"].basicConfig(force=True, handlers=[], level="WARNING")

"""The two commands' entry points. Signals are taken over before anything slow is imported."""

import signal
from importlib import import_module

from limen.core.signals import STOP_SIGNALS, stopping_cleanly


def limen() -> None:
    _run("limen.cli.limen")


def punchmark() -> None:
    _run("limen.cli.punchmark")


def _run(module: str) -> None:
    try:
        with stopping_cleanly():
            main = import_module(module).main
            main()
    finally:
        for number in STOP_SIGNALS:  # the exit code is decided, and the interpreter is closing
            signal.signal(number, signal.SIG_IGN)

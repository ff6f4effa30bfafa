"""Ctrl-C and termination: they unwind a command in order, and never cut a swap of files short."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from limen.core.errors import Exit

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class _Stopped(BaseException):
    """Unlike KeyboardInterrupt, no library takes it for its own."""


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Either signal ends the process with one line and exit 2, once every clean-up has run."""
    received: list[int] = []

    def stop(number: int) -> None:
        received.append(number)
        if len(received) == 1:  # a second one would interrupt the clean-up
            sys.unraisablehook = lambda _: None
            raise _Stopped

    try:
        with _handled_by(stop):
            yield
    except BaseException:
        # An import or a library that is interrupted may raise something else in its place.
        if not received:
            raise
    if received:
        print("error: interrupted.", file=sys.stderr)
        raise SystemExit(Exit.UNEVALUABLE)


@contextmanager
def signals_deferred() -> Iterator[None]:
    held: list[int] = []
    try:
        with _handled_by(held.append):
            yield
    finally:
        for number in held:
            signal.raise_signal(number)


@contextmanager
def _handled_by(handler: Callable[[int], None]) -> Iterator[None]:
    previous = {}
    try:
        with suppress(ValueError):  # only the main thread receives signals, or may redirect them
            for number in STOP_SIGNALS:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    previous[number] = signal.signal(number, lambda caught, _: handler(caught))
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)

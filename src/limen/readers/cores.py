"""Reading on this machine's cores.

Polars and transfers run outside the GIL, so threads suit tables. Decoding JSON needs processes.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from typing import TypeVar

from limen.readers import remote
from limen.readers.source import Source

T = TypeVar("T")
Work = Callable[[list[Source]], T]
LARGE_BYTES = 2**26
"""Reading this much takes about as long as starting a process."""
_WORTH_THREADS = 2**21
_USUAL_EXPANSION = 6
_MOST_CORES = 4


def spread(
    sources: Sequence[Source], own: Work[T], portable: Work[T], stack: ExitStack
) -> tuple[Work[T], Executor | None]:
    """The work, and the threads to run it on. `portable` is `own` in a form that pickles."""
    cores = min(_cores(), _MOST_CORES, len(sources))
    json_sizes = [_json_bytes(source) for source in sources]
    for_processes = sum(json_sizes) - max(json_sizes, default=0) > LARGE_BYTES
    for_threads = sum(source.size for source in sources) - sum(json_sizes) > _WORTH_THREADS
    if cores < 2 or not (for_processes or for_threads or remote.is_url(sources[0].path)):
        return own, None
    from concurrent.futures import ThreadPoolExecutor

    threads = ThreadPoolExecutor(cores)
    stack.callback(threads.shutdown, cancel_futures=True)
    return _with_helpers(own, portable, cores - 1, stack) if for_processes else own, threads


def _json_bytes(source: Source) -> int:
    if source.suffix not in (".eval", ".json", ".jsonl"):
        return 0
    return source.size * (_USUAL_EXPANSION if source.name.endswith((".eval", ".gz")) else 1)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _with_helpers(own: Work[T], work: Work[T], count: int, stack: ExitStack) -> Work[T]:
    """Each share goes to whichever is free, this process or a helper."""
    from queue import SimpleQueue

    # Unlike multiprocessing, loky neither forks Polars nor runs the caller's script again.
    from loky import BrokenProcessPool, ProcessPoolExecutor

    helpers = ProcessPoolExecutor(count)
    stack.callback(helpers.shutdown, kill_workers=True)
    free: SimpleQueue[Work[T]] = SimpleQueue()
    for hand in [own] + [lambda share: helpers.submit(work, share).result()] * count:
        free.put(hand)

    def handed_out(share: list[Source]) -> T:
        hand = free.get()
        try:
            return hand(share)
        except BrokenProcessPool as error:
            cause = "a process that was reading it died"
            raise share[0].error(cause, "Check that there is enough memory.") from error
        finally:
            free.put(hand)

    return handed_out

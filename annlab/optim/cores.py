"""Work is spread over the cores in whole pieces.

Threads inside one small matrix product gain little, and collapse when another program takes a
core. So every library runs on one thread, and our own threads take a piece each.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_here = threading.local()
_libraries = cache(ThreadpoolController)


@contextmanager
def own_threads() -> Iterator[None]:
    """Inside, `spread` has as many threads as torch had, and torch and BLAS have one."""
    if hasattr(_here, "pool"):
        yield
        return
    # Once it has freed so large a block, glibc keeps smaller ones for reuse. Otherwise it returns
    # each step's arrays to the system, and takes a page fault for every 4 kB of the next step's.
    np.empty(31 * 2**20, np.uint8)
    count = torch.get_num_threads()
    torch.set_num_threads(1)
    _here.count = count
    _here.pool = ThreadPoolExecutor(count, initializer=_start_worker) if count > 1 else None
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            yield
    finally:
        pool = _here.__dict__.pop("pool")
        if pool:
            pool.shutdown(wait=False, cancel_futures=True)
        torch.set_num_threads(count)


def cores() -> int:
    """How many `spread` can use here."""
    return _here.count if getattr(_here, "pool", None) else 1


def _start_worker() -> None:
    _here.pool = None
    torch.set_num_threads(1)


@contextmanager
def one_thread(wanted: bool = True) -> Iterator[None]:
    """Inside `own_threads`: for work that threads must not share, or that a GPU does."""
    pool = _here.pool
    _here.pool = None if wanted else pool
    try:
        yield
    finally:
        _here.pool = pool


def spread(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> Iterator[Result]:
    """The results in order. Work that is already one of several pieces stays on its thread."""
    pool = getattr(_here, "pool", None)
    if pool and len(pieces) > 1:
        return _results(deque(pool.submit(work, piece) for piece in pieces))
    return map(work, pieces)


def _results(futures: deque[Future[Result]]) -> Iterator[Result]:
    """In short waits: before Python 3.14, Windows hears Ctrl-C only between them."""
    try:
        while futures:
            if wait([futures[0]], timeout=0.1).done:
                yield futures.popleft().result()
    finally:
        for future in futures:
            future.cancel()

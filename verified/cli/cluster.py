"""An ordered `map` on a Dask cluster."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any, TypeVar

from verified.arithmetic.errors import InputError, quoted
from verified.arithmetic.extras import require
from verified.cli.messages import note

T = TypeVar("T")
R = TypeVar("R")

MOST_UNDER_WAY = 16  # items, each of which this process holds until its result is used
_CONNECT_SECONDS = 10


def cluster_map(
    address: str, function: Callable[[T], R], items: Iterable[T]
) -> Generator[tuple[T, R], None, None]:
    """Each item with its result, in order.

    An item travels inside its task. So the workers need none of our files, and the scheduler can
    hand the task to another worker if one dies.
    """
    with _connected(address) as client:
        if not client.nthreads():
            note("the cluster has no workers; waiting for one")
        under_way: deque[tuple[T, Any]] = deque()
        for item in items:
            under_way.append((item, client.submit(function, item, pure=False)))
            if len(under_way) == MOST_UNDER_WAY:
                yield _finished(*under_way.popleft())
        while under_way:
            yield _finished(*under_way.popleft())


def _finished(item: T, future: Any) -> tuple[T, Any]:
    return item, future.result()


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    distributed = require("distributed", "dask[array,distributed]")
    settings = {"distributed.admin.large-graph-warning-threshold": "1TB"}
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks as it retries
    try:
        with require("dask", "dask").config.set(settings):
            try:
                client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError, TypeError) as error:
                raise InputError(
                    f"cannot reach a scheduler at {quoted(address)}: {error}"
                ) from None
            with client:
                yield client
    except distributed.KilledWorker:
        raise InputError("one block killed several workers; do they have enough memory?") from None
    except (CancelledError, distributed.client.ClosedClientError, ConnectionError) as error:
        raise InputError(f"the scheduler dropped the job: {error}") from None

"""Running compiled code on several cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from cdmix.runtime.ranges import check_settings


def thread_count(jobs: int | None) -> int:
    """The threads to use: `jobs`, or one for each core, and never more than that."""
    check_settings(jobs=jobs)
    cores = os.process_cpu_count() or 1
    return min(jobs or cores, cores)


def in_threads[Item, Answer](work: Callable[[Item, int], Answer], items: Sequence[Item], threads: int) -> list[Answer]:
    """`work(item, lane)` for each item, in order. No two calls share a lane at once, so it can pick a workspace.

    Ctrl-C takes effect once the calls under way have returned, so keep each under a second.
    """
    if threads == 1 or len(items) < 2:
        return [work(item, 0) for item in items]
    lanes = list(range(threads))

    def in_lane(item: Item) -> Answer:
        lane = lanes.pop()
        try:
            return work(item, lane)
        finally:
            lanes.append(lane)

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(in_lane, items))

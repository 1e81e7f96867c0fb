"""Spreading tasks over an existing Dask cluster, through joblib's back end for it."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from typing import Any

import joblib
from joblib._dask import DaskDistributedBackend

from cdmix.runtime.errors import InputError, RunError

_SECONDS_TO_ANSWER = 5


class _Backend(DaskDistributedBackend):  # type: ignore[misc]
    """joblib's back end, but a task that the cluster gives up on ends the run, where joblib would wait for ever."""

    def effective_n_jobs(self, n_jobs: int) -> int:
        # With one thread in the cluster, joblib would quietly do the work here instead.
        return max(2, int(super().effective_n_jobs(n_jobs)))

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Future[Any]:
        future: Future[Any] = super().submit(func, callback)
        future.add_done_callback(lambda done: callback(done.exception()) if done.exception() else None)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        if isinstance(out, BaseException):
            cause = str(out).strip().partition("\n")[0].rstrip(".")
            raise RunError(f"the cluster failed: {cause}. Once it is back, the same command carries on.") from out
        return super().retrieve_result_callback(out)


@contextmanager
def cluster_workers(address: str, versions: Mapping[str, str]) -> Iterator[joblib.Parallel]:
    """The workers of the scheduler at `address`, which must have the given versions of packages."""
    if find_spec("distributed") is None:
        raise InputError('--scheduler needs Dask. Install the extra: pip install ".[cluster]" in the cdmix checkout.')
    from distributed import Client

    try:
        with ThreadPoolExecutor(1) as thread:  # A notebook's own thread already runs an event loop.
            thread.submit(asyncio.run, _greet(address)).result()
        client = Client(address, timeout=_SECONDS_TO_ANSWER, set_as_default=False)
    except ValueError:
        raise InputError(f"--scheduler: '{address}' is not an address. Write it as tcp://HOST:PORT.") from None
    except (OSError, RuntimeError, TypeError):
        raise InputError(
            f"--scheduler: no Dask scheduler answered at {address} within {_SECONDS_TO_ANSWER} s. "
            "Check the address, and that `dask scheduler` is running there."
        ) from None
    with client:
        backend = _Backend(client=client)
        try:
            jobs = backend.effective_n_jobs(-1)
        except TimeoutError:
            raise InputError(f"--scheduler: {address} has no workers. Start some: dask worker {address}") from None
        _check_versions(client, versions)
        yield joblib.Parallel(jobs, backend=backend, return_as="generator", pre_dispatch="4 * n_jobs")


async def _greet(address: str) -> None:
    """Dask's client would wait for ever on a port that accepts a connection and then says nothing."""
    from distributed import Security, comm

    connecting = comm.connect(address, **Security().get_connection_args("client"))
    await (await asyncio.wait_for(connecting, _SECONDS_TO_ANSWER)).close()


def _check_versions(client: Any, versions: Mapping[str, str]) -> None:
    """Another version could draw other cases from the same seed."""
    for package, ours in versions.items():
        for worker, theirs in client.run(version, package, on_error="return").items():
            # Any other error is a worker that is leaving, and will do no work.
            if isinstance(theirs, PackageNotFoundError) or (isinstance(theirs, str) and theirs != ours):
                found = f"{package} {theirs}" if isinstance(theirs, str) else f"no {package}"
                raise InputError(f"--scheduler: the worker at {worker} has {found}. Install {package} {ours} there.")

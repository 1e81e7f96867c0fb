"""Spreading tasks over an existing Dask cluster."""

import asyncio
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import joblib

from cdmix.runtime.errors import InputError, RunError
from cdmix.study.workers import ExecutorBackend

_SECONDS_TO_ANSWER = 5


class _Backend(ExecutorBackend):
    def retrieve_result_callback(self, future: Future[Any]) -> Any:
        try:
            return future.result()
        except Exception as error:
            cause = str(error).strip().partition("\n")[0].rstrip(".") or "it dropped the work"
            raise RunError(f"the cluster failed: {cause}. Once it is back, the same command carries on.") from error


@contextmanager
def cluster_workers(address: str, versions: Mapping[str, str]) -> Iterator[joblib.Parallel]:
    """The workers of the scheduler at `address`, which must have the given versions of packages."""
    if find_spec("distributed") is None:
        raise InputError("`scheduler=` needs Dask. Run `pip install distributed`.")
    from distributed import Client

    try:
        with ThreadPoolExecutor(1) as thread:  # A notebook's own thread already runs an event loop.
            thread.submit(asyncio.run, _greet(address)).result()
        client = Client(address, timeout=_SECONDS_TO_ANSWER, set_as_default=False)
    except ValueError:
        raise InputError(f"`scheduler=`: '{address}' is not an address. Write it as tcp://HOST:PORT.") from None
    except OSError, RuntimeError, TypeError:
        raise InputError(
            f"`scheduler=`: no Dask scheduler answered at {address} within {_SECONDS_TO_ANSWER} s. "
            "Check the address, and that `dask scheduler` is running there."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=2 * _SECONDS_TO_ANSWER)
        except TimeoutError:
            raise InputError(f"`scheduler=`: {address} has no workers. Start some: dask worker {address}") from None
        _check_versions(client, versions)
        jobs = max(2, sum(client.nthreads().values()))  # Given one, joblib would quietly do the work here instead.
        backend = _Backend(client.get_executor(pure=False))
        yield joblib.Parallel(jobs, backend=backend, return_as="generator", pre_dispatch="4 * n_jobs")


async def _greet(address: str) -> None:
    """Dask's client would wait for ever on a port that accepts a connection and then says nothing."""
    from distributed import Security, comm

    connecting = comm.connect(address, **Security().get_connection_args("client"))
    await (await asyncio.wait_for(connecting, _SECONDS_TO_ANSWER)).close()


def _check_versions(client: Any, versions: Mapping[str, str]) -> None:
    """Another version could draw other cases from the same seed."""

    def found_version(package: str) -> str:
        """Local, so that it travels to a worker with no cdmix. A checkout's metadata keep the version it first had."""
        return str(import_module(package).__version__) if package == "cdmix" else version(package)

    for package, ours in versions.items():
        for worker, theirs in client.run(found_version, package, on_error="return").items():
            # Any other error is a worker that is leaving, and will do no work.
            if isinstance(theirs, ModuleNotFoundError) or (isinstance(theirs, str) and theirs != ours):
                found = f"{package} {theirs}" if isinstance(theirs, str) else f"no {package}"
                raise InputError(f"`scheduler=`: the worker at {worker} has {found}. Install {package} {ours} there.")

"""`--dask local`, as a child process that prints its scheduler's address.

Started from the command itself, each worker would answer Ctrl-C with a traceback.
"""

import threading

from debiasflow.core.children import end_with_parent
from debiasflow.core.parallel import THREADS


def main() -> None:
    ended = threading.Event()
    end_with_parent(ended.set)
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=THREADS,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # without it, port 8787 of every interface
    ) as cluster:
        print(cluster.scheduler_address, flush=True)
        ended.wait()


if __name__ == "__main__":
    main()

"""A real Dask scheduler and two workers, on loopback."""

import gc
import gzip
import signal
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dask
import numpy as np
import psutil
import pytest
from distributed import Client
from threadpoolctl import threadpool_limits

import debiasflow
from debiasflow import InputError, OutsideError
from debiasflow.methods.registry import METHODS
from debiasflow.runs import cluster
from support import EXCERPT
from support.processes import Process, wait_for
from support.running import command, publish, read_json
from support.web import closed_url

pytestmark = pytest.mark.processes


def closed_address():
    return closed_url("").replace("http", "tcp")


@contextmanager
def running_cluster(folder, workers=2):
    """The scheduler's address, its process, and those of the workers."""
    address = closed_address()
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            env = {"DASK_TEMPORARY_DIRECTORY": folder}
            return stack.enter_context(Process(*arguments, *quiet, module="dask", cwd=folder, env=env))

        scheduler = start("scheduler", "--port", address.rpartition(":")[2])
        started = [start("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(workers)]
        gc.collect()  # as `cluster.connect` does, and for its reason
        with Client(address, timeout=240, set_as_default=False) as client:
            wait_for(lambda: len(client.nthreads()) == workers)
        yield address, scheduler, started


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("dask")) as (address, _, _):
        yield address


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "glove.txt"
    path.write_bytes(gzip.decompress(EXCERPT.read_bytes()))
    return path


def parts(outcome):
    return sorted(file.name for file in (Path(outcome.path) / "embeddings.parquet").iterdir())


def assert_same(one, other):
    first, second = (debiasflow.read(Path(run.path) / "embeddings.parquet") for run in (one, other))
    assert list(first.words) == list(second.words)
    assert np.abs(first.vectors - second.vectors).max() <= 1e-6
    assert one.status == other.status
    assert read_json(one, "manifest.json")["source"] == read_json(other, "manifest.json")["source"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_agrees_with_one_machine(address, plain, tmp_path, method):
    with threadpool_limits(1):  # on a busy machine, threads that spin while they wait slow the fits tenfold
        spread = publish(tmp_path / "spread", plain, method=method, dask=address)
        single = publish(tmp_path / "single", plain, method=method)
    assert parts(spread) == ["part-000000.parquet"]
    assert_same(spread, single)


def test_a_gzip_source_and_relative_paths(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("glove.txt.gz").write_bytes(EXCERPT.read_bytes())
    assert_same(publish("spread", "glove.txt.gz", dask=address), publish("single", "glove.txt.gz"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_bad_line_on_a_worker_is_reported_as_on_one_machine(address, plain, tmp_path, pack):
    (tmp_path / "bad").write_bytes(pack(plain.read_bytes() + b"cut 1 2\n"))
    with pytest.raises(InputError, match=f"line {len(plain.read_bytes().splitlines()) + 1}"):
        publish(tmp_path / "store", tmp_path / "bad", dask=address)


def test_a_file_that_workers_cannot_see(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the workers are in another folder
    Path("here").write_text("only")
    with cluster.connect(address) as workers:
        assert workers.sees(tmp_path / "here")
        assert not workers.sees(Path("here"))


def test_full_size_parts_bypass_the_client_and_survive_a_killed_worker(reference, tmp_path, monkeypatch):
    source, store = reference / "glove.6B.50d.txt", tmp_path / "spread"
    single = publish(tmp_path / "single", source)
    with running_cluster(tmp_path) as (address, _, workers):
        written = psutil.Process().io_counters().write_chars
        with monkeypatch.context() as client:
            client.delattr("debiasflow.io.formats.parquet._RowGroup.batch")  # the one way to read vectors
            whole = publish(store, source, dask=address)
        assert psutil.Process().io_counters().write_chars - written < 400_000 * 50 * 4 / 10
        assert len(parts(whole)) > 1
        assert_same(whole, single)

        def writing_worker():
            for worker in workers:
                for file in psutil.Process(worker.popen.pid).open_files():
                    if "embeddings.parquet" in file.path and ".partial/" in file.path:
                        return worker
            return None

        with Process("run", source, "--store", store, "--name", "glove", "--force", "--dask", address) as run:
            wait_for(writing_worker, pause=0.002).popen.kill()
            assert run.end() == 0
            folder = Path(run.output.splitlines()[-1])
    assert sorted(path.relative_to(folder) for path in folder.rglob("*")) == sorted(
        path.relative_to(whole.path) for path in Path(whole.path).rglob("*")
    )
    loaded, expected = (debiasflow.load(f"glove@{number}", store=store) for number in (2, 1))
    assert np.array_equal(loaded.vectors, expected.vectors)
    command("verify", "--store", store)
    assert "identical" in command("reproduce", "glove@2", "--store", store).stdout


def test_a_local_cluster_is_quiet_and_ends_with_the_run(plain, tmp_path):
    with Process("run", plain, "--store", tmp_path, "--dask", "local", "--json") as run:
        assert run.end() == 0
        assert run.output.splitlines()[7] == "{"
        assert run.output.endswith("}\n")
    expected = debiasflow.debias(debiasflow.read(plain))
    assert np.abs(debiasflow.load("glove", store=tmp_path).vectors - expected.vectors).max() <= 1e-6


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_local_cluster_ends_with_a_stopped_run(plain, tmp_path, how, status):
    with Process("run", plain, "--store", tmp_path, "--dask", "local") as run:
        run.expect("[2/7]")
        assert run.stop(how) == status
        assert all(line.startswith("[") for line in run.output.splitlines())


def test_an_unreachable_scheduler(tmp_path):
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        pytest.raises(OutsideError, match="No Dask scheduler answers"),
    ):
        publish(tmp_path, dask=closed_address())
    assert not list(tmp_path.glob("runs/*"))


@pytest.mark.parametrize("bad", ["ftp://127.0.0.1:1", "tcp://127.0.0.1", "tcp://127.0.0.1:port"])
def test_what_is_no_address(tmp_path, bad):
    with pytest.raises(InputError, match="scheduler's address"):
        publish(tmp_path, dask=bad)


def test_a_cluster_that_loses_its_last_worker_or_its_scheduler(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_WORKERLESS_SECONDS", 1)
    with (
        running_cluster(tmp_path, workers=1) as (address, scheduler, [worker]),
        pytest.raises(OutsideError, match="failed"),
        cluster.connect(address) as outer,
    ):
        with pytest.raises(OutsideError, match="no worker"), cluster.connect(address) as inner:
            worker.stop(signal.SIGKILL)
            list(inner(abs, [1]))
        scheduler.popen.kill()
        list(outer(abs, [1]))

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import debiasflow
from support import EXCERPT, ROOT
from support.running import publish
from support.web import WebServer

# Parallel tests already fill the cores, and spinning BLAS threads would slow them severalfold.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Prefect reads its settings when it is imported, which is before any fixture runs.
for name in [name for name in os.environ if name.startswith(("PREFECT_", "AWS_"))]:
    del os.environ[name]
PREFECT_HOME = tempfile.TemporaryDirectory()
os.environ.update(PREFECT_HOME=PREFECT_HOME.name, DO_NOT_TRACK="1")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A test that uses one of these runs a browser, an S3 server or a model, or reads a full-size file.
SLOW_FIXTURES = {"bios", "browser", "bucket", "extra", "reference", "s3_server"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        is_slow = SLOW_FIXTURES & set(item.fixturenames) or item.get_closest_marker("processes")
        if is_slow and not item.get_closest_marker("smoke"):
            item.add_marker("slow")


@pytest.fixture(scope="session")
def pipeline():
    """For a test that runs the pipeline."""
    return publish


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keep the tests away from the user's cache and AWS account."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEBIASFLOW_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("NO_PROXY", "127.0.0.1,localhost")
        yield


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, for a test that looks into it. The shared one holds what earlier tests left."""
    monkeypatch.setenv("DEBIASFLOW_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def reference():
    """The folder of full-size files that tests/fetch_reference.py fills."""
    if not os.environ.get("DEBIASFLOW_REFERENCE"):
        pytest.skip("set DEBIASFLOW_REFERENCE to a folder filled by tests/fetch_reference.py")
    return Path(os.environ["DEBIASFLOW_REFERENCE"])


@pytest.fixture(scope="session")
def bios():
    if not (file := ROOT.parent / "shared" / "data" / "bios.csv.gz").exists():
        pytest.skip("needs the biographies in ../shared/data")
    return file


@pytest.fixture(scope="session")
def glove():
    return debiasflow.read(EXCERPT)


@pytest.fixture(scope="session")
def debiased(glove):
    return debiasflow.debias(glove, "hard")


@pytest.fixture
def web():
    with WebServer() as server:
        yield server

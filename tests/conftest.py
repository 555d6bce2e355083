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

QUICK_FOLDERS = {"io", "methods", "metrics", "store"}
# A test that uses one of these runs a pipeline, a server or a model, or reads a whole vocabulary.
SLOW_FIXTURES = {"bios", "browser", "bucket", "extra", "pipeline", "reference", "s3_server", "web"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the maths, the readers and the store")


def pytest_ignore_collect(collection_path, config):
    """The other folders import Prefect or PyTorch, which alone takes seconds."""
    parts = collection_path.relative_to(ROOT).parts[1:] if ROOT / "tests" in collection_path.parents else ()
    return (
        True if config.option.quick and parts and (parts[0] not in QUICK_FOLDERS or "live" in parts) else None
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames) or item.get_closest_marker("processes"):
            item.add_marker("slow")
    if config.option.quick:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out by --quick; set by the fixtures that a test uses")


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


@pytest.fixture(scope="session")
def reference(pytestconfig):
    """The folder of full-size files that tests/fetch_reference.py fills."""
    if pytestconfig.option.quick:  # a test may ask for it as it runs, too late to be marked
        pytest.skip("not in the quick round")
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
    return debiasflow.debias(glove)


@pytest.fixture
def web():
    with WebServer() as server:
        yield server

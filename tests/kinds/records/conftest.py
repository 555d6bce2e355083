import pytest

from support.records import save, table
from support.running import publish


@pytest.fixture(scope="session")
def hosted(tmp_path_factory):
    """A store with hosted@1, the table that it was fitted on, and the run's outcome."""
    folder = tmp_path_factory.mktemp("records")
    source, data = (
        save(table(2_000), folder / "today.parquet"),
        {"group_column": "gender", "label_column": "job"},
    )
    return (
        folder / "store",
        source,
        publish(folder / "store", source, name="hosted", kind="records", data=data),
    )

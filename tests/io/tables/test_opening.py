"""Streaming a table of any size. The tests of labelled texts cover the forms of a file and its faults."""

import pandas as pd
import pyarrow as pa
import pytest

from debiasflow.io.tables import opening
from debiasflow.io.tables import table as tables

FRAME = pd.DataFrame({"Job.Title": list("abcde"), "vector": [[at, 0.5] for at in range(5)]})


@pytest.mark.parametrize(
    ("name", "save", "last", "vector"),
    [
        ("t.parquet", FRAME.to_parquet, "row 5", [4, 0.5]),
        ("t.jsonl", lambda path: FRAME.to_json(path, orient="records", lines=True), "line 5", [4, 0.5]),
        ("t.csv.gz", lambda path: FRAME.to_csv(path, index=False), "line 6", "[4, 0.5]"),
        (
            "t.csv",
            lambda path: path.write_text("Staff\n" + FRAME.to_csv(sep=";", index=False)),
            "line 7",
            "[4, 0.5]",
        ),
    ],
)
def test_a_table_streams_in_blocks_past_the_limits(tmp_path, monkeypatch, name, save, last, vector):
    monkeypatch.setattr(tables, "MAX_ROWS", 1)
    save(tmp_path / name)
    table, steps = opening.open_table(tmp_path / name), []
    blocks = list(table.batches(rows=2, progress=lambda *step: steps.append(step)))
    assert [len(block.cells) for block in blocks] == [2, 2, 1] and steps[-1][0] == steps[-1][1]
    whole = pa.concat_tables(block.cells for block in blocks)
    assert whole[table.require("job title")].to_pylist() == list("abcde")
    assert whole["vector"][-1].as_py() == vector
    assert table.place(blocks[-1].numbers[0]).endswith(f"{name}, {last}")

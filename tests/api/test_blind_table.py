import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.commands import cli, cli_json

CSV = 'id,name,text\r\n007,Ann Lee,"LEE, A.\nShe knows Cassandra."\r\n008,Priya S,priya_s92\r\n009,,\r\n'
BLIND = 'id,name,text\r\n007,Ann Lee,"X\nHe knows Cassandra."\r\n008,Priya S,X\r\n009,,\r\n'


@pytest.fixture(autouse=True)
def resumes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "resumes.csv").write_bytes(CSV.encode())
    return file


def test_only_the_text_changes_and_no_name_is_printed(tmp_path):
    printed = cli("blind", "resumes.csv", "blind.csv", "--name-column", "name")
    assert (tmp_path / "blind.csv").read_bytes() == BLIND.encode()
    assert "Lee" not in "".join(printed)


def test_a_column_called_name_is_used_unasked():
    assert cli_json("blind", "resumes.csv", "blind.csv")["name_columns"] == ["name"]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
def test_parquet_keeps_its_types_and_nulls(kind):
    texts = pa.array(["Ann Lee, nurse", None]).cast(kind)
    pq.write_table(pa.table({"name": ["Ann Lee", None], "text": texts, "years": [3, None]}), "in.parquet")
    cli("blind", "in.parquet", "out.parquet")
    written = pq.read_table("out.parquet")
    assert written.schema == pq.read_schema("in.parquet")
    assert written.to_pydict() == {"name": ["Ann Lee", None], "text": ["X, nurse", None], "years": [3, None]}


def test_a_folder_of_parts_becomes_one_table():
    people = pd.DataFrame({"name": ["Ann Lee", "Li Wu"], "text": ["Lee", "Wu"], "site": ["a", "b"]})
    people.to_parquet("parts", partition_cols=["site"])
    cli("blind", "parts", "out.csv")
    assert pd.read_csv("out.csv").equals(people.assign(text="X"))


def test_names_and_texts_may_each_be_in_several_columns(tmp_path):
    row = {"First": "Ann", "Last": "Lee", "cv": "Ann Lee", "letter": "Yours, A. Lee", "pay": 1.5}
    (tmp_path / "in.jsonl").write_text(json.dumps(row))
    names, texts = ["--name-column", "first", "--name-column", "last"], ["--text-column", "cv"]
    cli("blind", "in.jsonl", "out.jsonl", *names, *texts, "--text-column", "letter")
    assert json.loads((tmp_path / "out.jsonl").read_text()) == row | {"cv": "X", "letter": "Yours, X"}


@pytest.mark.parametrize("name", ["", "N/A", "1234"])
def test_a_text_without_a_name_is_refused_by_its_line(resumes, tmp_path, name):
    resumes.write_text(f"name,text\nAnn Lee,Ann\n{name},Greg Baker\n")
    assert "line 3: there is no name" in cli("blind", "resumes.csv", "blind.csv", status=2).stderr
    assert not list(tmp_path.glob("*blind.csv*"))


def test_texts_that_lack_their_name_are_counted(resumes):
    resumes.write_text("name,text\nAnn Lee,Ann\nLi Wu,Greg Baker\n")
    assert "In 1 of 2 rows" in cli("blind", "resumes.csv", "blind.csv").stderr


def test_the_input_is_never_replaced(resumes):
    cli("blind", "resumes.csv", "resumes.csv", status=2)
    assert resumes.read_bytes() == CSV.encode()


def test_an_earlier_output_is_replaced_only_while_unedited(tmp_path):
    cli("blind", "resumes.csv", "blind.csv")
    cli("blind", "resumes.csv", "blind.csv")
    (tmp_path / "blind.csv").write_text("edited")
    cli("blind", "resumes.csv", "blind.csv", status=2)
    assert (tmp_path / "blind.csv").read_text() == "edited"


def test_what_guessing_erases_can_be_listed_and_then_kept(resumes, tmp_path):
    resumes.write_text("text\n" + "Sold paint for Okafor Adeyemi\n" * 3)
    assert "guessed" in cli("blind", "resumes.csv", "blind.csv", "--write-erased", "keep.txt").stdout
    assert (tmp_path / "keep.txt").read_text() == "Okafor Adeyemi\n"
    cli("blind", "resumes.csv", "blind.csv", "--keep-phrases", "keep.txt")
    assert (tmp_path / "blind.csv").read_text() == resumes.read_text()


@pytest.mark.parametrize("header", ["name,surname", "First Name,Last Name", "name,lname"])
def test_every_part_of_a_name_is_used_unasked(resumes, tmp_path, header):
    resumes.write_text(f"{header},company_name,text\nRiver,Stone,Acme,river stone of Acme\n")
    cli("blind", "resumes.csv", "blind.csv")
    assert (tmp_path / "blind.csv").read_text().endswith("Acme,X of Acme\n")


def test_a_whole_name_beside_its_parts_is_hidden_once(resumes, tmp_path):
    resumes.write_text(
        "name,first_name,last_name,text\nAna Diaz,Ana,Diaz,Ana Diaz (adiaz@x.org) or A. Diaz\n"
    )
    cli("blind", "resumes.csv", "blind.csv")
    assert (tmp_path / "blind.csv").read_text().endswith("Diaz,X (X@x.org) or X\n")


def test_a_part_of_the_name_that_the_options_leave_out_is_refused(resumes, tmp_path):
    resumes.write_text("name,surname,text\nAna,Diaz,Ana Diaz is a nurse.\n")
    assert "'surname'" in cli("blind", "resumes.csv", "blind.csv", "--name-column", "name", status=2).stderr
    assert not list(tmp_path.glob("*blind.csv*"))


def test_a_column_of_first_names_alone_does_not_stop_the_guessing(resumes, tmp_path):
    resumes.write_text("first_name,text\nNgozi,Ngozi Okafor is a nurse.\n")
    cli("blind", "resumes.csv", "blind.csv")
    assert "Okafor" not in (tmp_path / "blind.csv").read_text()

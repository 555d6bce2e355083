"""Files as their publishers leave them: compressed, in parts, with a miscounted header, or something else."""

import bz2
import hashlib
import io
import lzma
import os
import struct
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

import debiasflow
from debiasflow import DataWarning, InputError
from support.commands import cli
from support.running import publish

TEXT = b"a 1 2\nb 3 4\n"
COMPRESSORS = {
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE, preset=0),
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "lz4": lambda data: pa.compress(data, "lz4", asbytes=True),
}


def words_in(path, content=None):
    if content is not None:
        path.write_bytes(content)
    return list(debiasflow.read(path).words)


def save_part(path, word, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"word": [word], "vector": [[0.5, 1]], **columns}, index=[7]).to_parquet(path, index=True)


def zipped(*names, content=b"x"):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", COMPRESSORS)
def test_compression(tmp_path, kind):
    compress, path = COMPRESSORS[kind], tmp_path / "v"
    assert words_in(path, compress(TEXT)) == ["a", "b"]
    # Parallel compressors write several streams.
    assert words_in(path, compress(TEXT) + compress(b"c 5 6\n")) == ["a", "b", "c"]
    with pytest.raises(InputError, match="can't be unpacked"):
        words_in(path, compress(TEXT)[:-3])


@pytest.mark.parametrize("kind", ["zip", "zstd"])
def test_a_compressed_file_may_expand_only_so_far(tmp_path, kind):
    pack = (COMPRESSORS | {"zip": lambda data: zipped("v", content=data)})[kind]
    with pytest.raises(InputError, match="expands more than 200 times"):
        words_in(tmp_path / "v", pack(b"a 1\n" * 100 + (b"a" * 10_000 + b" 1\n") * 3_500))


@pytest.mark.parametrize("header", [b"2 2\n", b"3 2\n"])
def test_glove_s_trainer_leaves_unk_out_of_its_count(tmp_path, header):
    assert words_in(tmp_path / "v", header + TEXT + b"<unk> 5 6\n") == ["a", "b", "<unk>"]


@pytest.mark.parametrize("content", [b"2 2\n<unk> 5 6\n" + TEXT, b"1 2\n" + TEXT + b"<unk> 5 6\n"])
def test_unk_excuses_no_other_miscount(tmp_path, content):
    with pytest.raises(InputError, match="the header promises"):
        words_in(tmp_path / "v", content)


def test_parts_are_read_in_the_order_of_their_numbers(tmp_path):
    for number in range(24):
        save_part(tmp_path / f"part.{number}.parquet", f"w{number}")
    assert words_in(tmp_path) == [f"w{number}" for number in range(24)]


def test_hidden_parts_are_neither_read_nor_digested(tmp_path):
    folder = tmp_path / "_vectors"
    names = [f"part-00000-{start:a<8}-1111-2222-3333-444444444444.parquet" for start in ("10", "9")]
    for name, word in zip(names, "ab", strict=True):
        save_part(folder / name, word)
    listing = "".join(
        f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}\n" for name in names
    )
    save_part(folder / "_temporary" / "0" / "part-00000.parquet", "stale")
    (folder / "._part-00000.parquet").write_bytes(b"macOS")
    assert words_in(folder) == ["a", "b"]
    with pytest.raises(debiasflow.DebiasflowError, match=hashlib.sha256(listing.encode()).hexdigest()):
        publish(tmp_path / "store", folder, sha256="0" * 64)


def test_parquet_with_fewer_rows_than_its_footer_counts_is_refused(tmp_path):
    frame = pd.DataFrame({"word": [f"w{at}" for at in range(61)], "vector": [[1.0, 2.0]] * 61})
    content = frame.to_parquet(index=False)
    # The file's count of rows stands just before its list of one row group. 0x7A is 61, and 0x7C is 62.
    (tmp_path / "a.parquet").write_bytes(content.replace(b"\x16\x7a\x19\x1c", b"\x16\x7c\x19\x1c"))
    with pytest.raises(InputError, match="footer says 62"):
        debiasflow.read(tmp_path / "a.parquet")


def test_parquet_columns_that_are_left_out_are_named(tmp_path):
    save_part(tmp_path / "lang=en" / "0.parquet", "a", count=[3], treatment=["drug"])
    with pytest.warns(DataWarning, match=r"Columns left out: 3 \('lang', 'count', 'treatment'\)"):
        debiasflow.read(tmp_path)


def test_a_part_needs_no_extension(tmp_path):
    save_part(tmp_path / "first.parq", "b")
    save_part(tmp_path / "20260105_093000_00007_abcde_bucket0", "a")
    assert words_in(tmp_path) == ["a", "b"]


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("_delta_log/00000000000000000000.json", "Delta"),
        ("metadata/v1.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
def test_a_table_whose_log_says_which_parts_are_live_is_refused(tmp_path, log, name):
    save_part(tmp_path / "data" / "part-0.parquet", "deleted")
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).write_text("{}")
    with pytest.raises(InputError, match=name):
        debiasflow.read(tmp_path)


@pytest.mark.parametrize(
    "columns",
    [
        {"word": ["b"], "vector": [[0.5]]},
        {"word": ["b"], "vector": [[64, 127]]},
        {"word": ["b"], "context": [[0.5, 1]]},
        {"word": [2134], "tag": ["n"], "vector": [[0.5, 1]]},
    ],
)
def test_parts_that_differ_are_refused(tmp_path, columns):
    save_part(tmp_path / "0.parquet", "a")
    pd.DataFrame(columns).to_parquet(tmp_path / "1.parquet")
    with pytest.raises(
        InputError, match=r"1\.parquet( differs from the parts|, row 1: 1 value, but the rows) before"
    ):
        debiasflow.read(tmp_path)


def test_a_folder_without_parts_is_refused(tmp_path):
    (tmp_path / "glove.txt").write_bytes(TEXT)
    with pytest.raises(InputError, match="without Parquet parts"):
        debiasflow.read(tmp_path)


@pytest.mark.parametrize(
    "content",
    [
        struct.pack("<12id", 300, 5, 5, 5, 5, 1, 2, 2, 2_000_000, 3, 6, 100, 1e-4),
        zipped("xl/workbook.xml", "xl/styles.xml"),
        b'{"she": [0.5, 1]}',
        b"\x89HDF\r\n\x1a\n",
        bytes(range(256)) * 4,
    ],
    ids=["old-fasttext", "workbook", "json", "hdf5", "bytes"],
)
def test_any_other_file_is_told_what_to_pass(tmp_path, content):
    with pytest.raises(InputError, match=r"CSV.* or Parquet"):
        words_in(tmp_path / "v", content)


@pytest.mark.parametrize("extension", ["parquet", "txt", "bin"])
def test_a_folder_s_name_need_not_be_utf8(tmp_path, monkeypatch, extension):
    try:
        (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode names")
    monkeypatch.setenv("DEBIASFLOW_CACHE", str(folder / "cache"))
    (folder / "in.txt").write_bytes(TEXT)
    out = folder / "out" / f"v.{extension}"
    cli("convert", folder / "in.txt", out)
    assert len(debiasflow.read(out.parent if extension == "parquet" else out)) == 2

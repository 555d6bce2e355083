import gc
import os
import signal
import socket
import threading

import numpy as np
import pytest

import debiasflow
from debiasflow.core.errors import InputError, OutsideError, TransientError, outside_failures
from debiasflow.core.files import BLOCK_BYTES, atomic_write, locate, s3_client, write_file, write_page
from support.processes import Process
from support.s3 import aws_settings, bucket, gateway, s3_server  # noqa: F401
from support.web import closed_url

pytestmark = pytest.mark.processes

# ruff: noqa: F811  # the imported fixtures are also arguments

LARGE = np.random.default_rng(0).bytes(2 * BLOCK_BYTES + 1000)
NOT_UTF8 = os.fsdecode(b"caf\xe9")


def replace(place, content):
    with outside_failures(), atomic_write(locate(place)) as scratch:
        scratch.write_bytes(content)


def unfinished_uploads(place):
    client, key = s3_client(locate(place))
    name, _, prefix = key.partition("/")
    return client.call_s3("list_multipart_uploads", Bucket=name, Prefix=prefix).get("Uploads", [])


@pytest.mark.parametrize("content", [b"", b"new", LARGE[: 2 * BLOCK_BYTES], LARGE], ids=len)
def test_an_object_is_replaced(bucket, content):
    place = f"{bucket}/out[1].bin"
    write_file(locate(place), b"old")
    replace(place, content)
    assert locate(place).read_bytes() == content


@pytest.mark.parametrize(("failing_part", "abort_fails"), [("2", False), ("3", False), ("2", True)])
def test_a_failed_upload_leaves_the_old_object(bucket, s3_server, failing_part, abort_fails):
    place, failures = f"{bucket}/out.bin", [(500, "InternalError")]
    replace(place, b"old")

    def fail_once(method, query, headers):
        if method == "DELETE" and abort_fails:
            return 403, "AccessDenied"
        return failures.pop() if failures and query.get("partNumber") == failing_part else None

    with gateway(s3_server, fail_once):
        with pytest.raises(TransientError):
            replace(place, LARGE)
        gc.collect()
    assert locate(place).read_bytes() == b"old"
    assert len(unfinished_uploads(place)) == abort_fails


def test_sigterm_during_an_upload_leaves_the_old_object(bucket, s3_server, tmp_path):
    place, source = f"{bucket}/out.npy", tmp_path / "in.bin"
    row = np.ones(1000, "<f4").tobytes()
    source.write_bytes(b"7000 1000\n" + b"".join(b"w%d %s\n" % (number, row) for number in range(7000)))
    debiasflow.Embeddings(["old"], [[0.5, 0.5]]).write(place)
    old = locate(place).read_bytes()
    reached, signalled = threading.Event(), threading.Event()

    def hold_second_part(method, query, headers):
        if query.get("partNumber") == "2":
            reached.set()
            signalled.wait(60)

    with gateway(s3_server, hold_second_part), Process("convert", source, place) as command:
        assert reached.wait(120)
        command.popen.send_signal(signal.SIGTERM)
        signalled.set()
        assert command.end() == 130
    assert locate(place).read_bytes() == old


def test_a_server_that_wants_equal_parts(bucket, s3_server):
    """As Cloudflare R2 does: every part but the last has the same size."""
    sizes, completed = [], []

    def require_equal_parts(method, query, headers):
        if "partNumber" in query:
            sizes.append(int(headers["Content-Length"]))
        elif method == "POST" and "uploadId" in query:
            if len(set(sizes[:-1])) > 1 or sizes[-1] > sizes[0]:
                return 400, "InvalidPart"
            completed.append(len(sizes))
            sizes.clear()
        return None

    with gateway(s3_server, require_equal_parts):
        # A version's Parquet file is streamed, in writes of any size.
        with locate(f"{bucket}/streamed").open("wb") as file:
            for piece in (LARGE[: BLOCK_BYTES + 1], LARGE[: BLOCK_BYTES + 7], b"end"):
                file.write(piece)
        replace(f"{bucket}/copied", LARGE)
    assert completed == [3, 3]
    assert locate(f"{bucket}/streamed").stat().st_size == 2 * BLOCK_BYTES + 11


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        (500, "InternalError", TransientError),
        (502, "BadGateway", TransientError),
        (503, "SlowDown", TransientError),
        (429, "TooManyRequests", TransientError),
        (400, "RequestTimeout", TransientError),
        (403, "InvalidAccessKeyId", OutsideError),
        (404, "NoSuchBucket", OutsideError),
        (501, "NotImplemented", OutsideError),
    ],
)
def test_which_answers_are_transient(status, code, kind, monkeypatch):
    monkeypatch.setattr(pytest.importorskip("s3fs").S3FileSystem, "retries", 1)
    with gateway(closed_url(), lambda *request: (status, code)), pytest.raises(OutsideError) as caught:
        replace("s3://tests/out.bin", b"new")
    assert type(caught.value) is kind


def test_an_endpoint_that_is_down_is_transient_and_an_unknown_one_is_not(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("s3fs").S3FileSystem, "retries", 1)
    with aws_settings(closed_url(), AWS_MAX_ATTEMPTS="1"), pytest.raises(TransientError):
        debiasflow.read("s3://tests/v.txt")

    def resolve(*arguments, **options):
        raise socket.gaierror(socket.EAI_NONAME, "Name not known")

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    with aws_settings("http://localhost:1", AWS_MAX_ATTEMPTS="1"), pytest.raises(OutsideError) as caught:
        debiasflow.read("s3://tests/v.txt")
    assert type(caught.value) is OutsideError


def test_a_name_that_is_not_utf8_is_refused_on_s3_and_escaped_in_a_page(tmp_path):
    with pytest.raises(InputError, match="must be UTF-8"):
        locate(f"s3://tests/{NOT_UTF8}/out.txt")
    write_page(tmp_path / "page.html", f"<p>{NOT_UTF8}</p>")
    assert (tmp_path / "page.html").read_text().startswith(r"<p>caf\udce9</p>")

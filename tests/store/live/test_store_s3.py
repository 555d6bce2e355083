"""A store and sources on a real S3-compatible server, and servers that misbehave."""

import http.client
import re
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import debiasflow
from debiasflow import InputError, IntegrityError, OutsideError
from debiasflow.core.files import files_under, locate, remove
from debiasflow.store import backend
from support.commands import cli
from support.running import command
from support.s3 import ACCESS_KEY, SECRET_KEY, aws_settings
from support.stores import (
    QUESTIONS,
    flip_byte,
    folder_of,
    gate_table,
    publish_tiny,
    snapshot,
    trail,
    trail_json,
)
from support.web import closed_url

pytestmark = pytest.mark.processes

COMMANDS = [
    ["history"],
    ["verify"],
    ["prune", "--yes"],
    ["diff", "glove@1", "glove@2"],
    ["promote", "glove", "production", "--reason", "approved"],
    ["reproduce", "glove"],
]


@pytest.fixture
def remote(bucket, original):
    """A store that was made on disk and copied, under a prefix that looks like a pattern."""
    place = f"{bucket}/a [b] é"
    for file in files_under(original):
        (locate(place) / file.relative_to(original).as_posix()).write_bytes(file.read_bytes())
    return place


@pytest.fixture
def remote_source(bucket, source):
    (locate(bucket) / "tiny.txt").write_bytes(source.read_bytes())
    return f"{bucket}/tiny.txt"


@contextmanager
def proxy(endpoint, meddle):
    """Answers with `meddle(request, forward)`. Both give a status, headers and body."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def relay(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            # Bound now, since the handler goes on to the connection's next request.
            forward = partial(send, endpoint, self.command, self.path, self.headers, body)
            status, headers, content = meddle(self, forward)
            self.send_response_only(status)
            for name, value in ({"Content-Length": str(len(content))} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content * (self.command != "HEAD"))

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            with aws_settings(f"http://127.0.0.1:{server.server_port}"):
                yield
        finally:
            server.shutdown()


def send(endpoint, method, target, headers, body):
    """Signed again with the dummy keys, since the headers may have changed."""
    from botocore.auth import S3SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    passed = {name: headers[name] for name in ("Range", "If-None-Match", "If-Match") if name in headers}
    request = AWSRequest(method, endpoint + target, passed, body)
    S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", "us-east-1").add_auth(request)
    with closing(http.client.HTTPConnection(endpoint.removeprefix("http://"), timeout=120)) as connection:
        connection.request(method, target, body, dict(request.headers))
        answer = connection.getresponse()
        kept = {name: value for name, value in answer.getheaders() if name != "Transfer-Encoding"}
        return answer.status, kept, answer.read()


def refusal(status, code):
    return status, {}, f"<Error><Code>{code}</Code><Message>{code}</Message></Error>".encode()


def is_commit(request):
    return request.command == "PUT" and "/log/" in request.path


def test_the_server_honours_conditional_puts(bucket):
    file = locate(bucket) / "file"
    assert [backend.create_if_absent(file, content, file.parent) for content in (b"1", b"2")] == [True, False]
    assert file.read_bytes() == b"1"


def test_the_command_runs_from_s3_to_s3_on_dask(bucket, remote_source, original, tmp_path):
    (tmp_path / "config.toml").write_text(gate_table())
    store = f"{bucket}/store"
    run = ["run", remote_source, "--method", "hard", "--store", store, "--config", tmp_path / "config.toml"]
    assert f"{store}/runs/" in command(*run, "--dask", "local").stdout
    assert publish_tiny(store, remote_source, name="tiny").status == "unchanged"
    assert np.array_equal(
        debiasflow.load("tiny", store).vectors, debiasflow.load("glove@1", original).vectors
    )
    assert trail_json(store, "reproduce", "tiny")["identical"]
    publish_tiny(store, remote_source, name="tiny", seed=1)
    assert len(trail_json(store, "prune", "--keep", 1, "--yes")) == 1
    assert trail_json(store, "reproduce", "tiny@1")["identical"]
    assert trail_json(store, "verify")["notes"] == []


def test_the_trail_is_as_on_disk(remote, store):
    for arguments in (
        ["diff", "glove@1", "glove@3"],
        ["reproduce", "glove@3"],
        ["promote", "glove@1", "production", "--reason", "approved"],
        ["promote", "glove@3", "production", "--reason", "approved"],
        ["rollback", "glove@production", "--reason", "worse"],
    ):
        assert trail(remote + "/", *arguments) == trail(store, *arguments)
    for place in (remote, store):
        assert len(trail_json(place, "prune", "--keep", 1, "--yes")) == 2
    assert snapshot(f"{remote}/runs") == snapshot(store / "runs")
    assert trail_json(remote, "verify")["entries"] == 9
    assert [row["aliases"] for row in trail_json(remote, "history")] == [["production"], [], []]
    assert np.array_equal(*(debiasflow.load("glove@production", place).vectors for place in (remote, store)))


def test_a_history_page_beside_the_runs_links_their_reports(remote):
    trail(remote, "history", "--html", f"{remote}/history.html")
    links = re.findall(r'<a href="([^"]*report\.html)"', (locate(remote) / "history.html").read_text("utf-8"))
    assert [(locate(remote) / link).is_file() for link in links] == [True] * 4


@pytest.mark.parametrize("question", QUESTIONS)
def test_questions_get_the_same_answers(remote, remote_source, original, source, question):
    name, *words = question
    assert trail(remote, name, "glove@1", *words) == trail(original, name, "glove@1", *words)
    assert trail(remote, name, remote_source, *words) == trail(original, name, source, *words)


def test_files_and_reports_are_read_from_and_written_to_s3(bucket, remote, remote_source, source):
    trail(remote, "export", "glove@1", f"{bucket}/exported.parquet")
    exported = debiasflow.read(f"{bucket}/exported.parquet")
    assert np.array_equal(exported.vectors, debiasflow.load("glove@1", remote).vectors)
    cli("convert", remote_source, f"{bucket}/converted.bin")
    assert np.array_equal(debiasflow.read(f"{bucket}/converted.bin").vectors, debiasflow.read(source).vectors)
    trail(remote, "audit", remote_source, "--out", f"{bucket}/audit.html")
    trail(remote, "compare", remote_source, "--method", "hard", "--out", f"{bucket}/compare.html")
    assert all(b"<figure" in (locate(bucket) / page).read_bytes() for page in ("audit.html", "compare.html"))


def test_damage_is_found(remote):
    folder = folder_of(remote, "glove@1")
    flip_byte(folder / "embeddings.parquet")
    remove(folder / "report.html")
    (folder / "extra").write_bytes(b"x")
    faults = trail_json(remote, "verify", status=1)["faults"]
    assert [fault.partition(":")[0] for fault in faults] == ["changed", "missing", "added"]
    with pytest.raises(IntegrityError):
        debiasflow.load("glove@1", remote)


def test_a_version_that_lost_a_file_is_made_again(bucket, source):
    remove(locate(publish_tiny(bucket, source).path) / "embeddings.parquet")
    assert publish_tiny(bucket, source).version == 2


def test_a_folder_is_abandoned_only_after_the_grace_period(remote, monkeypatch):
    file = locate(remote) / "runs" / "20200101T000000.000000Z-glove-00000000" / "embeddings.parquet"
    file.write_bytes(b"half")
    assert trail_json(remote, "prune", "--yes") == []
    monkeypatch.setattr(backend, "GRACE_SECONDS", -60)
    assert [each["why"] for each in trail_json(remote, "prune", "--yes")] == ["abandoned"]
    assert not file.exists()
    assert trail_json(remote, "prune") == trail_json(remote, "verify")["notes"] == []


def test_a_server_that_ignores_conditional_puts_is_refused(remote, s3_server, source):
    def ignore(request, forward):
        del request.headers["If-None-Match"]
        return forward()

    before = snapshot(remote)
    with proxy(s3_server, ignore):
        with pytest.raises(InputError, match="doesn't honour conditional puts"):
            publish_tiny(remote, source, force=True)
        for arguments in (["promote", "glove", "a", "--reason", "x"], ["prune", "--keep", 1, "--yes"]):
            assert "doesn't honour conditional puts" in cli(*arguments, "--store", remote, status=2).stderr
        assert trail_json(remote, "verify")["ok"]
    assert snapshot(remote) == before


def test_a_server_that_does_not_implement_conditional_puts_is_refused(remote, s3_server, source):
    def refuse(request, forward):
        return refusal(501, "NotImplemented") if "If-None-Match" in request.headers else forward()

    before = snapshot(remote)
    with proxy(s3_server, refuse):
        with pytest.raises(InputError, match="doesn't honour conditional puts"):
            publish_tiny(remote, source, force=True)
        for arguments in (["promote", "glove", "a", "--reason", "x"], ["prune", "--keep", 1, "--yes"]):
            with pytest.raises(InputError, match="doesn't honour conditional puts"):
                trail(remote, *arguments)
    assert snapshot(remote) == before


@pytest.mark.parametrize(
    ("arrives", "answer"),
    [(True, refusal(500, "InternalError")), (False, refusal(409, "ConditionalRequestConflict"))],
)
def test_a_commit_whose_first_answer_is_an_error_lands_once(remote, s3_server, source, arrives, answer):
    answers = [answer]

    def fail_once(request, forward):
        if not (is_commit(request) and answers):
            return forward()
        if arrives:
            forward()
        return answers.pop()

    with proxy(s3_server, fail_once):
        assert publish_tiny(remote, source).version == 4
    assert not answers
    assert trail_json(remote, "verify")["entries"] == 5


def test_a_commit_that_arrives_after_the_run_gave_up_finds_its_files(remote, s3_server, source):
    held = []

    def hold(request, forward):
        if not is_commit(request):
            return forward()
        held.append(forward)
        return refusal(403, "AccessDenied")

    with proxy(s3_server, hold), pytest.raises(OutsideError, match="AccessDenied"):
        publish_tiny(remote, source)
    assert held[0]()[0] == 200
    assert trail_json(remote, "verify")["entries"] == 5


def test_a_log_that_cannot_be_listed_is_not_taken_for_an_empty_one(remote, s3_server, monkeypatch):
    def deny(request, forward):
        return refusal(403, "AccessDenied") if "%2Flog" in request.path else forward()

    monkeypatch.setattr(backend, "GRACE_SECONDS", -60)
    before = snapshot(remote)
    with proxy(s3_server, deny):
        for arguments in COMMANDS:
            with pytest.raises(OutsideError, match="S3 failed: AccessDenied"):
                trail(remote, *arguments)
    assert snapshot(remote) == before


def test_a_missing_bucket_is_named_and_not_created(bucket, source):
    for arguments in COMMANDS:
        with pytest.raises(InputError, match="no bucket 'absent'"):
            trail("s3://absent/store", *arguments)
    assert "no bucket" in cli("run", source, "--store", "s3://absent", "--force", status=2).stderr
    assert not locate("s3://absent").exists()


def test_wrong_credentials_exit_3_and_are_not_shown(remote, remote_source, s3_server, tmp_path):
    with aws_settings(s3_server, AWS_SECRET_ACCESS_KEY="hunter2"):
        for arguments in COMMANDS:
            with pytest.raises(OutsideError, match="AWS credentials"):
                trail(remote, *arguments)
        with pytest.raises(OutsideError, match="AWS credentials"):
            debiasflow.load("glove", remote)
        message = cli("run", remote_source, "--store", tmp_path / "local", status=3).stderr
    assert "AWS credentials" in message and "hunter2" not in message


@pytest.mark.parametrize("start", ["http://", "http://me:hunter2@", ""])
def test_an_endpoint_that_is_down_or_malformed_exits_3(start):
    pytest.importorskip("s3fs")
    endpoint = closed_url("").replace("http://", start)
    with aws_settings(endpoint, AWS_MAX_ATTEMPTS="1"):
        message = command("verify", "--store", "s3://tests/store", status=3).stderr
    assert "endpoint" in message and "hunter2" not in message

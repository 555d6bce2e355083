"""What may name a store or a version, and what never gets into the record."""

import errno
import os

import pytest

from debiasflow.core.errors import InputError
from debiasflow.core.files import files_under
from debiasflow.core.redaction import redact
from debiasflow.store.repository import Store
from support.stores import commit_files


def test_a_disk_without_hard_links_is_refused_before_the_work(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    with pytest.raises(InputError, match="no hard links"):
        commit_files(tmp_path)
    assert files_under(tmp_path) == []


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("see https://me:secret@host/a?key=secret#b now", "see https://host/a#b now"),
        ('at "https://host/a?b="secret"', 'at "https://host/a"'),
        ("https://secret@host", "https://host"),
        ("https://me:se@cret@host:8/a", "https://host:8/a"),
        ("s3://KEY:se/cr?e#t@bucket/a", "s3://bucket/a"),
        ("https://host:8443/pkg@1.0/a", "https://host:8443/pkg@1.0/a"),
        ("http://[::1]:80/a@b", "http://[::1]:80/a@b"),
        ("why? ask me@example.org", "why? ask me@example.org"),
    ],
)
def test_redaction(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    "place",
    [
        "https://me:hunter2@127.0.0.1/a",
        "s3://KEY:a/hunter2@bucket/a",
        "s3://bucket/a?key=hunter2",
        "s3://",
        "",
    ],
)
def test_a_wrong_store_or_ref_is_refused_without_its_secret(store, place):
    for attempt in (lambda: Store(place), lambda: Store(store).find(place)):
        with pytest.raises(InputError) as refusal:
            attempt()
        assert "hunter2" not in str(refusal.value)

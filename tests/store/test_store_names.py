"""What may name a store or a version, and what never gets into the record."""

import errno
import os

import pytest

from debiasflow import InputError, Store
from support.stores import (
    commit_files,
    snapshot,
)


def test_a_disk_without_hard_links_is_refused_before_the_work(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    with pytest.raises(InputError, match="no hard links"):
        commit_files(tmp_path)
    assert snapshot(tmp_path) == {}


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
    for attempt in (lambda: Store(place), lambda: Store(store).verify(place)):
        with pytest.raises(InputError) as refusal:
            attempt()
        assert "hunter2" not in str(refusal.value)

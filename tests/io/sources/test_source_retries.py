import pickle

import pytest

import debiasflow
from debiasflow import DataWarning, DebiasflowError, InputError, OutsideError
from support.web import closed_url, download

TEXT = b"a 1 2\n"
NOON = "Mon, 01 Jan 2024 12:00:00 GMT"


def failure(spec, **options):
    with pytest.raises(DebiasflowError) as caught:
        download(spec, **options)
    return caught.value


def is_retried_by_prefect(error):
    assert isinstance(error, OutsideError)
    return type(error).__name__ == "TransientError"


def test_a_requested_pause_is_announced_and_kept(web, pauses):
    with pytest.warns(DataWarning, match=r"waits for 90 s: .* 429 Too Many Requests"):
        source = download(web.serve("/v.txt", TEXT, failures=[429], headers={"Retry-After": "90"}))
    assert (source.path.read_bytes(), pauses) == (TEXT, [90])


@pytest.mark.parametrize("value", [NOON, "-5", "nan", "9" * 5000, "1 Jan 99999999999 00:00"], ids=range(5))
def test_a_past_or_senseless_pause_is_ignored(web, pauses, value):
    download(web.serve("/v.txt", TEXT, failures=[429], headers={"Retry-After": value}))
    assert pauses == [0.5]


def test_too_long_a_pause_fails_at_once_or_uses_the_cache(web, pauses):
    url = web.serve("/v.txt", TEXT)
    cached = download(url)
    web.serve("/v.txt", status=429, headers={"Retry-After": "3600"})
    assert "pause of 3600 s" in str(failure(url, unattended=True))
    with pytest.warns(DataWarning, match="Using the cached copy"):
        assert download(url) == cached
    assert pauses == []


@pytest.mark.parametrize(
    ("behaviour", "is_retried"),
    [
        *(({"status": status}, True) for status in (429, 500, 503, 522)),
        *(({"status": status}, False) for status in (401, 403, 404, 501)),
        ({"cuts": [0] * 4}, True),
    ],
)
def test_which_failures_prefect_retries(web, behaviour, is_retried):
    assert is_retried_by_prefect(failure(web.serve("/v.txt", TEXT, **behaviour))) == is_retried


def test_prefect_retries_a_refused_connection():
    assert is_retried_by_prefect(failure(closed_url("/v.txt")))


@pytest.mark.parametrize(("cause", "is_retried"), [(None, False), (TimeoutError(), True)])
def test_without_a_connection_the_cached_copy_serves(web, no_network, cause, is_retried):
    url = web.serve("/v.txt", TEXT)
    cached = download(url)
    no_network(cause)
    assert is_retried_by_prefect(failure(url, unattended=True)) == is_retried
    with pytest.warns(DataWarning, match="Using the cached copy"):
        assert download(url) == cached


@pytest.mark.parametrize("kind", [InputError, debiasflow.UnknownWordError, debiasflow.IntegrityError])
def test_errors_survive_pickling(kind):
    copy = pickle.loads(pickle.dumps(kind("why")))
    assert (type(copy), str(copy)) == (kind, "why")

import pickle
import socket

import pytest

from debiasflow.core import errors
from debiasflow.core.errors import DataWarning, InputError, OutsideError, TransientError, outside_failures
from debiasflow.core.parallel import no_progress
from debiasflow.io.sources.catalogue import Mirror
from debiasflow.io.sources.fetching import fetch
from debiasflow.io.sources.mirrors import fetch_from_mirrors
from support.web import closed_url

TEXT = b"a 1 2\n"
NOON = "Mon, 01 Jan 2024 12:00:00 GMT"


def failure(spec, **options):
    with pytest.raises(errors.DebiasflowError) as caught, outside_failures():
        fetch(spec, **options)
    return caught.value


def fail_to_resolve(monkeypatch, error):
    def resolve(*arguments, **options):
        raise error

    monkeypatch.setattr(socket, "getaddrinfo", resolve)


def test_a_requested_pause_is_announced_and_kept(web, pauses):
    with pytest.warns(DataWarning, match=r"waits: .* 429 Too Many Requests.* pause of 90 s"):
        source = fetch(web.serve("/v.txt", TEXT, failures=[429], headers={"Retry-After": "90"}))
    assert (source.path.read_bytes(), pauses) == (TEXT, [90])


@pytest.mark.parametrize("value", [NOON, "-5", "nan", "9" * 5000, "1 Jan 99999999999 00:00"], ids=range(5))
def test_a_past_or_senseless_pause_is_ignored(web, pauses, value):
    fetch(web.serve("/v.txt", TEXT, failures=[429], headers={"Retry-After": value}))
    assert pauses == [0.5]


def test_too_long_a_pause_fails_at_once_or_uses_the_cache(web, pauses):
    url = web.serve("/v.txt", TEXT)
    cached = fetch(url)
    web.serve("/v.txt", status=429, headers={"Retry-After": "3600"})
    error = failure(url, refresh=True)
    assert type(error) is OutsideError
    assert "pause of 3600 s" in str(error)
    with pytest.warns(DataWarning, match="Using the cached copy"):
        assert fetch(url, refresh=True, offline_ok=True) == cached
    assert pauses == []


@pytest.mark.parametrize(
    ("behaviour", "kind"),
    [
        *(({"status": status}, TransientError) for status in (429, 500, 503, 522)),
        *(({"status": status}, OutsideError) for status in (401, 403, 404, 501)),
        ({"cuts": [0] * 4}, TransientError),
        ({"status": 429, "headers": {"Retry-After": "60"}}, OutsideError),
    ],
)
@pytest.mark.filterwarnings("ignore:The download waits")
def test_which_failures_are_transient(web, pauses, behaviour, kind):
    assert type(failure(web.serve("/v.txt", TEXT, **behaviour))) is kind


def test_a_refused_connection_is_transient_and_a_wrong_pin_is_not(web):
    assert type(failure(closed_url("/v.txt"))) is TransientError
    assert type(failure(web.serve("/v.txt", TEXT), sha256="0" * 64)) is InputError


@pytest.mark.parametrize(
    ("cause", "kind"),
    [(socket.gaierror(socket.EAI_NONAME, "Name not known"), OutsideError), (TimeoutError(), TransientError)],
)
def test_without_a_connection_the_cached_copy_serves(web, monkeypatch, cause, kind):
    url = web.serve("/v.txt", TEXT)
    cached = fetch(url)
    fail_to_resolve(monkeypatch, cause)
    assert type(failure(url, refresh=True)) is kind
    with pytest.warns(DataWarning, match="Using the cached copy"):
        assert fetch(url, refresh=True, offline_ok=True) == cached


@pytest.mark.parametrize(("second", "kind"), [(502, TransientError), (404, OutsideError)])
def test_a_download_is_transient_if_every_mirror_is(web, second, kind):
    mirrors = [Mirror(web.serve(f"/{status}", status=status)) for status in (503, second)]
    with pytest.raises(OutsideError) as caught:
        fetch_from_mirrors("vectors", mirrors, None, False, False, no_progress)
    assert type(caught.value) is kind


@pytest.mark.parametrize("cause", [OSError(28, "No space left on device"), PermissionError(13, "Denied")])
def test_a_disk_failure_is_not_transient(cause):
    with pytest.raises(OutsideError) as caught, outside_failures():
        raise cause
    assert type(caught.value) is OutsideError


@pytest.mark.parametrize("kind", [InputError, errors.UnknownWordError, errors.IntegrityError, TransientError])
def test_errors_survive_pickling(kind):
    copy = pickle.loads(pickle.dumps(kind("why")))
    assert (type(copy), str(copy)) == (kind, "why")

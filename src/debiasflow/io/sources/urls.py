"""Taking an http(s) URL apart, so that its credentials go to the server and nowhere else."""

from urllib.parse import unquote, urlsplit

from debiasflow.core.errors import InputError


def is_url(spec: str) -> bool:
    return spec.lower().startswith(("http://", "https://"))


def split_url(spec: str) -> tuple[str, str | None]:
    """The URL to request, and the zip member after its `#`."""
    url, _, member = spec.partition("#")
    try:
        parts = urlsplit(url)
        valid = parts.hostname and parts.port != 0 and "?" not in member and spec.isprintable()
    except ValueError:
        valid = False
    if not valid:
        # The message omits the URL, since any part of a malformed one may be the password.
        raise InputError(
            "The source's URL is malformed. Write it as https://USER:PASSWORD@HOST:PORT/PATH?QUERY#MEMBER, "
            "without the parts you don't need, and percent-encode any / ? or # in a password."
        )
    return url, unquote(member) or None


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def public(url: str) -> str:
    """Without user, password and query. Parsed, since `redact` stops at a quote or space in them."""
    return urlsplit(without_login(url))._replace(query="").geturl()


def file_name(url: str) -> str:
    return unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2]

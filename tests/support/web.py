"""A real HTTP server on loopback that can misbehave in the ways that servers do."""

import hashlib
import re
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import debiasflow

HTML_PAGE = b"<!DOCTYPE html>\n<html><body>Please sign in.</body></html>\n"


@dataclass
class Request:
    method: str
    target: str  # the path with its query
    headers: Message
    body: bytes
    status: int = 0
    sent: int = 0  # bytes of the answer's body


@dataclass
class Page:
    """What one path answers. Each of `failures`, `cuts` and `stalls` is used up, an item a request."""

    content: bytes = b""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    etag: bool = True
    ranges: bool = True
    failures: list[int] = field(default_factory=list)  # statuses to answer first
    cuts: list[int | None] = field(default_factory=list)  # hang up after this many bytes; None: don't
    stalls: list[int] = field(default_factory=list)  # go silent after this many bytes, until `release`

    def answer(self, asked):
        """The status, headers and body for a request's headers."""
        if self.failures:
            return self.failures.pop(0), dict(self.headers), b""
        tag = {"ETag": f'"{hashlib.sha256(self.content).hexdigest()[:16]}"'} if self.etag else {}
        headers = tag | self.headers
        if "ETag" in headers and asked["If-None-Match"] == headers["ETag"]:
            return 304, headers, b""
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", asked["Range"] or "")
        if not (self.status == 200 and self.ranges and wanted):
            return self.status, headers, self.content
        start, size = int(wanted[1]), len(self.content)
        if start >= size:
            return 416, {"Content-Range": f"bytes */{size}"}, b""
        last = min(int(wanted[2] or size), size - 1)
        return (
            206,
            headers | {"Content-Range": f"bytes {start}-{last}/{size}"},
            self.content[start : last + 1],
        )


class WebServer:
    """`with WebServer() as web: url = web.serve("/a.txt", b"...")`, then look at `web.requests`."""

    def __init__(self):
        self.pages = {}
        self.requests = []
        self.stalled = threading.Event()
        self.release = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.web = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def stop(self):
        self.release.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, path):
        return f"http://127.0.0.1:{self._server.server_port}{path}"

    def serve(self, path, content=b"", **behaviour):
        """Answer any request for `path` as `Page` describes. A path without a query stands for any query."""
        self.pages[path] = Page(content, **behaviour)
        return self.url(path)

    def serve_html(self, path):
        return self.serve(path, HTML_PAGE, headers={"Content-Type": "text/html"}, ranges=False)

    def redirect(self, path, location):
        return self.serve(path, status=302, headers={"Location": location}, etag=False)


def closed_url(path="/"):
    """A loopback URL at which nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{unused.getsockname()[1]}{path}"


def download(source, **settings):
    """A run's first step. Gives the file's `path`, and what the manifest records of it."""
    from debiasflow import tasks  # Prefect is slow to import

    return tasks.download(debiasflow.RunSpec(source=source, kind="words", method="hard", **settings)).source


def sha256(content):
    return hashlib.sha256(content).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        web = self.server.web
        posted = self.rfile.read(int(self.headers["Content-Length"] or 0))
        page = web.pages.get(self.path) or web.pages.get(self.path.partition("?")[0]) or Page(status=404)
        status, headers, body = page.answer(self.headers)
        cut = page.cuts.pop(0) if page.cuts else None
        stall = page.stalls.pop(0) if page.stalls else None
        web.requests.append(Request(self.command, self.path, self.headers, posted, status, len(body[:cut])))
        with suppress(ConnectionError):  # the client may hang up first
            self.send_response_only(status)
            for name, value in ({"Content-Length": str(len(body))} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command == "HEAD":
                return
            self.wfile.write(body[:cut][:stall])
            if stall is not None:
                web.stalled.set()
                web.release.wait()
                self.wfile.write(body[stall:cut])

    do_HEAD = do_POST = do_CONNECT = do_GET

    def log_message(self, *arguments):
        pass

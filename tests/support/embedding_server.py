"""A service on loopback with OpenAI's interface for embeddings. A text's vector is the sum of its words'."""

import json
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np

WIDTH = 32


def word_vector(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=WIDTH)


class EmbeddingServer(HTTPServer):
    def __init__(self, preprocess=str, noise=0.0, first_answers=(), edit_items=list):
        """`first_answers` are (status, headers). Their bodies repeat the request, as careless servers do."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1/embeddings"
        self.preprocess, self.noise, self.edit_items = preprocess, noise, edit_items
        self.first_answers, self.requests = list(first_answers), []
        self.random = np.random.default_rng(0)

    def embed(self, text):
        vector = sum(map(word_vector, self.preprocess(text).split()), word_vector(""))
        return (vector / np.linalg.norm(vector) + self.noise * self.random.normal(size=WIDTH)).tolist()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request["authorization"] = self.headers["Authorization"]
        self.server.requests.append(request)
        if self.server.first_answers:
            (status, headers), answer = self.server.first_answers.pop(0), {"error": {"message": str(request)}}
        else:
            vectors = map(self.server.embed, request["input"])
            items = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
            status, headers, answer = 200, {}, {"data": self.server.edit_items(items)}
        body = json.dumps(answer).encode()
        self.send_response(status, request["authorization"])
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def embedding_server(**options):
    with EmbeddingServer(**options) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()

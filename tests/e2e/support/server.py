"""A loopback HTTP server that can misbehave."""

import contextlib
import http.server
import re
import socket
import ssl
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

from support.harness import shell


def make_certificate(pem):
    """Writes a key and a self-signed certificate for 127.0.0.1 into one file."""
    subject = ("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    shell(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ed25519",
        "-nodes",
        *subject,
        "-keyout",
        pem,
        "-out",
        pem,
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    @property
    def name(self):
        return unquote(urlsplit(self.path).path)

    def answer(self, status, body=b"", headers=None, send=None):
        """`send` may write only a part of the body, after which the connection drops."""
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        (send or self.wfile.write)(body)
        self.close_connection = send is not None
        return True

    def serve(self, *, ranges=True, send=None):
        body = self.server.owner.content(self.name)
        if body is None:
            return self.answer(404)
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not (asked and ranges):
            return self.answer(200, body, send=send)
        part = memoryview(body)[int(asked[1]) : int(asked[2] or len(body)) + 1]
        place = f"bytes {asked[1]}-{int(asked[1]) + len(part) - 1}/{len(body)}"
        return self.answer(206, part, {"Content-Range": place}, send)

    def do_GET(self):
        self.server.owner.requests.append(self.snapshot())
        return self.server.owner.hook(self) or self.serve()

    def do_PUT(self):
        self.server.owner.requests.append(self.snapshot())
        self.server.owner.files[self.name] = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200)

    def snapshot(self):
        return {
            "method": self.command,
            "name": self.name,
            **{k.lower(): v for k, v in self.headers.items()},
        }


class Server:
    """Serves `files`, and then `folder`. A `hook` that returns true has answered by itself."""

    def __init__(self, folder=None, certificate=None):
        self.folder, self.files, self.requests = folder, {}, []
        self.hook = lambda _request: False
        self.httpd = http.server.ThreadingHTTPServer(
            ("127.0.0.1", 0), Handler, bind_and_activate=False
        )
        self.httpd.request_queue_size = 128
        self.httpd.server_bind()
        self.httpd.server_activate()
        self.httpd.owner = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.httpd.socket = context.wrap_socket(self.httpd.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.httpd.server_port}"
        threading.Thread(target=self.httpd.serve_forever, args=(0.01,), daemon=True).start()

    def content(self, name):
        path = (
            Path(self.folder, name.lstrip("/")) if self.folder and name not in self.files else None
        )
        if path and path.is_dir():
            return "".join(f'<a href="{each.name}">x</a>' for each in path.iterdir()).encode()
        return path.read_bytes() if path and path.is_file() else self.files.get(name)

    def asked_for(self, part):
        return [request for request in self.requests if part in request["name"]]

    def close(self):
        self.httpd.shutdown()
        self.httpd.server_close()

"""Serves a folder of wheels as an index. Under /link/ all connections share 100 MB/s, and under
/each/ every connection gets 25 MB/s. /far/ is /link/ with 30 ms before each answer.
/sent/ counts the bytes. Prints its port.
"""  # noqa: D205

from __future__ import annotations

import contextlib
import http.server
import re
import sys
import threading
import time
from pathlib import Path

FOLDER = Path(sys.argv[1])
BLOCK = 256 * 1024


class Pace:
    """Spaces blocks out to a rate."""

    def __init__(self, rate: float) -> None:
        """Take bytes a second."""
        self.rate, self.free_at, self.lock = rate, 0.0, threading.Lock()

    def wait(self, size: int) -> None:
        """Wait for this block's turn. Like a router's queue, it forgives 20 ms of lateness."""
        with self.lock:
            self.free_at = max(self.free_at, time.monotonic() - 0.02) + size / self.rate
            pause = self.free_at - time.monotonic()
        time.sleep(max(pause, 0))


LINK = Pace(100e6)
SENT: list[int] = []


class Handler(http.server.BaseHTTPRequestHandler):
    """Answers with sendfile, so that the server takes little of the two cores."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_HEAD(self) -> None:
        """Tell whether there is such a file."""
        self.send_response(200 if (FOLDER / self.path.split("/", 2)[2]).is_file() else 404)
        self.end_headers()

    def do_GET(self) -> None:
        """Send a file, or a range of it."""
        _, mode, name = self.path.split("/", 2)
        if mode == "sent":
            self.send_response(200)
            self.send_header("Content-Length", "20")
            self.end_headers()
            self.wfile.write(b"%20d" % sum(SENT))
            return
        time.sleep(0.03 if mode == "far" else 0)
        path = FOLDER / (name + "index.html" if name.endswith("/") else name)
        size = path.stat().st_size if path.is_file() else 0
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        first, end = (int(asked[1]), min(int(asked[2] or size) + 1, size)) if asked else (0, size)
        self.send_response(404 if not size else 206 if asked else 200)
        self.send_header("Content-Length", str(end - first))
        self.send_header("Content-Type", "text/html" if name.endswith("/") else "application/zip")
        if asked:
            self.send_header("Content-Range", f"bytes {first}-{end - 1}/{size}")
        self.end_headers()
        pace = {"link": LINK, "far": LINK, "each": Pace(25e6)}.get(mode)
        step = BLOCK if pace else max(size, 1)
        with contextlib.suppress(OSError), path.open("rb") as file:
            for start in range(first, end, step):
                if pace:
                    pace.wait(min(step, end - start))
                SENT.append(self.connection.sendfile(file, start, min(step, end - start)))


http.server.ThreadingHTTPServer.request_queue_size = 128
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()

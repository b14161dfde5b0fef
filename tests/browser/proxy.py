"""Serves a daemon under a path, as JupyterHub's proxy does: it strips the prefix and rewrites nothing."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import Client

PREFIX = "/user/ada/proxy/8080"


class Relay(BaseHTTPRequestHandler):
    def relay(self):
        rest = self.path.removeprefix(PREFIX)
        if rest == self.path:
            self.server.strays.append(self.path)
            self.send_error(404)
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        target = rest if rest.startswith("/") else f"/{rest}"
        reply = self.server.upstream.request(self.command, target, body, dict(self.headers))
        with contextlib.suppress(ConnectionError):  # the viewer cancels what it no longer needs
            self.send_response_only(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.body)

    do_GET = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def proxy_to(daemon):
    """The server. Its `url` has no final slash, and `strays` lists the requests that missed the prefix."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server:
        server.upstream, server.strays = Client(daemon.url), []
        server.url = f"http://127.0.0.1:{server.server_port}{PREFIX}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()

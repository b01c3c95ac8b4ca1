"""A scripted HTTP/1.1 server on loopback that plays any provider, or any other HTTP peer."""

import itertools
import ssl
import threading
import time
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .exact import to_bytes
from .replies import Answer, Hangup, Raw, Request
from .wires import render

OLLAMA_SHOW = {
    "capabilities": ["completion", "tools", "vision"],
    "model_info": {"general.architecture": "llama", "llama.context_length": 32768},
}


class Provider:
    """Answers calls to a model from its script, and other paths from `routes`.

    A reply is an Answer, a Raw, a Hangup, a function from the Request to a reply, or any other
    value, which is short for Answer(value). Script and routes take the same replies.
    """

    def __init__(self, *replies, certificate=None, port=0):
        self.requests = []  # calls to a model
        self.other_requests = []
        self.routes = {"/api/show": Raw(OLLAMA_SHOW)}
        self.peak_concurrency = 0
        self.hung_up = threading.Event()  # the client left in the middle of a response
        self._script = list(replies)
        self._active = 0
        self._faults = []
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._server = _Server(self, certificate, port)
        self.port = self._server.server_address[1]
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()

    def reply(self, *replies):
        """Replace the script: one reply for each call in turn, the last for all later calls."""
        with self._changed:
            self._script = list(replies)
        return self

    def wait_for(self, count, timeout=30):
        """Block until `count` calls to a model have arrived."""
        with self._changed:
            arrived = self._changed.wait_for(lambda: len(self.requests) >= count, timeout)
        assert arrived, f"{len(self.requests)} calls arrived, not {count}"

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self._faults, "the provider's script failed:\n" + self._faults[0]

    def _choose(self, request):
        if request.wire is None:
            self.other_requests.append(request)
            return self.routes.get(request.route, Raw({"error": "no such route"}, 404))
        self.requests.append(request)
        self._changed.notify_all()
        if not self._script:
            return Raw({"error": {"message": "the test scripted no reply"}}, 400)
        return self._script.pop(0) if len(self._script) > 1 else self._script[0]

    def _respond(self, request):
        """Choose the response and wait out its delay, which is when a call counts as active."""
        with self._changed:
            reply = self._choose(request)
            self._active += 1
            self.peak_concurrency = max(self.peak_concurrency, self._active)
        try:
            if callable(reply):
                reply = reply(request)
            if not isinstance(reply, Raw | Hangup):
                reply = render(request, reply if isinstance(reply, Answer) else Answer(reply))
            self._closing.wait(reply.delay)
            return reply
        finally:
            with self._changed:
                self._active -= 1


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, provider, certificate, port):
        super().__init__(("127.0.0.1", port), _Handler)
        self.provider = provider
        self.connections = itertools.count()
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )

    def handle_error(self, request, client_address):
        self.provider._faults.append(traceback.format_exc())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.number = next(self.server.connections)
        with suppress(ConnectionError, ssl.SSLError):  # clients hang up and refuse certificates
            super().handle()

    def serve(self):
        provider = self.server.provider
        length = int(self.headers.get("Content-Length", 0))
        content = self.rfile.read(length)
        self.close_connection, keep_closing = True, self.close_connection
        if len(content) < length or provider._closing.is_set():
            return
        reply = provider._respond(
            Request(self.command, self.path, self.headers, content, self.number, time.monotonic())
        )
        try:
            if isinstance(reply, Raw) and self.send(reply):
                self.close_connection = keep_closing
        except (ConnectionError, ssl.SSLError):
            provider.hung_up.set()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = serve

    def send(self, raw):
        """Write the response, and tell whether all of it went."""
        chunks = map(to_bytes, raw.body) if raw.chunked else [to_bytes(raw.body)]
        framing = {"Transfer-Encoding": "chunked"}
        if not raw.chunked:
            framing = {"Content-Length": len(chunks[0])}
        self.send_response(raw.status)
        for name, value in ({"Content-Type": raw.content_type} | framing | raw.headers).items():
            self.send_header(name, value)
        self.end_headers()
        room = raw.cut
        for chunk in chunks:
            self.write(chunk[:room], raw.chunked)
            if room is not None and (room := room - len(chunk)) < 0:
                return False
            if self.server.provider._closing.wait(raw.pause):
                return False
        if raw.chunked:
            self.wfile.write(b"0\r\n\r\n")
        return True

    def write(self, data, chunked):
        if data:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data) if chunked else data)

    def log_message(self, *args):
        pass

"""A loopback proxy in front of a service, which a test can slow down or cut off."""

import socket
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Thread

import httpx


class Proxy(ThreadingTCPServer):
    """Requests that start with `slow` are taken in whole, but passed on only after `release`.
    A reply to one that starts with `lossy` is dropped, and while `down`, everything is."""

    daemon_threads = True

    def __init__(self, service):
        super().__init__(("127.0.0.1", 0), Relay)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.target = ("127.0.0.1", httpx.URL(service.url).port)
        self.slow, self.lossy, self.down = (), (), False
        self.holding, self.release = Event(), Event()
        self.received = b""
        self.dropped = 0


class Relay(BaseRequestHandler):
    def handle(self):
        proxy, self.muted, held = self.server, False, []
        with suppress(OSError), socket.create_connection(proxy.target) as service:
            replies = Thread(target=self.pass_replies, args=(service,), daemon=True)
            replies.start()
            sender = None
            while data := self.request.recv(2**20):
                proxy.received += data[:200]
                if proxy.down:
                    proxy.dropped += 1
                    break
                self.muted = self.muted or data.startswith(proxy.lossy)
                if held or (data.startswith(proxy.slow) and not proxy.release.is_set()):
                    held.append(data)
                    sender = sender or self.start_holding(service, held)
                else:
                    service.sendall(data)
            if sender:  # as a buffering proxy does, deliver though the sender has left
                replies.join(30)
            service.shutdown(socket.SHUT_RDWR)

    def start_holding(self, service, held):
        def send_later():
            self.server.release.wait(60)
            with suppress(OSError):
                while held:
                    service.sendall(held[0])
                    held.pop(0)

        self.server.holding.set()
        sender = Thread(target=send_later, daemon=True)
        sender.start()
        return sender

    def pass_replies(self, service):
        with suppress(OSError):
            while (data := service.recv(2**20)) and not self.muted:
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_RDWR)


@contextmanager
def proxying(service):
    with Proxy(service) as proxy:
        Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.release.set()
            proxy.shutdown()

"""A TCP relay on loopback that can hold every byte without closing a connection."""

import socket
import threading
from contextlib import suppress

import sqlalchemy as sa


class Relay:
    """`with Relay(database_url) as relay:` gives `relay.url`, `stall()` and `resume()`."""

    def __init__(self, database_url):
        url = sa.make_url(database_url)
        self._target = ("127.0.0.1", url.port)
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self.url = url.set(port=self._listener.getsockname()[1]).render_as_string(False)
        self._flowing = threading.Event()
        self._flowing.set()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.resume()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def point_at(self, port):
        """For new connections."""
        self._target = ("127.0.0.1", port)

    def stall(self):
        self._flowing.clear()

    def resume(self):
        self._flowing.set()

    def strand_open_connections(self):
        """As after a failover: those stay silent for good, and new ones work."""
        stranded, self._flowing = self._flowing, threading.Event()
        stranded.clear()
        self._flowing.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        flowing = self._flowing
        with client, suppress(OSError), socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=_pump, args=(server, client, flowing), daemon=True)
            back.start()
            _pump(client, server, flowing)
            back.join()


def _pump(source, sink, flowing):
    with suppress(OSError):
        while flowing.wait() and (data := source.recv(65536)):
            flowing.wait()
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)

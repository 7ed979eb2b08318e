"""The socket, and the web server that answers on it."""

import os
import socket
from threading import Timer
from types import FrameType

import uvicorn
from fastapi import FastAPI

from ...features.errors import DeadpanError, log

STOP_SECONDS = 8
"""What open requests get after a signal. Docker kills a process after ten seconds."""


def bind(host: str, port: int) -> socket.socket:
    """Claim an address without taking connections yet, so that a busy port is refused at once."""
    try:
        # asyncio turns off the delay of small packets only where the protocol is named as TCP.
        *how, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM, proto=socket.IPPROTO_TCP
        )[0]
        claimed = socket.socket(*how)
        try:
            # On Windows this option would let two servers share the port.
            if not hasattr(socket, "SO_EXCLUSIVEADDRUSE"):
                claimed.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            claimed.bind(address)
        except OSError:
            claimed.close()
            raise
    except (OSError, UnicodeError) as error:
        raise DeadpanError(
            f"can't listen on {host}, port {port}: {getattr(error, 'strerror', error)}.\n"
            "Name another with --host or --port."
        ) from None
    return claimed


def spell_url(claimed: socket.socket) -> str:
    """Write a bound socket's address as a URL."""
    host, port, *_ = claimed.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """uvicorn alone would wait for ever for a client that doesn't read its answer."""
        timer = Timer(STOP_SECONDS, _give_up)
        timer.daemon = True
        timer.start()
        super().handle_exit(sig, frame)


def _give_up() -> None:
    try:
        log.warning(f"requests that were still open after {STOP_SECONDS} seconds were dropped.")
    finally:
        # Nothing is left to be saved, and an encoder at work can't be interrupted.
        os._exit(0)


def make_server(app: FastAPI) -> uvicorn.Server:
    """There is no log of requests, since a client may put a post into a URL."""
    config = uvicorn.Config(app, lifespan="off", ws="none", access_log=False, log_level="warning")
    return _Server(config)

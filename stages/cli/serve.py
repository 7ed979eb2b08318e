"""`deadpan serve`: a detector that answers over HTTP."""

import os
import signal
from argparse import ArgumentParser, Namespace
from ipaddress import ip_address

from ...features.errors import DeadpanError, log
from .common.flags import add_detector_flags, add_threshold_flag, find_folder, load_predictor

_TOKEN = "DEADPAN_TOKEN"


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, this machine only")
    parser.add_argument(
        "--port", type=int, default=8000, metavar="N", help="default: 8000; 0 picks a free one"
    )
    parser.add_argument(
        "--queue",
        type=int,
        default=256,
        metavar="N",
        help="refuse requests while the work of this many short posts waits; default: 256",
    )
    add_threshold_flag(parser)
    add_detector_flags(parser)
    parser.epilog = (
        f"If {_TOKEN} is set in the environment, clients must send it as a bearer token."
    )


def run(args: Namespace) -> None:
    """Serve until a signal comes, and then give the open requests a few seconds."""
    if not 0 <= args.port <= 65535:
        raise DeadpanError(f"--port is {args.port}. Give a number from 0 to 65535.")
    if args.queue < 1:
        raise DeadpanError(f"--queue is {args.queue}. Give 1 or more.")
    token = _read_token()

    from ...pipeline.prediction.folder import hash_detector
    from ..serving.listening import bind, make_server, spell_url

    with bind(args.host, args.port) as claimed:
        if token is None and not ip_address(claimed.getsockname()[0]).is_loopback:
            log.warning(f"anyone who can reach {args.host} can use this server. Set {_TOKEN}.")
        content_hash = hash_detector(find_folder(args))
        # Imported only now, so that a mistake is refused before torch has loaded.
        from ..serving.app import open_app

        predictor = load_predictor(args)
        if hash_detector(find_folder(args)) != content_hash:
            raise DeadpanError("the detector was replaced while it loaded. Start the server again.")
        with open_app(predictor, content_hash, args.queue, token) as app:
            server = make_server(app)
            # uvicorn raises the signal again when it has stopped, which would end in a failure.
            signal.signal(signal.SIGTERM, server.handle_exit)
            claimed.listen()
            log.info(f"detector {content_hash} is ready at {spell_url(claimed)}")
            server.run([claimed])


def _read_token() -> str | None:
    if (token := os.environ.get(_TOKEN)) is None:
        return None
    token = token.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise DeadpanError(
            f"{_TOKEN} is empty, or is not printable ASCII.\n"
            "Put a secret in it, or unset it to serve without one."
        )
    return token

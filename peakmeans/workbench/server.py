"""Serve a folder's workbench on this machine until Ctrl-C."""

import logging
import os
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import platformdirs
import portalocker
import waitress
from xxhash import xxh3_64_hexdigest

from local_core.engine.progress import log
from local_core.errors import InputError
from peakmeans.workbench.app import Keys, make_app
from peakmeans.workbench.edits import MAX_UPLOAD_BYTES
from peakmeans.workbench.workbench import Workbench

_LOOPBACK = "127.0.0.1"


def serve(folder: Path, inputs: Sequence[str] = (), port: int = 0, browser: bool = True) -> None:
    """Port 0 is any free one. If the folder is open already, that workbench is shown instead."""
    place = platformdirs.user_cache_path("peakmeans", appauthor=False) / "open"
    place.mkdir(0o700, parents=True, exist_ok=True)
    addresses = place / xxh3_64_hexdigest(os.fsencode(folder.resolve()))
    with addresses.with_suffix(".lock").open("a") as lock:
        try:
            portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.LockException:
            if inputs or not addresses.exists():
                raise InputError(f"Another workbench has {folder} open. Stop it with Ctrl-C, and try again.") from None
            log.info("%s is open already.", folder)
            _show(addresses, browser)
            return
        addresses.unlink(missing_ok=True)
        try:
            with closing(Workbench(folder, inputs)) as workbench:
                _run(workbench, addresses, port, browser)
        finally:
            addresses.unlink(missing_ok=True)


def _run(workbench: Workbench, addresses: Path, port: int, browser: bool) -> None:
    def note_addresses(keys: Keys) -> None:
        root = f"http://{_LOOPBACK}:{server.effective_port}"
        addresses.write_text(f"{root}/{keys.token}/\n{root}/{keys.ticket}\n")

    keys = Keys(note_addresses)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        app = make_app(workbench, keys)
        server = waitress.create_server(
            app, host=_LOOPBACK, port=port, threads=8, max_request_body_size=MAX_UPLOAD_BYTES
        )
    except OSError as error:
        raise InputError(f"Port {port} cannot be used ({error.strerror}). Choose another `port`.") from None
    with closing(server):
        note_addresses(keys)
        log.info("The workbench is at this address until you press Ctrl-C. Changes are saved as you make them.")
        _show(addresses, browser)
        server.run()


def _show(addresses: Path, browser: bool) -> None:
    address, ticket = addresses.read_text().split()
    print(address, flush=True)
    if browser:
        # Starting a browser may not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[ticket], daemon=True).start()

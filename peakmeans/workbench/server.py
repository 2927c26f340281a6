"""Serve a folder's workbench on this machine until Ctrl-C."""

import logging
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import waitress

from local_core.engine.progress import log
from local_core.errors import InputError
from peakmeans.workbench.app import make_app
from peakmeans.workbench.folder import require_results
from peakmeans.workbench.guards import Keys
from peakmeans.workbench.places import InUse, Places
from peakmeans.workbench.uploads import MAX_UPLOAD_BYTES
from peakmeans.workbench.workbench import Workbench

_LOOPBACK = "127.0.0.1"


def serve(folder: Path, inputs: Sequence[str] = (), port: int = 0, browser: bool = True) -> None:
    """Port 0 is any free one. If the folder is open already, that workbench is shown instead."""
    require_results(folder)
    places = Places(folder)
    try:
        with places.claimed(), closing(Workbench(folder, inputs, places)) as workbench:
            _run(workbench, places, port, browser)
    except InUse:
        if inputs or not places.address.exists():
            raise InputError(f"Another workbench has {folder} open. Stop it with Ctrl-C, and run this again.") from None
        log.info("%s is open already.", folder)
        _show(places, browser)


def _run(workbench: Workbench, places: Places, port: int, browser: bool) -> None:
    def note_addresses(keys: Keys) -> None:
        root = f"http://{_LOOPBACK}:{server.effective_port}"
        places.address.write_text(f"{root}/{keys.token}/\n{root}/{keys.ticket}\n")

    keys = Keys(note_addresses)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        app = make_app(workbench, keys)
        server = waitress.create_server(
            app, host=_LOOPBACK, port=port, threads=8, max_request_body_size=MAX_UPLOAD_BYTES
        )
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used ({error.strerror}). Choose another, or leave out --port."
        ) from None
    with closing(server):
        note_addresses(keys)
        log.info("The workbench is at this address until you press Ctrl-C. Changes are saved as you make them.")
        _show(places, browser)
        server.run()


def _show(places: Places, browser: bool) -> None:
    address, ticket = places.address.read_text().split()
    print(address, flush=True)
    if browser:
        # Starting a browser may not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[ticket], daemon=True).start()

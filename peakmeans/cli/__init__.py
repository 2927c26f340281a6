"""The command line: a command X has `add_X_arguments` and `run_X`. No `Namespace` leaves this package.

Only the chosen command's module is imported, so that `--help` is instant.
"""

import argparse
import functools
import gc
import importlib
import io
import logging
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable, Sequence

from local_core import __version__
from local_core.engine.workers import tune_process
from local_core.errors import InputError, JobError, PeakMeansWarning
from peakmeans.runners import HandOver

COMMANDS = {
    "cluster": "sort documents into topics",
    "open": "search, read and edit the results in a browser",
    "predict": "give new documents the topics of a saved model",
    "update": "add documents to a folder of results: the same topics, and any new ones",
    "edit": "name, merge, split or drop topics, and move documents",
    "forget": "erase documents from a folder of results, and all that was learnt from them alone",
    "evaluate": "score assignments against known labels",
    "compare": "run several methods on one labelled corpus",
    "walk": "prepare a folder for running the paper's five jobs one by one",
    "speedup": "time the MapReduce jobs for several numbers of workers",
    "pack": "pack the libraries that Hadoop's workers need",
}
_MODULES = {
    "cluster": ("cluster", "predict", "update"),
    "edit": ("edit", "forget"),
    "open": ("open",),
    "scoring": ("evaluate", "compare"),
    "mapreduce": ("walk", "speedup", "pack"),
}

log = logging.getLogger("peakmeans")


def _functions(command: str) -> tuple[Callable[..., None], Callable[..., int | None]]:
    [name] = (name for name, commands in _MODULES.items() if command in commands)
    module = importlib.import_module(f"peakmeans.cli.{name}")
    return getattr(module, f"add_{command}_arguments"), getattr(module, f"run_{command}")


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="peakmeans", description="Sort Chinese and English documents into topics.")
    parser.add_argument("--version", action="version", version=f"peakmeans {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")
        if name == chosen:
            add_arguments, run = _functions(name)
            add_arguments(command)
            command.set_defaults(run=run)
    return parser


@functools.cache
def _flags(command: str | None) -> dict[str, str]:
    """By Python keyword: the flags that several commands share, and this command's own."""
    shared, own = argparse.ArgumentParser(add_help=False), argparse.ArgumentParser(add_help=False)
    importlib.import_module("peakmeans.cli.options").add_shared_arguments(shared)
    if command in COMMANDS:
        add_arguments, _ = _functions(command)
        add_arguments(own)
    flags = {one.dest: one.option_strings[0] for one in (*shared._actions, *own._actions) if one.option_strings}
    return flags | {"output": "-o", "n_clusters": "-k", "replace": "--replace", "no_text": "--no-text"}


def _with_flags(message: object, command: str | None = None) -> str:
    """Turn each `keyword` in a message into its flag. What stands in double quotes is the user's own, and stays."""
    return re.sub(
        r'"[^"\n]*"|`(\w+)`',
        lambda found: _flags(command).get(found[1], found[0]) if found[1] else found[0],
        str(message),
    )


class _Formatter(logging.Formatter):
    def __init__(self, command: str | None) -> None:
        # On a terminal, a message first wipes any progress bar from its line.
        super().__init__("\r" + " " * 79 + "\r%(message)s" if sys.stderr.isatty() else None)
        self._command = command

    def format(self, record: logging.LogRecord) -> str:
        return _with_flags(super().format(record), self._command)


def run_process() -> int:
    """Run the command that this process was started for."""
    tune_process()
    try:
        return main()
    finally:
        gc.freeze()  # Python would look through all objects for cycles before it exits.


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 2 for a user's mistake, 1 for any other failure."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler(sys.stderr)
    command = arguments[0] if arguments else None
    handler.setFormatter(_Formatter(command))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    # Being told to stop should clean up as Ctrl-C does.
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        args = _parser(command).parse_args(arguments)
        args.arguments = arguments
        with warnings.catch_warnings():
            warnings.simplefilter("always", PeakMeansWarning)
            warnings.showwarning = lambda message, *_, **__: log.warning("warning: %s", message)
            return args.run(args) or 0
    except HandOver as hand_over:
        print(hand_over)
        return 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, JobError, OSError) as error:
        log.error("peakmeans: %s", error)
        return 2 if isinstance(error, InputError) else 1
    except MemoryError:
        log.error("peakmeans: there is not enough memory. Free some, or use fewer --workers or a lower --sample-size.")
        return 1
    except KeyboardInterrupt:
        log.error("peakmeans: interrupted")
        return 130
    finally:
        log.removeHandler(handler)
        signal.signal(signal.SIGTERM, on_terminate)

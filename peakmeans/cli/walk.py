"""`peakmeans walk`: the start of docs/five-jobs.md."""

import argparse
import sys
from pathlib import Path

from local_core.engine.machine import Machine
from local_core.errors import InputError
from local_core.methods.corpus import gather_corpus, read_input
from local_core.methods.registry import make_methods
from peakmeans.cli import options
from peakmeans.engines import require_our_jobs
from peakmeans.options import Options
from peakmeans.readers.inputs import Input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="a new folder for the jobs' files")
    options.add_input_arguments(parser)
    options.add_term_arguments(parser)
    options.add_method_arguments(parser, k_default="6, as in the paper")
    parser.set_defaults(k=6)


def run(args: argparse.Namespace) -> None:
    require_our_jobs()
    from jobs.walk.folder import Setup, Walk
    from jobs.walk.views import Trace

    [method] = make_methods(["dpmcskm"], args.k, options.method_parameters(args))
    walk, settings = Walk(Path(args.output)), Options.of(**options.given(args))
    walk.require_new()
    source = Input.of_files(args.inputs, settings.reading)
    if not source.has_text or any("://" in path for path in args.inputs):
        raise InputError("A walk starts from texts in files on this machine, such as examples/sample.csv.")
    engine = Machine(documents=source.batches)
    reading = read_input(engine, method, source.form(settings.terms, None))
    corpus = gather_corpus(engine, reading.data, method, reading.census, reading.form.terms)
    setup = Setup(method.parameters(), corpus.vocabulary)
    walk.start(setup, reading.data)
    sys.stdout.write(Trace(walk, setup).show(0))

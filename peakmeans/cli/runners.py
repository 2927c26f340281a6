"""The options that choose a runner."""

import argparse

from jobs.driver.options import RUNNERS


def add_cluster_arguments(parser: argparse.ArgumentParser, default: str) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("runners")
    choices = RUNNERS if default == "single" else RUNNERS[2:]
    group.add_argument(
        "--runner", type=str.lower, choices=choices, default=default, help=f"what runs the passes (default: {default})"
    )
    group.add_argument("--libraries", metavar="FILE", help="what `peakmeans pack` made, local or on HDFS")
    group.add_argument("--work-dir", metavar="DIR", help="for local working files (default: the temporary folder)")
    group.add_argument("--hdfs-dir", metavar="URI", help="for working files on HDFS (default: /user/YOU/peakmeans)")
    group.add_argument(
        "-D", action="append", default=[], dest="jobconf", metavar="KEY=VALUE", help="a Hadoop or Spark option"
    )
    group.add_argument(
        "--master",
        metavar="URL",
        help="for --runner spark: local[4], spark://HOST:7077 or yarn (default: Spark's setting, else this machine)",
    )
    group.add_argument(
        "--column-names",
        type=_names,
        metavar="A,B",
        help="the columns of a table on a cluster that has no header (default: 1, 2, ...)",
    )
    group.add_argument(
        "--max-skipped",
        type=float,
        metavar="SHARE",
        help="fail if a larger share of the records on a cluster cannot be read (default: 0.01)",
    )
    group.add_argument("--mrjob", default="", metavar="ARGS", help='more for mrjob, as in --mrjob="--conf-path F"')
    return group


def add_runner_arguments(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = add_cluster_arguments(parser, "single")
    group.add_argument("--workers", type=positive, metavar="N", help="the most tasks or processes at once")
    group.add_argument("--splits", type=positive, metavar="N", help="the number of parts that the data is cut into")
    group.add_argument("--keep-work", action="store_true", help="keep every job's output when the run succeeds")
    group.add_argument("--dry-run", action="store_true", help="print the run as a shell script, job by job")
    group.add_argument(
        "--step", action="store_true", help="prepare the next job; print its name and folders, or `done`"
    )
    return group


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.replace("，", ",").split(","))


def positive(text: str) -> int:
    if not text.strip().isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 up, not {text!r}")
    return int(text)

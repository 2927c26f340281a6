import sys

from peakmeans.cli import run_process

sys.exit(run_process())

import sys

from peakmeans.cli import main

sys.exit(main())

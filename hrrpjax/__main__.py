"""`python -m hrrpjax`, which is the `hrrpjax` command."""

import sys

from hrrpjax.cli import main

if __name__ == "__main__":
    sys.exit(main())

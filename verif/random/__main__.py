"""As many random programs as you like, where the tests run a few: `eddy regress replay`."""

import sys

from eddy.cli import main

sys.argv[1:1] = ["regress", "replay"]
main()

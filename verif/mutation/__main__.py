"""Mutation testing: plants faults in the RTL, and counts how many the regression catches.

sites, naming  where in Amaranth's syntax tree a fault can go, and what to call that bit
faults         draws some, and plants each behind a switch
reach          which of them have a path to a port
mutable        one simulator with them all, and monitor.v to switch them and watch the ports
search         finds the faults that a check notices, many to a run
job            the checks: random programs, sweeps and directed tests
campaign       their order
verdicts       judges each fault, with the arguments in reasons.toml
report         the result as text
command        the options
"""

import sys

from .command import main

sys.exit(main(sys.argv[1:]))

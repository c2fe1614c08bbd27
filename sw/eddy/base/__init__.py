"""What every other part may use. It knows nothing of the GPU.

errors     everything that Eddy raises on purpose
text       a user's file as text
outputs    what a command may replace, and whole files or none; `ledger` lists those in a folder
callers    the lines of a user's Python that led to a call
reads      the files that a user's Python has read
signals    SIGTERM and SIGHUP as Ctrl-C, and neither while work is saved
sizes      whole numbers of a unit; `dtypes` has NumPy's types by name
cache      directories built once, safely, and found again by a hash of their inputs
toolchain  finds Verilator and a C++ compiler; `conda` installs them
jobs/      many runs on local cores or a Dask cluster, resumed after an interruption
"""

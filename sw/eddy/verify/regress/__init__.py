"""Many programs on many configurations, on local cores or a Dask cluster.

session   one run: its progress, its files and its exit status
pairwise  configurations in which every two values of different fields meet
batches   divides the work into jobs for `eddy.base.jobs`
job       what a worker runs
report    the failures by cause, the summary and coverage
junit     the XML
"""

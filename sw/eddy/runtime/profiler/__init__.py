"""What stands behind `Run.profile`: from the RTL's counters and trace to a page.

Recording
  tap           a transport that hands the trace of each launch to a `capture`, which may put it by
  windows       cuts the trace of a device that serves its queues into those of its launches
  recorder      follows the trace of a `subject` into a `recording`; `instructions` decodes for it
  stages        each warp's `states` in each cycle, which `waits` charges to their causes
  timeline      those states over the whole launch; `boxes` has the stages, and `tables` packs both
  accesses      what loads, stores and atomics waste
  systolic      the rows of the array and their operands, whose `origins` are in the user's matrices
  passes        the draws of a pass of the renderer, and its overdraw
  measurement   a launch's counters and recording, with its source lines; `saved` is its file

Judging
  shares        how busy each pipe was, and which stalls were a loss
  metrics       occupancy, coalescing, the roofline and the other figures
  costs         what each instruction cost, and what a launch would gain from less of that
  mends         the changes that a user could make; `divergence` has those to a branch
  graphics      the time that the texture unit and the rasteriser took, by their counters
  dram          how much of each wait for memory went to row conflicts, refresh and queueing
  diagnosis     ranks them, each with its line

Showing
  page          the report, from `web/`; `listing` and `drawings` prepare its table and pictures
  export        files for Perfetto and Konata
  profile       `Profile`: all of that for one launch
"""

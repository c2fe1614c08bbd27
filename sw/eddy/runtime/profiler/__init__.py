"""What stands behind `Run.profile`: from the RTL's counters and trace to a page.

tap          a transport that hands the trace of each launch to a `capture`, which may put it by
recorder     follows the trace of a `subject` into a `recording`, and charges every cycle
systolic     helps it with the rows of the array, and works out their operands
measurement  a launch's counters and recording, with its source lines; `saved` is its file
shares       how busy each pipe was, and which stalls were a loss
metrics      occupancy, coalescing, the roofline and the other figures that follow from it
diagnosis    names the bottlenecks, and the line to look at for each
page         the report, from `page.html`; `drawings` lays out `pictures.html` and feeds `array.js`
export       files for Perfetto and Konata
profile      `Profile`: all of that for one launch
"""

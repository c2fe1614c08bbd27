"""Line, toggle and functional coverage, as one page.

measure     from the hardware to the page
monitors    what Verilator counts, and the Amaranth that each count stands for
workload    what runs meanwhile
counts      Verilator's counts, by source file and line
exclusions  lines that cannot be covered, with reasons
report      the verdict, and page.html filled in
"""

"""Device memory, as the GPU and the host link reach it: a word at a time.

words      the port that every kind of memory has
axi_port   the GPU's lines, as words
arbiter    shares the memory between the host, the GPU and any video out
block_ram  memory inside the FPGA; `sdram` has the other kind
"""

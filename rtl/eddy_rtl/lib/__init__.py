"""Small parts that many blocks share.

words       registers, shifts and other operations on whole words
sets        sets of warps or lanes, as bits
ram         block RAM with no bypass
warp_state  a value for each warp
credits     the room that a queue has left
pipeline    the valid bits of stages that stall together
sleep       blocks whose clock may be stopped
floats/     IEEE 754 sums and rounding
internals   all that Eddy needs of Amaranth's private modules
"""

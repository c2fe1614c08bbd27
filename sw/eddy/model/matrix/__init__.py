"""The matrix unit.

arithmetic    how elements are decoded, summed down a column and added to an accumulator
tiles         which descriptors a command may use, and where they lead
sweeps        how often the rows of A pass through the array
commands      a copy and a multiply, whole or step by step
texels        a copy that reads through the texture unit
instructions  what a warp's instructions do, and the moves to and from the accumulators
follower      takes those steps as the RTL's trace reports them
"""

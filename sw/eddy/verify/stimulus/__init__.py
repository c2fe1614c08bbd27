"""The programs that a regression runs.

case        a program as a tree, with everything that replays it
values      operands that favour corners
statements  straight-line code: arithmetic, CSRs, accesses, faults
matrix      the same for the matrix unit
graphics    textures, coordinates and triangles for the statements that use them
control     control flow around them
generator   a random program, and its launch
commands    what a host gives the command queues beside it
focus       the rows of the table that a program favours
sweep       a directed test of one row
corners     its operands
shrink      makes a failing case small
"""

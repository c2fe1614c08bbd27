"""Functional coverage.

plan      the cover points, and the bins that a configuration has of each
sampler   finds them in a trace
operands  the classes of operands, which it finds as the model executes
"""

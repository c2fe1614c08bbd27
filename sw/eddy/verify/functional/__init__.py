"""Functional coverage.

plan     the cover points, and the bins that a configuration has of each
sampler  finds them in a trace
"""

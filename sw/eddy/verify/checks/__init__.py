"""What a run of a program must satisfy.

runner  runs a case in lockstep, and judges it
probe   what the probe shows of a stopped launch
"""

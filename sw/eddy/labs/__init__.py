"""The course: labs that check themselves. docs/instructors.md says how to write one.

lab         `Lab` and `Step`: what a lab declares
attempt     what a step is given: the student's files and answers, and random numbers
numbers     reads an answer that is a number
catalogue   finds the labs: each is a package `labNN_name`, with its `starter` folder
folder      a student's folder: `eddy lab start`, and the file that says which lab it holds
checking    runs the steps, and turns whatever goes wrong into a message
grading     checks a class, each folder in a process of its own, and writes the CSV
kernels     for labs in CUDA: launches, their comparison with NumPy, and targets
hardware    for labs in Amaranth: a student's block alone, and then in a small GPU
            `alus` and `arrays` add what is needed to replace an ALU or the systolic array
rasteriser  draws triangles with a student's edge test
trace       a launch's instructions as text, for students to read
"""

from .attempt import Attempt, Failed
from .lab import Lab, Step
from .trace import print_trace

__all__ = ["Attempt", "Failed", "Lab", "Step", "print_trace"]

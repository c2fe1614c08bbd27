"""The OpenCL C 1.2 front end.

Clang knows every overload of the built-in functions, and leaves calls of them in its IR. Those
that a program uses are then written out as CUDA C++, which has the math library, and linked in.

front_end  runs those steps
units      the same steps taken apart, as OpenCL's API compiles, links and stores programs
images     what images and samplers are at run time
mangling   the name and parameter types behind a symbol
table      what each built-in function computes
overloads  the C++ for each overload, from the table
printf     the C++ for one call of `printf`
"""

from .front_end import translate

__all__ = ["translate"]

"""`eddy cc`, which builds a program from nvcc's command line.

command_line  what the flags mean; `flags` lists those that Eddy knows
build         compiles each file, links them, and compiles the kernels for the default GPU
toolkit       a folder with `bin`, `include` and `lib64`, for builds that look for one;
              `eddy.cmake` goes into it
"""

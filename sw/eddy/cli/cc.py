"""`eddy cc`."""

import os
import sys

import typer

import eddy

from . import options

SETTINGS = {
    "ignore_unknown_options": True,
    "allow_extra_args": True,
    "help_option_names": ["--help"],
}
"""The words are nvcc's, and so are left as they are."""


def cc(
    context: typer.Context, isa: options.Isa = None, components: options.Components = None
) -> None:
    """Build a CUDA program, from nvcc's command line.

    \b
      eddy cc hello.cu -o hello && ./hello

    \b
    Files:     .cu, .c, .cpp, .o, .a, .so
    Steps:     -c  -dc  -dlink  -lib  -shared  -cubin  -run  -E  -M  -MD  -o FILE
    Sources:   -I  -D  -U  -include  -std  -x  -rdc  -O  -g  -w  --fmad  --use_fast_math
    The host:  -L  -l  -ccbin  -Xcompiler  -Xlinker
    No effect: -arch  -gencode  -Xptxas  -lineinfo  -G  --maxrregcount and their like

    \b
    --toolkit  prints the path of a folder with bin/nvcc, include and lib64.
    """
    from eddy.host.cuda.cc import build, command_line, toolkit

    command = command_line.parse(context.args)
    if "h" in command.values:
        print(context.get_help())
    elif "V" in command.values:
        print(f"eddy cc {eddy.__version__}, for CUDA release 12.0, V12.0.0")
    elif "toolkit" in command.values:
        print(toolkit.toolkit())
    else:
        runs = command.action == "run"
        own = options.extensions(isa, components, "rtl" if runs else None)
        if components and not runs:
            options.components_unused("the program does not run; give it to `eddy exec`")
        command.isa = own.isa
        try:
            program = build.build(command)
        except build.Failed:
            raise typer.Exit(1) from None
        if program and runs:
            sys.stderr.flush()
            server = [sys.executable, "-m", "eddy", "exec", *own.words, "--"] if own else []
            words = [*server, str(program.absolute()), *command.run_arguments]
            os.execv(words[0], words if own else [str(program), *words[1:]])

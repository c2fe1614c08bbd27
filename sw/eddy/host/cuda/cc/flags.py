"""The flags of nvcc that Eddy knows. Each has a short name after `-`, and a long one after `--`."""

import re

_WITH_A_VALUE = """
    o:output-file I:include-path isystem:system-include D:define-macro U:undefine-macro
    L:library-path l:library include:pre-include x:x std:std O:optimize m:machine
    ccbin:compiler-bindir odir:output-directory optf:options-file Xcompiler:compiler-options
    Xlinker:linker-options rdc:relocatable-device-code fmad:fmad ftz:ftz prec-div:prec-div
    prec-sqrt:prec-sqrt Werror:Werror MF:dependency-output MT:dependency-target-name
    default-stream:default-stream run-args:run-args
"""
_SWITCHES = """
    c:compile dc:device-c dw:device-w dlink:device-link lib:lib shared:shared run:run
    cubin:cubin fatbin:fatbin g:debug w:disable-warnings use_fast_math:use_fast_math
    M:generate-dependencies MM:generate-nonsystem-dependencies
    MD:generate-dependencies-with-compile MMD:generate-nonsystem-dependencies-with-compile
    MP:generate-dependency-targets V:version h:help link:link toolkit:toolkit
    E:preprocess cuda:cuda
"""

# These tune NVIDIA's GPUs or tools, or ask for what Eddy does anyway.
_IDLE_WITH_A_VALUE = """
    arch:gpu-architecture code:gpu-code gencode:generate-code Xptxas:ptxas-options
    Xnvlink:nvlink-options Xcudafe:cudafe-options Xfatbin:fatbin-options Xcicc:cicc-options
    maxrregcount:maxrregcount cudart:cudart cudadevrt:cudadevrt t:threads keep-dir:keep-dir
    diag-suppress:diag-suppress diag-warn:diag-warn split-compile:split-compile dopt:dopt
    ftemplate-backtrace-limit:ftemplate-backtrace-limit ftemplate-depth:ftemplate-depth
    compress-mode:compress-mode
"""
_IDLE_SWITCHES = """
    G:device-debug lineinfo:generate-line-info v:verbose keep:keep save-temps:save-temps
    res-usage:resource-usage restrict:restrict expt-relaxed-constexpr:expt-relaxed-constexpr
    expt-extended-lambda:expt-extended-lambda extended-lambda:extended-lambda dlto:dlink-time-opt
    extra-device-vectorization:extra-device-vectorization src-in-ptx:source-in-ptx
    Wno-deprecated-gpu-targets:Wno-deprecated-gpu-targets Wreorder:Wreorder
    Wno-deprecated-declarations:Wno-deprecated-declarations err-no:display-error-number
    allow-unsupported-compiler:allow-unsupported-compiler no-compress:no-compress
    forward-unknown-to-host-compiler:forward-unknown-to-host-compiler
    forward-unknown-to-host-linker:forward-unknown-to-host-linker
    forward-unknown-opts:forward-unknown-opts Wext-lambda-captures-this:Wext-lambda-captures-this
"""


def _by_spelling(*tables: str) -> dict[str, str]:
    pairs = [each.split(":") for table in tables for each in table.split()]
    # nvcc takes a long name after one dash too, and a short one after two.
    return {
        f"{dash}{name}": short
        for short, long in pairs
        for name in (short, long)
        for dash in ("-", "--")
    }


WITH_A_VALUE = _by_spelling(_WITH_A_VALUE, _IDLE_WITH_A_VALUE)
SWITCHES = _by_spelling(_SWITCHES, _IDLE_SWITCHES)
"""The short name, by each spelling."""
IDLE = set(_by_spelling(_IDLE_WITH_A_VALUE, _IDLE_SWITCHES).values())
JOINED = re.compile(r"-(?P<name>[IDULlo]|isystem|O(?=\d)|m(?=\d))(?P<value>.+)", re.DOTALL)
"""The value of these may follow with no space."""

REFUSED = {
    **dict.fromkeys(
        ["-ptx", "--ptx", "-optix-ir", "--optix-ir"],
        "Eddy has no PTX; -cubin writes a module that `cuModuleLoad` takes",
    ),
    **dict.fromkeys(["-deviceemu", "--device-emulation"], "use `eddy exec --backend fast`"),
}

FOR_ANY_HOST_FILE = re.compile(
    r"-W(?![lap],)[\w=+#-]*|-f[\w=+,-]+|-m[\w=.-]+|-pthread|-pedantic|-ggdb\d?|-g\d|-pipe|-O(s|g|fast)"
)
"""GCC's flags that nvcc would hand on, with `--forward-unknown-to-host-compiler`."""
IDLE_FOR_THE_HOST = re.compile(
    r"""
      -W[\w=+#-]* | -w | -v | -pedantic | -pthread | -pipe | -rdynamic | -m64
    | -std=(c|gnu)\+\+(0x|1[1-7yz])
    | -f(PIC|pic|PIE|pie|exceptions|permissive|(no-)?(strict-aliasing|omit-frame-pointer|inline))
    | -f((no-)?(common|builtin|plt)|unroll-loops|tree-vectorize|inline-functions|signed-char|wrapv)
    | -f(fast-math|no-math-errno|(function|data)-sections|stack-protector[\w-]*|lto|openmp-simd)
    | -f(visibility[\w=-]+|diagnostics-[\w=-]+|message-length=\d+|max-errors=\d+)
    | -m(arch|tune)=[\w-]+ | -m(sse[\d.]*|ssse3|avx\w*|fma|f16c|popcnt|fpmath=sse)
    """,
    re.VERBOSE,
)
"""Those of them that a `.cu` file does without. Its host code is compiled by clang, not by GCC."""

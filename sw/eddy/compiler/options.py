"""The options of a compilation: Eddy's own, and those that people pass to nvcc and to OpenCL."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

from eddy.base.errors import CompileError

_LONG_NAMES = {"--define-macro": "-D", "--undefine-macro": "-U", "--include-path": "-I"}
_TAKES_A_VALUE = re.compile(
    "-[DUI]|--((un)?define-macro|include-path)|-X(ptxas|compiler)|--(ptxas|compiler)-options"
    "|--?(std|arch|code|gencode|gpu-architecture|gpu-code|generate-code|maxrregcount"
    "|fmad|ftz|prec-div|prec-sqrt|rdc|relocatable-device-code|diag-suppress|(pre-)?include)"
)

# Each only permits less accuracy, asks for what Eddy does anyway, or tunes NVIDIA's own tools.
_NO_EFFECT = re.compile(
    r"""
      -cl-(mad-enable|no-signed-zeros|unsafe-math-optimizations|finite-math-only|denorms-are-zero)
    | -cl-(kernel-arg-info|strict-aliasing|nv-[\w=-]+)
    | --?(ftz=(true|false)|prec-(div|sqrt)=false|fmad=true)
    | --?std=c\+\+(03|11|14|17)
    | --?(expt-relaxed-constexpr|(expt-)?extended-lambda|restrict|extra-device-vectorization)
    | -g|-G|-lineinfo|--device-debug|--generate-line-info|-m64|-dc|--device-c
    | --?(arch|code|gencode|gpu-architecture|gpu-code|generate-code|maxrregcount|diag-suppress)=.+
    | --?(rdc|relocatable-device-code)=(true|false)
    | (-X(ptxas|compiler)|--(ptxas|compiler)-options)=.+
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Options:
    preprocessor: tuple[str, ...] = ()
    """Macros and directories, as clang takes them."""
    pre_includes: tuple[str, ...] = ()
    """Headers that come before a CUDA source."""
    level: str = "-O3"
    warnings: Literal["show", "ignore", "refuse"] = "show"
    warning_flags: tuple[str, ...] = ()
    """Such as `-Wall` and `-Wno-division-by-zero`."""
    opencl_flags: tuple[str, ...] = ()
    """Those that change the meaning of OpenCL C."""
    cuda_standard: str = "17"
    cuda_fuses: bool = True
    """Whether a multiplication and an addition may become one instruction."""
    fast_math: bool = False
    """Whether functions and divisions take their fast forms, where there is a unit for those."""
    precise: frozenset[str] = frozenset()
    """Which of `div` and `sqrt` stay correctly rounded even so."""

    @classmethod
    def parse(cls, options: Sequence[str]) -> Self:
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise CompileError(f'options must be a list such as ["-DN=4", "-O2"], not {options!r}')
        parsed = cls()
        for typed, option in _with_values(options):
            if not (changed := parsed._with(option)):
                raise CompileError(
                    f"cannot use the option {typed!r}: the options are -DNAME, -DNAME=VALUE, "
                    "-UNAME, -IDIRECTORY, -O0 to -O3, -Os, -Oz, -w, -Werror, -Wall and its kin, "
                    "those of OpenCL 1.2, and the common ones of nvcc up to -std=c++20"
                )
            parsed = changed
        return parsed

    @staticmethod
    def spelt_out(options: Sequence[str], directory: Path) -> list[str]:
        """Each as one word, whose path leads from `directory` if it is that of a `-I`."""
        words = (each for _, each in _with_values(options))
        return [f"-I{directory / each[2:]}" if each.startswith("-I") else each for each in words]

    @property
    def directories(self) -> list[Path]:
        return [Path(each[2:]) for each in self.preprocessor if each.startswith("-I")]

    def _with(self, option: str) -> Self | None:
        """These options and one more, or None if there is no such option."""
        if re.fullmatch(r"-D[A-Za-z_]\w*(\([\w ,.]*\))?(=[^\n\0]*)?|-U[A-Za-z_]\w*", option):
            return replace(self, preprocessor=(*self.preprocessor, option))
        if re.fullmatch(r"-I[^\0]+", option):
            directory = f"-I{Path(option[2:]).absolute()}"
            return replace(self, preprocessor=(*self.preprocessor, directory))
        if header := re.fullmatch(r'--?(pre-)?include=([^"\n\0]+)', option):
            return replace(self, pre_includes=(*self.pre_includes, header[2]))
        if re.fullmatch("-O[0-3sz]?", option):
            return replace(self, level=option)
        if option == "-cl-opt-disable":
            return replace(self, level="-O0")
        if option in ("-w", "--disable-warnings"):
            return replace(self, warnings="ignore")
        if option == "-Werror":
            return self if self.warnings == "ignore" else replace(self, warnings="refuse")
        if re.fullmatch(r"-W[a-z#][\w#+-]*", option):
            return replace(self, warning_flags=(*self.warning_flags, option))
        if option == "-cl-fast-relaxed-math":
            flags = (*self.opencl_flags, "-D__FAST_RELAXED_MATH__")
            return replace(self, opencl_flags=flags, fast_math=True)
        if re.fullmatch("--?use_fast_math", option):
            return replace(self, fast_math=True)
        if found := re.fullmatch("--?prec-(div|sqrt)=true", option):
            return replace(self, precise=self.precise | {found[1]})
        if option == "-cl-fp32-correctly-rounded-divide-sqrt":
            return replace(self, precise=frozenset({"div", "sqrt"}))
        if re.fullmatch(r"-cl-single-precision-constant|-cl-std=CL1\.[012]", option):
            return replace(self, opencl_flags=(*self.opencl_flags, option))
        if re.fullmatch(r"--?std=c\+\+20", option):
            return replace(self, cuda_standard="20")
        if re.fullmatch("--?fmad=false", option):
            return replace(self, cuda_fuses=False)
        return self if _NO_EFFECT.fullmatch(option) else None


def _with_values(options: Iterable[object]) -> Iterator[tuple[str, str]]:
    """Each option as it was typed, and as one word: `-DN=4` or `-arch=sm_70`."""
    words = map(str, options)
    for word in words:
        name, *values = re.split(r"\s+|=", word, maxsplit=1)
        if not _TAKES_A_VALUE.fullmatch(name):
            yield word, word
            continue
        value = values[0] if values else next(words, "")
        name = _LONG_NAMES.get(name, name)
        yield word, name + value if name in _LONG_NAMES.values() else f"{name}={value}"

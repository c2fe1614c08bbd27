"""The libraries that Eddy lacks. A file may include one, and is refused once it uses it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class MissingLibrary:
    name: str
    headers: str
    """Matches the names of its headers."""
    names: str
    """Matches the start of the names that it declares."""
    stand_in: str = ""
    """What each `{header}` holds here: that which programs count on without using it."""


def notes_on(messages: str, libraries: Iterable[MissingLibrary]) -> str:
    """A line for each library whose names stand in one of clang's errors, or in its source line."""
    errors = "\n".join(re.findall(r"error: (.*(?:\n +\d+ \|.*)?)", messages))
    used = dict.fromkeys(each.name for each in libraries if re.search(rf"\b({each.names})", errors))
    return "".join(f"\nnote: Eddy does not support {name}" for name in used if name not in errors)


_SMALL_FLOATS = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
_NUMBERS = f"{_SMALL_FLOATS}#include <cuComplex.h>\n"

MISSING_LIBRARIES = (
    MissingLibrary(
        "CUDA's FP4 and FP6 types; the matrix unit has FP4 in <eddy/matrix.h>",
        r"cuda_fp[46]\.h",
        r"__nv_(cvt_\w*)?fp[46]",
        "#include <cuda_fp8.h>",
    ),
    MissingLibrary("the C form of <cuda/barrier>", r"cuda_awbarrier\w*\.h", "__mbarrier"),
    MissingLibrary(
        "libcu++, apart from cuda/barrier, pipeline, std/cstdint, limits, type_traits and cmath",
        r"cuda/(?!(barrier|pipeline|std/(cstdint|limits|type_traits|cmath))$)[\w/]+",
        r"cuda::|cuda'",
        "namespace cuda {}",
    ),
    MissingLibrary("cuBLASLt and cuBLASXt", r"cublas[LX]t\.h", "cublas|CUBLAS"),
    MissingLibrary("cuDNN", r"cudnn\w*\.h", "cudnn|CUDNN"),
    MissingLibrary("cuFFT", r"cufft\w*\.h", "cufft|CUFFT", "#include <cuComplex.h>"),
    MissingLibrary("cuRAND's Mersenne Twister", r"curand_mtgp\w*\.h", r"\w*[mM]tgp|\w*MTGP"),
    MissingLibrary("cuSOLVER", r"cusolver\w*\.h", "cusolver|CUSOLVER", _NUMBERS),
    MissingLibrary("cuSPARSE", r"cusparse\w*\.h", "cusparse|CUSPARSE", _NUMBERS),
    MissingLibrary("CUB", r"cub/[\w/]+\.cuh", "cub|(Block|Warp|Device)[A-Z]", "namespace cub {}"),
    MissingLibrary("Thrust", r"thrust/[\w/]+\.h", r"thrust|\w+_vector", "namespace thrust {}"),
    MissingLibrary("NCCL", r"nccl\.h", "nccl"),
    MissingLibrary("NPP", r"npp\w*\.h", "[nN]pp"),
    MissingLibrary("NVML", r"nvml\.h", "nvml|NVML"),
    MissingLibrary(
        "NVTX, apart from nvToolsExt.h and nvToolsExtCudaRt.h",
        r"(nvtx3/)?(nvToolsExt(?!CudaRt)\w+\.h|nvtx3\.hpp)",
        "nvtx|NVTX",
        "#include <nvToolsExt.h>",
    ),
    MissingLibrary("the intrinsics of x86", r"([a-z]mm|x86)intrin\.h", r"_mm\d*_|__m\d+"),
    MissingLibrary("Windows's API", r"([wW]indows|conio)\.h", "_?getch|LARGE_INTEGER|DWORD|Query"),
    MissingLibrary("MPI", r"mpi\.h", "MPI_"),
    MissingLibrary("OpenGL", r"cuda_gl_interop\.h", "cuda(GL|Graphics)|gl[A-Z]|GL"),
    MissingLibrary(  # Programs that came from NVIDIA's samples include these, and may draw nothing.
        "OpenGL",
        r"GL/(gl|glu|glew|glut|freeglut)\.h",
        "gl(u|ut|ew)?[A-Z]|GL",
        "#if __has_include_next(<{header}>)\n#include_next <{header}>\n#endif",
    ),
)

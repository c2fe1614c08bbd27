// What every CUDA source sees without an #include.
#pragma once

#include <eddy/language.h>

#include <cuda_runtime.h>
#include <eddy/atomics.h>
#include <eddy/c_library.h>
#include <eddy/division.h>
#include <eddy/heap.h>
#include <eddy/intrinsics.h>
#include <eddy/math.h>
#include <eddy/printf.h>
#include <eddy/ptx.h>
#include <eddy/repairs.h>
#include <eddy/rounded.h>
#include <eddy/simd.h>
#include <eddy/small_floats.h>
#include <eddy/surfaces.h>
#include <eddy/textures.h>
#include <eddy/thread.h>
#include <eddy/vectors.h>
#include <eddy/volatile.h>
#include <eddy/warp.h>

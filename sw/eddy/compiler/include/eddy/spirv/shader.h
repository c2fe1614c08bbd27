// What the C++ that `eddy.compiler.spirv` writes may call. See docs/shaders.md.
#pragma once

#include <eddy/spirv/math.h>
#include <eddy/spirv/memory.h>
#include <eddy/spirv/quads.h>
#include <eddy/spirv/sampling.h>
#include <eddy/spirv/storage.h>

// `eddy::Image` and `eddy::Texel`, of lookups.h and texels.h. See docs/textures.md.
//
// Every CUDA source sees those two headers, so they keep to a name that no program may use.
#pragma once

#include <eddy/lookups.h>

namespace eddy {
using namespace __eddy::images;
}

// A draw's indices.
#pragma once

#include "records.h"

namespace eddy::graphics {

// The one at a position of the draw. Beyond its buffer it is zero.
EDDY_INLINE unsigned index_at(const Assembly& assembly, unsigned position) {
    unsigned n = assembly.first + position;
    auto [address, size] = assembly.indices;
    if (assembly.index_bytes == 2) return n < size / 2 ? pointer_at<uint16_t>(address)[n] : 0;
    return n < size / 4 ? pointer_at<unsigned>(address)[n] : 0;
}

}  // namespace eddy::graphics

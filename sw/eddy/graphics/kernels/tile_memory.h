// A tile's colour, depth and stencil in shared memory. Its pixels lie quad after quad, in *slots*.
#pragma once

#include "records.h"

namespace eddy::graphics {

EDDY_INLINE unsigned slot_of(unsigned x, unsigned y) {
    return y / 2 * 2 * tile_side + x / 2 * 4 + y % 2 * 2 + x % 2;
}
// The top left pixel of a slot's quad.
EDDY_INLINE int quad_x(unsigned slot) { return slot / 4 % (tile_side / 2) * 2; }
EDDY_INLINE int quad_y(unsigned slot) { return slot / (2 * tile_side) * 2; }

// This block's tile of a pass.
struct Place {
    const Target& target;
    const int column, row;

    EDDY_INLINE explicit Place(const Target& target)
        : target(target), column(target.bins.first_column + blockIdx.x), row(target.bins.first_row + blockIdx.y) {}

    EDDY_INLINE int left() const { return column * tile_side; }
    EDDY_INLINE int top() const { return row * tile_side; }
    EDDY_INLINE const Primitive& primitive(unsigned number) const {
        return pointer_at<const Primitive>(target.bins.primitives)[number];
    }
};

// Calls `action(Index<n>)` for each n below `count`, so that n is a constant there.
template <int n> struct Index {
    static constexpr int value = n;
};
template <int count, class Action> EDDY_INLINE void for_each_index(Action action) {
    if constexpr (count > 0) for_each_index<count - 1>(action), action(Index<count - 1>{});
}

// `Pass::format(n)` is that of attachment n. One that the pass lacks has no channels.
template <class Pass> class TileMemory {
  public:
    EDDY_ANYWHERE static constexpr unsigned bytes(int attachment) { return Pass::format(attachment).bytes(); }

    template <int attachment> EDDY_INLINE PackedTexel read(unsigned slot) const {
        return PackedTexel::load(texels + start(attachment) + slot * bytes(attachment), bytes(attachment));
    }
    template <int attachment> EDDY_INLINE void write(unsigned slot, PackedTexel texel) {
        texel.store(texels + start(attachment) + slot * bytes(attachment), bytes(attachment));
    }

    EDDY_INLINE void load(Place place) {
        each_attachment(place.target, [&](auto index, const Attachment& attachment) EDDY_INLINED {
            constexpr int n = index.value;
            if (attachment.clears) {
                PackedTexel clear = clear_of(attachment);
                unsigned lane = __eddy::lane_now();
#pragma unroll 8
                for (int slot = 0; slot < tile_pixels; slot += warpSize) write<n>(slot + lane, clear);
            } else {
                each_pixel<n>(place,
                              [&](unsigned slot, char* at) EDDY_INLINED { write<n>(slot, PackedTexel::load(at, bytes(n))); });
            }
        });
    }

    EDDY_INLINE void store(Place place) const {
        each_attachment(place.target, [&](auto index, const Attachment& attachment) EDDY_INLINED {
            constexpr int n = index.value;
            if (attachment.stores)
                each_pixel<n>(place, [&](unsigned slot, char* at) EDDY_INLINED { read<n>(slot).store(at, bytes(n)); });
        });
    }

    // All that a tile with an empty bin needs.
    EDDY_INLINE static void clear_image(Place place) {
        each_attachment(place.target, [&](auto index, const Attachment& attachment) EDDY_INLINED {
            constexpr int n = index.value;
            PackedTexel clear = clear_of(attachment);
            if (attachment.clears && attachment.stores)
                each_pixel<n>(place, [&](unsigned, char* at) EDDY_INLINED { clear.store(at, bytes(n)); });
        });
    }

  private:
    static constexpr int attachments = max_colours + 2;

    EDDY_ANYWHERE static constexpr unsigned start(int attachment) {
        unsigned before = 0;
        for (int n = 0; n < attachment; n++) before += tile_pixels * bytes(n);
        return before;
    }

    alignas(4) char texels[start(attachments) ? start(attachments) : 4];

    EDDY_INLINE static PackedTexel clear_of(const Attachment& attachment) {
        return {attachment.clear[0], attachment.clear[1], attachment.clear[2], attachment.clear[3]};
    }

    template <class Action> EDDY_INLINE static void each_attachment(const Target& target, Action action) {
        for_each_index<attachments>([&](auto index) EDDY_INLINED {
            if constexpr (bytes(index.value) > 0) action(index, target.attachments[index.value]);
        });
    }

    // Those in the pass's area. Neighbouring lanes take neighbours in a row, as memory has them.
    template <int n, class Action>
    EDDY_INLINE static void each_pixel(Place place, Action action) {
        constexpr int columns = warpSize < tile_side ? warpSize : tile_side, rows = warpSize / columns;
        const Target& target = place.target;
        int left = place.left(), top = place.top();
        unsigned lane = __eddy::lane_now(), own_x = lane % columns, own_y = lane / columns, pitch = target.attachments[n].pitch;
        unsigned own = target.attachments[n].address + (top + own_y) * pitch + (left + own_x) * bytes(n);
        unsigned own_slot = afresh(slot_of(own_x, own_y));
        auto visit = [&](int x, int y) EDDY_INLINED {
            action(own_slot + slot_of(x, y), pointer_at<char>(own + y * pitch + x * bytes(n)));
        };
        bool is_whole = left >= target.left && left + tile_side <= target.right && top >= target.top &&
                        top + tile_side <= target.bottom;
        if (is_whole) {
#pragma unroll 8
            for (int y = 0; y < tile_side; y += rows)
                for (int x = 0; x < tile_side; x += columns) visit(x, y);
            return;
        }
#pragma nounroll
        for (int y = 0; y < tile_side; y += rows)
            for (int x = 0; x < tile_side; x += columns)
                if (int across = left + own_x + x, down = top + own_y + y;
                    across >= target.left && across < target.right && down >= target.top && down < target.bottom)
                    visit(x, y);
    }
};

}  // namespace eddy::graphics

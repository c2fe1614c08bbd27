// `malloc`, `free`, `new` and `delete` on the device. One thread at a time holds the heap's lock.
//
// The heap is a row of chunks, each of which knows its own size and that of the one before it, so
// a chunk that is freed merges with free neighbours. `malloc` takes the first free chunk that fits.
#pragma once

#include <eddy/atomics.h>

namespace __eddy {

// What comes before the 16 or more bytes that a program gets.
struct Chunk {
    enum State : unsigned { is_free = 0xF4EEF4EE, in_use = 0xA110CA7E, gone = 0 } state;
    unsigned size, size_before;  // With this header. The last chunk has a size of zero.
    unsigned padding;

    EDDY_INLINE Chunk* at(int offset) { return (Chunk*)((char*)this + offset); }
    // A free chunk keeps its place in the ring of free chunks where the program's bytes were.
    EDDY_INLINE Chunk*& next() { return ((Chunk**)(this + 1))[0]; }
    EDDY_INLINE Chunk*& previous() { return ((Chunk**)(this + 1))[1]; }

    EDDY_INLINE void resize(unsigned bytes) { size = at(bytes)->size_before = bytes; }
    EDDY_INLINE void unlink() {
        previous()->next() = next(), next()->previous() = previous();
        state = gone;
    }
    EDDY_INLINE void link_after(Chunk* other) {
        next() = other->next(), previous() = other;
        other->next() = next()->previous() = this;
        state = is_free;
    }
};

// The runtime writes the first two words, and sets `ready` to zero. See `runtime/heap.py`.
struct Heap {
    unsigned size, lock, ready, padding;
    Chunk ring[2];  // The first chunk, which is never free, and holds the ends of the ring.

    EDDY_INLINE void prepare() {
        Chunk* rest = ring + 2;
        *ring = *ring->at(size - 2 * sizeof(Chunk)) = {Chunk::gone};
        ring->next() = ring->previous() = ring;
        ring->resize(2 * sizeof(Chunk));
        rest->resize(size - sizeof(Heap) - sizeof(Chunk));
        rest->link_after(ring);
        ready = 1;
    }

    EDDY_INLINE void* take(unsigned bytes) {
        if (!ready) prepare();
        Chunk* chunk = ring->next();
        while (chunk != ring && chunk->size < bytes) chunk = chunk->next();
        if (chunk == ring) return nullptr;
        if (unsigned rest = chunk->size - bytes; rest >= 2 * sizeof(Chunk)) {
            chunk->resize(rest);
            chunk = chunk->at(rest);
            chunk->resize(bytes);
        } else {
            chunk->unlink();
        }
        chunk->state = Chunk::in_use;
        return chunk + 1;
    }

    // Says whether the pointer came from `take`.
    EDDY_INLINE bool give_back(void* pointer) {
        Chunk* chunk = (Chunk*)pointer - 1;
        unsigned offset = low_word(chunk) - low_word(this);
        if (!ready || offset >= size || offset % sizeof(Chunk) || chunk->state != Chunk::in_use) return false;
        if (Chunk* after = chunk->at(chunk->size); after->state == Chunk::is_free) {
            after->unlink();
            chunk->resize(chunk->size + after->size);
        }
        if (Chunk* before = chunk->at(-chunk->size_before); before->state == Chunk::is_free) {
            chunk->state = Chunk::gone;
            before->resize(before->size + chunk->size);
        } else {
            chunk->link_after(ring);
        }
        return true;
    }

    template <class Action> EDDY_INLINE auto locked(Action action) {
        decltype(action()) result;
        for (unsigned waiting = 1; waiting;) {
            waiting = __atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE);
            if (!waiting) {
                result = action();
                __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
            }
            // Keeps the action inside the loop, where its lane runs before those that lost.
            asm volatile("" : "+r"(waiting));
        }
        return result;
    }
};

}  // namespace __eddy

// The runtime points it at the device's heap before a launch.
extern "C" {
inline __device__ __eddy::Heap* volatile __eddy_heap;
}

__device__ __noinline__ inline void* malloc(size_t bytes) {
    __eddy::Heap* heap = __eddy_heap;
    if (!heap || bytes > heap->size) return nullptr;
    unsigned whole = sizeof(__eddy::Chunk) + (bytes ? (unsigned(bytes) + 15) & ~15u : 16);
    return heap->locked([=] { return heap->take(whole); });
}

namespace __eddy {

__device__ __noinline__ inline bool give_back(void* pointer) {
    Heap* heap = __eddy_heap;
    return heap && heap->locked([=] { return heap->give_back(pointer); });
}

}  // namespace __eddy

// A pointer that `malloc` did not give, or that is free already, fails as an assertion does.
EDDY_INLINE void free(void* pointer) {
    if (pointer && !__eddy::give_back(pointer)) __eddy::trap<EDDY_TRAP_ASSERTION>();
}

// What the vtable of an abstract class holds.
extern "C" [[gnu::used]] __device__ inline void __cxa_pure_virtual() { __eddy::trap<EDDY_TRAP_PLAIN>(); }

#define EDDY_NEW(brackets)                                                                        \
    EDDY_INLINE void* operator new brackets(size_t bytes) { return malloc(bytes); }               \
    EDDY_INLINE void operator delete brackets(void* pointer) noexcept { free(pointer); }          \
    EDDY_INLINE void operator delete brackets(void*, void*) noexcept {} /* Of placement new. */    \
    EDDY_INLINE void operator delete brackets(void* pointer, size_t) noexcept { free(pointer); }
EDDY_NEW()
EDDY_NEW([])
#undef EDDY_NEW

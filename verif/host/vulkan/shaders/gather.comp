#version 450
// Each thread reads and writes where its index says. An index of all ones makes it spin.
layout(binding = 0) readonly buffer Indices { uint indices[]; };
layout(binding = 1) volatile buffer Table { uint table[]; };
layout(binding = 2) writeonly buffer Results { uint results[]; };

void main() {
    uint index = indices[gl_GlobalInvocationID.x];
    while (index == ~0u && table[0] != 1) {}
    results[gl_GlobalInvocationID.x] = table[index];
    table[index] += 100;
}

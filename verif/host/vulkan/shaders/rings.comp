#version 450
layout(local_size_x = 8, local_size_y = 4) in;
layout(constant_id = 3) const float spacing = 1;
layout(binding = 0, rgba8) uniform writeonly image2D picture;
layout(binding = 1) uniform Centre { vec2 centre; };
shared float distances[32];

void main() {
    distances[gl_LocalInvocationIndex] = distance(vec2(gl_GlobalInvocationID.xy), centre);
    barrier();
    float own = distances[gl_LocalInvocationIndex], other = distances[31 - gl_LocalInvocationIndex];
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), 0.5 + 0.5 * sin(vec4(own, other, 0, 1) / spacing));
}

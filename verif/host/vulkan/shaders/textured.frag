#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
layout(push_constant) uniform Constants { vec4 step; float point_size; int lookup; };
layout(binding = 0) uniform sampler2D plane;
layout(binding = 1) uniform samplerCube cube;
layout(binding = 2) uniform sampler2DArray layers;
layout(binding = 3) uniform sampler3D volume;
layout(binding = 4) uniform texture2D bare;
layout(binding = 5) uniform sampler samplers[2];
layout(binding = 6) uniform samplerBuffer row;

void main() {
    if (lookup == 0) colour = texture(plane, at.xy);
    else if (lookup == 1) colour = texture(cube, at.xyz);
    else if (lookup == 2) colour = texture(layers, at.xyz);
    else if (lookup == 3) colour = texture(volume, at.xyz);
    else if (lookup == 4) colour = texture(sampler2D(bare, samplers[0]), at.xy);
    else if (lookup == 5) colour = texture(sampler2D(bare, samplers[1]), at.xy);
    else colour = texelFetch(row, int(gl_FragCoord.x));
}

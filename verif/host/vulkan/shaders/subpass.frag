#version 450
layout(input_attachment_index = 0, binding = 0) uniform subpassInput earlier;
layout(input_attachment_index = 1, binding = 1) uniform subpassInput depth;
layout(location = 0) out vec4 colour;

void main() { colour = subpassLoad(earlier).bgra * subpassLoad(depth).r; }

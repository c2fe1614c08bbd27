#version 450
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 given;
layout(location = 0) out vec4 value;
layout(push_constant) uniform Constants { vec4 step; float point_size; int lookup; };

void main() {
    gl_Position = position + step * gl_InstanceIndex;
    gl_PointSize = point_size;
    value = given;
}

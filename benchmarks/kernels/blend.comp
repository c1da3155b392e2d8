#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer A { vec4 a[]; };
layout(binding = 1) readonly buffer B { vec4 b[]; };
layout(binding = 2) writeonly buffer Out { vec4 result[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  result[i] = a[i] + (b[i] - a[i]) * 0.25;
}

#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer A { vec4 a[]; };
layout(binding = 1) readonly buffer B { vec4 b[]; };
layout(binding = 2) writeonly buffer Out { vec4 result[]; };

void main() {
  uint row = gl_GlobalInvocationID.y * 4, column = gl_GlobalInvocationID.x;
  vec4 sum[4] = {vec4(0), vec4(0), vec4(0), vec4(0)};
  for (uint k = 0; k < 128; k++) {
    for (uint i = 0; i < 4; i++) {
      vec4 left = a[(row + i) * 128 + k];
      for (uint j = 0; j < 4; j++) sum[i] += left[j] * b[(k * 4 + j) * 128 + column];
    }
  }
  for (uint i = 0; i < 4; i++) result[(row + i) * 128 + column] = sum[i];
}

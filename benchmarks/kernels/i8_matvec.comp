#version 450
#extension GL_EXT_integer_dot_product : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Matrix { ivec4 weights[]; };
layout(binding = 1) readonly buffer Vector { ivec4 inputs[]; };
layout(binding = 2) writeonly buffer Out { float result[]; };

void main() {
  uint row = gl_GlobalInvocationID.x;
  int sum = 0;
  for (uint k = 0; k < 256; k++) {
    ivec4 left = weights[row * 256 + k], right = inputs[k];
    for (uint j = 0; j < 4; j++) sum += dotPacked4x8EXT(left[j], right[j]);
  }
  result[row] = float(sum);
}

#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Codes { int codes[]; };
layout(binding = 1) readonly buffer Scales { uint scales[]; };
layout(binding = 2) writeonly buffer Out { vec4 result[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  float scale = unpackHalf2x16(scales[i / 8] >> (i & 4) * 4).x;
  int eight = codes[i];
  for (int part = 0; part < 2; part++) {
    vec4 numbers;
    for (int j = 0; j < 4; j++) numbers[j] = float(bitfieldExtract(eight, part * 16 + j * 4, 4));
    result[i * 2 + part] = numbers * scale;
  }
}

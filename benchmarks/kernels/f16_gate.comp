#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { uvec4 b[]; };
layout(binding = 2) writeonly buffer Out { vec4 result[]; };

vec4 widen(uvec2 words) { return vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y)); }

void main() {
  uint i = gl_GlobalInvocationID.x;
  uvec4 x = a[i], y = b[i];
  result[i * 2] = widen(x.xy) * widen(y.xy) + widen(x.xy);
  result[i * 2 + 1] = widen(x.zw) * widen(y.zw) + widen(x.zw);
}

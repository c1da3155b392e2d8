#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer In { vec4 data[]; };
layout(binding = 1) writeonly buffer Out { vec4 result[]; };
shared float sums[64];

void main() {
  uint i = gl_GlobalInvocationID.x;
  vec4 x = data[i];
  float own = subgroupAdd(dot(x, x));
  if (subgroupElect()) sums[gl_SubgroupID] = own;
  barrier();
  float sum = 0;
  for (uint k = 0; k < gl_NumSubgroups; k++) sum += sums[k];
  result[i] = x * inversesqrt(sum / 256);
}

struct Sizes { x: u32, y: u32 }

@group(0) @binding(0) var<storage, read> a: f32;
@group(0) @binding(1) var<storage, read> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@group(0) @binding(3) var<uniform> sizes: Sizes;

@compute @workgroup_size(64)
fn saxpy(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < sizes.y {
        y[id.x] = fma(a, x[id.x], y[id.x]);
    }
}

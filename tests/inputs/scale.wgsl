@id(3) override factor: f32 = 2.0;
@group(0) @binding(0) var<storage, read_write> data: array<f32>;

@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) i: u32) {
    data[i] = data[i] * factor;
}

// A vertex and a fragment shader in one file.
struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) unread: vec4f,
}

@id(0) override steps: i32 = 40;
override gain: f32 = 0.5;

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var smooth_sampler: sampler;

@vertex
fn place(@location(0) corner: vec2f, @location(1) tint: vec4f) -> Varyings {
    return Varyings(vec4f(corner, 0.0, 1.0), corner * 0.5 + 0.5, tint);
}

@fragment
fn shade(@location(0) uv: vec2f) -> @location(0) vec4f {
    var sum = textureSample(picture, smooth_sampler, uv);
    for (var i = 1; i < steps; i++) {
        let texel = textureSampleLevel(picture, smooth_sampler, uv + f32(i) * 0.01, 0.0);
        if texel.a < 0.1 {
            break;
        }
        sum += texel * gain;
    }
    return sum;
}

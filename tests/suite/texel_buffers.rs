//! sRGB texel buffers, which the hardware lacks and the job runner stands in for.

use gcnc::Options;
use gcnc::simulator::{self, Job};

fn fetch_second_texel(kind: &str, mode: &str) -> Result<Vec<u8>, String> {
    let shader = format!(
        "gcnc-ir 1
        resource $texels = {kind}(set 0, binding 0)
        resource $out = storage_buffer(set 0, binding 1)
        fn @main() {{
            %texels = resource($texels) 0
            %out = resource($out) 0
            %texel = texture({mode}) %texels, 1
            %red: f32 = extract(0) %texel
            %alpha: f32 = extract(3) %texel
            store %out, 0, %red
            store(offset 4) %out, 0, %alpha
        }}"
    );
    let job = serde_json::json!({
        "version": 1,
        "buffers": {"texels": {"hex": "0000000080000080"}, "out": {"zeros": 8}},
        "steps": [
            {"dispatch": {"shader": "fetch", "groups": [1, 1, 1], "bindings": [
                {"set": 0, "binding": 0, kind: {"buffer": "texels", "format": "r8g8b8a8_srgb"}},
                {"set": 0, "binding": 1, "storage_buffer": "out"},
            ]}},
            {"save": {"resource": "out", "as": "out"}},
        ],
    });
    let job = Job::parse(job.to_string().as_bytes()).unwrap().strict().with_file("fetch", shader);
    let outputs = simulator::run(&job, &Options::new("gfx803".parse().unwrap()));
    outputs.map(|outputs| outputs.files["out"].clone()).map_err(|error| error.to_string())
}

#[test]
fn colour_is_decoded_and_alpha_is_not() {
    let bytes = fetch_second_texel("uniform_texel_buffer", "fetch, buffer").unwrap();
    let [red, alpha] = [0, 1].map(|index| f32::from_le_bytes(bytes.as_chunks().0[index]));
    assert!((red - 0.215_86).abs() < 1e-4, "{red}");
    assert!((alpha - 128.0 / 255.0).abs() < 1e-6, "{alpha}");
}

#[test]
fn storage_is_refused() {
    let error = fetch_second_texel("storage_texel_buffer", "load, buffer, storage").unwrap_err();
    assert!(error.contains("cannot be sRGB"), "{error}");
}

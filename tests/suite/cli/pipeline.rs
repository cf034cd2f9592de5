//! Each flag for pipeline state reaches the object.

use crate::command::Folder;
use crate::pipelines::{SHAPES, chain, spirv};
use gcnc::{ExportFormat, InputRate, ShaderInfo, VertexFormat};
use gcnc_machine::object::{CodeObject, registers};

fn object(input_and_flags: &str) -> Vec<u8> {
    let folder = Folder::new();
    folder.ok(&format!("compile {input_and_flags} -o out.o"));
    folder.read("out.o")
}

fn info(object: &[u8]) -> ShaderInfo {
    CodeObject::parse(object).unwrap().info.unwrap()
}

fn register(object: &[u8], address: u32) -> u32 {
    CodeObject::parse(object).unwrap().register(address).unwrap()
}

#[test]
fn vertex_attributes() {
    let flags = "--attribute 0=R16G16_SNORM --attribute 1=r8g8b8a8_unorm,stride=20,rate=instance";
    let attributes = info(&object(&format!("glow.wgsl --stage vertex {flags}"))).vertex.unwrap().attributes;
    assert_eq!(
        attributes.iter().map(|it| (it.location, it.format, it.stride, it.rate)).collect::<Vec<_>>(),
        [(0, VertexFormat::Rg16Snorm, 4, InputRate::Vertex), (1, VertexFormat::Rgba8Unorm, 20, InputRate::Instance)]
    );
}

#[test]
fn descriptors_colors_and_forced_inputs() {
    let flags = "--descriptor 0.0=64,32 --descriptor 0.1=0x10,16 --color 0=fp16 --ps-input-addr 0x1,front_face";
    let object = object(&format!("glow.wgsl --stage fragment {flags}"));
    let info = info(&object);
    assert_eq!(info.bindings.iter().map(|it| (it.offset, it.stride)).collect::<Vec<_>>(), [(64, 32), (16, 16)]);
    assert_eq!(info.pixel.unwrap().colors[0].format, ExportFormat::Fp16);
    assert_eq!(register(&object, registers::SPI_PS_INPUT_ADDR), 0x1003);
    assert_eq!(register(&object, registers::SPI_PS_INPUT_ENA), 0x2);
}

#[test]
fn float_modes() {
    let cases = [("flush32,keep64,rte32,rte64", 0xC0), ("keep32", 0xF0), ("flush64,rtz32", 0x03), ("rtz64", 0xCC)];
    for (modes, bits) in cases {
        let rsrc1 = register(&object(&format!("scale.wgsl --float-mode {modes}")), registers::COMPUTE_PGM_RSRC1);
        assert_eq!(rsrc1 >> 12 & 0xFF, bits, "{modes}");
    }
    let folder = Folder::new();
    folder.write("zero.wgsl", folder.text("scale.wgsl").replace("* factor", "* 0.0"));
    let multiplies = |flags| folder.ok(&format!("compile zero.wgsl --emit asm {flags}")).contains("v_mul_f32");
    assert_eq!([multiplies(""), multiplies("--float-mode precise")], [false, true]);
}

#[test]
fn robust_access_changes_the_code_of_a_command_and_of_a_job_alike() {
    let folder = Folder::new();
    let buffer = "resource $data = storage_buffer(set 0, binding 0)";
    let body = "%data = resource($data) 0\n%at: i32 = load %data, 0\n%before = iadd %at, -4\nstore %data, %at, 1\nstore %data, %before, 1";
    folder.write(
        "far.gcir",
        format!("gcnc-ir 1\nstage compute\nworkgroup_size 1\n{buffer}\nfn @main() {{\n{body}\n}}\n"),
    );
    folder.write("scale.json", folder.text("scale.json").replace("[1, 2, 3, 4]", "[1.1e-44, 2, 3, 4]"));
    folder.ok("compile far.gcir -o plain.o");
    folder.ok("compile far.gcir -o robust.o --robust-access");
    assert!(folder.read("robust.o") != folder.read("plain.o"));
    for (flags, object) in [("", "robust.o"), ("--no-robust-access", "plain.o")] {
        folder.scaled("far.gcir", &format!("--keep-objects {flags}"));
        assert!(folder.read("out/far.o") == folder.read(object), "{object}");
    }
}

#[test]
fn constants_take_the_shaders_types() {
    let folder = Folder::new();
    for flags in ["3=4", "factor=4.0", "3=0x40800000", "3=4 --constant 99=1"] {
        assert_eq!(folder.scaled("scale.comp.spv", &format!("--constant {flags}")), [4.0, 8.0, 12.0, 16.0]);
    }
    folder.refuses("compile scale.comp.spv --constant 3=true", "scale.comp.spv: constant 3: \"true\" is not a float");
    folder.refuses("compile scale.wgsl --constant facter=1", "scale.wgsl: the shader has no constant named");
}

#[test]
fn linking_drops_an_unread_varying() {
    let folder = Folder::new();
    let parameters = |object: &[u8]| info(object).vertex.unwrap().parameters.len();
    folder.ok("compile glow.wgsl --link");
    assert_eq!((parameters(&object("glow.wgsl --stage vertex")), parameters(&folder.read("glow.vert.o"))), (2, 1));
    folder.write("other.wgsl", folder.text("glow.wgsl"));
    folder.ok("compile glow.wgsl other.wgsl --link --entry place --fragment-entry shade -o out");
    assert_eq!(folder.read("out/other.frag.o"), folder.read("glow.frag.o"));
    folder.refuses("compile glow.wgsl scale.wgsl --link", "scale.wgsl: ");
    folder.refuses("compile scale.wgsl glow.wgsl --link", "scale.wgsl: ");
}

#[test]
fn linking_names_each_program_or_makes_one_object_for_pal() {
    let folder = Folder::new();
    let names = chain(SHAPES[3]);
    names.iter().for_each(|name| folder.write(&format!("{name}.spv"), spirv(name)));
    let link = format!("compile {}.spv --link", names.join(".spv "));
    folder.refuses(&link, "chain.vert.spv: tessellation needs the number of a patch's control points");
    let stage = |name: &str| info(&folder.read(&format!("out/chain.{name}.o"))).hardware_stage().name();
    folder.ok(&format!("{link} --patch-control-points 3 -o out"));
    assert_eq!(["vert", "tesc", "tese", "geom", "copy", "frag"].map(stage), ["ls", "hs", "es", "gs", "vs", "ps"]);
    folder.ok(&format!("{link} --patch-control-points 3 --abi amdpal -o pal"));
    assert_eq!(CodeObject::parse(&folder.read("pal/chain.pipeline.o")).unwrap().programs.len(), 6);
}

#[test]
fn the_manual_s_layout_file_is_obeyed() {
    let folder = Folder::new();
    let manual = include_str!("../../../docs/drivers.md").replace("\r\n", "\n");
    folder.write("layout.json", manual.split("```json").nth(1).unwrap().split("```").next().unwrap());
    let resources = "push_constant_bytes 8\nresource $a = storage_buffer(set 0, binding 1)\nresource $b = storage_buffer(set 1, binding 0)";
    let body = "%a = resource($a) 0\n%b = resource($b) 0\n%x: i32 = load %a, 0\nstore %b, 0, %x";
    folder.write("copy.gcir", format!("gcnc-ir 1\n{resources}\nfn @main() {{\n{body}\n}}\n"));
    folder.ok("compile copy.gcir --layout layout.json");
    let info = info(&folder.read("copy.o"));
    let firsts =
        [&info.user_sgprs, &info.user_table].map(|places| places.iter().map(|it| it.first).collect::<Vec<_>>());
    assert_eq!((firsts, info.address_high), ([vec![1, 4], vec![0, 1]], Some(81)));

    folder.write("layout.json", r#"{"user_sgpr": []}"#);
    let done = folder.run("compile copy.gcir --layout layout.json");
    assert!(done.status != Some(0) && done.stderr.contains("unknown field `user_sgpr`"), "{done:?}");
}

#[test]
fn raw_code_is_the_object_s_and_can_be_read_back() {
    let folder = Folder::new();
    folder.ok("compile scale.wgsl --emit bin");
    let code = folder.read("scale.bin");
    assert_eq!(code, CodeObject::parse(&object("scale.wgsl")).unwrap().text);
    assert!(folder.ok("disasm scale.bin --target gfx803").contains("v_mul_f32"));
    let described: serde_json::Value = serde_json::from_str(&folder.ok("compile scale.wgsl --emit info")).unwrap();
    assert_eq!((&described["code_bytes"], &described["info"]["stage"]), (&code.len().into(), &"compute".into()));
    assert_eq!(described["cache_key"].as_str().unwrap().len(), 64);
}

#[test]
fn a_part_has_the_formats_that_its_shader_lacks() {
    let flags = "glow.wgsl --stage fragment --fragment-epilog --color 0=fp16";
    let [shader, epilog] = ["", "--part"].map(|part| info(&object(&format!("{flags} {part}"))));
    assert!(shader.needs_part() && epilog.is_part);
    assert_eq!(epilog.pixel.unwrap().colors[0].format, ExportFormat::Fp16);
}

#[test]
fn a_malformed_flag_says_what_it_wants() {
    let cases = [
        ("--color 8=fp16", "only 8 colour locations"),
        ("--color 0=fp16 --color 0=unorm16", "colour 0 is given twice"),
        ("--color 0=fp17", "`unorm16`"),
        ("--attribute 0=r8_unorm,pitch=4", "`stride`, `rate`"),
        ("--descriptor 0=0,16", "expected `.`"),
        ("--ps-input-addr 0x10000", "front_face"),
        ("--target polaris1", "the nearest is polaris1"),
    ];
    for (flag, hint) in cases {
        let done = Folder::new().run(&format!("compile scale.wgsl {flag}"));
        assert!(done.status == Some(2) && done.stderr.contains(hint), "{done:?}");
    }
}

#[test]
fn a_job_is_linked_on_request_and_draws_the_same() {
    let folder = Folder::new();
    let shader = |stage: &str, body: &str| format!("gcnc-ir 1\nstage {stage}\nfn @main() {{\n{body}\n}}\n");
    let corner = "%n = builtin(vertex_index)\n%right = ieq %n, 1\n%low = ieq %n, 2\n%x = select %right, 3.0, -1.0
        %y = select %low, 3.0, -1.0\noutput(position, x) %x\noutput(position, y) %y\noutput(position, z) 0.0
        output(position, w) 1.0\noutput(location 0, x) %x\noutput(location 1, x) 0.25";
    folder.write("corner.gcir", shader("vertex", corner));
    folder.write("paint.gcir", shader("fragment", "%red: f32 = input(location 1, x)\noutput(location 0, x) %red"));
    let job = r#"{"version": 1, "images": {"frame": {"format": "r32_sfloat", "size": [1, 1]}}, "steps": [
        {"draw": {"vertex": "corner.gcir", "fragment": "paint.gcir", "vertex_count": 3, "color": ["frame"]}},
        {"save": {"resource": "frame", "as": "frame.bin"}}]}"#;
    folder.write("draw.json", job);
    for (flag, parameters) in [("", 2), ("--link", 0)] {
        folder.ok(&format!("run draw.json --out out --keep-objects {flag}"));
        assert_eq!(info(&folder.read("out/corner.o")).vertex.unwrap().parameters.len(), parameters);
        assert_eq!(folder.read("out/frame.bin"), 0.25_f32.to_le_bytes());
    }
}

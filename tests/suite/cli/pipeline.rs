//! Each flag for pipeline state reaches the object.

use crate::command::Folder;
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
fn a_malformed_flag_says_what_it_wants() {
    let cases = [
        ("--color 8=fp16", "only 8 colour locations"),
        ("--color 0=fp16 --color 0=unorm16", "colour 0 is given twice"),
        ("--color 0=fp17", "`unorm16`"),
        ("--attribute 0=r8_unorm,pitch=4", "`stride` or `rate`"),
        ("--descriptor 0=0,16", "expected `.`"),
        ("--ps-input-addr 0x10000", "front_face"),
        ("--target polaris1", "the nearest is polaris1"),
    ];
    for (flag, hint) in cases {
        let done = Folder::new().run(&format!("compile scale.wgsl {flag}"));
        assert!(done.status == Some(2) && done.stderr.contains(hint), "{done:?}");
    }
}

//! Code for a caller's binding model: it finds all where the caller has put it.

use crate::case::{bits, words};
use crate::pipelines::{SHAPES, chain, configurations, spirv};
use crate::stages::{color_of, draw};
use gcnc::simulator::{self, Job};
use gcnc::{
    Abi, CacheKey, Compiler, DescriptorHome, DescriptorKind, DescriptorPlace, ErrorKind, ExportFormat,
    ImmutableSamplers, Options, ShaderInfo, UserData, UserSgprs, VertexAttribute, VertexFormat,
};
use serde_json::json;

fn bound_job() -> Job {
    let job = json!({
        "version": 1,
        "buffers": {
            "numbers": {"u32": [1, 2, 3, 4, 5, 6, 7, 8]}, "left": {"u32": [10, 20]}, "right": {"u32": [100, 200]},
            "out": {"zeros": 32},
        },
        "images": {"image": {"format": "r32_sfloat", "size": [2, 1], "data": {"f32": [31, 32]}}},
        "samplers": {"clamping": {}},
        "steps": [
            {"dispatch": {"shader": "bound", "groups": [1, 1, 1], "push_constants": {"u32": [3, 40]}, "bindings": [
                {"binding": 0, "uniform_buffer": "numbers"},
                {"binding": 1, "storage_buffer": "left"},
                {"binding": 1, "element": 1, "storage_buffer": "right"},
                {"set": 1, "binding": 0, "combined_image_sampler": {"image": "image", "sampler": "clamping"}},
                {"set": 2, "binding": 0, "storage_buffer": "out"},
            ]}},
            {"save": {"resource": "out", "as": "out"}},
        ],
    });
    Job::parse(job.to_string().as_bytes()).unwrap().strict().with_file("bound", spirv("bound.comp"))
}

/// Runs `bound.comp` on each generation with what `lay_out` sets. It must sample `texel`, and `inspect` sees its info.
#[track_caller]
fn check_sampling(texel: u32, lay_out: impl Fn(&mut Options), inspect: impl Fn(&ShaderInfo)) {
    for mut options in configurations() {
        lay_out(&mut options);
        let outputs =
            simulator::run(&bound_job(), &options).unwrap_or_else(|error| panic!("{}: {error}", options.target));
        assert_eq!(words(&outputs.files["out"]), [10, 110, texel, 43, 14, 220, texel, 43], "{}", options.target);
        let shader = gcnc::compile(&spirv("bound.comp"), &options).unwrap();
        let (info, layout) = (shader.info(), &options.layout);
        assert!(layout.user_sgprs.is_empty() || info.user_sgprs.iter().all(|it| layout.user_sgprs.contains(it)));
        inspect(info);
    }
}

#[track_caller]
fn check(lay_out: impl Fn(&mut Options), inspect: impl Fn(&ShaderInfo)) {
    check_sampling(32, lay_out, inspect);
}

fn places<const N: usize>(entries: [(u8, UserData); N]) -> Vec<UserSgprs> {
    entries.map(|(first, content)| UserSgprs::new(first, content)).into()
}

fn has(places: &[UserSgprs], content: UserData) -> bool {
    places.iter().any(|place| place.content == content)
}

/// The two bindings of set 0, after a change.
fn first_set(change: impl Fn(&mut [DescriptorPlace; 2])) -> Vec<DescriptorPlace> {
    let mut set = [DescriptorPlace::new(0, 0, 64, 16), DescriptorPlace::new(0, 1, 16, 16)];
    change(&mut set);
    set.into()
}

#[test]
fn the_caller_chooses_the_registers_and_the_high_half() {
    use UserData::*;
    let wanted = places([(1, PushConstants), (3, DescriptorSet(2)), (7, DescriptorSet(0)), (15, DescriptorSet(1))]);
    check(
        |options| (options.layout.address_high, options.layout.user_sgprs) = (Some(0x51), wanted.clone()),
        |info| assert_eq!((&info.user_sgprs, info.address_high), (&wanted, Some(0x51))),
    );
}

#[test]
fn what_has_no_register_lies_in_a_table() {
    use UserData::*;
    let table = places([(0, DescriptorSet(1)), (3, PushConstant(4)), (4, DescriptorSet(2))]);
    let registers = places([(0, DescriptorSet(0)), (2, UserTable), (4, PushConstant(0))]);
    check(
        |options| (options.layout.user_sgprs, options.layout.user_table) = (registers.clone(), table.clone()),
        |info| assert_eq!((&info.user_sgprs, &info.user_table), (&registers, &table)),
    );
}

#[test]
fn sets_are_found_through_a_table_of_short_addresses() {
    let wanted = places([(0, UserData::DescriptorSetTable), (1, UserData::PushConstants)]);
    check(
        |options| (options.layout.address_high, options.layout.user_sgprs) = (Some(2), wanted.clone()),
        |info| assert_eq!(info.user_sgprs, wanted),
    );
}

#[test]
fn descriptors_lie_in_registers() {
    use UserData::*;
    let own = [(0, Image { set: 1, binding: 0 }), (8, Buffer { set: 2, binding: 0 })];
    let wanted = [places(own), places([(12, DescriptorSet(0)), (13, DescriptorSet(1)), (14, PushConstants)])].concat();
    check(
        |options| (options.layout.address_high, options.layout.user_sgprs) = (Some(1), wanted.clone()),
        |info| assert!(own.iter().all(|&(_, content)| has(&info.user_sgprs, content))),
    );
}

#[test]
fn dynamic_buffers_lie_behind_the_push_constants_or_get_their_offsets_in_the_shader() {
    let in_push_constants = first_set(|set| set[1].home = DescriptorHome::PushConstants);
    check(
        |options| options.descriptor_layout.clone_from(&in_push_constants),
        |info| assert_eq!((info.bindings[1].home, info.bindings[1].offset), (DescriptorHome::PushConstants, 16)),
    );
    let with_offsets = first_set(|set| (set[0].dynamic_offset, set[1].dynamic_offset) = (Some(0), Some(1)));
    check(
        |options| options.descriptor_layout.clone_from(&with_offsets),
        |info| {
            assert!((0..3).all(|n| has(&[&info.user_sgprs[..], &info.user_table].concat(), UserData::DynamicOffset(n))))
        },
    );
}

#[test]
fn an_inline_block_lies_in_its_set() {
    check(
        |options| options.descriptor_layout = first_set(|set| set[0].inline_bytes = Some(32)),
        |info| assert_eq!((info.bindings[0].offset, info.bindings[0].inline_bytes), (64, Some(32))),
    );
}

#[test]
fn a_combined_sampler_lies_anywhere_in_its_element() {
    let mut place = DescriptorPlace::new(1, 0, 128, 96);
    place.sampler_offset = Some(80);
    let sampler =
        |info: &ShaderInfo| info.bindings.iter().find(|it| it.kind == DescriptorKind::Sampler).unwrap().offset;
    check(|options| options.descriptor_layout = vec![place], |info| assert_eq!(sampler(info), 208));
}

#[test]
fn an_immutable_sampler_is_part_of_the_code() {
    // A sampler of zeros repeats the image, where the job's clamps to its edge.
    let repeating = ImmutableSamplers::new(1, 0, vec![[0; 4]]);
    check_sampling(
        31,
        |options| options.layout.immutable_samplers = vec![repeating.clone()],
        |info| {
            assert!(info.bindings.iter().all(|it| it.kind != DescriptorKind::Sampler || it.home != DescriptorHome::Set))
        },
    );
}

#[test]
fn several_bindings_index_one_heap() {
    let in_heap = |set, binding, push_constant| {
        let mut place = DescriptorPlace::new(set, binding, 0, 32);
        (place.home, place.index_push_constant) = (DescriptorHome::Heap(1), Some(push_constant));
        place
    };
    check(
        |options| {
            options.descriptor_layout = vec![DescriptorPlace::new(0, 0, 0, 16), in_heap(0, 1, 0), in_heap(2, 0, 4)]
        },
        |info| assert!(has(&info.user_sgprs, UserData::Heap(1)) && !has(&info.user_sgprs, UserData::DescriptorSet(2))),
    );
}

#[test]
fn a_layout_that_cannot_work_is_refused_with_its_place() {
    use UserData::*;
    let sets = [(0, DescriptorSet(0)), (2, DescriptorSet(1)), (4, DescriptorSet(2))];
    let cases = [
        (
            places([(0, DescriptorSet(0)), (1, PushConstant(0))]),
            "user SGPR 1: push_constant(0) overlaps descriptor_set(0)",
        ),
        (places([(1, DescriptorSet(0))]), "user SGPR 1: descriptor_set(0) must start at a multiple"),
        (places([sets[0], sets[1], (6, PushConstants)]), "descriptor_set(2)"),
        (places(sets), "push_constant"),
        (places([sets[0], sets[1], sets[2], (16, PushConstants)]), "16"),
    ];
    for (user_sgprs, message) in cases {
        let mut options = Options::new("gfx803".parse().unwrap());
        options.layout.user_sgprs = user_sgprs;
        let error = gcnc::compile(&spirv("bound.comp"), &options).unwrap_err();
        assert!(error.kind() == ErrorKind::Options && error.to_string().contains(message), "{error}");
    }
}

#[test]
fn attributes_share_bindings_and_instances_share_elements_with_or_without_a_prolog() {
    let tint = u32::from_le_bytes([1, 2, 3, 4]);
    let vertices: Vec<u32> =
        [[-1.0f32, -1.0], [3.0, -1.0], [-1.0, 3.0]].map(|[x, y]| [tint, x.to_bits(), y.to_bits()]).concat();
    let buffers = json!({"buffers": {"vertices": {"u32": vertices}, "counts": {"u32": [10, 20, 30, 40, 50]}}});
    let attributes = json!([
        {"location": 0, "format": "r32g32_sfloat", "buffer": "vertices", "binding": 3, "offset": 4, "stride": 12},
        {"location": 1, "format": "r8g8b8a8_uscaled", "buffer": "vertices", "binding": 3, "stride": 12},
        {"location": 2, "format": "r32_uint", "buffer": "counts", "binding": 1, "per_instance": true, "divisor": 3},
    ]);
    // The last instance is drawn last. It is number 6 of the draw, so it has element 1 + 6 / 3.
    let extra = json!({"attributes": attributes, "first_instance": 1, "instance_count": 7});
    let job = draw(&["fetched.vert", "chain.frag"], buffers, extra);
    for mut options in configurations() {
        for has_parts in [false, true] {
            (options.vertex_prolog, options.fragment_epilog) = (has_parts, has_parts);
            let outputs = simulator::run(&job, &options).unwrap_or_else(|error| panic!("{}: {error}", options.target));
            assert_eq!(words(&outputs.files["out"]), bits([41.0, 42.0, 43.0, 44.0].repeat(4)), "{options:?}");
        }
    }
}

#[test]
fn parts_join_a_pipeline_of_each_shape() {
    for shape in SHAPES {
        for mut options in configurations() {
            (options.vertex_prolog, options.fragment_epilog) = (true, true);
            let outputs = simulator::run(&draw(&chain(shape), json!({}), json!({})), &options).unwrap();
            assert_eq!(words(&outputs.files["out"]), bits(color_of(shape).repeat(4)), "{options:?}");
        }
    }
}

#[test]
fn a_constant_colour_reaches_the_epilog_and_each_half_leaves_room_for_vcc() {
    let source = b"gcnc-ir 1\nstage fragment\nfn @main() {\noutput(location 0, x) 1.0\n}";
    let (compiler, mut options) = (Compiler::new(), Options::new("gfx600".parse().unwrap()));
    (options.fragment_epilog, options.verify) = (true, true);
    let shader = compiler.compile(source, &options).unwrap();
    let epilog = compiler.compile_epilog(shader.info(), &options).unwrap();
    // The shader jumps through s[0:1].
    assert!(shader.statistics().sgprs >= 4 && epilog.statistics().sgprs >= 2);
}

#[test]
fn only_the_parts_depend_on_the_formats() {
    let (compiler, mut plain) = (Compiler::new(), Options::new("gfx900".parse().unwrap()));
    (plain.vertex_prolog, plain.fragment_epilog) = (true, true);
    let mut packed = plain.clone();
    packed.vertex_attributes = vec![VertexAttribute::new(1, VertexFormat::Rgba8Unorm)];
    packed.color_formats[0] = ExportFormat::Fp16;
    type MakePart = fn(&Compiler, &ShaderInfo, &Options) -> Result<gcnc::Shader, gcnc::Error>;
    for (name, make) in
        [("fetched.vert", Compiler::compile_prolog as MakePart), ("chain.frag", Compiler::compile_epilog)]
    {
        let [first, second] = [&plain, &packed].map(|options| compiler.compile(&spirv(name), options).unwrap());
        assert_eq!(first.object(), second.object());
        let [first, second] = [&plain, &packed].map(|options| make(&compiler, first.info(), options).unwrap());
        assert_ne!(first.code(), second.code());
    }
}

#[test]
fn the_cache_key_follows_the_source_and_the_options() {
    let (source, options) = (spirv("bound.comp"), Options::new("gfx900".parse().unwrap()));
    let changed = |change: fn(&mut Options)| {
        let mut options = options.clone();
        change(&mut options);
        CacheKey::new(&source, &options)
    };
    assert_eq!(changed(|_| {}), CacheKey::new(&source.clone(), &options));
    let keys = [
        changed(|_| {}),
        changed(|options| options.target = "gfx906".parse().unwrap()),
        changed(|options| options.abi = Abi::AmdPal),
        changed(|options| options.specialization = vec![(0, 1)]),
        changed(|options| options.layout.address_high = Some(0)),
        CacheKey::new(&spirv("chain.frag"), &options),
    ];
    assert_eq!(keys.iter().collect::<std::collections::HashSet<_>>().len(), keys.len());
}

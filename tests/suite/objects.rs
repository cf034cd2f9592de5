//! What an object says of its shader, against the code that is in it.

use crate::case::{abis, generations, noise, verified, words};
use crate::shaders;
use gcnc::simulator::{self, Job};
use gcnc::{Abi, ErrorKind, Target, compile};
use gcnc_machine::isa::{Inst, Reg, Traits, decode};
use gcnc_machine::object::CodeObject;
use serde_json::{Value, json};

/// The address of each instruction of an object's function, and the instruction.
pub fn instructions(object: &CodeObject) -> Vec<(u64, Inst)> {
    let code = words(&object.text[..object.functions[0].size as usize]);
    let (mut all, mut next) = (Vec::new(), 0);
    while next < code.len() {
        let (inst, length) = decode(&code[next..], object.target).unwrap();
        all.push((object.text_address + 4 * next as u64, inst));
        next += length;
    }
    all
}

fn register(object: &CodeObject, addresses: &[u32]) -> u32 {
    object.registers.iter().find(|(address, _)| addresses.contains(address)).unwrap().1
}

#[test]
fn each_pixel_input_alone_has_its_exact_bits() {
    let interpolated = |at| format!("%i = builtin(barycentric_i, {at})\n%x = interpolate(location 0, x) %i, %i");
    let builtin = |name| format!("%x = builtin({name})");
    let cases = [
        (interpolated("sample"), 0x01),
        (interpolated("center"), 0x02),
        (interpolated("centroid"), 0x04),
        (interpolated("sample, linear"), 0x10),
        (interpolated("center, linear"), 0x20),
        (interpolated("centroid, linear"), 0x40),
        // Without a pair of weights the hardware would hang, so the rest get the first pair.
        ("%x: f32 = input(location 0, x)".to_owned(), 0x0001),
        (builtin("frag_coord, x"), 0x0101),
        (builtin("frag_coord, y"), 0x0201),
        (builtin("frag_coord, z"), 0x0401),
        (builtin("frag_w"), 0x0801),
        ("%front = builtin(front_facing)\n%x = select %front, 1.0, 2.0".to_owned(), 0x1001),
        (builtin("sample_id"), 0x2001),
        (builtin("layer"), 0x2001),
        (builtin("sample_coverage"), 0x4001),
        // Linear weights prevent the hang, but w needs perspective ones.
        (interpolated("center, linear") + "\n%y = builtin(frag_coord, y)\noutput(location 0, y) %y", 0x0220),
        (interpolated("center, linear") + "\n%w = builtin(frag_w)\noutput(location 0, y) %w", 0x0821),
        // Inputs that are optimised away.
        (interpolated("center") + "\n%z = builtin(frag_coord, z)", 0x02),
        (interpolated("center") + "\n%id = builtin(sample_id)\n%y = and %id, 0\noutput(location 0, y) %y", 0x02),
    ];
    for (body, bits) in cases {
        let text = format!("gcnc-ir 1\nstage fragment\nfn @main() {{\n{body}\noutput(location 0, x) %x\n}}\n");
        for (target, abi) in Target::all().flat_map(|target| [(target, Abi::Mesa3d), (target, Abi::AmdPal)]) {
            let mut options = verified(target);
            options.abi = abi;
            let shader = compile(text.as_bytes(), &options).unwrap_or_else(|error| panic!("{body}: {error}"));
            let object = CodeObject::parse(shader.object()).unwrap();
            let addresses = if target.name().starts_with("gfx12") { [0x28660, 0x2865C] } else { [0x286D0, 0x286CC] };
            let [addr, ena] = addresses.map(|address| register(&object, &[address]));
            assert_eq!((addr, ena), (bits, bits), "{target} {abi:?}:\n{body}");
        }
    }
}

#[test]
fn each_statistic_is_that_of_the_decoded_object() {
    for (name, spirv) in shaders::all() {
        for target in generations() {
            let shader = compile(&spirv, &verified(target)).unwrap();
            let (figures, object) = (shader.statistics(), CodeObject::parse(shader.object()).unwrap());
            let code: Vec<Inst> = instructions(&object).into_iter().map(|(_, inst)| inst).collect();
            let tie = |what: &str, figure: u32, found: u32| assert_eq!(figure, found, "{what} of {name} on {target}");
            tie("instructions", figures.instructions, code.len() as u32);
            tie("code bytes", figures.code_bytes, object.functions[0].size as u32);

            let named: Vec<Reg> = code.iter().flat_map(|inst| inst.read().chain(inst.written())).collect();
            let count = |first: usize, end: usize| {
                let indices = named.iter().flat_map(|reg| reg.indices()).filter(|index| (first..end).contains(index));
                indices.max().map_or(0, |last| (last + 1 - first) as u32)
            };
            if let Some((most_waves, vgpr_file, vgpr_granule)) = rdna_registers(target) {
                // The table is for waves of 32. The registers that the hardware fills may be more than those named.
                let halves = shader.info().wave_size.lanes() / 32;
                assert!(figures.vgprs >= count(256, 512) && figures.sgprs >= count(0, 106), "{name} on {target}");
                let rsrc1 = register(&object, &[0xB028, 0xB128, 0xB228, 0xB848]);
                tie("VGPR blocks", figures.vgprs.max(1).div_ceil(8 / halves), (rsrc1 & 63) + 1);
                tie("SGPR blocks", 0, rsrc1 >> 6 & 15);
                if figures.lds_bytes == 0 {
                    let by_vgprs = vgpr_file / (figures.vgprs.max(1) * halves).next_multiple_of(vgpr_granule);
                    tie("waves", figures.occupancy.waves, by_vgprs.min(most_waves));
                }
                continue;
            }
            let has_vcc =
                count(106, 108) > 0 || code.iter().any(|inst| inst.opcode.traits().contains(Traits::READS_VCC));
            let (filled_vgprs, filled_sgprs) = filled_registers(&object);
            tie("VGPRs", figures.vgprs, count(256, 512).max(filled_vgprs));
            tie("SGPRs", figures.sgprs, count(0, 104).max(filled_sgprs) + 2 * u32::from(has_vcc));

            let rsrc1 = register(&object, &[0xB028, 0xB128, 0xB848]);
            tie("VGPR blocks", figures.vgprs.div_ceil(4), (rsrc1 & 63) + 1);
            tie("SGPR blocks", figures.sgprs.div_ceil(8), (rsrc1 >> 6 & 15) + 1);
            tie("spilled SGPRs", figures.spilled_sgprs, register(&object, &[4]));
            tie("spilled VGPRs", figures.spilled_vgprs, register(&object, &[8]));
            tie("KiB of scratch", figures.scratch_bytes.div_ceil(16), register(&object, &[0x286E8, 0xB860]) >> 12);

            let lds_granule = if target.name() == "gfx600" { 256 } else { 512 };
            let lds_blocks = register(&object, &[0xB02C, 0xB12C, 0xB84C]) >> 15 & 511;
            tie("LDS blocks", figures.lds_bytes.div_ceil(lds_granule), lds_blocks);

            // The groups that fit in a compute unit's 64 KiB of LDS spread their waves over its four SIMDs.
            let group_waves = shader.info().workgroup_size.iter().product::<u32>().div_ceil(64);
            let groups = (64u32 << 10).checked_div(lds_blocks * lds_granule);
            let by_lds = groups.map_or(10, |groups| (groups * group_waves).div_ceil(4).min(10));
            let (sgpr_pool, sgpr_granule) = if target.name() < "gfx8" { (512, 8) } else { (800, 16) };
            let by_sgprs = sgpr_pool / figures.sgprs.next_multiple_of(sgpr_granule);
            tie("waves", figures.occupancy.waves, (64 / ((rsrc1 & 63) + 1)).min(by_sgprs).min(by_lds));
        }
    }
}

/// The most waves in a SIMD of RDNA, its VGPRs, and the step in which they are allocated.
fn rdna_registers(target: Target) -> Option<(u32, u32, u32)> {
    match target.name() {
        "gfx1010" => Some((20, 1024, 8)),
        "gfx1030" => Some((16, 1024, 16)),
        "gfx1100" | "gfx1201" => Some((16, 1536, 24)),
        _ => None,
    }
}

/// How many VGPRs and SGPRs the hardware fills, by the object's registers.
fn filled_registers(object: &CodeObject) -> (u32, u32) {
    let find = |address| object.registers.iter().find(|pair| pair.0 == address).map(|pair| pair.1);
    let rsrc2 = register(object, &[0xB02C, 0xB12C, 0xB84C]);
    let user_and_scratch = (rsrc2 >> 1 & 31) + (rsrc2 & 1);
    match (find(0xB128), find(0x286D0)) {
        (Some(vertex_rsrc1), _) => ((vertex_rsrc1 >> 24 & 3) + 1, user_and_scratch),
        (_, Some(addr)) => (addr.count_ones() + (addr & 0x7F).count_ones(), user_and_scratch + 1),
        _ => ((rsrc2 >> 11 & 3) + 1, user_and_scratch + (rsrc2 >> 7 & 15).count_ones()),
    }
}

#[test]
fn the_samples_that_are_meant_to_spill_do() {
    for target in generations() {
        let figures = |name| *compile(&shaders::spirv(name), &verified(target)).unwrap().statistics();
        let (vector, scalar, neither) =
            (figures("spill_vgprs.comp"), figures("spill_sgprs.comp"), figures("bits.comp"));
        assert!(vector.spilled_vgprs >= 288 - 256 && vector.scratch_bytes >= 4 * (288 - 256), "{vector:?}");
        assert!(scalar.spilled_sgprs >= 144 - 104 && scalar.scratch_bytes == 0, "{scalar:?}");
        assert_eq!((neither.spilled_vgprs, neither.spilled_sgprs, neither.scratch_bytes), (0, 0, 0));
        assert_eq!(figures("prefix_sum.comp").lds_bytes, 1024);
    }
}

#[test]
fn an_hsa_kernel_runs_from_its_metadata_alone() {
    // With scratch and LDS, which a runtime must take from the descriptor.
    let data: Vec<u32> = noise(128).iter().map(|x| x / 2).collect();
    for target in Target::all().filter(|&target| abis(target).any(|abi| abi == Abi::AmdHsa)) {
        let mut options = verified(target);
        (options.abi, options.specialization) = (Abi::AmdHsa, vec![(0, 128), (1, 300), (2, 900)]);
        let object = compile(&shaders::spirv("sizes.comp"), &options).unwrap().into_object();
        let kernel = CodeObject::parse(&object).unwrap().kernels.remove(0).metadata;
        assert!(kernel.private_segment_fixed_size >= 3600 && kernel.group_segment_fixed_size == 1200);
        let arguments = kernel.args.iter().map(|argument| match (&*argument.value_kind, argument.size) {
            ("global_buffer", 8) => json!({"buffer": "data"}),
            ("by_value", 4) => json!({"u32": [4 * data.len()]}),
            other => panic!("an argument {other:?}"),
        });
        let size = kernel.reqd_workgroup_size;
        let launch = json!({"object": "k", "name": kernel.name, "grid": size, "workgroup": size, "args": Value::from_iter(arguments)});
        let steps = json!([{"kernel": launch}, {"save": {"resource": "data", "as": "data"}}]);
        let job = json!({"version": 1, "buffers": {"data": {"u32": data}}, "steps": steps});
        let job = Job::parse(job.to_string().as_bytes()).unwrap().strict().with_file("k", object);
        let outputs = simulator::run(&job, &verified(target)).unwrap();
        assert_eq!(words(&outputs.files["data"]), Vec::from_iter((0..128).rev().map(|id| id * 900)), "{target}");
    }
}

#[test]
fn amdhsa_refuses_graphics_and_images_by_name() {
    let mut options = verified(generations()[3]);
    options.abi = Abi::AmdHsa;
    for (name, cause) in [("screen.vert", "compute"), ("paint.frag", "compute"), ("storage_images.comp", "binding 0")] {
        let error = compile(&shaders::spirv(name), &options).unwrap_err();
        let message = error.to_string();
        assert!(
            error.kind() == ErrorKind::Options && message.contains("amdhsa") && message.contains(cause),
            "{message}"
        );
    }
}

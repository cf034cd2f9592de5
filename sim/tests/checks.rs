//! Trips each strict check, with the small programs in `checks/`.
//!
//! A case starts with `== what it shows`, then `on` with targets and options, then what must happen. A target that ends in `/32`
//! has waves of 32.
//!
//! - `error: TEXT`: it faults with this in the message. With the lines marked `+`, and without those marked `-`, it runs.
//! - `warning: TEXT`: the same, but as LLVM's code it only warns.
//! - `caution: TEXT`: the same, but as any code other than gcnc's it runs.
//! - `doubt: TEXT`: the same, but as any code other than gcnc's it warns.
//! - `hardware: TEXT`: as `error`, for the hardware's own rule behind a caution, and so not run as gcnc's code.
//! - `source: TEXT`: a shader's own source may be at fault. Anyone's code gets a warning, which a strict device makes an error.
//! - `hint: TEXT`: it may be meant. Anyone's code gets a warning, and none with the lines marked `+`.
//! - `gives: WORDS`: it runs, and the buffer starts with these words. With the option `aco` it is not gcnc's code.
//!
//! `s[0:3]` describes a buffer of 1024 zero bytes, `s[4:11]` an image whose texels count up from 0, and `s[12:15]` a
//! sampler. With `scratch`, `s[4:7]` is the scratch descriptor and `s16` the wave's offset, and `ring` gives a
//! wave's bytes. A pixel shader has PRIM_MASK in `s16`, I and J in `v[0:1]`, one attribute, and one live lane.
//! `s_endpgm` is added.
//! `support/stages.rs` tells what the options `control`, `geometry` and `primitive` give a program.

#[path = "support/stages.rs"]
mod rigs;
mod support;

use gcnc_machine::info::{DbShaderControl, ExportFormat, HardwareStage, PsInputs, Topology};
use gcnc_machine::object::registers as reg;
use gcnc_machine::target::{Capabilities, Target, WaveSize};
use gcnc_sim::descriptor::{BufferDescriptor, ImageDescriptor, ImageType, SamplerDescriptor};
use gcnc_sim::driver::{self, BoundProgram, Draw, Framebuffer, Grid, Program, SCRATCH_BASE};
use gcnc_sim::format::{DataFormat, Format, NumberFormat};
use gcnc_sim::memory::{CodeInfo, bytes_of};
use gcnc_sim::state::{PixelState, VertexState};
use gcnc_sim::{Device, DeviceError, Limits, Origin, ProgramResources};
use rigs::Rig;
use support::{assemble, number};

const USER_SGPR_MSB: u32 = 28;
/// TGID_X_EN, which TGID_Y_EN, TGID_Z_EN and TG_SIZE_EN follow.
const FIRST_SYSTEM_SGPR_EN: u32 = 7;
const WGP_MODE: u32 = 29;
const SHARED_VGPR_CNT: u32 = 28;

/// A triangle over the whole viewport.
const VERTEX_SHADER: [&str; 9] = [
    "v_cmp_eq_u32 vcc, 1, v0",
    "v_cndmask_b32 v1, -1.0, 4.0, vcc",
    "v_cmp_eq_u32 vcc, 2, v0",
    "v_cndmask_b32 v2, -1.0, 4.0, vcc",
    "v_mov_b32 v3, 1.0",
    "exp v1, v2, v3, v3 target=12 done",
    "exp v1, v2, v3, v3 target=32",
    "s_nop",
    "s_endpgm",
];
/// The same as a primitive shader, from gfx11 on. `s[8:11]` has the attribute ring.
const PRIMITIVE_SHADER: [&str; 16] = [
    "s_mov_b64 exec, 1",
    "exp v0, off, off, off target=20 done",
    "s_wait_idle",
    "s_mov_b64 exec, 7",
    "v_mbcnt_lo_u32_b32 v0, -1, 0",
    "v_mov_b32 v1, -1.0",
    "v_mov_b32 v2, -1.0",
    "v_writelane_b32 v1, 4.0, 1, v1",
    "v_writelane_b32 v2, 4.0, 2, v2",
    "v_mov_b32 v3, 1.0",
    "s_and_b32 s20, s5, 0x7fff",
    "s_lshl_b32 s20, s20, 9",
    "buffer_store_dwordx4 s[8:11], v0, s20, v[0:3] idxen glc",
    "s_wait_idle",
    "exp v1, v2, v3, v3 target=12 done",
    "s_endpgm",
];
const PIXEL_SHADER: [&str; 2] = ["exp off, off, off, off target=9 done vm", "s_endpgm"];

#[derive(Default)]
struct Case<'a> {
    options: Vec<&'a str>,
    lines: Vec<&'a str>,
}

impl Case<'_> {
    fn has(&self, option: &str) -> bool {
        self.options.contains(&option)
    }

    fn value(&self, key: &str, default: u32) -> u32 {
        let given = self.options.iter().find_map(|option| number(option.strip_prefix(key)?.strip_prefix('=')?));
        given.map_or(default, |value| value as u32)
    }

    fn resources(&self, target: Target) -> ProgramResources {
        let (vgprs, sgprs) = (self.value("vgprs", 16), self.value("sgprs", 32));
        ProgramResources {
            rsrc1: reg::VGPRS.put(vgprs / target.vgpr_count_unit() - 1)
                | u32::from(self.has("wgp")) << WGP_MODE
                | reg::SGPRS.put(sgprs / 8 - 1)
                | reg::FLOAT_MODE.put(self.value("mode", 0xC0)),
            rsrc2: reg::USER_SGPR.put(self.value("user", 16))
                | (self.value("user", 16) / 32) << USER_SGPR_MSB
                | self.value("shared", 0) << SHARED_VGPR_CNT
                | self.value("system", 0) << FIRST_SYSTEM_SGPR_EN
                | reg::SCRATCH_EN.put(self.has("scratch").into())
                | reg::LDS_SIZE.put(self.value("lds", 512) / target.limits.lds_granule),
            tmpring_size: reg::WAVESIZE.put(self.value("ring", 1024) / target.limits.scratch_granule),
        }
    }

    fn user_sgprs(&self, buffer: u64, device: &mut Device<'_>) -> Vec<Option<u32>> {
        let is_integer = self.has("integer");
        let data = if self.has("bytes") { DataFormat::D8_8_8_8 } else { DataFormat::D32 };
        let format = Format { data, number: if is_integer { NumberFormat::Uint } else { NumberFormat::Float } };
        let texels: Vec<u32> =
            (0..4 * 4 * 12).map(|texel| if is_integer { texel } else { (texel as f32).to_bits() }).collect();
        let (kind, layers) = if self.has("cubes") { (ImageType::Cube, 12) } else { (ImageType::D2, 1) };
        let image =
            ImageDescriptor::new(device.memory.map(bytes_of(&texels)).unwrap(), format, kind, [4, 4, layers], 1);
        let mut words = [
            &BufferDescriptor::raw(device.target, buffer, 1024).0[..],
            &image.pack(device.target),
            &SamplerDescriptor::default().pack(device.target),
        ]
        .concat();
        if self.has("scratch") {
            words[4..8].copy_from_slice(&BufferDescriptor::scratch(device.target, SCRATCH_BASE).0);
        }
        words.resize(self.value("user", 16).max(16) as usize, 7);
        words.into_iter().map(Some).collect()
    }

    /// The buffer's words and the warnings.
    fn run(&self, target: Target, is_mended: bool, origin: Origin) -> Result<(Vec<u32>, Vec<String>), DeviceError> {
        let (kept, dropped) = if is_mended { ('+', '-') } else { ('-', '+') };
        let options = self
            .options
            .iter()
            .filter(|option| !option.starts_with(dropped))
            .map(|option| option.trim_start_matches(kept));
        let lines = self
            .lines
            .iter()
            .filter(|line| !line.starts_with(dropped))
            .map(|line| line.trim_start_matches(kept).trim());
        Case { options: options.collect(), lines: lines.chain(["s_endpgm"]).collect() }.run_as_written(target, origin)
    }

    fn run_as_written(&self, target: Target, origin: Origin) -> Result<(Vec<u32>, Vec<String>), DeviceError> {
        let mut device =
            Device::new(target, Limits { memory_bytes: 64 << 20, wave_instructions: 1000, ..Limits::default() });
        device.is_strict = self.has("strict");
        device.has_conformant_coordinates = self.has("conformant");
        let buffer = device.memory.map_zeros(1024)?;
        let user_sgprs = self.user_sgprs(buffer, &mut device);
        let info = CodeInfo { origin, xnack: self.has("xnack"), needs_atc: self.has("hsa"), text: None };
        let mut load = |lines: &[&str]| {
            let words = assemble(lines.iter().copied(), target);
            Program::new(target, &words, self.resources(target), info.clone(), &mut device.memory)
        };
        let program = load(&self.lines)?;
        let own = BoundProgram { program: &program, user_sgprs: &user_sgprs };
        if ["control", "geometry", "primitive"].into_iter().any(|stage| self.has(stage)) {
            let buffer: Vec<u32> = user_sgprs[..4].iter().flatten().copied().collect();
            let mut rig = Rig { device: &mut device, target, info: &info, buffer: &buffer };
            match (self.has("control"), self.has("geometry")) {
                (true, _) => rig.control(&self.lines),
                (_, true) => rig.geometry(&self.lines),
                _ => rig.primitive(&self.lines, self.has("ordered")),
            }?;
        } else if self.has("pixel") && target.has(Capabilities::ATTRIBUTE_RING) {
            let coherent = if target.has(Capabilities::CACHE_SCOPES) { "scope=2" } else { "glc" };
            let lines = PRIMITIVE_SHADER.map(|line| line.replace("glc", coherent));
            let mut rig = Rig { device: &mut device, target, info: &info, buffer: &[] };
            rig.triangle(&lines.each_ref().map(String::as_str), own, self.draw())?;
        } else if self.has("pixel") || self.has("vertex") {
            let partner = load(if self.has("pixel") { &VERTEX_SHADER } else { &PIXEL_SHADER })?;
            let partner = BoundProgram { program: &partner, ..own };
            let (vertex, pixel) = if self.has("pixel") { (partner, own) } else { (own, partner) };
            driver::draw(&mut device, &[(HardwareStage::Vs, vertex), (HardwareStage::Ps, pixel)], &self.draw())?;
        } else {
            driver::dispatch(
                &mut device,
                own,
                Grid::of_groups([self.value("groups", 1), 1, 1], [self.value("lanes", 1), 1, 1]),
            )?;
        }
        let words =
            device.memory.bytes(buffer, 1024).unwrap().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        Ok((words.collect(), device.warnings.iter().map(ToString::to_string).collect()))
    }

    fn draw(&self) -> Draw {
        let pixel_state = PixelState {
            spi_ps_input_addr: PsInputs::from_bits_retain(self.value("addr", 2)),
            spi_ps_input_ena: PsInputs::from_bits_retain(self.value("ena", 2)),
            spi_ps_input_cntl: vec![0],
            spi_shader_col_format: self.value("colors", ExportFormat::Abgr32 as u32),
            cb_shader_mask: 15,
            spi_shader_z_format: if self.has("depth") { ExportFormat::Gr32 } else { ExportFormat::Zero },
            db_shader_control: if self.has("kill") { DbShaderControl::KILL_ENABLE } else { DbShaderControl::empty() },
            ..Default::default()
        };
        let vertex_state = VertexState {
            position_exports: self.value("positions", 1) as u8,
            parameter_exports: 1,
            ..Default::default()
        };
        let framebuffer = Some(Framebuffer::new([1, 1]));
        Draw { vertex_state, pixel_state, framebuffer, ..Draw::new(Topology::TriangleList, 3) }
    }

    fn check(&self, target: Target, expectation: &str) -> Result<(), String> {
        let (kind, expected) = expectation.split_once(": ").unwrap();
        let run = |is_mended, origin| self.run(target, is_mended, origin).map_err(|error| error.to_string());
        let strictest = if kind == "hardware" || self.has("aco") { Origin::Aco } else { Origin::Gcnc };
        let (words, warnings) = run(true, strictest)?;
        if kind == "gives" {
            let expected: Vec<u32> = expected.split(' ').map(|word| number(word).unwrap() as u32).collect();
            return if words.starts_with(&expected) {
                Ok(())
            } else {
                Err(format!("it gives {:x?}", &words[..expected.len()]))
            };
        }
        if kind == "hint" {
            let warned = [run(false, Origin::Gcnc)?.1, run(false, Origin::Other)?.1];
            let all_warn = warned.iter().all(|all| all.first().is_some_and(|first| first.contains(expected)));
            return if all_warn && warnings.is_empty() { Ok(()) } else { Err(format!("{warned:?}, {warnings:?}")) };
        }
        if kind == "source" {
            let strict = Case { options: [&self.options[..], &["strict"]].concat(), lines: self.lines.clone() };
            let error = strict.run(target, false, Origin::Gcnc).err().ok_or("it runs")?.to_string();
            let warned = [run(false, Origin::Gcnc)?.1, run(false, Origin::Other)?.1];
            let is_as_expected = error.contains(expected) && warned.iter().all(|all| all.first() == Some(&error));
            return if is_as_expected && warnings.is_empty() {
                Ok(())
            } else {
                Err(format!("{error}, {warned:?}, {warnings:?}"))
            };
        }
        let [strict, aco, other] =
            [strictest, Origin::Aco, Origin::Other].map(|origin| run(false, origin).map(|it| it.1));
        let is_as_expected = strict.as_ref().is_err_and(|error| {
            let others_agree = match kind {
                "error" | "hardware" => aco == strict && other == strict,
                "warning" => aco == strict && other == Ok(vec![error.clone()]),
                "caution" => aco == Ok(Vec::new()) && other == aco,
                "doubt" => aco == Ok(vec![error.clone()]) && other == aco,
                _ => false,
            };
            others_agree && error.contains(expected) && warnings.is_empty()
        });
        if is_as_expected {
            Ok(())
        } else {
            Err(format!("as {strictest:?} {strict:?}, as ACO's {aco:?}, as other {other:?}"))
        }
    }
}

fn parse_target(text: &str) -> Target {
    let (name, wave) = text.strip_suffix("/32").map_or((text, WaveSize::Wave64), |name| (name, WaveSize::Wave32));
    name.parse::<Target>().unwrap().with_wave(wave).unwrap()
}

fn check_file(text: &str) {
    let mut failures = Vec::new();
    for case in text.split("== ").skip(1) {
        let lines: Vec<&str> = case.lines().filter(|line| !line.is_empty()).collect();
        let [title, setting, expectation, code @ ..] = &lines[..] else { panic!("{case:?} is too short") };
        let (targets, options): (Vec<_>, _) = setting.split(' ').skip(1).partition(|word| word.starts_with("gfx"));
        assert!(!targets.is_empty(), "{title} has no target");
        let case = Case { options, lines: code.to_vec() };
        for target in targets {
            failures.extend(
                case.check(parse_target(target), expectation).err().map(|why| format!("{title}, {target}: {why}")),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

macro_rules! files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check_file(include_str!(concat!("checks/", stringify!($name), ".txt")));
        }
    )*};
}

files!(arithmetic bugs graphics limits loops memory primitive_shaders races rdna_execution rdna_hazards rdna_waits stages undefined wait_states waits);

#[test]
fn a_trace_shows_what_each_instruction_leaves_in_one_lane() {
    let (target, mut printed) = ("gfx900".parse().unwrap(), Vec::new());
    let mut device = Device::new(target, Limits::default());
    device.trace = Some(("compute:1:2".parse().unwrap(), &mut printed));
    let code = ["v_cvt_f32_u32 v1, v0", "v_cmpx_gt_u32 vcc, 2, v0", "v_mov_b32 v1, 0", "s_not_b32 s0, s1", "s_endpgm"];
    let program =
        Program::new(target, &assemble(code, target), Default::default(), Default::default(), &mut device.memory)
            .unwrap();
    driver::dispatch(
        &mut device,
        BoundProgram { program: &program, user_sgprs: &[] },
        Grid::of_groups([3, 1, 1], [4, 1, 1]),
    )
    .unwrap();
    assert_eq!(device.instructions, 15);
    let printed = String::from_utf8(printed).unwrap();
    let lines: Vec<String> =
        printed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "compute wave 1 (group 1, 0, 0), lane 2:",
        "0 v_cvt_f32_u32_e32 v1, v0 v1=0x40000000 (2.0)",
        "4 v_cmpx_gt_u32_e32 vcc, 2, v0 vcc=0x0000000000000003 exec=0x0000000000000003",
        "8 v_mov_b32_e32 v1, 0 (lane off)",
        "c s_not_b32 s0, s1 s0=0x21524110? scc=1?",
        "10 s_endpgm",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn no_instruction_makes_the_device_panic() {
    use gcnc_machine::isa::{Inst, Opcode, decode};
    use rand::{Rng, SeedableRng, rngs::SmallRng};
    let mut random = SmallRng::seed_from_u64(7);
    let mut has_run = std::collections::BTreeSet::<Opcode>::new();
    for target in ["gfx600", "gfx700", "gfx803", "gfx906", "gfx1030", "gfx1100/32", "gfx1201"].map(parse_target) {
        let opcodes = Opcode::ALL.iter().filter(|opcode| opcode.is_on(target)).flat_map(|&opcode| [opcode; 4]);
        for (round, opcode) in opcodes.enumerate() {
            // Sparse bits mostly name the low registers, which hold descriptors and edge values.
            let mut bare = Vec::new();
            Inst::new(opcode, &[], &[]).encode(target, &mut bare);
            let mut sparse = || random.random::<u32>() & random.random::<u32>();
            let words = [
                bare[0] ^ sparse() & 0x1F07,
                bare.get(1).unwrap_or(&0) ^ sparse() & 0x8C21_0703,
                bare.get(2).unwrap_or(&0) ^ sparse() & 0x0703_0703,
            ];
            let Ok((inst, _)) = decode(&words, target) else { continue };
            let edges = [0, 1, u32::MAX, 1 << 31, 0x7F80_0000, 0x7FFF_FFFF, 0x3F80_0000, random.random()];
            let mut lines: Vec<String> =
                (0..16).map(|vgpr| format!("v_mov_b32 v{vgpr}, {}", edges[random.random_range(0..8)])).collect();
            lines.extend(["s_mov_b64 vcc, 5", "s_mov_b32 m0, -1", "s_nop imm=7"].map(String::from));
            lines.extend(words[..inst.words(target)].iter().map(u32::to_string));
            let options = vec!["vgprs=256", "sgprs=104", ["lanes=7", "scratch", "cubes", "pixel"][round % 4]];
            if (Case { options, lines: lines.iter().map(String::as_str).collect() })
                .run(target, true, Origin::Other)
                .is_ok()
            {
                has_run.insert(inst.opcode);
            }
        }
    }
    assert!(has_run.len() > Opcode::ALL.len() / 2, "only {} opcodes ran", has_run.len());
}

//! What each instruction costs. The figures are round ones: no chip was measured.

use crate::descriptor::field;
use crate::wave::{Counter, Counts, vector_memory_counter};
use gcnc_machine::isa::{Inst, Opcode, Reg, Traits, Unit};
use gcnc_machine::target::{Capabilities, Generation, Target};

/// A SIMD of GCN has 16 lanes, so a wave issues once in four cycles.
const GCN_ISSUE_CYCLES: u64 = 4;
const GCN_QUARTER_RATE_CYCLES: u64 = 4 * GCN_ISSUE_CYCLES;

const SCALAR_LOAD_CYCLES: u64 = 60;
const LDS_CYCLES: u64 = 64;
const VECTOR_MEMORY_CYCLES: u64 = 320;
const EXPORT_CYCLES: u64 = 16;

/// On RDNA: the cycles in which 32 lanes issue, and those until the result can be read.
const RDNA_SCALAR: (u64, u64) = (1, 2);
const RDNA_VECTOR: (u64, u64) = (1, 5);
const RDNA_TRANSCENDENTAL: (u64, u64) = (1, 10);
const RDNA_64_BIT: (u64, u64) = (2, 6);
const RDNA_QUARTER_RATE: (u64, u64) = (4, 8);
const RDNA_F64: (u64, u64) = (16, 22);
/// How long 32 lanes keep the unit for transcendentals busy.
const TRANSCENDENTAL_UNIT_CYCLES: u64 = 4;

#[derive(Debug)]
pub(super) struct Timing {
    pub is_vector: bool,
    pub issue_cycles: u64,
    pub transcendental_cycles: u64,
    pub counts: Option<Counts>,
    /// The counter that it raises, and the cycles until it is done.
    pub operation: Option<(Counter, u64)>,
    /// The registers whose values it stalls for, those that it writes, and the cycles until those can be read. GCN
    /// issues so slowly that it never stalls.
    pub reads: Vec<Reg>,
    pub writes: Vec<Reg>,
    pub result_cycles: u64,
    /// For `s_delay_alu`, a bit for each later instruction whose stall it announces; the next one's is bit 0.
    pub announces: u32,
    /// Whether a stall that was not announced keeps the vector unit from other waves.
    pub stalls_vector_unit: bool,
}

impl Timing {
    pub fn new(inst: &Inst, reads: Vec<Reg>, writes: Vec<Reg>, target: Target) -> Self {
        let (opcode, is_vector) = (inst.opcode, inst.opcode.unit() == Unit::Valu);
        let is_slow =
            opcode.has(Traits::QUARTER_RATE) || opcode == Opcode::v_fma_f32 && !target.has(Capabilities::FAST_FMA);
        let gcn = Self {
            is_vector,
            issue_cycles: if is_slow { GCN_QUARTER_RATE_CYCLES } else { GCN_ISSUE_CYCLES },
            transcendental_cycles: 0,
            counts: Counts::of(inst, target),
            operation: operation(inst, target).map(|(counter, cycles)| (counter.on(target), cycles)),
            reads: Vec::new(),
            writes: Vec::new(),
            result_cycles: 0,
            announces: 0,
            stalls_vector_unit: false,
        };
        if target.generation < Generation::Gfx10 {
            return gcn;
        }
        let parts: Vec<&str> = opcode.mnemonic(target).split('_').collect();
        if parts == ["s", "delay", "alu"] {
            let distance_to_second = field(inst.modifiers.immediate as u32, 4, 3);
            return Self { issue_cycles: 0, announces: 1 | 1 << distance_to_second, ..gcn };
        }
        let (is_gfx11, halves) = (target.generation >= Generation::Gfx11, u64::from(target.wave().mask_dwords()));
        let rate @ (cycles, result_cycles) = if is_vector { vector_rate(&parts) } else { RDNA_SCALAR };
        let passes = if !is_vector || is_gfx11 && takes_64_lanes_at_once(&parts) { 1 } else { halves };
        let is_tracked = |reg: &Reg| reg.is_vector() || reg.index() <= Reg::VCC.index();
        Self {
            issue_cycles: cycles * passes,
            transcendental_cycles: if rate == RDNA_TRANSCENDENTAL { TRANSCENDENTAL_UNIT_CYCLES * halves } else { 0 },
            reads: reads.into_iter().filter(is_tracked).collect(),
            writes,
            result_cycles,
            stalls_vector_unit: is_vector && is_gfx11,
            ..gcn
        }
    }
}

fn operation(inst: &Inst, target: Target) -> Option<(Counter, u64)> {
    match inst.opcode.unit() {
        Unit::Smem => Some((Counter::Scalar, SCALAR_LOAD_CYCLES)),
        _ if matches!(inst.opcode, Opcode::lds_param_load | Opcode::lds_direct_load) => {
            Some((Counter::Export, EXPORT_CYCLES))
        }
        Unit::Lds => Some((Counter::Lds, LDS_CYCLES)),
        Unit::Vmem if inst.opcode.name() == "global_inv" || inst.opcode.name().starts_with("global_wb") => None,
        Unit::Vmem => Some((vector_memory_counter(inst, target)?, VECTOR_MEMORY_CYCLES)),
        Unit::Export => Some((Counter::Export, EXPORT_CYCLES)),
        _ => None,
    }
}

/// `parts` are those of a mnemonic.
fn vector_rate(parts: &[&str]) -> (u64, u64) {
    let has = |names: &[&str]| parts.iter().any(|part| names.contains(part));
    match parts {
        _ if has(&["f64"]) => RDNA_F64,
        _ if has(&["rcp", "rsq", "sqrt", "log", "sin", "cos"]) => RDNA_TRANSCENDENTAL,
        [_, "exp", ..] | [_, "s", "exp", ..] => RDNA_TRANSCENDENTAL,
        [_, "mul", "lo" | "hi", "i32" | "u32"] | [_, "mad", "co" | "i64" | "u64", ..] => RDNA_QUARTER_RATE,
        _ if has(&["b64", "i64", "u64"]) => RDNA_64_BIT,
        _ => RDNA_VECTOR,
    }
}

/// From gfx11 on, the second ALU of VOPD takes the upper half of a wave of 64.
fn takes_64_lanes_at_once(parts: &[&str]) -> bool {
    const SIMPLE: [&str; 10] = ["fma", "fmac", "fmaak", "fmamk", "mul", "add", "sub", "subrev", "min", "max"];
    match parts {
        [_, "mov" | "cndmask", ..] => true,
        [_, operation, "f16" | "f32"] | [_, operation, "num" | "dx9", .., "f16" | "f32"] => SIMPLE.contains(operation),
        _ => false,
    }
}

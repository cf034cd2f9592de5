//! Works out once what a vector ALU instruction's encoding and modifiers ask for.

use crate::alu::float::{Denormals, nearest_kernel};
use crate::alu::{Context, Kernel, Mode, TaintRule, vector_kernel};
use gcnc_machine::isa::{Class, Detail, Flags, Format, Inst, Opcode, Operand, Select, Traits, Unit, Unused};
use gcnc_machine::target::{Capabilities, Generation, Target};

/// The lane that an operand is read from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Own,
    /// The one that DPP chooses.
    Dpp,
    /// This one of the quad, whether it is on or not.
    InQuad(u8),
}

/// An operand on its way to a kernel.
#[derive(Clone, Copy)]
pub(super) struct AluOperand {
    pub operand: Operand,
    /// What the register holds, and what the kernel takes. They differ for an f16 that is mixed with f32s.
    pub stored: Class,
    pub class: Class,
    pub select: Select,
    pub extends_sign: bool,
    pub abs: bool,
    pub neg: bool,
    /// For a dot product's pair of halves: the half that each is read from, and the sign bits that are then flipped.
    pub pair: Option<([u32; 2], u32)>,
    pub route: Route,
    /// Whether it is VGPRs that the kernel can read where they lie, denormals aside.
    pub is_plain: bool,
}

impl AluOperand {
    /// Whether a modifier or a conversion lies between the register and the kernel.
    pub fn is_changed(&self) -> bool {
        self.abs || self.neg || self.pair.is_some() || self.select != Select::Dword || self.stored != self.class
    }
}

/// One run of a kernel.
pub(super) struct Pass {
    pub sources: Vec<AluOperand>,
    /// Where the result goes in its register.
    pub select: Select,
}

/// How to run one instruction.
pub(super) struct VectorOperation {
    kernel: Kernel,
    /// A quicker one for modes that round to nearest.
    nearest: Option<Kernel>,
    pub condition: u32,
    pub taint_rule: TaintRule,
    pub denormals: Denormals,
    /// One, or one for each half of a packed instruction.
    pub passes: Vec<Pass>,
    /// What the kernel gives.
    pub class: Class,
    /// Whether that f32 is stored as an f16.
    pub narrows: bool,
    pub unused: Unused,
}

fn word(is_high: bool) -> Select {
    if is_high { Select::Word1 } else { Select::Word0 }
}

fn route(inst: &Inst, index: usize) -> Route {
    use Opcode::*;
    // A parameter load leaves P0, P10 and P20 in the first three lanes of each quad.
    match (inst.opcode, index) {
        (v_interp_p10_f32 | v_interp_p10_f16_f32 | v_interp_p10_rtz_f16_f32, 0) => Route::InQuad(1),
        (v_interp_p10_f32 | v_interp_p10_f16_f32 | v_interp_p10_rtz_f16_f32, 2) => Route::InQuad(0),
        (v_interp_p2_f32_inreg | v_interp_p2_f16_f32 | v_interp_p2_rtz_f16_f32, 0) => Route::InQuad(2),
        (_, 0) if matches!(inst.modifiers.detail, Detail::Dpp(_) | Detail::Dpp8(_)) => Route::Dpp,
        _ => Route::Own,
    }
}

/// The opcode that a packed or mixed one runs on each of its parts, and a scalar one on its single lane.
fn element_opcode(opcode: Opcode) -> Option<Opcode> {
    match ["v_pk_", "v_s_", "s_"].into_iter().find_map(|prefix| opcode.name().strip_prefix(prefix)) {
        Some("cvt_pk_rtz_f16_f32") => Some(Opcode::v_cvt_pkrtz_f16_f32),
        Some("cvt_hi_f32_f16") => Some(Opcode::v_cvt_f32_f16),
        Some(rest) => Opcode::from_name(&format!("v_{rest}")),
        None if !opcode.has(Traits::MIX) => Some(opcode),
        None if opcode.name().starts_with("v_mad") => Some(Opcode::v_mad_f32),
        None => Some(Opcode::v_fma_f32),
    }
}

impl VectorOperation {
    pub fn new(inst: &Inst, target: Target) -> Option<Self> {
        let (opcode, modifiers, element) = (inst.opcode, inst.modifiers, element_opcode(inst.opcode)?);
        let (kernel, mut condition) = vector_kernel(element, !inst.operands[0].is_vgpr())?;
        let (class, is_mixed) = (*element.results().first()?, opcode.has(Traits::MIX));
        let (low_selects, high_selects) = inst.op_sel();
        let bit = |bits: u8, index: usize| bits >> index & 1 != 0;
        let plain = |(index, (&class, &operand)): (usize, (&Class, &Operand))| {
            let (abs, neg) = (bit(modifiers.abs, index), bit(modifiers.neg, index));
            let select = if bit(low_selects, index) { Select::Word1 } else { Select::Dword };
            AluOperand {
                operand,
                stored: class,
                class,
                select,
                extends_sign: false,
                abs,
                neg,
                pair: None,
                route: route(inst, index),
                is_plain: false,
            }
        };
        let vcc = target.wave().vcc().into();
        let hidden_vcc = opcode.has(Traits::READS_VCC).then_some((3, (&Class::Mask, &vcc)));
        let mut sources: Vec<_> =
            element.operands().iter().zip(&inst.operands).enumerate().chain(hidden_vcc).map(plain).collect();
        let (mut select, mut unused, mut passes) = (Select::Dword, Unused::Preserve, Vec::new());
        let narrows = is_mixed && opcode.results() == [Class::F16];

        if let Detail::Sdwa(sdwa) = modifiers.detail {
            for ((source, select), flag) in sources.iter_mut().zip(sdwa.sources).zip([Flags::SEXT0, Flags::SEXT1]) {
                (source.select, source.extends_sign) = (select, modifiers.has(flag));
            }
            (select, unused) = (sdwa.result, sdwa.unused);
        } else if is_mixed {
            for (index, source) in sources.iter_mut().enumerate() {
                (source.stored, source.select) =
                    if bit(high_selects, index) { (Class::F16, source.select) } else { (Class::F32, Select::Dword) };
            }
            select = if narrows { word(opcode.name().contains("mixhi")) } else { select };
        } else if opcode.unit() == Unit::Salu || opcode.has(Traits::SCALAR_RESULT) {
            if opcode == Opcode::s_cvt_hi_f32_f16 {
                (sources[0].stored, sources[0].select) = (Class::B32, Select::Word1);
            }
        } else if element != opcode {
            let half = |is_high: bool| {
                let high_selects = match inst.operands[0] {
                    _ if opcode.format(target) == Format::Vop3p => high_selects,
                    // `v_pk_fmac_f16` has no such fields. From gfx11 on, it repeats an inline constant in both halves.
                    Operand::Inline(_) if target.generation >= Generation::Gfx11 => 0b110,
                    _ => 0b111,
                };
                let (selects, negated) =
                    if is_high { (high_selects, modifiers.abs) } else { (low_selects, modifiers.neg) };
                let part = |(index, (source, &stored)): (usize, (&AluOperand, &Class))| AluOperand {
                    stored,
                    select: word(bit(selects, index)),
                    abs: false,
                    neg: bit(negated, index),
                    ..*source
                };
                sources.iter().zip(opcode.operands()).enumerate().map(part).collect()
            };
            passes.push(Pass { sources: half(false), select: Select::Word0 });
            (sources, select) = (half(true), Select::Word1);
        } else if opcode.format(target) == Format::Vop3p {
            // A dot product. Those of mixed signs have the signs in place of `neg`.
            condition = modifiers.neg.into();
            for (index, source) in sources.iter_mut().enumerate() {
                let halves = [low_selects, high_selects].map(|selects| u32::from(bit(selects, index)));
                let signs = u32::from(source.neg) << 15 | u32::from(source.abs) << 31;
                match source.class {
                    Class::PackedF16 => source.pair = Some((halves, signs)),
                    Class::PackedB16 if signs == 0 => source.pair = Some((halves, 0)),
                    // LLVM negates the sum with both bits.
                    Class::F32 if halves == [0, 1] && (source.neg || !source.abs) => {
                        source.abs = false;
                        continue;
                    }
                    _ if halves == [0, 1] && (signs == 0 || opcode.has(Traits::MIXED_SIGNS)) => {}
                    _ => return None,
                }
                (source.select, source.neg, source.abs) = (Select::Dword, false, false);
            }
        } else if target.has(Capabilities::KEEPS_OTHER_HALF) {
            let is_half = matches!(class, Class::B16 | Class::F16)
                || opcode.has(Traits::HALF_RESULT) && target.has(Capabilities::HALF_REGISTERS);
            select = if is_half { word(bit(low_selects, 3)) } else { select };
            if let Some(tied) = opcode.tied_operand().filter(|_| is_half) {
                sources[tied].select = select;
            }
            // Only floats have a sign to modify, so the move and the select of halves take theirs for one.
            if matches!(opcode, Opcode::v_mov_b16 | Opcode::v_cndmask_b16) {
                sources
                    .iter_mut()
                    .filter(|source| source.class == Class::B16)
                    .for_each(|source| source.class = Class::F16);
            }
        } else if matches!(class, Class::B16 | Class::F16) && target.has(Capabilities::PACKED) {
            let keeps_other_half = matches!(opcode, Opcode::v_mac_f16 | Opcode::v_madak_f16 | Opcode::v_madmk_f16);
            select = if keeps_other_half || opcode.has(Traits::OP_SEL) { word(bit(low_selects, 3)) } else { select };
        }
        passes.push(Pass { sources, select });
        for source in passes.iter_mut().flat_map(|pass| &mut pass.sources) {
            source.is_plain = source.operand.is_vgpr() && source.route == Route::Own && !source.is_changed();
        }
        let (taint_rule, denormals) = (TaintRule::of(element), Denormals::of(element, target));
        Some(Self {
            kernel,
            nearest: nearest_kernel(element),
            condition,
            taint_rule,
            denormals,
            passes,
            class,
            narrows,
            unused,
        })
    }

    pub fn kernel(&self, mode: Mode) -> Kernel {
        self.nearest.filter(|_| mode.rounds_to_nearest(self.class)).unwrap_or(self.kernel)
    }

    pub fn context(&self, inst: &Inst, mode: Mode) -> Context {
        Context { mode, saturates: inst.modifiers.has(Flags::CLAMP), condition: self.condition }
    }

    /// Whether a source of this class loses its denormals.
    #[inline]
    pub fn flushes_source(&self, class: Class, mode: Mode) -> bool {
        class.is_float()
            && (self.denormals == Denormals::Flushed
                || self.denormals == Denormals::ByMode && mode.flushes_sources(class))
    }

    /// Whether the result does.
    #[inline]
    pub fn flushes_result(&self, mode: Mode) -> bool {
        self.class.is_float()
            && (self.denormals == Denormals::Flushed
                || self.denormals != Denormals::Kept && mode.flushes_results(self.class))
    }
}

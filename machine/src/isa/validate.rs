//! Checks that an instruction can be encoded, and that the hardware takes it.

use super::{
    Accepts, Class, Detail, DppControl, Flags, Format, Inline, Inst, Modifiers, Omod, Opcode, Operand, Reg, Traits,
    Unit,
};
use crate::chip::{Capabilities, Target};
use std::{fmt, ops::RangeInclusive};

/// A result or an operand of an instruction, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A result.
    Result(usize),
    /// An operand.
    Operand(usize),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result(index) => write!(f, "result {index}"),
            Self::Operand(index) => write!(f, "operand {index}"),
        }
    }
}

/// The rule that an instruction breaks. Each message says it all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum InstError {
    #[error("the target lacks the opcode")]
    MissingOpcode,
    #[error("{0} is of the wrong kind")]
    Kind(Place),
    #[error("{0} must take {1} registers")]
    Width(Place, u8),
    #[error("{0} is not aligned")]
    Alignment(Place),
    #[error("{0} names registers that do not exist")]
    NoSuchRegister(Place),
    #[error("the tied operand is not in the result's register")]
    Untied,
    #[error("a result overlaps an operand")]
    Clobber,
    #[error("more than one SGPR or literal is read over the constant bus")]
    ConstantBus,
    #[error("the encoding has no room for its literals")]
    Literal,
    #[error("the operands or modifiers do not fit the short encoding")]
    NeedsVop3,
    #[error("the offset or immediate is out of range")]
    Immediate,
    #[error("it cannot take this {0}")]
    Modifier(&'static str),
}

fn require(condition: bool, error: InstError) -> Result<(), InstError> {
    if condition { Ok(()) } else { Err(error) }
}

impl Reg {
    /// Whether `target` has all these registers, within one file or one named pair.
    pub fn exists(self, target: Target) -> bool {
        let flat_scratch = Reg::flat_scratch(target).indices();
        let sgprs = 0..flat_scratch.start;
        let flat_scratch = if target.has(Capabilities::FLAT) { flat_scratch } else { 0..0 };
        let files = [
            usize::from(Reg::FIRST_VGPR)..Reg::COUNT,
            sgprs,
            Reg::VCC.indices(),
            Reg::EXEC.indices(),
            Reg::M0.indices(),
            flat_scratch,
        ];
        files.iter().any(|file| file.start <= self.indices().start && self.indices().end <= file.end)
    }
}

impl Opcode {
    /// The values that [`Modifiers::immediate`] may have. A scalar load's must also be a multiple of 4.
    pub fn immediate_range(self, target: Target) -> RangeInclusive<i32> {
        match self.format(target) {
            Format::Smem | Format::Mubuf if self.operands().is_empty() => 0..=0,
            Format::Sopp if !self.has(Traits::IMMEDIATE | Traits::BRANCH) => 0..=0,
            Format::Sopk | Format::Sopp => i16::MIN.into()..=u16::MAX.into(),
            Format::Sopc if self == Self::s_set_gpr_idx_on => 0..=15,
            Format::Smem if target.has(Capabilities::SMEM_LITERAL_OFFSET) => 0..=i32::MAX,
            Format::Smem
                if target.has(Capabilities::SMEM_SGPR_PLUS_OFFSET) && self.operands().first() == Some(&Class::B64) =>
            {
                -0x10_0000..=0xF_FFFF
            }
            Format::Smem => 0..=target.limits.max_smem_offset as i32,
            Format::Vintrp if self == Self::v_interp_mov_f32 => 0..=Modifiers::P0,
            Format::Ds if !self.has(Traits::PAIR) => 0..=0xFFFF,
            Format::Mubuf | Format::Mtbuf => 0..=0xFFF,
            Format::Flat if target.has(Capabilities::GLOBAL) => 0..=0xFFF,
            Format::Global | Format::Scratch => -0x1000..=0xFFF,
            _ => 0..=0,
        }
    }
}

impl Inst {
    /// Checks it against the table and the rules of its encoding.
    pub fn validate(&self, target: Target) -> Result<(), InstError> {
        require(self.opcode.is_on(target), InstError::MissingOpcode)?;
        self.check_modifiers(target)?;
        self.check_results(target)?;
        self.check_operands(target)?;
        self.check_offset(target)?;
        let mut literals = self.operands.iter().filter(|operand| operand.is_literal());
        if let Some(first) = literals.next() {
            let is_plain = self.format(target) != Format::Vop3 && self.modifiers.detail == Detail::None;
            require(is_plain && literals.all(|other| other == first), InstError::Literal)?;
        }
        if self.opcode.unit() == Unit::Valu {
            let is_short = matches!(self.format(target), Format::Vop1 | Format::Vop2 | Format::Vopc);
            require(!is_short || self.fits_short(target), InstError::NeedsVop3)?;
            require(self.fits_constant_bus(), InstError::ConstantBus)?;
        }
        Ok(())
    }

    /// Whether a VALU instruction reads at most one SGPR, pair or literal.
    fn fits_constant_bus(&self) -> bool {
        let hidden = [(Traits::READS_VCC, Operand::VCC), (Traits::RELATIVE, Operand::M0)];
        let hidden = hidden.into_iter().filter(|&(traits, _)| self.opcode.has(traits)).map(|(_, operand)| operand);
        let is_lane_in_m0 = self.opcode == Opcode::v_writelane_b32 && self.operands[1] == Operand::M0;
        let named = self.operands[..if is_lane_in_m0 { 1 } else { 4 }].iter().copied();
        let mut scalars = named
            .chain(hidden)
            .filter(|operand| !operand.is_vgpr() && !matches!(operand, Operand::Off | Operand::Inline(_)));
        scalars.next().is_none_or(|first| scalars.all(|other| other == first))
    }

    /// Whether a VOP1, VOP2 or VOPC opcode can do without VOP3.
    #[inline]
    pub(super) fn fits_short(&self, target: Target) -> bool {
        let Modifiers { neg, abs, omod, detail, .. } = self.modifiers;
        let [first, second, third, _] = self.operands;
        let has_one_source = self.opcode.operands().len() < 2;
        let is_compare = self.opcode.results() == [Class::Mask];
        let carry_out = if is_compare { self.results[0] } else { self.results[1] };
        let writes_vcc = matches!(carry_out, Operand::Off | Operand::VCC);
        let reads_vcc = self.opcode.operands().get(2) != Some(&Class::Mask) || third == Operand::VCC;
        let is_second_vgpr = has_one_source || second.is_vgpr();
        let is_unscaled = omod == Omod::None && !self.modifiers.has(Flags::CLAMP);
        reads_vcc
            && match detail {
                Detail::Sdwa(_) if target.has(Capabilities::SDWA_SCALAR) => writes_vcc || is_compare,
                Detail::Sdwa(_) => writes_vcc && first.is_vgpr() && is_second_vgpr && omod == Omod::None,
                Detail::Dpp(_) => writes_vcc && first.is_vgpr() && is_second_vgpr && is_unscaled,
                _ => {
                    neg | abs == 0 && is_unscaled && (writes_vcc && is_second_vgpr || self.opcode.has(Traits::ONE_FORM))
                }
            }
    }

    fn check_results(&self, target: Target) -> Result<(), InstError> {
        for (index, &result) in self.results.iter().enumerate() {
            let (place, dwords) = (Place::Result(index), self.result_dwords(index, target));
            let bank = if self.opcode.has_vector_result(index) { Accepts::VGPR } else { Accepts::SGPR };
            require(Accepts::of(result) == if dwords == 0 { Accepts::OFF } else { bank }, InstError::Kind(place))?;
            let Some(reg) = result.reg() else { continue };
            // A compare-and-swap may claim all of its data as the result.
            let is_all_data =
                self.opcode.has(Traits::ATOMIC) && self.opcode.has(Traits::TIED) && result == self.operands[3];
            check_register(reg, if is_all_data { reg.dwords() } else { dwords }, place, target)?;
            let is_load = self.opcode.unit() == Unit::Smem;
            let is_barred = reg == Reg::M0 && self.opcode.has(Traits::SCALAR_RESULT)
                || is_load && (reg.overlaps(Reg::M0) || reg.overlaps(Reg::EXEC));
            require(!is_barred, InstError::Kind(place))?;
            require(
                !self.opcode.is_early_clobber(target) || self.read().all(|read| !read.overlaps(reg)),
                InstError::Clobber,
            )?;
        }
        if let (Some(tied), Some(result)) = (self.opcode.tied_operand(), self.results[0].reg()) {
            require(self.operands[tied].reg().is_some_and(|reg| reg.index() == result.index()), InstError::Untied)?;
        }
        Ok(())
    }

    fn check_operands(&self, target: Target) -> Result<(), InstError> {
        let format = self.opcode.format(target);
        let may_keep_result = matches!(self.modifiers.detail, Detail::Dpp(_) | Detail::Sdwa(_));
        for (index, &operand) in self.operands.iter().enumerate() {
            if may_keep_result && index == self.opcode.operands().len() && operand == self.results[0] {
                continue;
            }
            let (place, dwords) = (Place::Operand(index), self.operand_dwords(index, target));
            let accepts = match format {
                _ if dwords == 0 => Accepts::OFF,
                Format::Scratch if index == 0 && self.operands[1] != Operand::Off => Accepts::OFF,
                Format::Smem | Format::Global | Format::Scratch if index == 1 => self.opcode.accepts(index, target),
                _ => self.opcode.accepts(index, target) - Accepts::OFF,
            };
            let is_available = match operand {
                Operand::Inline(Inline::INV_2PI) => target.has(Capabilities::INV_2PI),
                Operand::Special(special) => special.is_on(target),
                // The field's last value stands for no SGPR address.
                Operand::Reg(reg) => !matches!(format, Format::Global | Format::Scratch) || !reg.overlaps(Reg::EXEC),
                _ => true,
            };
            require(accepts.contains(Accepts::of(operand)) && is_available, InstError::Kind(place))?;
            if let Some(reg) = operand.reg() {
                let is_image_address = format == Format::Mimg && index == 1;
                check_register(
                    reg,
                    if is_image_address { reg.dwords().clamp(dwords, 16) } else { dwords },
                    place,
                    target,
                )?;
            }
        }
        Ok(())
    }

    fn check_offset(&self, target: Target) -> Result<(), InstError> {
        let offset = self.modifiers.immediate;
        require(self.opcode.immediate_range(target).contains(&offset), InstError::Immediate)?;
        let may_add = self.operands[1] == Operand::Off || target.has(Capabilities::SMEM_SGPR_PLUS_OFFSET);
        require(self.opcode.unit() != Unit::Smem || offset == 0 || offset % 4 == 0 && may_add, InstError::Immediate)
    }

    fn check_modifiers(&self, target: Target) -> Result<(), InstError> {
        let Modifiers { flags, neg, abs, omod, detail, .. } = self.modifiers;
        let (opcode, format) = (self.opcode, self.format(target));
        require(self.allowed_flags(target).contains(flags), InstError::Modifier("flag"))?;
        let is_contradictory = flags.contains(Flags::ADDR64) && flags.intersects(Flags::OFFEN | Flags::IDXEN)
            || flags.contains(Flags::LDS | Flags::TFE)
            || flags.contains(Flags::D16 | Flags::TFE) && opcode.has(Traits::GATHER)
            || flags & (Flags::LWE | Flags::TFE) == Flags::LWE;
        require(!is_contradictory, InstError::Modifier("flag"))?;
        let signed = (0..3).fold(0, |bits, index| bits | u8::from(opcode.takes_sign_modifiers(index)) << index);
        require((neg | abs) & !signed == 0, InstError::Modifier("neg or abs"))?;
        require(abs == 0 || opcode.results().len() < 2, InstError::Modifier("neg or abs"))?;
        require(omod == Omod::None || opcode.takes_omod(), InstError::Modifier("omod"))?;
        let is_narrow =
            |classes: &[Class]| classes.iter().all(|&class| class.dwords(target.wave()) == 1 || class == Class::Mask);
        let is_extensible = matches!(format, Format::Vop1 | Format::Vop2 | Format::Vopc)
            && !opcode.has(Traits::ONE_FORM)
            && is_narrow(opcode.results())
            && is_narrow(opcode.operands());
        let fits = match detail {
            Detail::None => !matches!(format, Format::Vintrp | Format::Mtbuf | Format::Mimg | Format::Exp),
            Detail::Dpp(dpp) => {
                let count = if let DppControl::RowShl(count) | DppControl::RowShr(count) | DppControl::RowRor(count) =
                    dpp.control
                {
                    count
                } else {
                    1
                };
                let is_in_range = (1..16).contains(&count) && dpp.row_mask | dpp.bank_mask < 16;
                target.has(Capabilities::DPP) && is_extensible && format != Format::Vopc && is_in_range
            }
            Detail::Sdwa(sdwa) => {
                let can_accumulate = !target.has(Capabilities::SDWA_SCALAR) && sdwa.result == super::Select::Dword;
                target.has(Capabilities::SDWA) && is_extensible && (!opcode.has(Traits::TIED) || can_accumulate)
            }
            Detail::OpSel { low, high } if format == Format::Vop3p => {
                low | high < 8 && opcode.operands()[0] != Class::B32
            }
            Detail::OpSel { low, high } => opcode.has(Traits::OP_SEL) && low < 16 && high == 0,
            Detail::OffsetPair(..) => opcode.has(Traits::PAIR),
            Detail::Format { data, number } => format == Format::Mtbuf && data < 16 && number < 8,
            Detail::Dmask(dmask) if opcode.has(Traits::GATHER) => matches!(dmask, 1 | 2 | 4 | 8),
            Detail::Dmask(dmask) if opcode.is_image_compare_and_swap() => matches!(dmask, 3 | 15),
            Detail::Dmask(dmask) => {
                format == Format::Mimg && if opcode.has(Traits::ATOMIC) { matches!(dmask, 1 | 3) } else { dmask < 16 }
            }
            Detail::Export { target, enable } => {
                let is_whole =
                    if flags.contains(Flags::COMPR) { matches!(enable, 0 | 3 | 12 | 15) } else { enable < 16 };
                format == Format::Exp && is_whole && matches!(target.0, 0..=9 | 12..=15 | 32..=63)
            }
            Detail::Attribute { attribute, channel } => format == Format::Vintrp && attribute <= 32 && channel < 4,
        };
        require(fits, InstError::Modifier("detail"))
    }

    fn allowed_flags(&self, target: Target) -> Flags {
        let when = |condition: bool, flags: Flags| if condition { flags } else { Flags::empty() };
        let (opcode, caching) = (self.opcode, Flags::GLC | Flags::SLC);
        let buffer = caching | Flags::OFFEN | Flags::IDXEN | when(target.has(Capabilities::ADDR64), Flags::ADDR64);
        match (opcode.format(target), self.modifiers.detail) {
            (Format::Smem | Format::Mubuf, _) if opcode.operands().is_empty() => Flags::empty(),
            (Format::Smem, _) => {
                let adds_zero = self.operands[1] != Operand::Off && self.modifiers.immediate == 0;
                when(target.generation.has_gfx8_encoding(), Flags::GLC)
                    | when(adds_zero && target.has(Capabilities::SMEM_SGPR_PLUS_OFFSET), Flags::ZERO_OFFSET)
            }
            (_, Detail::Dpp(_)) => Flags::BOUND_CTRL,
            (format, Detail::Sdwa(_)) => {
                let is_integer = |index: usize| {
                    index < opcode.operands().len()
                        && self.operands[index].reg().is_some()
                        && !opcode.takes_sign_modifiers(index)
                };
                when(format != Format::Vopc, Flags::CLAMP)
                    | when(is_integer(0), Flags::SEXT0)
                    | when(is_integer(1), Flags::SEXT1)
            }
            (Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p, _) => {
                let is_long = matches!(opcode.format(target), Format::Vop3 | Format::Vop3p);
                when(is_long || !opcode.has(Traits::ONE_FORM), Flags::VOP3)
                    | when(opcode.takes_clamp(target), Flags::CLAMP)
            }
            (Format::Ds, _) => when(opcode.has(Traits::LDS_LIMIT), Flags::GDS),
            (Format::Mubuf, _) => {
                let is_plain_load = opcode.has(Traits::LOAD) && !opcode.has(Traits::TIED);
                buffer | when(is_plain_load, Flags::TFE | when(opcode.results() == [Class::B32], Flags::LDS))
            }
            (Format::Mtbuf, _) => buffer,
            (Format::Mimg, _) => {
                let d16 = when(
                    target.has(Capabilities::ARITHMETIC_16) && !opcode.has(Traits::UNFORMATTED | Traits::ATOMIC),
                    Flags::D16,
                );
                let status = when(opcode.has(Traits::LOAD), Flags::TFE | Flags::LWE);
                caching | Flags::UNORM | Flags::DA | Flags::R128 | status | d16
            }
            (Format::Flat | Format::Global | Format::Scratch, _) => caching,
            (Format::Exp, _) => Flags::DONE | Flags::COMPR | Flags::VM,
            _ => Flags::empty(),
        }
    }
}

fn check_register(reg: Reg, dwords: u8, place: Place, target: Target) -> Result<(), InstError> {
    require(reg.dwords() == dwords, InstError::Width(place, dwords))?;
    require(reg.exists(target), InstError::NoSuchRegister(place))?;
    require(reg.is_vector() || reg.index().is_multiple_of(dwords.min(4).into()), InstError::Alignment(place))
}

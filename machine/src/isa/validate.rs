//! Checks that an instruction can be encoded, and that the hardware takes it.

mod modifiers;

use super::error::{InstError, OperandRef, require};
use super::{Accepts, Class, Detail, Flags, Format, Inline, Inst, Modifiers, Omod, Opcode, Operand, Reg, Traits, Unit};
use crate::chip::{Capabilities, Target};
use std::ops::RangeInclusive;

/// The most VGPRs in an image's address.
const MAX_IMAGE_ADDRESS: u8 = 16;
/// Scalar registers are aligned to their number, up to this.
const MAX_SGPR_ALIGNMENT: u8 = 4;

impl Opcode {
    /// The values that [`Modifiers::immediate`] may have. A scalar load's must also be a multiple of 4.
    pub fn immediate_range(self, target: Target) -> RangeInclusive<i32> {
        let limits = &target.limits;
        let (unsigned, signed) = (|max: u32| 0..=max as i32, |max: u32| !(max as i32)..=max as i32);
        match self.format(target) {
            Format::Smem | Format::Mubuf if self.operands().is_empty() => 0..=0,
            Format::Sopp if !self.has(Traits::IMMEDIATE | Traits::BRANCH) => 0..=0,
            Format::Sopk | Format::Sopp => i16::MIN.into()..=u16::MAX.into(),
            Format::Sopc if self == Self::s_set_gpr_idx_on => 0..=15,
            Format::Smem if target.has(Capabilities::SMEM_LITERAL_OFFSET) => 0..=i32::MAX,
            Format::Smem
                if target.has(Capabilities::SMEM_SGPR_PLUS_OFFSET) && self.operands().first() == Some(&Class::B64) =>
            {
                // Only an offset from an address may be negative, not one into a buffer.
                signed(limits.max_smem_offset | 3)
            }
            Format::Smem => unsigned(limits.max_smem_offset),
            Format::Vintrp if self == Self::v_interp_mov_f32 => 0..=Modifiers::P0,
            Format::Ds if !self.has(Traits::PAIR) => unsigned(limits.max_lds_offset),
            Format::Mubuf | Format::Mtbuf => unsigned(limits.max_buffer_offset),
            Format::Flat => unsigned(limits.max_flat_offset),
            Format::Global | Format::Scratch => signed(limits.max_flat_offset),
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
            require(self.fits_constant_bus(target), InstError::ConstantBus)?;
        }
        Ok(())
    }

    /// Whether a VALU instruction reads no more different SGPRs, pairs and literals than the bus carries.
    fn fits_constant_bus(&self, target: Target) -> bool {
        let hidden = [(Traits::READS_VCC, target.wave().vcc().into()), (Traits::RELATIVE, Operand::M0)];
        let hidden = hidden.into_iter().filter(|&(traits, _)| self.opcode.has(traits)).map(|(_, operand)| operand);
        // M0 as the lane of `v_writelane` does not pass over the bus.
        let is_lane_in_m0 = self.opcode == Opcode::v_writelane_b32 && self.operands[1] == Operand::M0;
        let named = self.operands[..if is_lane_in_m0 { 1 } else { Self::MAX_OPERANDS }].iter().copied();
        let scalars = named
            .chain(hidden)
            .filter(|operand| !operand.is_vgpr() && !matches!(operand, Operand::Off | Operand::Inline(_)));
        let is_new = |&(index, scalar): &(usize, Operand)| scalars.clone().take(index).all(|other| other != scalar);
        scalars.clone().enumerate().filter(is_new).count() <= target.limits.constant_bus.into()
    }

    /// Whether a VOP1, VOP2 or VOPC opcode can do without VOP3.
    #[inline]
    pub(super) fn fits_short(&self, target: Target) -> bool {
        let Modifiers { neg, abs, omod, detail, .. } = self.modifiers;
        let [first, second, third, ..] = self.operands;
        let vcc = Operand::Reg(target.wave().vcc());
        let has_one_source = self.opcode.operands().len() < 2;
        let is_compare = self.opcode.results() == [Class::Mask];
        let carry_out = if is_compare { self.results[0] } else { self.results[1] };
        let writes_vcc = carry_out == Operand::Off || carry_out == vcc;
        let reads_vcc = self.opcode.operands().get(2) != Some(&Class::Mask) || third == vcc;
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
            let (place, dwords) = (OperandRef::Result(index), self.result_dwords(index, target));
            let bank = if self.opcode.has_vector_result(index) { Accepts::VGPR } else { Accepts::SGPR };
            require(Accepts::of(result) == if dwords == 0 { Accepts::OFF } else { bank }, InstError::Kind(place))?;
            let Some(reg) = result.reg() else { continue };
            // A compare-and-swap may claim all of its data as the result.
            let is_all_data =
                self.opcode.has(Traits::ATOMIC) && self.opcode.has(Traits::TIED) && result == self.operands[3];
            check_register(reg, if is_all_data { reg.dwords() } else { dwords }, place, target)?;
            // A lane cannot be read into M0, and a scalar load fills neither M0 nor EXEC.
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
            // Lanes or bytes that are not written keep the old value, which may be named as one more operand.
            if may_keep_result && index == self.opcode.operands().len() && operand == self.results[0] {
                continue;
            }
            let (place, dwords) = (OperandRef::Operand(index), self.operand_dwords(index, target));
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
                    if is_image_address { reg.dwords().clamp(dwords, MAX_IMAGE_ADDRESS) } else { dwords },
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
}

fn check_register(reg: Reg, dwords: u8, place: OperandRef, target: Target) -> Result<(), InstError> {
    require(reg.dwords() == dwords, InstError::Width(place, dwords))?;
    require(reg.exists(target), InstError::NoSuchRegister(place))?;
    require(
        reg.is_vector() || reg.index().is_multiple_of(dwords.min(MAX_SGPR_ALIGNMENT).into()),
        InstError::Alignment(place),
    )
}

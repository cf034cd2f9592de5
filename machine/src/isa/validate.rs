//! Checks that an instruction can be encoded, and that the hardware takes it.

mod modifiers;

use super::error::{InstError, OperandRef, require};
use super::fields::HIGH_HALF;
use super::{
    Accepts, Class, Detail, Flags, Format, Inline, Inst, Modifiers, Omod, Opcode, Operand, Reg, Special, Traits, Unit,
};
use crate::chip::{Capabilities, Errata, Target};
use std::ops::RangeInclusive;

/// The most VGPRs in an image's address.
const MAX_IMAGE_ADDRESS: u8 = 16;
/// Scalar registers are aligned to their number, up to this.
const MAX_SGPR_ALIGNMENT: u8 = 4;

impl Opcode {
    /// The values that [`Modifiers::immediate`] may have. That of a scalar load of dwords must also be a
    /// multiple of 4.
    pub fn immediate_range(self, target: Target) -> RangeInclusive<i32> {
        let limits = &target.limits;
        let (unsigned, signed) = (|max: u32| 0..=max as i32, |max: u32| !(max as i32)..=max as i32);
        match self.format(target) {
            Format::Smem | Format::Mubuf if self.operands().is_empty() => 0..=0,
            Format::Sopp if !self.has(Traits::IMMEDIATE | Traits::BRANCH) => 0..=0,
            Format::Global if self.operands().is_empty() => 0..=0,
            Format::Sop1 if self.has(Traits::IMMEDIATE) => 0..=255,
            Format::Vinterp => 0..=7,
            Format::Ldsdir if target.has(Capabilities::CACHE_SCOPES) => 0..=Modifiers::NO_WAIT_VM_VSRC | 15,
            Format::Ldsdir => 0..=15,
            Format::Flat if target.has(Errata::FLAT_OFFSET) => 0..=0,
            Format::Flat if target.has(Capabilities::CACHE_SCOPES) => signed(limits.max_flat_offset),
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
        if self.opcode == Opcode::v_dual {
            return self.check_dual(target);
        }
        self.check_modifiers(target)?;
        self.check_results(target)?;
        self.check_operands(target)?;
        self.check_offset(target)?;
        let mut literals = self.operands.iter().filter(|operand| operand.is_literal());
        if let Some(first) = literals.next() {
            let has_room = self.format(target) != Format::Vop3 || target.has(Capabilities::VOP3_LITERAL);
            let is_plain = has_room && matches!(self.modifiers.detail, Detail::None | Detail::OpSel { .. });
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
        let scalars = named.chain(hidden).filter(|operand| {
            !operand.is_vgpr() && !matches!(operand, &Operand::Off | &Operand::Inline(_) | &Operand::NULL)
        });
        let is_new = |&(index, scalar): &(usize, Operand)| scalars.clone().take(index).all(|other| other != scalar);
        scalars.clone().enumerate().filter(is_new).count() <= self.opcode.constant_bus_limit(target)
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
            && (self.opcode.row().halves == 0 || self.halves_fit_short(target))
            && match detail {
                Detail::Dpp8(_) => writes_vcc && first.is_vgpr() && is_second_vgpr && is_unscaled && neg | abs == 0,
                Detail::Sdwa(_) if target.has(Capabilities::SDWA_SCALAR) => writes_vcc || is_compare,
                Detail::Sdwa(_) => writes_vcc && first.is_vgpr() && is_second_vgpr && omod == Omod::None,
                Detail::Dpp(_) => writes_vcc && first.is_vgpr() && is_second_vgpr && is_unscaled,
                _ => {
                    neg | abs == 0 && is_unscaled && (writes_vcc && is_second_vgpr || self.opcode.has(Traits::ONE_FORM))
                }
            }
    }

    /// A short encoding takes the top bit of a VGPR's number for its half.
    fn halves_fit_short(&self, target: Target) -> bool {
        let (halves, (high, _)) = (self.opcode.row().halves, self.op_sel());
        let places = [self.operands[0], self.operands[1], self.operands[2], self.results[0]];
        let fits = |(bit, place): (usize, Operand)| match place.reg().filter(|reg| reg.is_vector()) {
            Some(reg) => halves >> bit & 1 == 0 || u32::from(reg.number()) < HIGH_HALF,
            None => high >> bit & 1 == 0,
        };
        !target.has(Capabilities::HALF_REGISTERS) || places.into_iter().enumerate().all(fits)
    }

    fn check_results(&self, target: Target) -> Result<(), InstError> {
        for (index, &result) in self.results.iter().enumerate() {
            let (place, dwords) = (OperandRef::Result(index), self.result_dwords(index, target));
            let bank = if self.opcode.has_vector_result(index) { Accepts::VGPR } else { Accepts::SGPR };
            if result == Operand::NULL && dwords != 0 && bank == Accepts::SGPR && Special::Null.is_on(target) {
                continue;
            }
            require(Accepts::of(result) == if dwords == 0 { Accepts::OFF } else { bank }, InstError::Kind(place))?;
            let Some(reg) = result.reg() else { continue };
            // A compare-and-swap may claim all of its data as the result.
            let is_all_data =
                self.opcode.has(Traits::ATOMIC) && self.opcode.has(Traits::TIED) && result == self.operands[3];
            check_register(reg, if is_all_data { reg.dwords() } else { dwords }, place, target)?;
            // A lane cannot be read into M0, and a scalar load fills neither M0 nor EXEC.
            let is_load = self.opcode.unit() == Unit::Smem;
            let is_barred = reg.overlaps(Reg::EXEC) && self.opcode.has(Traits::TRANSCENDENTAL)
                || reg == Reg::M0 && self.opcode.has(Traits::SCALAR_RESULT)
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
        let may_keep_result = self.modifiers.is_dpp()
            || matches!(self.modifiers.detail, Detail::Sdwa(_))
            || self.opcode.has(Traits::PERMUTES);
        for (index, &operand) in self.operands.iter().enumerate() {
            // Lanes or bytes that are not written keep the old value, which may be named as one more operand.
            if may_keep_result && index == self.opcode.operands().len() && operand == self.results[0] {
                continue;
            }
            let (place, dwords) = (OperandRef::Operand(index), self.operand_dwords(index, target));
            let accepts = match format {
                _ if dwords == 0 => Accepts::OFF,
                Format::Scratch if index == 0 => match self.operands[1] {
                    Operand::Off if !target.has(Capabilities::SCRATCH_WITHOUT_ADDRESS) => Accepts::VGPR,
                    Operand::Reg(_) if !target.has(Capabilities::SCRATCH_WITH_BOTH_ADDRESSES) => Accepts::OFF,
                    _ => Accepts::VGPR | Accepts::OFF,
                },
                Format::Mubuf | Format::Mtbuf if index == 2 && target.has(Capabilities::REGISTER_SOFFSET) => {
                    if operand == Operand::NULL { Accepts::INLINE } else { Accepts::SGPR }
                }
                _ if self.modifiers.is_dpp()
                    && (index == 0 || index == 1 && !target.has(Capabilities::DPP_SCALAR_SOURCE)) =>
                {
                    Accepts::VGPR
                }
                Format::Sop1 if self.opcode.names_barrier() && operand != Operand::M0 => Accepts::INLINE,
                Format::Vop3p if operand.is_literal() && target.has(Capabilities::VOP3_LITERAL) => Accepts::LITERAL,
                Format::Smem | Format::Global | Format::Scratch if index == 1 => self.opcode.accepts(index, target),
                _ => self.opcode.accepts(index, target) - Accepts::OFF,
            };
            let is_available = match operand {
                Operand::Inline(Inline::INV_2PI) => target.has(Capabilities::INV_2PI),
                Operand::Special(special) => special.is_on(target) && !self.opcode.names_barrier(),
                // The field's last value stands for no SGPR address.
                Operand::Reg(reg) => !matches!(format, Format::Global | Format::Scratch) || !reg.overlaps(Reg::EXEC),
                _ => true,
            };
            require(accepts.contains(Accepts::of(operand)) && is_available, InstError::Kind(place))?;
            if let Some(reg) = operand.reg() {
                let dwords = match (format, index) {
                    (Format::Mimg, 1) if self.is_scattered() => 1,
                    (Format::Mimg, 1) if self.modifiers.dim().is_none() => {
                        reg.dwords().clamp(dwords, MAX_IMAGE_ADDRESS)
                    }
                    _ => dwords,
                };
                check_register(reg, dwords, place, target)?;
            }
        }
        require(!self.is_scattered() || self.can_scatter(target), InstError::Scattered)
    }

    fn check_offset(&self, target: Target) -> Result<(), InstError> {
        let offset = self.modifiers.immediate;
        require(
            self.modifiers.is_dpp() || self.opcode.immediate_range(target).contains(&offset),
            InstError::Immediate,
        )?;
        let is_aligned = || offset % 4 == 0 || !self.opcode.name().contains("dword");
        let may_add = self.operands[1] == Operand::Off || target.has(Capabilities::SMEM_SGPR_PLUS_OFFSET);
        require(self.opcode.unit() != Unit::Smem || offset == 0 || is_aligned() && may_add, InstError::Immediate)
    }
}

fn check_register(reg: Reg, dwords: u8, place: OperandRef, target: Target) -> Result<(), InstError> {
    require(reg.dwords() == dwords, InstError::Width(place, dwords))?;
    require(reg.exists(target), InstError::NoSuchRegister(place))?;
    require(
        reg.is_vector() || reg.index().is_multiple_of(dwords.next_power_of_two().min(MAX_SGPR_ALIGNMENT).into()),
        InstError::Alignment(place),
    )
}

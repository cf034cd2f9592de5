//! The operands and modifiers of vector ALU instructions, and of interpolation.

use super::{InstPrinter, immediates};
use crate::chip::Generation;
use crate::isa::{Class, Detail, Flags, Format, Inst, Omod, Opcode, Operand, Traits};
use std::fmt::{self, Write};

impl InstPrinter<'_, '_> {
    pub(super) fn vector_alu(&mut self, format: Format) -> fmt::Result {
        let (inst, count) = (self.inst, self.source_count());
        let is_packed = format == Format::Vop3p && !inst.opcode.has(Traits::MIX);
        self.present(&inst.results[..1])?;
        self.half(inst.results[0], 3)?;
        if inst.opcode.results().get(1) == Some(&Class::Mask) {
            self.present(&inst.results[1..])?;
        }
        (0..count).try_for_each(|index| self.source(index, !is_packed))?;
        let (low, high) = inst.op_sel();
        if format == Format::Vop3p {
            self.bit_list("op_sel", low, 0, 0..count)?;
            self.bit_list("op_sel_hi", high, if is_packed { 0b111 } else { 0 }, 0..count)?;
        } else if inst.opcode.has(Traits::PERMUTES) {
            let flags = u8::from(inst.modifiers.has(Flags::FI)) | u8::from(inst.modifiers.has(Flags::BOUND_CTRL)) << 1;
            self.bit_list("op_sel", flags, 0, 0..2)?;
        } else if format == Format::Vop3 && inst.opcode != Opcode::v_cndmask_b16 {
            // Bit 3 is the result's.
            let is_compare = inst.opcode.results() == [Class::Mask];
            let result = (!is_compare || inst.results[0] != Operand::Off && !inst.modifiers.is_dpp()).then_some(3);
            self.bit_list("op_sel", low, 0, (0..inst.opcode.operands().len()).chain(result))?;
        }
        if is_packed {
            self.bit_list("neg_lo", inst.modifiers.neg, 0, 0..count)?;
            self.bit_list("neg_hi", inst.modifiers.abs, 0, 0..count)?;
        }
        self.flags(&[(Flags::CLAMP, "clamp")])?;
        self.f.write_str(match inst.modifiers.omod {
            Omod::None => "",
            Omod::Mul2 => " mul:2",
            Omod::Mul4 => " mul:4",
            Omod::Div2 => " div:2",
        })?;
        match inst.modifiers.detail {
            Detail::Dpp(dpp) => {
                immediates::dpp(self.f, dpp)?;
                self.flags(&[(Flags::BOUND_CTRL, "bound_ctrl:1"), (Flags::FI, "fi:1")])
            }
            Detail::Dpp8(dpp) => {
                let lanes = [0, 1, 2, 3, 4, 5, 6, 7].map(|lane| dpp.lane(lane).to_string());
                write!(self.f, " dpp8:[{}]", lanes.join(","))?;
                self.flags(&[(Flags::FI, "fi:1")])
            }
            _ if format == Format::Vinterp => {
                self.bit_list("op_sel", if self.halves == 0 { low } else { 0 }, 0, 0..4)?;
                write!(self.f, " wait_exp:{}", inst.modifiers.immediate)
            }
            Detail::Sdwa(sdwa) => immediates::sdwa(self.f, sdwa, format),
            _ => Ok(()),
        }
    }

    /// Prints `name:[0,1,..]` with the bits at `places`, unless those are as in `default`.
    fn bit_list(
        &mut self,
        name: &str,
        bits: u8,
        default: u8,
        places: impl Iterator<Item = usize> + Clone,
    ) -> fmt::Result {
        if places.clone().all(|place| (bits ^ default) >> place & 1 == 0) {
            return Ok(());
        }
        write!(self.f, " {name}:")?;
        for (position, place) in places.enumerate() {
            write!(self.f, "{}{}", if position == 0 { '[' } else { ',' }, bits >> place & 1)?;
        }
        self.f.write_char(']')
    }

    pub(super) fn dual(&mut self, halves: [Inst; 2]) -> fmt::Result {
        for (half, before) in halves.iter().zip(["", " :: "]) {
            write!(self.f, "{before}v_dual{}", &half.opcode.mnemonic(self.target)[1..])?;
            let mut printer = InstPrinter { f: &mut *self.f, inst: half, separator: " ", ..*self };
            printer.operand(half.results[0])?;
            // The mask of a select is not named.
            let count = printer.source_count() - usize::from(half.opcode == Opcode::v_cndmask_b32);
            (0..count).try_for_each(|index| printer.source(index, false))?;
        }
        Ok(())
    }

    pub(super) fn interpolation(&mut self) -> fmt::Result {
        let inst = self.inst;
        self.present(&[inst.results[0], inst.operands[0]])?;
        if inst.opcode == Opcode::v_interp_mov_f32 {
            self.next()?
                .write_str(["p10", "p20", "p0"].get(inst.modifiers.immediate as usize).unwrap_or(&"invalid"))?;
        }
        // The message about an invalid instruction shows it too, so a missing detail is no error here.
        let Detail::Attribute { attribute, channel } = inst.modifiers.detail else {
            return self.f.write_str(" invalid");
        };
        write!(self.next()?, "attr{attribute}.{}", ['x', 'y', 'z', 'w'][usize::from(channel & 3)])
    }

    pub(super) fn parameter_load(&mut self) -> fmt::Result {
        let waits = self.inst.modifiers.immediate;
        if self.inst.opcode == Opcode::lds_param_load {
            self.interpolation()
        } else {
            self.present(&self.inst.results)
        }?;
        match self.target.generation >= Generation::Gfx12 {
            true => write!(self.f, " wait_va_vdst:{} wait_vm_vsrc:{}", waits & 15, waits >> 4),
            false => write!(self.f, " wait_vdst:{waits}"),
        }
    }
}

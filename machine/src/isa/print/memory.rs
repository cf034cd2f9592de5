//! The operands and modifiers of memory instructions and exports.

use super::{InstPrinter, immediates};
use crate::chip::{Capabilities, Generation};
use crate::isa::family::FamilyRules;
use crate::isa::{Class, Detail, Flags, Format, Opcode, Operand, Traits};
use std::fmt;

impl InstPrinter<'_, '_> {
    fn field(&mut self, name: &str, value: i32) -> fmt::Result {
        if value == 0 { Ok(()) } else { write!(self.f, " {name}:{value}") }
    }

    fn offset_and_caching(&mut self) -> fmt::Result {
        self.field("offset", self.inst.modifiers.immediate)?;
        self.caching()
    }

    pub(super) fn caching(&mut self) -> fmt::Result {
        match self.target.has(Capabilities::CACHE_SCOPES) {
            true => immediates::cache_policy(self.f, self.inst),
            false => self.flags(&[(Flags::GLC, "glc"), (Flags::SLC, "slc"), (Flags::DLC, "dlc")]),
        }
    }

    pub(super) fn scalar_memory(&mut self) -> fmt::Result {
        let inst = self.inst;
        self.present(&[inst.results[0], inst.operands[0], inst.operands[1]])?;
        let (sign, offset) = match (FamilyRules::of(self.target).smem_offset_unit, inst.modifiers.immediate) {
            (1, bytes) => (if bytes < 0 { "-" } else { "" }, bytes.unsigned_abs()),
            // Only an offset in bytes has a sign.
            (unit, bytes) => ("", bytes as u32 / unit),
        };
        match inst.operands[1] {
            Operand::Off if !inst.opcode.has(Traits::LOAD) => {}
            Operand::Off if offset == 0 && (Generation::Gfx10..Generation::Gfx12).contains(&self.target.generation) => {
                self.operand(Operand::NULL)?
            }
            Operand::Off => write!(self.next()?, "{sign}{offset:#x}")?,
            _ if offset != 0
                || inst.modifiers.has(Flags::ZERO_OFFSET)
                || self.target.generation >= Generation::Gfx12 =>
            {
                write!(self.f, " offset:{sign}{offset:#x}")?
            }
            _ => {}
        }
        self.caching()
    }

    pub(super) fn lds(&mut self) -> fmt::Result {
        let inst = self.inst;
        self.present(&inst.results)?;
        let mut operands = inst.operands;
        if inst.opcode.swaps_data_fields(self.target) {
            operands.swap(1, 2);
        }
        self.present(&operands[..self.source_count()])?;
        match (inst.modifiers.detail, inst.modifiers.immediate) {
            (Detail::OffsetPair(first, second), _) => {
                self.field("offset0", first.into())?;
                self.field("offset1", second.into())?;
            }
            (_, pattern @ 1..) if inst.opcode == Opcode::ds_swizzle_b32 => {
                immediates::swizzle(self.f, pattern as u16, self.target)?
            }
            (_, offset) => self.field("offset", offset)?,
        }
        self.flags(&[(Flags::GDS, "gds")])
    }

    pub(super) fn buffer(&mut self) -> fmt::Result {
        let [descriptor, address, soffset, ..] = self.inst.operands;
        self.present(&[self.inst.data()])?;
        [address, descriptor, soffset].into_iter().try_for_each(|operand| self.operand(operand))?;
        if let Detail::Format { data, number } = self.inst.modifiers.detail {
            immediates::buffer_format(self.f, data, number, self.target)?;
        }
        self.flags(&[(Flags::IDXEN, "idxen"), (Flags::OFFEN, "offen"), (Flags::ADDR64, "addr64")])?;
        self.offset_and_caching()?;
        self.flags(&[(Flags::LDS, "lds"), (Flags::TFE, "tfe")])
    }

    pub(super) fn image(&mut self) -> fmt::Result {
        let [descriptor, _, sampler, ..] = self.inst.operands;
        self.present(&[self.inst.data()])?;
        match &self.inst.address_fields(self.target).collect::<Vec<_>>()[..] {
            [] => {}
            &[whole] => self.operand(whole.into())?,
            parts => write!(self.next()?, "{parts:?}")?,
        }
        self.present(&[descriptor, sampler])?;
        if self.inst.modifiers.dmask() != 0 {
            write!(self.f, " dmask:{:#x}", self.inst.modifiers.dmask())?;
        }
        let dim = self.inst.modifiers.dim();
        if let Some(dim) = dim {
            write!(self.f, " dim:SQ_RSRC_IMG_{}", dim.name())?;
        }
        let r128 = if self.target.has(Capabilities::PACKED) && dim.is_none() { "a16" } else { "r128" };
        self.flags(&[(Flags::UNORM, "unorm")])?;
        self.caching()?;
        self.flags(&[(Flags::R128, r128), (Flags::A16, "a16")])?;
        self.flags(&[(Flags::TFE, "tfe"), (Flags::LWE, "lwe"), (Flags::DA, "da"), (Flags::D16, "d16")])
    }

    pub(super) fn flat(&mut self, format: Format) -> fmt::Result {
        let inst = self.inst;
        self.present(&inst.results)?;
        if inst.opcode.operands()[0] != Class::None {
            self.operand(inst.operands[0])?;
        }
        self.present(&inst.operands[2..self.source_count()])?;
        if format != Format::Flat {
            self.operand(inst.operands[1])?;
        }
        self.offset_and_caching()
    }

    pub(super) fn export(&mut self) -> fmt::Result {
        let inst = self.inst;
        let Detail::Export { target, enable } = inst.modifiers.detail else { return self.f.write_str(" invalid") };
        immediates::export_target(self.f, target)?;
        for channel in 0..4 {
            // A packed export names each of its two registers twice.
            let source = inst.operands[channel >> usize::from(inst.modifiers.has(Flags::COMPR))];
            self.operand(if enable >> channel & 1 == 0 { Operand::Off } else { source })?;
        }
        self.flags(&[(Flags::DONE, "done"), (Flags::COMPR, "compr"), (Flags::VM, "vm"), (Flags::ROW_EN, "row_en")])
    }
}

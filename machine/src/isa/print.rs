//! Prints instructions in LLVM's syntax.

mod control;
mod immediates;

use super::family::FamilyRules;
use super::{Class, Detail, Flags, Format, Inline, Inst, Omod, Opcode, Operand, Special, Traits};
use crate::chip::{Capabilities, Generation, Target};
use std::fmt::{self, Formatter, Write};

impl Inst {
    /// Its text, as `llvm-objdump` prints it and `llvm-mc` takes it.
    pub fn display(&self, target: Target) -> impl fmt::Display {
        self.display_with(target, self.needs_half_syntax(target))
    }

    /// Whether `llvm-mc` takes it only if halves of registers are written `v0.l` and `v0.h`. That is the default on
    /// gfx11; on gfx12 it takes `-mattr=+real-true16`.
    pub fn needs_half_syntax(&self, target: Target) -> bool {
        let names_half = || match self.opcode {
            Opcode::v_mov_b16 | Opcode::v_swap_b16 => true,
            opcode => opcode.row().halves != 0 && self.op_sel().0 != 0 && !opcode.has_own_op_sel(target),
        };
        target.has(Capabilities::HALF_REGISTERS) && (target.generation < Generation::Gfx12 || names_half())
    }

    /// Its text, in the syntax with or without halves of registers. One listing must keep to one.
    pub fn display_with(&self, target: Target, names_halves: bool) -> impl fmt::Display + use<> {
        let inst = *self;
        let halves =
            if names_halves && target.has(Capabilities::HALF_REGISTERS) { inst.opcode.row().halves } else { 0 };
        fmt::from_fn(move |f| InstPrinter { f, inst: &inst, target, halves, separator: " " }.print())
    }
}

fn inline_constant(f: &mut Formatter<'_>, inline: Inline, class: Class) -> fmt::Result {
    const FLOATS: [&str; 9] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
    match inline.as_int() {
        Some(value) => write!(f, "{value}"),
        None if inline == Inline::INV_2PI && class.is_64_bit() => f.write_str("0.15915494309189532"),
        None => f.write_str(FLOATS[usize::from(inline.0 - Inline::FIRST_FLOAT)]),
    }
}

fn special_name(special: Special) -> &'static str {
    match special {
        Special::Null => "null",
        Special::SharedBase => "src_shared_base",
        Special::SharedLimit => "src_shared_limit",
        Special::PrivateBase => "src_private_base",
        Special::PrivateLimit => "src_private_limit",
        Special::Vccz => "src_vccz",
        Special::Execz => "src_execz",
        Special::Scc => "src_scc",
    }
}

struct InstPrinter<'a, 'f> {
    f: &'a mut Formatter<'f>,
    inst: &'a Inst,
    target: Target,
    /// The bits of `op_sel` whose VGPRs are written as halves.
    halves: u8,
    /// What goes before the next operand.
    separator: &'static str,
}

impl<'f> InstPrinter<'_, 'f> {
    fn print(mut self) -> fmt::Result {
        let (format, opcode) = (self.inst.format(self.target), self.inst.opcode);
        if let Some(halves) = self.inst.halves() {
            return self.dual(halves);
        }
        self.f.write_str(opcode.mnemonic(self.target))?;
        self.f.write_str(self.suffix(format))?;
        match format {
            Format::Sop1 | Format::Sop2 | Format::Sopc => self.scalar_alu(),
            Format::Sopk => self.with_constant(),
            Format::Sopp if opcode.has(Traits::IMMEDIATE | Traits::BRANCH) => {
                let (value, target) = (self.inst.modifiers.immediate as u16, self.target);
                control::immediate(self.next()?, opcode, value, target)
            }
            Format::Sopp => Ok(()),
            Format::Smem => self.scalar_memory(),
            Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vop3p | Format::Vinterp => {
                self.vector_alu(format)
            }
            Format::Vopd => self.f.write_str(" invalid"),
            Format::Vintrp => self.interpolation(),
            Format::Ldsdir => self.parameter_load(),
            Format::Global if opcode.operands().is_empty() => self.caching(),
            Format::Ds => self.lds(),
            Format::Mubuf | Format::Mtbuf if opcode.operands().is_empty() => Ok(()),
            Format::Mubuf | Format::Mtbuf => self.buffer(),
            Format::Mimg => self.image(),
            Format::Flat | Format::Global | Format::Scratch => self.flat(format),
            Format::Exp => self.export(),
        }
    }

    fn suffix(&self, format: Format) -> &'static str {
        let opcode = self.inst.opcode;
        match (format, self.inst.modifiers.detail) {
            (Format::Vop3 | Format::Vop3p, Detail::Dpp(_) | Detail::Dpp8(_)) => "_e64_dpp",
            (Format::Vopc, Detail::Dpp(_) | Detail::Dpp8(_)) => "",
            (_, Detail::Dpp(_) | Detail::Dpp8(_)) => "_dpp",
            (Format::Vopc, Detail::Sdwa(_)) if !self.target.has(Capabilities::SDWA_SCALAR) => "",
            (_, Detail::Sdwa(_)) => "_sdwa",
            _ if opcode.has(Traits::ONE_FORM | Traits::NO_VOP3) && !opcode.has(Traits::RELATIVE) => "",
            (Format::Vop1 | Format::Vop2 | Format::Vopc, _) => "_e32",
            (Format::Vintrp, _) if FamilyRules::of(self.target).has_long_interpolation => "_e32",
            (Format::Vop3, _) if opcode.format(self.target) != Format::Vop3 => "_e64",
            _ => "",
        }
    }

    /// Starts the next operand.
    fn next(&mut self) -> Result<&mut Formatter<'f>, fmt::Error> {
        self.f.write_str(std::mem::replace(&mut self.separator, ", "))?;
        Ok(self.f)
    }

    fn value(&mut self, operand: Operand, class: Class) -> fmt::Result {
        match operand {
            Operand::Off => self.f.write_str("off"),
            Operand::Reg(reg) => write!(self.f, "{reg}"),
            Operand::Inline(inline) => inline_constant(self.f, inline, class),
            // The assembler would make it inline, unless told not to.
            Operand::Literal(word) if self.is_needlessly_literal(operand, class) => {
                write!(self.f, "lit({:#x})", word.get())
            }
            // LLVM extends the sign of some, and shows only the bits that count.
            Operand::Literal(word) if matches!(class, Class::B16 | Class::F16) => {
                write!(self.f, "{:#x}", word.get() as u16)
            }
            Operand::Literal(word) => write!(self.f, "{:#x}", word.get()),
            Operand::ConstantData(offset) => write!(self.f, "constant_data+{}", offset.get()),
            Operand::Special(special) => self.f.write_str(special_name(special)),
        }
    }

    fn is_needlessly_literal(&self, operand: Operand, class: Class) -> bool {
        let is_inline =
            |class| operand.constant_bits(Class::B32).and_then(|bits| Inline::new(bits, class, self.target)).is_some();
        class != Class::None && is_inline(class)
    }

    fn operand(&mut self, operand: Operand) -> fmt::Result {
        self.next()?;
        self.value(operand, Class::B32)
    }

    /// Those of `operands` that are not `Off`.
    fn present(&mut self, operands: &[Operand]) -> fmt::Result {
        operands.iter().filter(|&&operand| operand != Operand::Off).try_for_each(|&operand| self.operand(operand))
    }

    /// How many operands there are, leaving out a tied one.
    fn source_count(&self) -> usize {
        self.inst.opcode.tied_operand().unwrap_or(self.inst.opcode.operands().len())
    }

    fn flags(&mut self, names: &[(Flags, &str)]) -> fmt::Result {
        let modifiers = self.inst.modifiers;
        names.iter().filter(|(flag, _)| modifiers.has(*flag)).try_for_each(|(_, name)| write!(self.f, " {name}"))
    }

    fn field(&mut self, name: &str, value: i32) -> fmt::Result {
        if value == 0 { Ok(()) } else { write!(self.f, " {name}:{value}") }
    }

    fn offset_and_caching(&mut self) -> fmt::Result {
        self.field("offset", self.inst.modifiers.immediate)?;
        self.caching()
    }

    fn caching(&mut self) -> fmt::Result {
        match self.target.has(Capabilities::CACHE_SCOPES) {
            true => immediates::cache_policy(self.f, self.inst),
            false => self.flags(&[(Flags::GLC, "glc"), (Flags::SLC, "slc"), (Flags::DLC, "dlc")]),
        }
    }

    fn dual(&mut self, halves: [Inst; 2]) -> fmt::Result {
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

    fn parameter_load(&mut self) -> fmt::Result {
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

    fn scalar_alu(&mut self) -> fmt::Result {
        let inst = self.inst;
        self.present(&inst.results)?;
        (0..self.source_count()).try_for_each(|index| self.source(index, false))?;
        if inst.opcode.has(Traits::IMMEDIATE) {
            let target = self.target;
            control::message(self.next()?, inst.modifiers.immediate as u16, target)?;
        }
        if inst.opcode == Opcode::s_set_gpr_idx_on {
            control::index_mode(self.next()?, inst.modifiers.immediate as u16)?;
        }
        Ok(())
    }

    fn with_constant(&mut self) -> fmt::Result {
        let (inst, target) = (self.inst, self.target);
        let value = inst.modifiers.immediate as u16;
        match inst.opcode {
            Opcode::s_getreg_b32 => {
                self.operand(inst.results[0])?;
                control::hardware_register(self.next()?, value, target)
            }
            Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32 => {
                control::hardware_register(self.next()?, value, target)?;
                let small =
                    inst.operands[0].constant_bits(Class::B32).and_then(|bits| Inline::int((bits as i32).into()));
                self.next()?;
                self.value(small.map_or(inst.operands[0], Operand::Inline), Class::None)
            }
            _ => {
                let named = [inst.results[0], inst.operands[0]].into_iter().find(|&named| named != Operand::Off);
                self.operand(named.unwrap_or(Operand::NULL))?;
                write!(self.next()?, "{value:#x}")
            }
        }
    }

    fn scalar_memory(&mut self) -> fmt::Result {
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

    fn source(&mut self, index: usize, has_signs: bool) -> fmt::Result {
        let (opcode, operand, modifiers) = (self.inst.opcode, self.inst.operands[index], self.inst.modifiers);
        let [is_negated, is_absolute] = [modifiers.neg, modifiers.abs].map(|bits| has_signs && bits >> index & 1 != 0);
        let (before, after) = match (is_negated, is_absolute) {
            _ if [Flags::SEXT0, Flags::SEXT1].get(index).is_some_and(|&flag| modifiers.has(flag)) => ("sext(", ")"),
            (true, true) => ("-|", "|"),
            (false, true) => ("|", "|"),
            (true, false) if matches!(operand, Operand::Inline(_) | Operand::Literal(_)) => ("neg(", ")"),
            (true, false) => ("-", ""),
            (false, false) => ("", ""),
        };
        self.next()?.write_str(before)?;
        self.value(
            operand,
            if opcode.constant_operand() == Some(index) { Class::None } else { opcode.operands()[index] },
        )?;
        self.half(operand, index)?;
        self.f.write_str(after)
    }

    /// Says which half `operand` is, if it is one. `bit` is its place in `op_sel`.
    fn half(&mut self, operand: Operand, bit: usize) -> fmt::Result {
        if self.halves >> bit & 1 == 0 || !operand.is_vgpr() {
            return Ok(());
        }
        self.f.write_str(if self.inst.op_sel().0 >> bit & 1 == 0 { ".l" } else { ".h" })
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

    fn vector_alu(&mut self, format: Format) -> fmt::Result {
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

    fn interpolation(&mut self) -> fmt::Result {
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

    fn lds(&mut self) -> fmt::Result {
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

    fn buffer(&mut self) -> fmt::Result {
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

    fn image(&mut self) -> fmt::Result {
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

    fn flat(&mut self, format: Format) -> fmt::Result {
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

    fn export(&mut self) -> fmt::Result {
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

//! Prints instructions in LLVM's syntax.

mod control;
mod immediates;
mod memory;
mod scalar;
mod vector;

use super::family::FamilyRules;
use super::{Class, Detail, Flags, Format, Inline, Inst, Opcode, Operand, Special, Traits};
use crate::chip::{Capabilities, Generation, Target};
use std::fmt::{self, Formatter};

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
}

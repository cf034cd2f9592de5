//! Checks that an opcode takes an instruction's modifiers.

use crate::chip::{Capabilities, Target};
use crate::isa::error::{InstError, require};
use crate::isa::family::FamilyRules;
use crate::isa::{Class, Detail, DppControl, Flags, Format, Inst, Modifiers, Omod, Operand, Select, Traits};

impl Inst {
    pub(super) fn check_modifiers(&self, target: Target) -> Result<(), InstError> {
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
        // A carry out takes the field of abs.
        require(abs == 0 || opcode.results().len() < 2, InstError::Modifier("neg or abs"))?;
        require(omod == Omod::None || opcode.takes_omod(), InstError::Modifier("omod"))?;
        // DPP and SDWA extend only the short encodings, and only on 32 bits.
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
                let can_accumulate = !target.has(Capabilities::SDWA_SCALAR) && sdwa.result == Select::Dword;
                target.has(Capabilities::SDWA) && is_extensible && (!opcode.has(Traits::TIED) || can_accumulate)
            }
            Detail::OpSel { low, high } if format == Format::Vop3p => {
                low | high < 8 && opcode.operands()[0] != Class::B32
            }
            Detail::OpSel { low, high } => opcode.has(Traits::OP_SEL) && low < 16 && high == 0,
            Detail::OffsetPair(..) => opcode.has(Traits::PAIR),
            Detail::Format { data, number } => format == Format::Mtbuf && data < 16 && number < 8,
            // A gather reads one channel. The channels of an atomic count the dwords of its data.
            Detail::Dmask(dmask) if opcode.has(Traits::GATHER) => matches!(dmask, 1 | 2 | 4 | 8),
            Detail::Dmask(dmask) if opcode.is_image_compare_and_swap() => matches!(dmask, 3 | 15),
            Detail::Dmask(dmask) => {
                format == Format::Mimg && if opcode.has(Traits::ATOMIC) { matches!(dmask, 1 | 3) } else { dmask < 16 }
            }
            Detail::Export { target, enable } => {
                let is_whole =
                    if flags.contains(Flags::COMPR) { matches!(enable, 0 | 3 | 12 | 15) } else { enable < 16 };
                // Colours, depth and null; positions; parameters.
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
                when(FamilyRules::of(target).has_smem_glc, Flags::GLC)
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

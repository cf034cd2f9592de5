//! Checks that an opcode takes an instruction's modifiers.

use crate::chip::{Capabilities, Generation, Target};
use crate::isa::error::{InstError, require};
use crate::isa::family::FamilyRules;
use crate::isa::{
    Class, Detail, Dim, DppControl, ExportTarget, Flags, Format, Inst, Modifiers, Omod, Opcode, Operand, Select,
    Traits, Unit,
};

impl Inst {
    pub(super) fn check_modifiers(&self, target: Target) -> Result<(), InstError> {
        let Modifiers { flags, neg, abs, omod, detail, .. } = self.modifiers;
        let (opcode, format) = (self.opcode, self.format(target));
        require(self.allowed_flags(target).contains(flags), InstError::Modifier("flag"))?;
        let is_contradictory = flags.contains(Flags::ADDR64) && flags.intersects(Flags::OFFEN | Flags::IDXEN)
            || flags.contains(Flags::LDS | Flags::TFE)
            || flags.contains(Flags::D16 | Flags::TFE) && opcode.has(Traits::GATHER)
            || flags & (Flags::LWE | Flags::TFE) == Flags::LWE
            || opcode.has(Traits::ATOMIC) && flags.contains(Flags::GLC | Flags::SLC | Flags::SCOPE_SYS)
            || opcode.has(Traits::ONLY_GDS) && !flags.contains(Flags::GDS);
        require(!is_contradictory, InstError::Modifier("flag"))?;
        let signed = (0..3).fold(0, |bits, index| bits | u8::from(opcode.takes_sign_modifiers(index)) << index);
        require((neg | abs) & !signed == 0, InstError::Modifier("neg or abs"))?;
        // A carry out takes the field of abs.
        require(
            abs == 0 || opcode.results().len() < 2 && format != Format::Vinterp && !opcode.has(Traits::MIXED_SIGNS),
            InstError::Modifier("neg or abs"),
        )?;
        let has_late_omod =
            opcode.has(Traits::OP_SEL) && opcode.results() == [Class::F16] && target.generation >= Generation::Gfx10;
        require(omod == Omod::None || opcode.takes_omod() || has_late_omod, InstError::Modifier("omod"))?;
        require(self.takes_its_op_sel(target), InstError::Modifier("detail"))?;
        // DPP and SDWA work only on 32 bits.
        let is_narrow =
            |classes: &[Class]| classes.iter().all(|&class| class.dwords(target.wave()) == 1 || class == Class::Mask);
        let is_extensible = opcode.unit() == Unit::Valu
            && !opcode.has(Traits::ONE_FORM)
            && is_narrow(opcode.results())
            && is_narrow(opcode.operands());
        let takes_dpp = is_extensible
            && !matches!(
                opcode,
                Opcode::v_mac_legacy_f32 | Opcode::v_fmac_legacy_f32 | Opcode::v_fma_legacy_f32 | Opcode::v_pk_fmac_f16
            )
            && match format {
                Format::Vop1 | Format::Vop2 => target.has(Capabilities::DPP),
                Format::Vopc | Format::Vop3 | Format::Vop3p => {
                    target.has(Capabilities::DPP_VOP3) && has_long_dpp(opcode)
                }
                _ => false,
            };
        let fits = match detail {
            Detail::None => {
                !matches!(format, Format::Vintrp | Format::Mtbuf | Format::Mimg | Format::Exp)
                    && opcode != Opcode::lds_param_load
            }
            Detail::Dpp(dpp) => takes_dpp && dpp.control.is_on(target) && dpp.row_mask | dpp.bank_mask < 16,
            Detail::Dpp8(_) => takes_dpp && target.has(Capabilities::DPP8),
            Detail::Sdwa(sdwa) => {
                let can_accumulate = !target.has(Capabilities::SDWA_SCALAR) && sdwa.result == Select::Dword;
                target.has(Capabilities::SDWA)
                    && is_extensible
                    && matches!(format, Format::Vop1 | Format::Vop2 | Format::Vopc)
                    && (!opcode.has(Traits::TIED) || can_accumulate)
            }
            Detail::OpSel { .. } => format == Format::Vop3p || opcode.op_sel_bits(target) != 0,
            Detail::Dual(..) => false,
            Detail::OffsetPair(..) => opcode.has(Traits::PAIR),
            Detail::Format { data, number } if target.has(Capabilities::UNIFIED_FORMATS) => {
                format == Format::Mtbuf && target.unified_format(data, number).is_some()
            }
            Detail::Format { data, number } => format == Format::Mtbuf && data < 16 && number < 8,
            Detail::Dmask(dmask) | Detail::Image { dmask, .. } => {
                let dim = self.modifiers.dim();
                format == Format::Mimg
                    && takes_dmask(opcode, dmask, target)
                    && dim.is_some() == target.has(Capabilities::IMAGE_DIM)
                    && dim.is_none_or(|dim| takes_dim(opcode, dim))
            }
            Detail::Export { target: destination, enable } => {
                let is_whole =
                    if flags.contains(Flags::COMPR) { matches!(enable, 0 | 3 | 12 | 15) } else { enable < 16 };
                format == Format::Exp && is_whole && destination.is_on(target)
            }
            Detail::Attribute { attribute, channel } => {
                (format == Format::Vintrp || opcode == Opcode::lds_param_load) && attribute <= 32 && channel < 4
            }
        };
        require(fits, InstError::Modifier("detail"))
    }

    fn takes_its_op_sel(&self, target: Target) -> bool {
        let (opcode, (low, high)) = (self.opcode, self.op_sel());
        if opcode.format(target) == Format::Vop3p {
            return low | high < 8 && (opcode.operands()[0] != Class::B32 || (low, high) == (0, 0b111));
        }
        // A tied operand is the same half as the result.
        let is_tied = opcode.tied_operand().is_none_or(|tied| low >> tied & 1 == low >> 3);
        low & !opcode.op_sel_bits(target) == 0 && high == 0 && is_tied
    }

    fn allowed_flags(&self, target: Target) -> Flags {
        let when = |condition: bool, flags: Flags| if condition { flags } else { Flags::empty() };
        let (opcode, has_scopes) = (self.opcode, target.has(Capabilities::CACHE_SCOPES));
        let is_early_atomic = opcode.has(Traits::ATOMIC)
            && opcode.format(target) == Format::Mubuf
            && target.generation < Generation::Gfx11;
        let late_caching =
            when(target.has(Capabilities::DLC) && !is_early_atomic, Flags::DLC) | when(has_scopes, Flags::SCOPE_SYS);
        // The top bit of a hint has few meanings, and the scope decides them.
        let has_high_hint = has_scopes
            && opcode.has(Traits::LOAD | Traits::STORE)
            && !self.modifiers.flags.contains(Flags::GLC | Flags::SLC);
        let caching = Flags::GLC | Flags::SLC | late_caching | when(has_high_hint, Flags::DLC);
        let fetch_inactive = when(target.has(Capabilities::DPP8), Flags::FI);
        let buffer = caching | Flags::OFFEN | Flags::IDXEN | when(target.has(Capabilities::ADDR64), Flags::ADDR64);
        match (opcode.format(target), self.modifiers.detail) {
            (Format::Smem | Format::Mubuf, _) if opcode.operands().is_empty() => Flags::empty(),
            (Format::Global, _) if opcode.operands().is_empty() => Flags::SCOPE_SYS,
            (Format::Smem, _) if target.has(Capabilities::NULL_REGISTER) => {
                Flags::GLC | late_caching | when(has_scopes, Flags::SLC)
            }
            (Format::Smem, _) => {
                let adds_zero = self.operands[1] != Operand::Off && self.modifiers.immediate == 0;
                when(FamilyRules::of(target).has_smem_glc, Flags::GLC)
                    | when(adds_zero && target.has(Capabilities::SMEM_SGPR_PLUS_OFFSET), Flags::ZERO_OFFSET)
            }
            (_, detail @ (Detail::Dpp(_) | Detail::Dpp8(_))) => {
                let long =
                    when(!opcode.has(Traits::NO_VOP3), Flags::VOP3) | when(opcode.takes_clamp(target), Flags::CLAMP);
                when(matches!(detail, Detail::Dpp(_)), Flags::BOUND_CTRL)
                    | fetch_inactive
                    | when(target.has(Capabilities::DPP_VOP3), long)
            }
            (Format::Vop3, _) if opcode.has(Traits::PERMUTES) => Flags::FI | Flags::BOUND_CTRL,
            (Format::Vinterp, _) => Flags::CLAMP,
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
                when(is_long || !opcode.has(Traits::ONE_FORM | Traits::NO_VOP3), Flags::VOP3)
                    | when(opcode.takes_clamp(target), Flags::CLAMP)
            }
            (Format::Ds, _) => {
                when(opcode.has(Traits::LDS_LIMIT | Traits::ONLY_GDS) && target.has(Capabilities::GDS), Flags::GDS)
            }
            (Format::Mubuf, _) => {
                let is_plain_load = opcode.has(Traits::LOAD) && !opcode.has(Traits::TIED);
                buffer
                    | when(
                        is_plain_load,
                        Flags::TFE
                            | when(
                                opcode.results() == [Class::B32] && target.generation < Generation::Gfx11,
                                Flags::LDS,
                            ),
                    )
            }
            (Format::Mtbuf, _) => buffer,
            (Format::Mimg, _) => {
                let d16 = when(
                    target.has(Capabilities::ARITHMETIC_16) && !opcode.has(Traits::UNFORMATTED | Traits::ATOMIC),
                    Flags::D16,
                );
                let status = when(opcode.has(Traits::LOAD), Flags::TFE | Flags::LWE);
                let shape = if target.has(Capabilities::IMAGE_DIM) { Flags::A16 } else { Flags::DA };
                let missing = when(has_scopes && !opcode.takes_sampler_path(target), Flags::UNORM | Flags::LWE);
                (caching | Flags::UNORM | shape | Flags::R128 | status | d16) - missing
            }
            (Format::Flat | Format::Global | Format::Scratch, _) => caching,
            (Format::Exp, _) if target.has(Capabilities::COMPRESSED_EXPORTS) => Flags::DONE | Flags::COMPR | Flags::VM,
            (Format::Exp, _) => Flags::DONE | Flags::ROW_EN,
            _ => Flags::empty(),
        }
    }
}

/// Whether a compare or a long opcode takes DPP, on the chips where those can.
fn has_long_dpp(opcode: Opcode) -> bool {
    use Opcode::*;
    match opcode {
        v_mul_lo_u32 | v_mul_hi_u32 | v_mul_hi_i32 | v_div_scale_f32 | v_div_fmas_f32 | v_div_fixup_f32 => false,
        v_dot2_f32_f16 => true,
        _ if opcode.row().format == Format::Vop3p => opcode.has(Traits::MIX),
        _ => !opcode.has(Traits::SCALAR_RESULT),
    }
}

/// A multisampled image has neither levels nor a filter.
fn takes_dim(opcode: Opcode, dim: Dim) -> bool {
    match dim.is_multisampled() {
        true => !opcode.takes_sampler() && !opcode.name().contains("_mip"),
        false => opcode != Opcode::image_msaa_load,
    }
}

/// A gather reads one channel. The channels of an atomic count the dwords of its data.
fn takes_dmask(opcode: Opcode, dmask: u8, target: Target) -> bool {
    match dmask {
        _ if opcode.returns_four_texels(target) => matches!(dmask, 1 | 2 | 4 | 8),
        _ if opcode.is_image_compare_and_swap() => matches!(dmask, 3 | 15),
        _ if opcode.has(Traits::ATOMIC) => matches!(dmask, 1 | 3),
        _ => dmask < 16,
    }
}

impl DppControl {
    /// Whether `target`, which has DPP, has this control.
    pub fn is_on(self, target: Target) -> bool {
        match self {
            Self::QuadPerm(_) | Self::RowMirror | Self::RowHalfMirror => true,
            Self::RowShl(count) | Self::RowShr(count) | Self::RowRor(count) => (1..16).contains(&count),
            Self::RowShare(lane) | Self::RowXmask(lane) => lane < 16 && target.has(Capabilities::DPP8),
            _ => target.has(Capabilities::DPP_ACROSS_ROWS),
        }
    }
}

impl ExportTarget {
    fn is_on(self, target: Target) -> bool {
        match self.0 {
            // Colours and depth, and positions.
            0..=8 | 12..=15 => true,
            // Null, and parameters.
            9 | 32..=63 => target.has(Capabilities::COMPRESSED_EXPORTS),
            // A fifth position, and primitives.
            16 | 20 => target.has(Capabilities::NGG),
            21 | 22 => !target.has(Capabilities::COMPRESSED_EXPORTS),
            _ => false,
        }
    }
}

//! What the rest of the instruction set must know of each encoding family, the numbers of its registers above all.

use super::Reg;
use crate::chip::{Capabilities, Family, Target};

/// The facts of one family that are not bit layouts.
pub(super) struct FamilyRules {
    /// How many SGPRs have numbers.
    sgprs: usize,
    /// Each special register that it has, and the source field of its first dword.
    specials: &'static [(Reg, u16)],
    /// The source field of each register, by its index.
    fields: [u16; Reg::COUNT],
    /// The source field of `null`, if it has that.
    pub null: u32,
    /// The most words in an instruction.
    pub max_words: usize,
    /// Where the VOP1 opcodes start among the VOP3 numbers.
    pub vop1_in_vop3: u16,
    /// The bytes in a unit of a scalar load's offset.
    pub smem_offset_unit: u32,
    /// Whether a scalar load has `glc`.
    pub has_smem_glc: bool,
    /// Whether VOP3 has room for clamp beside a carry out.
    pub has_clamp_with_carry: bool,
    /// Whether interpolation has a VOP3 form too, so that the assembler calls the short one `_e32`.
    pub has_long_interpolation: bool,
}

const GFX6_SPECIALS: &[(Reg, u16)] = &[(Reg::FLAT_SCRATCH, 104), (Reg::VCC, 106), (Reg::M0, 124), (Reg::EXEC, 126)];
const GFX8_SPECIALS: &[(Reg, u16)] = &[(Reg::FLAT_SCRATCH, 102), (Reg::VCC, 106), (Reg::M0, 124), (Reg::EXEC, 126)];

pub(super) static GFX6: FamilyRules = FamilyRules {
    sgprs: 104,
    specials: GFX6_SPECIALS,
    fields: fields(GFX6_SPECIALS),
    null: 125,
    max_words: 2,
    vop1_in_vop3: 0x180,
    smem_offset_unit: 4,
    has_smem_glc: false,
    has_clamp_with_carry: false,
    has_long_interpolation: false,
};

pub(super) static GFX8: FamilyRules = FamilyRules {
    sgprs: 102,
    specials: GFX8_SPECIALS,
    fields: fields(GFX8_SPECIALS),
    null: 125,
    max_words: 2,
    vop1_in_vop3: 0x140,
    smem_offset_unit: 1,
    has_smem_glc: true,
    has_clamp_with_carry: true,
    has_long_interpolation: true,
};

const GFX10_SPECIALS: &[(Reg, u16)] = &[(Reg::VCC, 106), (Reg::TTMPS, 110), (Reg::M0, 124), (Reg::EXEC, 126)];
const GFX11_SPECIALS: &[(Reg, u16)] = &[(Reg::VCC, 106), (Reg::TTMPS, 110), (Reg::M0, 125), (Reg::EXEC, 126)];

const RDNA: FamilyRules = FamilyRules {
    sgprs: 106,
    specials: GFX10_SPECIALS,
    fields: fields(GFX10_SPECIALS),
    null: 125,
    max_words: 5,
    vop1_in_vop3: 0x180,
    smem_offset_unit: 1,
    has_smem_glc: true,
    has_clamp_with_carry: true,
    has_long_interpolation: true,
};

static GFX10: FamilyRules = RDNA;
/// gfx12 differs only in its layouts.
static GFX11: FamilyRules =
    FamilyRules { specials: GFX11_SPECIALS, fields: fields(GFX11_SPECIALS), null: 124, max_words: 3, ..RDNA };

const fn fields(mut specials: &[(Reg, u16)]) -> [u16; Reg::COUNT] {
    let (mut fields, mut index) = ([0; _], 0);
    // The field of a numbered register is its index.
    while index < Reg::COUNT {
        fields[index] = index as u16;
        index += 1;
    }
    while let [(reg, first), rest @ ..] = specials {
        let mut part = 0;
        while part < reg.dwords() as u16 {
            fields[(reg.index() + part) as usize] = *first + part;
            part += 1;
        }
        specials = rest;
    }
    fields
}

impl FamilyRules {
    #[inline]
    pub fn of(target: Target) -> &'static Self {
        match target.family {
            Family::Gfx6 => &GFX6,
            Family::Gfx8 => &GFX8,
            Family::Gfx10 => &GFX10,
            Family::Gfx11 | Family::Gfx12 => &GFX11,
        }
    }

    /// The nine-bit source field that names the first of `reg`.
    #[inline]
    pub fn field(&self, reg: Reg) -> u32 {
        debug_assert!(reg.indices().start < Reg::COUNT);
        self.fields[reg.indices().start % Reg::COUNT].into()
    }

    /// The `dwords` registers that start at the one that a source field names, if it names one.
    pub fn register(&self, field: u16, dwords: u8) -> Option<Reg> {
        if usize::from(field) < self.sgprs || field >= Reg::FIRST_VGPR {
            return Some(Reg::new(field, dwords));
        }
        let holds_it = |&&(reg, first): &&(Reg, u16)| (first..first + u16::from(reg.dwords())).contains(&field);
        self.specials.iter().find(holds_it).map(|&(reg, first)| reg.part((field - first) as u8, dwords))
    }
}

impl Reg {
    /// Whether `target` has all these registers, within one file or one special register.
    pub fn exists(self, target: Target) -> bool {
        let (family, own) = (FamilyRules::of(target), self.indices());
        let specials = family.specials.iter().map(|&(reg, _)| reg);
        let specials = specials.filter(|&reg| reg != Self::FLAT_SCRATCH || target.has(Capabilities::FLAT));
        let mut files = [Self::VGPRS, 0..family.sgprs].into_iter().chain(specials.map(Self::indices));
        files.any(|file| file.start <= own.start && own.end <= file.end)
    }

    /// Whether they are the last SGPRs and VCC, which follows those on RDNA. No assembler has a name for that.
    pub fn ends_in_vcc(self, target: Target) -> bool {
        let vcc = Self::VCC.indices();
        FamilyRules::of(target).sgprs == vcc.start && self.indices().start < vcc.start && self.indices().end == vcc.end
    }

    /// How many SGPRs a wave needs beyond its numbered ones to use this special register.
    ///
    /// VCC is the top of a wave's share of SGPRs, and those with lower fields lie below it. M0 and EXEC lie elsewhere.
    pub fn top_sgprs(self, target: Target) -> usize {
        debug_assert!(!self.is_vector() && !Self::SGPRS.contains(&self.indices().start), "{self} is not special");
        let family = FamilyRules::of(target);
        let (top, pair) = (family.field(Self::VCC) + u32::from(Self::VCC.dwords()), family.field(self) & !1);
        top.saturating_sub(pair) as usize
    }
}

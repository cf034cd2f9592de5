//! What an instruction waits for. The simulator reads these bits by itself, and shares no table with the compiler.

use crate::descriptor::field;
use gcnc_machine::isa::{Format, Inst};
use gcnc_machine::target::{Generation, Target};
use std::ops::Index;

/// A counter of outstanding operations, as gfx12 has them. Earlier chips join some.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Counter {
    Load,
    Sample,
    Store,
    Lds,
    Scalar,
    Export,
}

impl Counter {
    pub const ALL: [Self; 6] = [Self::Load, Self::Sample, Self::Store, Self::Lds, Self::Scalar, Self::Export];

    /// The counter that `target` keeps for these operations.
    pub fn on(self, target: Target) -> Self {
        match self {
            _ if target.generation >= Generation::Gfx12 => self,
            Self::Sample => Self::Load,
            Self::Store if target.generation < Generation::Gfx10 => Self::Load,
            Self::Scalar => Self::Lds,
            _ => self,
        }
    }

    /// What the assembler of `target` calls it.
    pub fn name(self, target: Target) -> &'static str {
        let names = match target.generation >= Generation::Gfx12 {
            true => ["loadcnt", "samplecnt", "storecnt", "dscnt", "kmcnt", "expcnt"],
            false => ["vmcnt", "vmcnt", "vscnt", "lgkmcnt", "lgkmcnt", "expcnt"],
        };
        names[self.on(target) as usize]
    }
}

/// For each counter, how many operations may still be outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Counts([u8; Counter::ALL.len()]);

impl Counts {
    /// The count that does not wait.
    pub const ANY: u8 = u8::MAX;
    pub const NONE: Self = Self([Self::ANY; _]);
    pub const ALL: Self = Self([0; _]);

    /// The wait of an instruction that has one.
    pub fn of(inst: &Inst, target: Target) -> Option<Self> {
        use Counter::*;
        let bits = inst.modifiers.immediate as u32 & 0xFFFF;
        // A field of all ones does not wait.
        let count = |value: u32, width: u32| if value >= (1 << width) - 1 { Self::ANY } else { value as u8 };
        let at = |low, width| count(field(bits, low, width), width);
        let split_vmcnt = count(field(bits, 0, 4) | field(bits, 14, 2) << 4, 6);
        let given: &[(Counter, u8)] = match inst.opcode.mnemonic(target) {
            "s_waitcnt" => match target.generation {
                Generation::Gfx12 => return Some(Self::ALL),
                Generation::Gfx11 | Generation::Gfx11_5 => &[(Load, at(10, 6)), (Export, at(0, 3)), (Lds, at(4, 6))],
                Generation::Gfx9 => &[(Load, split_vmcnt), (Export, at(4, 3)), (Lds, at(8, 4))],
                older if older < Generation::Gfx9 => &[(Load, at(0, 4)), (Export, at(4, 3)), (Lds, at(8, 4))],
                _ => &[(Load, split_vmcnt), (Export, at(4, 3)), (Lds, at(8, 6))],
            },
            "s_wait_idle" => return Some(Self::ALL),
            // With an SGPR in place of `null`, that adds to the count. No compiler relies on it.
            name if name.starts_with("s_waitcnt_") && inst.read().next().is_some() => &[],
            "s_waitcnt_vmcnt" | "s_wait_loadcnt" => &[(Load, at(0, 6))],
            "s_waitcnt_vscnt" | "s_wait_storecnt" => &[(Store, at(0, 6))],
            "s_waitcnt_lgkmcnt" | "s_wait_dscnt" => &[(Lds, at(0, 6))],
            "s_waitcnt_expcnt" | "s_wait_expcnt" => &[(Export, at(0, 3))],
            "s_wait_samplecnt" => &[(Sample, at(0, 6))],
            "s_wait_kmcnt" => &[(Scalar, at(0, 5))],
            "s_wait_loadcnt_dscnt" => &[(Load, at(8, 6)), (Lds, at(0, 6))],
            "s_wait_storecnt_dscnt" => &[(Store, at(8, 6)), (Lds, at(0, 6))],
            _ if inst.opcode.format(target) == Format::Vinterp => &[(Export, at(0, 3))],
            _ => return None,
        };
        let count_of = |counter: Counter| given.iter().find(|entry| entry.0 == counter.on(target)).map(|entry| entry.1);
        Some(Self(Counter::ALL.map(|counter| count_of(counter).unwrap_or(Self::ANY))))
    }
}

impl Index<Counter> for Counts {
    type Output = u8;

    #[inline]
    fn index(&self, counter: Counter) -> &u8 {
        &self.0[counter as usize]
    }
}

/// The counter of a vector memory instruction, if it has one.
pub(crate) fn vector_memory_counter(inst: &Inst, target: Target) -> Option<Counter> {
    let counter = match inst.opcode.mnemonic(target) {
        "buffer_gl0_inv" | "buffer_gl1_inv" => return None,
        "global_inv" => Counter::Load,
        _ if takes_sampler_path(inst, target) => Counter::Sample,
        _ if inst.written().next().is_some() => Counter::Load,
        _ => Counter::Store,
    };
    Some(counter)
}

fn takes_sampler_path(inst: &Inst, target: Target) -> bool {
    inst.opcode.takes_sampler() || inst.opcode.name() == "image_msaa_load" && target.generation >= Generation::Gfx12
}

//! Turns instructions into words, with the encoder of the target's family.

mod gcn;
mod gfx6;
mod gfx8;
mod rdna;
mod rdna_memory;

use super::Inst;
use super::family::FamilyRules;
use crate::chip::{Family, Target};

impl Inst {
    /// The most words that an instruction takes on `target`.
    #[inline]
    pub fn max_words(target: Target) -> usize {
        FamilyRules::of(target).max_words
    }

    /// How many words its encoding takes.
    #[inline]
    pub fn words(&self, target: Target) -> usize {
        match target.family {
            Family::Gfx6 => gfx6::words(self, target),
            Family::Gfx8 => gfx8::words(self, target),
            _ => rdna::words(self, target),
        }
    }

    /// Appends its encoding, in which a literal comes last. The fields of operands and details that it lacks are 0,
    /// so the words are only meaningful if it passes [`Inst::validate`].
    #[inline]
    pub fn encode(&self, target: Target, out: &mut Vec<u32>) {
        debug_assert!(self.opcode.is_on(target), "{target} has no {}", self.opcode.name());
        match target.family {
            Family::Gfx6 => gfx6::encode(self, target, out),
            Family::Gfx8 => gfx8::encode(self, target, out),
            _ => rdna::encode(self, target, out),
        }
    }
}

//! From allocated code to a code object: branch layout, waits, wait states, encoding, ELF and DWARF.
//!
//! [`Emitter::finish`] runs the passes. The [`Program`] that it returns writes the object, or the listing.

mod alu_delays;
mod branches;
mod clauses;
#[cfg(feature = "disassemble")]
mod disassemble;
mod dwarf;
mod edit;
mod elf;
mod error;
mod float_mode;
mod hard_clauses;
mod hazards;
mod interlocks;
mod kernel;
mod layout;
mod listing;
mod metadata;
mod pairs;
mod pipeline;
mod program;
mod register_set;
mod registers;
mod sources;
mod state;
mod statistics;
mod validate;
mod waits;

#[cfg(feature = "disassemble")]
pub use disassemble::{disassemble, disassemble_raw};
pub use dwarf::Lines;
pub use error::Error;
pub use pipeline::{PipelinePart, pal_object, pipeline_registers};
pub use program::Program;
pub use registers::Registers;
pub use sources::{SourcePosition, Sources};
pub use state::state_registers;
pub use statistics::Statistics;
pub use validate::validate;

use gcnc_machine::target::{Capabilities, Target, WaveSize};
use gcnc_machine::{
    code::Code,
    info::{Abi, MachineFunctionInfo},
};
use {
    alu_delays::DelayInserter, branches::BranchSimplifier, clauses::ClauseBreaker, hard_clauses::ClauseFormer,
    hazards::HazardResolver, interlocks::InterlockInserter, layout::CodeLayout, pairs::Pairer, waits::WaitInserter,
};

/// The passes, with the buffers that they keep between shaders.
#[derive(Debug, Default)]
pub struct Emitter {
    branches: BranchSimplifier,
    waits: WaitInserter,
    clauses: ClauseBreaker,
    hazards: HazardResolver,
    pairs: Pairer,
    interlocks: InterlockInserter,
    hard_clauses: ClauseFormer,
    delays: DelayInserter,
    layout: CodeLayout,
}

impl Emitter {
    /// Makes `code` safe to run and encodes it. It must pass [`validate`].
    pub fn finish<'a>(
        &'a mut self,
        code: &mut Code,
        info: &'a MachineFunctionInfo,
        target: Target,
    ) -> Result<Program<'a>, Error> {
        error::require(!code.blocks.is_empty(), "there is no block")?;
        self.branches.run(code, target);
        float_mode::set_denormal_modes(code, info);
        // Waits end clauses, and both waits and clause breaks count as wait states: hence this order.
        self.waits.run(code, target);
        if target.has(Capabilities::XNACK_ON) {
            self.clauses.run(code);
        }
        if !target.hazards().is_empty() {
            self.hazards.run(code, target);
        }
        // A pair counts as one instruction in the rules of hazards, and the hints count every instruction.
        if target.has(Capabilities::VOPD) && target.wave() == WaveSize::Wave32 {
            self.pairs.run(code, target);
        }
        if interlocks::is_needed(code, target) {
            self.interlocks.run(code, info, target);
        }
        if target.limits.max_clause > 0 {
            self.hard_clauses.run(code, target);
        }
        if target.stalls_vector_unit() {
            self.delays.run(code, target);
        }
        self.layout.run(code, target)?;
        // Mesa's loader pads the code by itself.
        if info.abi != Abi::Mesa3d {
            self.layout.pad_for_prefetch(target);
        }
        let statistics = Statistics::new(&self.layout, code, info, target);
        let registers = Registers::new(&statistics, info, target)?;
        Ok(Program { target, info, text: &self.layout.text, statistics, registers, layout: &self.layout })
    }
}

impl Program<'_> {
    /// The ELF code object, with a DWARF line table if there are `lines`.
    pub fn object(&self, lines: Option<&Lines>) -> Result<Vec<u8>, Error> {
        elf::write(self, lines)
    }

    /// Assembly from which `llvm-mc` makes the same `.text`. With `sources`, comments give the source lines.
    pub fn listing(&self, sources: Option<&Sources>) -> String {
        std::fmt::from_fn(|f| listing::write(f, self, sources)).to_string()
    }
}

//! Proves that physical code does what its machine function says. It shares no analysis with the allocator.
//!
//! It compares the code with the function as selection left it, so dead code removal, spilling, scheduling, assignment
//! and copies are all covered. [`order`] checks that no instruction was lost or crossed what it depends on. [`read`]
//! turns each block into [`Step`]s, decoding the instructions that the allocator added. [`solve`] carries each need for
//! a value in a register backwards, along both graphs, until the value's definition meets it.
//!
//! It trusts [`Inst::shorten`](gcnc_machine::isa::Inst::shorten), which has tests of its own.

mod added;
mod order;
mod read;
mod solve;

use crate::trace::Trace;
use gcnc_machine::{
    code::Code,
    function::{Bank, BlockId, Element, InstId, MachineFunction, Op, VReg},
    isa::{Class, InstError, Modifiers, Opcode, Operand, Reg},
    target::Target,
};
use std::fmt;

/// How the code differs from its function, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("wrong register allocation: {fault}, at {place}")]
pub struct CheckError {
    /// What is wrong.
    pub fault: Fault,
    /// The block, or the number and text of the physical instruction.
    pub place: String,
}

/// What is wrong. Each message says it all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum Fault {
    #[error("{0} is needed later, but is not there")]
    Lost(String),
    #[error("an instruction is missing, repeated or in another block")]
    Missing,
    #[error("an instruction has crossed one that it depends on")]
    Order,
    #[error("the opcode, modifiers or operands are not those of the function")]
    Changed,
    #[error("a constraint on the registers is broken")]
    Constraint,
    #[error("the instruction is not one that the allocator may add")]
    Foreign,
    #[error("EXEC is wrong for it")]
    Exec,
    #[error("a spill lies outside its area")]
    Scratch,
    #[error("the block does not lead where the function says")]
    Exit,
    #[error("{0}")]
    Encoding(InstError),
}

fn require(condition: bool, fault: Fault) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(fault) }
}

/// Something that holds one dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// The register with this index.
    Reg(u16),
    Scc,
    /// Half of the mask by which the allocator last narrowed EXEC.
    Narrowing(u8),
    /// A lane of a whole-wave VGPR.
    Lane(u16, u8),
    /// Each lane's scratch at this offset.
    Scratch(u32),
    /// Lane 0's scratch at this offset, holding an SGPR.
    WaveScratch(u32),
}

impl Place {
    fn of(reg: Reg, dword: u8) -> Self {
        Self::Reg(reg.index() + u16::from(dword))
    }

    /// The bank along whose graph it keeps its contents.
    fn bank(self) -> Bank {
        if matches!(self, Self::Reg(Reg::FIRST_VGPR..) | Self::Scratch(_)) { Bank::Vgpr } else { Bank::Sgpr }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reg(index) => write!(f, "{:?}", Reg::new(*index, 1)),
            other => write!(f, "{other:?}"),
        }
    }
}

/// What one dword is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Symbol {
    Value(VReg, u8),
    Const(u32),
    /// What this instruction set SCC to.
    Scc(InstId),
    /// What this copy found at this dword of its sources, in a fixed or whole-wave register.
    Found(InstId, u8),
    /// Half of EXEC, as the physical instruction with this index saved it.
    Exec(usize, u8),
}

/// What code does to places, for those lanes that it runs in.
#[derive(Clone, Debug)]
enum Step {
    /// The place must hold the symbol.
    Need(Place, Symbol),
    /// The place is overwritten: with the symbol, if it has a name.
    Set(Place, Option<Symbol>),
    Move {
        to: Place,
        from: Place,
    },
    Swap(Place, Place),
    /// From here on, each first symbol is a name for the second, or is undefined.
    Rename(Vec<(Symbol, Option<Symbol>)>),
    /// The copies of a lane exit begin.
    BeginExit,
    /// Whether the steps since the last of these ran only in the lanes that leave.
    WasNarrowed(bool),
    /// Lanes leave for `to`: all, or only some.
    Leave {
        to: BlockId,
        all: bool,
    },
    /// The place is written in lanes that have left for this block.
    Disturb(Place, BlockId),
}

/// Steps, each with the index of its physical instruction.
type Steps = Vec<(Step, usize)>;

/// The steps of a block, and those on each of its wave edges.
#[derive(Default)]
struct BlockSteps {
    body: Steps,
    edges: [Steps; 2],
}

/// All that is checked.
pub(crate) struct Subject<'a> {
    /// The function before allocation.
    pub function: &'a MachineFunction,
    pub code: &'a Code,
    pub trace: &'a Trace,
    pub target: Target,
    /// The scratch of a lane after allocation.
    pub scratch_bytes: u32,
}

impl Subject<'_> {
    /// Runs all the checks.
    pub fn check(&self) -> Result<(), CheckError> {
        for (index, inst) in self.code.insts.iter().enumerate() {
            inst.validate(self.target).map_err(|error| self.error_at(index, Fault::Encoding(error)))?;
        }
        let contexts = order::check(self)?;
        let symbols = Symbols::new(self.function);
        solve::solve(self, &symbols, &read::read(self, &symbols, &contexts)?)
    }

    fn error_at(&self, index: usize, fault: Fault) -> CheckError {
        let text = self.code.insts.get(index).map_or("the end".into(), |inst| inst.display(self.target).to_string());
        CheckError { fault, place: format!("instruction {index}: {text}") }
    }

    /// The part of the trace that belongs to `block`.
    fn traced(&self, block: BlockId) -> &[crate::trace::Traced] {
        let ends = &self.trace.block_ends;
        &self.trace.insts[block.index().checked_sub(1).map_or(0, |before| ends[before])..ends[block.index()]]
    }
}

fn error_in(block: BlockId, fault: Fault) -> CheckError {
    CheckError { fault, place: block.to_string() }
}

/// Names the dwords of parts. A value that is only a constant goes by the constant, since it may be made again.
struct Symbols {
    constants: Vec<Option<Element>>,
}

impl Symbols {
    fn new(function: &MachineFunction) -> Self {
        let mut constants = vec![None; function.classes.len()];
        for inst in function.insts.iter().filter(|inst| inst.modifiers == Modifiers::NONE) {
            if let Op::Copy | Op::Machine(Opcode::s_mov_b32 | Opcode::s_mov_b64 | Opcode::v_mov_b32) = inst.op
                && let ([result], [source]) = (function.results(inst), function.operands(inst))
                && let (Element::Value(value), Element::Const(_) | Element::Const64(_)) = (result.part, source.part)
                && result.dwords == source.dwords
            {
                constants[value.index()] = Some(source.part);
            }
        }
        Self { constants }
    }

    fn is_constant(&self, part: Element) -> bool {
        part.value().is_some_and(|value| self.constants[value.index()].is_some())
    }

    /// `None` if the part is undefined, or is a register.
    fn of(&self, part: Element, dword: u8) -> Option<Symbol> {
        match part.value().and_then(|value| self.constants[value.index()]).unwrap_or(part) {
            Element::Value(value) => Some(Symbol::Value(value, dword)),
            Element::Const(bits) => Some(Symbol::Const(bits)),
            Element::Const64(inline) => constant_dword(Operand::Inline(inline), 2, dword),
            Element::Fixed(operand) => constant_dword(operand, 1, dword),
            Element::Hole(_) | Element::Linear(_) => None,
        }
    }
}

/// One dword of `operand`, if that is a constant, read as `dwords`.
fn constant_dword(operand: Operand, dwords: u8, dword: u8) -> Option<Symbol> {
    let bits = operand.constant_bits(if dwords == 2 { Class::B64 } else { Class::B32 })?;
    Some(Symbol::Const((bits >> (32 * dword)) as u32))
}

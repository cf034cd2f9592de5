//! What the device reports when code would fail on a real chip, or would work there only by luck.

use crate::memory::MapError;
use crate::rings::RingKind;
use gcnc_machine::info::{HardwareStage, Stage};
use gcnc_machine::isa::Reg;
use gcnc_machine::target::Target;
use std::fmt;
use thiserror::Error;

/// Why the device stopped.
#[derive(Debug, Error)]
pub enum DeviceError {
    /// The state does not let a wave start.
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// A wave broke a rule.
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
    /// The waves of a group did not leave what the next stage needs.
    #[error("the group of {wave}: {problem}")]
    Group {
        /// Its first wave.
        wave: WaveId,
        /// What is wrong.
        problem: String,
    },
    /// Memory could not be mapped.
    #[error(transparent)]
    Map(#[from] MapError),
    /// The work in all is past [`Limits::instructions`](crate::Limits::instructions).
    #[error("the work in all is past the limit of {0} instructions")]
    TooManyInstructions(u64),
    /// The trace could not be written.
    #[error("cannot write the trace: {0}")]
    Trace(#[source] std::io::Error),
}

/// State with which the hardware would hang, or never start.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[allow(missing_docs)]
pub enum LaunchError {
    #[error("{asked} user SGPRs are asked for, but the hardware loads at most {available}")]
    TooManyUserSgprs { asked: u32, available: u32 },
    #[error("the driver gives {given} user SGPRs, but PGM_RSRC2 loads {loaded}")]
    UserSgprCount { given: usize, loaded: usize },
    #[error("the hardware fills {filled} {file}, but only {declared} are declared")]
    InputsNotDeclared { file: &'static str, filled: usize, declared: usize },
    #[error("{asked} bytes of LDS are asked for, but the chip has {available}")]
    TooMuchLds { asked: u32, available: u32 },
    #[error("a group's waves ask for {asked} bytes of scratch, but the simulator has {available}")]
    TooMuchScratch { asked: u64, available: u64 },
    #[error("a work group of {0:?} lanes is not within 1 to 1024")]
    GroupSize([u32; 3]),
    #[error("a work group of {waves} waves with {vgprs} VGPRs and {sgprs} SGPRs does not fit a compute unit")]
    GroupDoesNotFit { waves: u32, vgprs: u32, sgprs: u32 },
    #[error("this chip initialises SGPRs wrongly unless 96 are declared, not {0}")]
    SgprInitBug(u32),
    #[error("this chip initialises a wave of 32 wrongly unless it has 16 user and system SGPRs, not {0}")]
    UserSgprInitBug(u32),
    #[error("the chip fetches {0} bytes beyond the last instruction, which s_code_end must fill")]
    MissingCodeEnd(u32),
    #[error("SPI_PS_INPUT_ENA {ena:#x} with SPI_PS_INPUT_ADDR {addr:#x} would hang the chip")]
    PixelInputs { addr: u32, ena: u32 },
    #[error("{0}")]
    GraphicsState(&'static str),
    #[error("{ring} has {size} bytes, but one group needs {needed}")]
    RingTooSmall { ring: RingKind, needed: u64, size: u64 },
    #[error("the launch is past the limit of {} waves", crate::limits::MAX_WAVES)]
    TooManyWaves,
    #[error("the simulator lacks {0}")]
    Unsupported(&'static str),
    #[error("no code is mapped at {0:#x}")]
    UnmappedProgram(u64),
    #[error("the entry point at {0:#x} is not a multiple of 256")]
    MisalignedProgram(u64),
    #[error("no attachment is mapped at {0:#x}")]
    UnmappedAttachment(u64),
    #[error("cannot apply a relocation of type {kind} against {symbol:?}")]
    Relocation { kind: u32, symbol: String },
    #[error("the code is for {code}, but the device is a {device}")]
    WrongTarget { code: Target, device: Target },
}

/// A wave of a dispatch or a draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WaveId {
    /// The stage that it runs; the last one, if it runs two.
    pub stage: Stage,
    /// Where it runs.
    pub hardware_stage: HardwareStage,
    /// Its place among that stage's waves, from 0.
    pub number: u64,
    /// The work group of a compute wave.
    pub group: Option<[u32; 3]>,
}

/// What faults and traces call the waves of a copy shader.
pub(crate) const COPY_STAGE_NAME: &str = "copy";

impl WaveId {
    pub(crate) fn stage_name(self) -> &'static str {
        let is_copy = (self.stage, self.hardware_stage) == (Stage::Geometry, HardwareStage::Vs);
        if is_copy { COPY_STAGE_NAME } else { stage_name(self.stage) }
    }
}

impl fmt::Display for WaveId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} wave {}", self.stage_name(), self.number)?;
        self.group.map_or(Ok(()), |[x, y, z]| write!(f, " (group {x}, {y}, {z})"))
    }
}

pub(crate) fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "vertex",
        Stage::TessControl => "tess_control",
        Stage::TessEvaluation => "tess_evaluation",
        Stage::Geometry => "geometry",
        Stage::Fragment => "fragment",
        _ => "compute",
    }
}

/// A broken rule, and where it was broken.
#[derive(Clone, Debug, PartialEq, Error)]
pub struct Fault {
    /// The wave.
    pub wave: WaveId,
    /// The lane, unless the fault is the whole wave's.
    pub lane: Option<u32>,
    /// The instruction's address, as a listing of the object has it.
    pub address: usize,
    /// The instruction, disassembled.
    pub instruction: String,
    /// Its file and line in the source, if the object tells.
    pub line: Option<String>,
    /// What is wrong.
    pub cause: Cause,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, ", self.wave)?;
        match self.lane {
            Some(lane) => write!(f, "lane {lane}")?,
            None => write!(f, "all lanes")?,
        }
        write!(f, ", at {:#x} `{}`", self.address, self.instruction)?;
        if let Some(line) = &self.line {
            write!(f, " ({line})")?;
        }
        write!(f, ": {}", self.cause)
    }
}

/// A rule that an instruction broke. `docs/simulator.md` explains each.
#[derive(Clone, Debug, PartialEq, Error)]
#[allow(missing_docs)]
pub enum Cause {
    #[error("this is no valid instruction: {0}")]
    Invalid(String),
    #[error("the simulator lacks {0}")]
    Unsupported(&'static str),
    #[error("execution leaves the code")]
    LeavesCode,
    #[error("the wave is past its budget of {0} instructions; is this an endless loop?")]
    Budget(u64),
    #[error("{needed} {file} are needed, but only {declared} are declared")]
    UndeclaredRegister { file: &'static str, needed: usize, declared: usize },
    #[error("{register:?} is used before a wait on {counter} covers the instruction at {since:#x}")]
    MissingWait { register: Reg, counter: &'static str, since: usize },
    #[error("{rule} needs {needed} wait states after the instruction at {since:#x}, but has {found}")]
    MissingWaitState { rule: &'static str, needed: u32, found: u32, since: usize },
    #[error("{rule} needs {cure} after the instruction at {since:#x}")]
    Hazard { rule: &'static str, cure: &'static str, since: usize },
    #[error("the clause that starts at {since:#x} {problem}")]
    Clause { problem: &'static str, since: usize },
    #[error("the wave has freed its VGPRs")]
    FreedVgprs,
    #[error("with xnack, this run of memory instructions cannot be replayed")]
    UnreplayableClause,
    #[error("with xnack, a load that overwrites its own address or descriptor cannot be replayed")]
    UnreplayableLoad,
    #[error("under HSA this chip reaches a buffer only through a descriptor with ATC set")]
    MissingAtc,
    #[error("the never-written contents of {register:?} reach {sink}")]
    Undefined { register: Reg, sink: &'static str },
    #[error("the never-written contents of a register decide a branch")]
    UndefinedBranch,
    #[error("an undefined value reaches {sink}; the last was taken from {what}, {taken}")]
    UndefinedInSource { sink: &'static str, what: &'static str, taken: String },
    #[error(
        "this is a race on {space} address {address:#x}, which wave {wave} {action} {other} with no barrier or atomic between"
    )]
    Race { space: &'static str, address: u64, wave: u64, action: &'static str, other: String },
    #[error(
        "the vector cache may hide what wave {wave}, {place}, wrote to {address:#x} {writer}; the load has {missing}, and follows no invalidation"
    )]
    StaleVectorLoad { address: u64, wave: u64, place: &'static str, writer: String, missing: &'static str },
    #[error("address {address:#x} is not mapped")]
    Unmapped { address: u64 },
    #[error("address {address:#x} is not a multiple of {alignment}")]
    Misaligned { address: u64, alignment: u64 },
    #[error("{space} address {address:#x} is beyond the {declared} bytes declared")]
    BeyondDeclared { space: &'static str, address: u64, declared: usize },
    #[error("LDS address {address:#x} is beyond the limit {limit:#x} in M0")]
    BeyondM0 { address: u32, limit: u32 },
    #[error("the scratch at {address:#x} belongs to another lane")]
    ForeignScratch { address: u64 },
    #[error("a vector store changed the bytes at {address:#x}, which the scalar cache does not see")]
    StaleScalarLoad { address: u64 },
    #[error("an LDS access is still outstanding at the barrier")]
    LdsAccessAtBarrier,
    #[error("another wave stored to {address:#x} and did not wait for that before the barrier")]
    StoreAtBarrier { address: u64 },
    #[error("another wave loaded from {address:#x} and did not wait for that before the barrier")]
    LoadAtBarrier { address: u64 },
    #[error("{0}")]
    SplitBarrier(&'static str),
    #[error("a helper lane, or one that was never live, writes to memory")]
    HelperWrites,
    #[error("the descriptor is swizzled, but the access has no index")]
    UnindexedSwizzle,
    #[error("the {0} descriptor is not valid")]
    BadDescriptor(&'static str),
    #[error("{0}")]
    Image(&'static str),
    #[error("{0}")]
    Interpolation(&'static str),
    #[error("{0}")]
    Export(&'static str),
    #[error("{0}")]
    Message(&'static str),
    #[error("this stage has no part of {0} that it may use so")]
    RingNotGiven(RingKind),
    #[error("offset {offset:#x} in {ring} is outside the part from {start:#x} to {end:#x} that the wave was given")]
    OutsideRingPart { ring: RingKind, offset: u64, start: u64, end: u64 },
    #[error("a load from {0} may find an old copy in the vector cache")]
    CachedRingLoad(RingKind),
    #[error("on this chip, {0}")]
    HardwareBug(&'static str),
}

/// A fault before its place is known.
#[derive(Debug)]
pub(crate) struct Stop {
    pub lane: Option<u32>,
    pub cause: Cause,
}

/// What a part of an instruction gives. The box keeps the usual outcome small.
pub(crate) type Flow<T = ()> = Result<T, Box<Stop>>;

impl Cause {
    #[cold]
    pub(crate) fn in_lane(self, lane: usize) -> Box<Stop> {
        Box::new(Stop { lane: Some(lane as u32), cause: self })
    }
}

impl From<Cause> for Box<Stop> {
    #[cold]
    fn from(cause: Cause) -> Self {
        Self::new(Stop { lane: None, cause })
    }
}

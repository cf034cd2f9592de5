//! Why a module could not be read.

use spirv::Op;
use std::fmt;

/// Why a module could not be read, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// How many words precede the instruction at fault; 0 if the fault is in the header or the module as a whole.
    pub offset: usize,
    /// That instruction's opcode.
    pub opcode: Option<u16>,
    /// What is wrong.
    pub cause: Cause,
}

/// What is wrong with a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It breaks a rule of SPIR-V or of Vulkan.
    #[error("invalid SPIR-V: {0}")]
    Invalid(String),
    /// It needs a feature that gcnc lacks.
    #[error("not supported: {0}")]
    Unsupported(String),
    /// It has more of something than a stated limit.
    #[error("past the limit of {1} {0}")]
    Limit(&'static str, usize),
    /// The options do not pick one entry point.
    #[error("{0}")]
    EntryPoint(String),
    /// An invariant of the reader does not hold.
    #[error("internal error: {0}")]
    Internal(&'static str),
}

/// A result whose error has no place yet. The box keeps it small.
pub(crate) type Result<T> = std::result::Result<T, Box<Cause>>;

impl Error {
    pub(crate) fn of_module(cause: Cause) -> Self {
        Self { offset: 0, opcode: None, cause }
    }

    pub(crate) fn at(words: &[u32], offset: usize, cause: Cause) -> Self {
        Self { offset, opcode: words.get(offset).filter(|_| offset != 0).map(|&word| word as u16), cause }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.opcode.map(|opcode| (opcode, Op::from_u32(opcode.into()))) {
            Some((_, Some(op))) => write!(f, "word {} ({}): ", self.offset, name_of(op))?,
            Some((opcode, None)) => write!(f, "word {} (opcode {opcode}): ", self.offset)?,
            None if self.offset != 0 => write!(f, "word {}: ", self.offset)?,
            None => {}
        }
        self.cause.fmt(f)
    }
}

/// An opcode's name. Each other place that formatted one would get its own copy of all the names.
#[inline(never)]
pub(crate) fn name_of(op: Op) -> String {
    format!("Op{op:?}")
}

#[cold]
#[inline(never)]
pub(crate) fn described(cause: fn(String) -> Cause, text: fmt::Arguments) -> Box<Cause> {
    Box::new(cause(text.to_string()))
}

/// An error unless `count` is within the limit.
#[inline(always)]
pub(crate) fn check_limit(count: usize, limit: usize, what: &'static str) -> Result<()> {
    if count <= limit { Ok(()) } else { Err(past_limit(limit, what)) }
}

#[cold]
#[inline(never)]
pub(crate) fn past_limit(limit: usize, what: &'static str) -> Box<Cause> {
    Box::new(Cause::Limit(what, limit))
}

/// Returns [`Cause::Invalid`].
macro_rules! invalid {
    ($($text:tt)*) => { return Err($crate::error::described($crate::Cause::Invalid, format_args!($($text)*))) };
}

/// Returns [`Cause::Unsupported`].
macro_rules! unsupported {
    ($($text:tt)*) => { return Err($crate::error::described($crate::Cause::Unsupported, format_args!($($text)*))) };
}

/// Returns [`Cause::Internal`].
macro_rules! internal {
    ($problem:literal) => {
        return Err(Box::new($crate::Cause::Internal($problem)))
    };
}

/// Returns [`Cause::Invalid`] unless a condition holds.
macro_rules! require {
    ($condition:expr, $($text:tt)*) => {
        if !$condition {
            $crate::error::invalid!($($text)*);
        }
    };
}

pub(crate) use {internal, invalid, require, unsupported};

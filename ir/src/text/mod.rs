//! The text form, which `docs/ir.md` describes.
//!
//! It is a stored format: every later release reads what this one prints. Words may be added within a version, but
//! none may go or change its meaning.

mod body;
mod constants;
mod operations;
mod parse;
mod parser;
mod print;
mod scanner;
mod stages;
mod words;

pub use parse::parse;
pub use print::{print, print_instruction};

/// The first word of the text form.
pub const MAGIC: &str = "gcnc-ir";

/// The version that is printed, and the newest that is read.
pub const VERSION: u32 = 1;

/// The subgroup size of a text that declares none.
const IMPLIED_SUBGROUP_SIZE: u32 = 64;

/// Why a text is not a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct ParseError {
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// What is wrong there.
    pub message: String,
}

//! Turns words back into instructions, with the decoder of the target's family.
//!
//! Any words give an instruction or an error. An instruction's registers all exist, but it may break other rules:
//! see [`Inst::validate`]. Fields that an opcode does not use are ignored.

mod decoder;
mod gcn;
mod gfx6;
mod gfx8;
mod opcodes;
mod rdna;
mod rdna_memory;

use super::{Inst, Opcode};
use crate::chip::{Family, Target};
use decoder::Decoder;

/// Why some words are not an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The words end too soon.
    #[error("the code ends inside an instruction")]
    Truncated,
    /// The first word has no known format or opcode.
    #[error("{0:#010x} starts no known instruction")]
    Unknown(u32),
    /// A field has a value without a meaning.
    #[error("{} has a field with a reserved value", .0.name())]
    ReservedField(Opcode),
}

/// The instruction at the start of `words`, and how many of them it takes.
///
/// Before RDNA the encoding does not hold the length of an image address; it comes out as [`Opcode::min_image_address`].
pub fn decode(words: &[u32], target: Target) -> Result<(Inst, usize), DecodeError> {
    let &first = words.first().ok_or(DecodeError::Truncated)?;
    let identified = match target.family {
        Family::Gfx6 => gfx6::identify(first),
        Family::Gfx8 => gfx8::identify(first),
        _ => rdna::identify(first, words.get(1).copied().unwrap_or(0), target),
    };
    let (format, number) = identified.ok_or(DecodeError::Unknown(first))?;
    let opcode = opcodes::find(format, number as u16, target).ok_or(DecodeError::Unknown(first))?;
    let mut decoder = Decoder::new(words, opcode, target);
    let fields = match target.family {
        Family::Gfx6 => gfx6::read(&mut decoder, format),
        Family::Gfx8 => gfx8::read(&mut decoder, format),
        _ => rdna::read(&mut decoder, format),
    };
    let inst = fields.and_then(|()| decoder.finish());
    if decoder.length > words.len() {
        return Err(DecodeError::Truncated);
    }
    Ok((inst.ok_or(DecodeError::ReservedField(opcode))?, decoder.length))
}

//! Answers queries about an image from its descriptor, which the scalar unit reads without a wait for the texture unit.

use super::Lower;
use gcnc_ir::{Dim, Texture, TextureFlags, TextureMode, TextureOperands, Value};
use gcnc_machine::target::Capabilities;

/// Some bits of a descriptor.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub word: u8,
    pub first: u32,
    pub width: u32,
}

impl Field {
    pub const fn new(word: u8, first: u32, width: u32) -> Self {
        Self { word, first, width }
    }
}

const BUFFER_STRIDE: Field = Field::new(1, 16, 14);
const EXTENTS: [Field; 3] = [Field::new(2, 0, 14), Field::new(2, 14, 14), Field::new(4, 0, 13)];
const BASE_LEVEL: Field = Field::new(3, 12, 4);
const LAST_LEVEL: Field = Field::new(3, 16, 4);
const BASE_LAYER: Field = Field::new(5, 0, 13);
const LAST_LAYER: Field = Field::new(5, 13, 13);

impl Lower<'_> {
    /// Replaces each word that is taken from the query.
    pub(super) fn replace_query(&mut self, query: Value, texture: Texture, operands: &TextureOperands) {
        self.replace_words(query, |lower, index| lower.answer(texture, operands, index.into()));
    }

    fn answer(&mut self, texture: Texture, operands: &TextureOperands, index: usize) -> Value {
        let image = operands.image;
        let axes = if texture.dim == Dim::Cube { 2 } else { texture.axes() };
        match (texture.mode, index) {
            (TextureMode::Levels, 0) => {
                ir!(self (IAdd (ISub {self.field(image, LAST_LEVEL)} {self.field(image, BASE_LEVEL)}) 1))
            }
            (TextureMode::Samples, 0) if texture.flags.contains(TextureFlags::MULTISAMPLED) => {
                ir!(self (Shl 1 {self.field(image, LAST_LEVEL)}))
            }
            (TextureMode::Size, 0) if texture.dim == Dim::Buffer => {
                let records = self.descriptor_word(image, 2);
                let counts_bytes = self.has(Capabilities::BUFFER_SIZE_IN_BYTES);
                if counts_bytes { ir!(self (UDiv records {self.field(image, BUFFER_STRIDE)})) } else { records }
            }
            (TextureMode::Size, _) if index < axes => self.extent(image, index, operands.level),
            (TextureMode::Size, _) if index == axes && texture.flags.contains(TextureFlags::ARRAYED) => {
                let last = self
                    .field(image, if self.has(Capabilities::DEPTH_IS_LAST_LAYER) { EXTENTS[2] } else { LAST_LAYER });
                let layers = ir!(self (IAdd (ISub last {self.field(image, BASE_LAYER)}) 1));
                if texture.dim == Dim::Cube { ir!(self (UDiv layers 6)) } else { layers }
            }
            _ => ir!(self 1),
        }
    }

    /// The size along an axis at a level. A multisampled image has none.
    pub(super) fn extent(&mut self, image: Value, axis: usize, level: Option<Value>) -> Value {
        let whole = ir!(self (IAdd {self.field(image, EXTENTS[axis])} 1));
        level.map_or(whole, |level| ir!(self (UMax (LShr whole (IAdd {self.field(image, BASE_LEVEL)} level)) 1)))
    }

    pub(super) fn field(&mut self, handle: Value, Field { word, first, width }: Field) -> Value {
        ir!(self (UBfe {self.descriptor_word(handle, word)} first width))
    }
}

//! Answers queries about an image from its descriptor, which the scalar unit reads without a wait for the texture unit.

use super::context::Lower;
use gcnc_ir::{Dim, Texture, TextureFlags, TextureMode, TextureOperands, Value};
use gcnc_machine::target::{Capabilities, DescriptorField};

const CUBE_FACES: u32 = 6;

impl Lower<'_> {
    /// Replaces each word that is taken from the query.
    pub(super) fn replace_query(&mut self, query: Value, texture: Texture, operands: &TextureOperands) {
        self.replace_words(query, |lower, index| lower.answer(texture, operands, index.into()));
    }

    fn answer(&mut self, texture: Texture, operands: &TextureOperands, index: usize) -> Value {
        let (image, layout, buffer) =
            (operands.image, &self.target.descriptors().image, &self.target.descriptors().buffer);
        let axes = if texture.dim == Dim::Cube { 2 } else { texture.axes() };
        match (texture.mode, index) {
            (TextureMode::Levels, 0) => {
                ir!(self (IAdd (ISub {self.field(image, layout.last_level)} {self.field(image, layout.base_level)}) 1))
            }
            (TextureMode::Samples, 0) if texture.flags.contains(TextureFlags::MULTISAMPLED) => {
                ir!(self (Shl 1 {self.field(image, layout.last_level)}))
            }
            (TextureMode::Size, 0) if texture.dim == Dim::Buffer => {
                let records = self.descriptor_word(image, buffer.num_records.word);
                let counts_bytes = self.has(Capabilities::BUFFER_SIZE_IN_BYTES);
                if counts_bytes { ir!(self (UDiv records {self.field(image, buffer.stride)})) } else { records }
            }
            (TextureMode::Size, _) if index < axes => self.extent(image, index, operands.level),
            (TextureMode::Size, _) if index == axes && texture.flags.contains(TextureFlags::ARRAYED) => {
                let last = self.field(image, layout.last_layer);
                let layers = ir!(self (IAdd (ISub last {self.field(image, layout.base_layer)}) 1));
                if texture.dim == Dim::Cube { ir!(self (UDiv layers CUBE_FACES)) } else { layers }
            }
            _ => ir!(self 1),
        }
    }

    /// The size along an axis at a level. A multisampled image has none.
    pub(super) fn extent(&mut self, image: Value, axis: usize, level: Option<Value>) -> Value {
        let layout = &self.target.descriptors().image;
        let mut last = self.field(image, layout.extents[axis]);
        if let Some(low) = layout.width_low.filter(|_| axis == 0) {
            last = ir!(self (IAdd (Shl last {low.width}) {self.field(image, low)}));
        }
        let whole = ir!(self (IAdd last 1));
        level.map_or(whole, |level| ir!(self (UMax (LShr whole (IAdd {self.field(image, layout.base_level)} level)) 1)))
    }

    pub(super) fn field(&mut self, handle: Value, DescriptorField { word, shift, width }: DescriptorField) -> Value {
        ir!(self (UBfe {self.descriptor_word(handle, word)} shift width))
    }
}

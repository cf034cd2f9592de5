//! Gathers from integer images, which gfx6 to gfx8 place as a nearest filter would: half a texel off.
//!
//! The coordinates are moved back by that much. That does not work for a cube of four 8-bit channels, so selection
//! describes such a cube as one of scaled numbers, which is not affected, and its texels are converted back here.

use super::context::Lower;
use gcnc_ir::{BuildError, Dim, Op, Texture, TextureFlags, TextureOperands, Type, Value};

impl Lower<'_> {
    pub(super) fn move_back_half_a_texel(&mut self, texture: Texture, operands: &mut TextureOperands) {
        // How large a texel is depends on the level, which the sampler may yet change.
        if operands.level.is_some() {
            let what = "a gather of integers with a bias or a level, before gfx9";
            return self.builder.fail(BuildError::Unsupported(what));
        }
        let (image, level) = (operands.image, ir!(self 0));
        // Only a plain 2D image can have an unnormalized sampler.
        let sampler =
            operands.sampler.filter(|_| texture.dim == Dim::D2 && !texture.flags.contains(TextureFlags::ARRAYED));
        for (axis, coordinate) in operands.coordinates[..2].iter_mut().enumerate() {
            let mut size = self.extent(image, axis, Some(level));
            if let Some(sampler) = sampler {
                size = ir!(self (Select (IEq {self.field(sampler, self.target.descriptors().sampler.unnormalized)} 0) size 1));
            }
            let moved = ir!(self (FAdd {*coordinate} (FMul (FRcp (UToF:F32 size)) {-0.5f32})));
            *coordinate = match texture.dim {
                Dim::Cube => ir!(self (Select {self.has_byte_channels(image)} {*coordinate} moved)),
                _ => moved,
            };
        }
    }

    /// Gives the users of `gather` the integers among the texels that `lowered` takes from `cube`.
    pub(super) fn unscale_cube_texels(&mut self, gather: Value, lowered: Value, cube: Value) {
        let is_scaled = self.has_byte_channels(cube);
        self.replace_words(gather, |lower, index| {
            let texel = lower.builder.instruction(Op::Extract(index), Type::I32, &[lowered]);
            // Beyond a corner of the cube lies the mean of three texels, which need not be whole.
            ir!(lower (Select is_scaled (FToS:I32 (FRound (Bitcast:F32 texel))) texel))
        });
    }

    fn has_byte_channels(&mut self, image: Value) -> Value {
        let layout = &self.target.descriptors().image;
        ir!(self (IEq {self.field(image, layout.data_format)} {layout.format_8_8_8_8}))
    }
}

//! Turns a texture operation into an image instruction's address words, in the hardware's order.

use super::context::Lower;
use crate::opcodes::{self, has_integer_gather_bug};
use gcnc_ir::{Alu, BuildError, Dim, Op, Texture, TextureFlags, TextureMode, TextureOperands, Type, Value};
use gcnc_machine::target::{Capabilities, Errata};
use smallvec::SmallVec;

impl Lower<'_> {
    pub(super) fn texture(&mut self, value: Value, mut texture: Texture, list: &[Value]) -> Option<Value> {
        let mut operands = texture.name_operands(list);
        if matches!(texture.mode, TextureMode::Size | TextureMode::Levels | TextureMode::Samples) {
            self.replace_query(value, texture, &operands);
            return None;
        }
        self.choose_level(&mut texture, &mut operands);
        if texture.has_sampler() {
            self.prepare_sample(&mut texture, &mut operands);
        } else {
            for (coordinate, offset) in operands.coordinates.iter_mut().zip(operands.offset.drain(..)) {
                *coordinate = ir!(self (IAdd {*coordinate} offset));
            }
            texture.flags -= TextureFlags::OFFSET;
        }
        if texture.dim == Dim::D1 && self.has(Capabilities::IMAGE_1D_AS_2D) {
            operands.coordinates.insert(1, if texture.has_sampler() { ir!(self 0.5f32) } else { ir!(self 0) });
            if let [along_x, along_y] = operands.gradients[..] {
                operands.gradients = [along_x, ir!(self 0.0f32), along_y, ir!(self 0.0f32)][..].into();
            }
        }
        let mut words: SmallVec<[Value; 20]> = SmallVec::new();
        words.push(operands.image);
        words.extend(operands.sampler);
        if operands.offset.iter().all(|&offset| self.function().constant(offset) == Some(0)) {
            texture.flags -= TextureFlags::OFFSET;
        } else {
            let mut packed = ir!(self 0);
            for (axis, &offset) in (0..).zip(&operands.offset) {
                packed = ir!(self (Or packed (Shl (And offset 0x3F) {8 * axis})));
            }
            words.push(packed);
        }
        if matches!(texture.mode, TextureMode::Gather(_))
            && opcodes::image(texture).is_some_and(|it| !it.is_on(self.target))
        {
            // How far an offset moves the coordinates depends on the level, which the sampler may yet change.
            self.builder.fail(BuildError::Unsupported("a gather with an offset and a bias or a level, from gfx11 on"));
        }
        words.extend(operands.level.take_if(|_| texture.has_implicit_derivatives()));
        words.extend(operands.reference);
        words.extend_from_slice(&operands.gradients);
        words.extend_from_slice(&operands.coordinates);
        words.extend(operands.level.or(operands.min_lod));
        words.extend_from_slice(&operands.data);
        let lowered = self.builder.instruction(Op::Image(texture), self.ty(value), &words);
        if texture.mode == TextureMode::QueryLod {
            self.mend_level_of_detail(value, lowered, &operands.coordinates);
        } else if texture.dim == Dim::Cube && has_integer_gather_bug(texture, self.target) {
            self.unscale_cube_texels(value, lowered, operands.image);
        }
        Some(lowered)
    }

    /// Level 0 has shorter instructions, and only a wave of quads can choose another by itself.
    fn choose_level(&mut self, texture: &mut Texture, operands: &mut TextureOperands) {
        let is_zero = operands.level.is_some_and(|level| self.function().constant(level) == Some(0));
        let is_biased = texture.flags.contains(TextureFlags::BIAS);
        match texture.mode {
            TextureMode::Plain | TextureMode::Bias if !self.has_quads => {
                (texture.mode, operands.level) = (TextureMode::Lod, operands.min_lod.take());
                texture.flags -= TextureFlags::MIN_LOD;
            }
            TextureMode::Gather(_) if is_biased && !self.has_quads || !is_biased && is_zero => {
                operands.level = None;
                texture.flags -= TextureFlags::BIAS | TextureFlags::LEVEL;
            }
            TextureMode::Bias if is_zero => (texture.mode, operands.level) = (TextureMode::Plain, None),
            TextureMode::Lod | TextureMode::Fetch if is_zero && !texture.flags.contains(TextureFlags::MULTISAMPLED) => {
                operands.level = None;
            }
            _ => {}
        }
        let has_no_level = matches!(texture.mode, TextureMode::Lod | TextureMode::Fetch) && operands.level.is_none();
        texture.flags.set(TextureFlags::LEVEL_ZERO, has_no_level);
    }

    fn prepare_sample(&mut self, texture: &mut Texture, operands: &mut TextureOperands) {
        let axes = texture.axes();
        if let Some(projector) = operands.projector.take() {
            for divided in operands.coordinates[..axes].iter_mut().chain(&mut operands.reference) {
                *divided = ir!(self (FMul {*divided} (FRcp projector)));
            }
            texture.flags -= TextureFlags::PROJECTOR;
        }
        if let Some(layer) = operands.coordinates.get_mut(axes) {
            *layer = ir!(self (FRound {*layer}));
        }
        if texture.dim == Dim::Cube {
            self.project_onto_face(operands);
        }
        if has_integer_gather_bug(*texture, self.target) {
            self.move_back_half_a_texel(*texture, operands);
        }
    }

    /// Replaces each word that is taken from `tuple` by what `word` builds for its index.
    pub(super) fn replace_words(&mut self, tuple: Value, mut word: impl FnMut(&mut Self, u8) -> Value) {
        let users: SmallVec<[Value; 4]> = self.function().users(tuple).collect();
        for user in users {
            let Op::Extract(index) = self.function().op(user) else { continue };
            let replacement = word(self, index);
            let replacement = self.convert(Alu::Bitcast, self.ty(user), replacement);
            self.builder.function_mut().replace_all_uses_with(user, replacement);
        }
    }

    /// Where no coordinate changes across the quad, the level of detail is minus infinity, and the hardware's is not
    /// reliable. The users of `query` get the least float there, and otherwise what `lowered` gives.
    fn mend_level_of_detail(&mut self, query: Value, lowered: Value, coordinates: &[Value]) {
        const TOP_LEFT_RIGHT_AND_BELOW: [u8; 3] = [0b00_00_00_00, 0b01_01_01_01, 0b10_10_10_10];
        let mut is_constant = ir!(self true);
        for &coordinate in coordinates {
            if self.function().constant(coordinate).is_none() {
                let [origin, right, below] = TOP_LEFT_RIGHT_AND_BELOW
                    .map(|lanes| self.builder.instruction(Op::QuadShuffle(lanes), Type::F32, &[coordinate]));
                is_constant = ir!(self (And is_constant (And (FEq origin right) (FEq origin below))));
            }
        }
        self.replace_words(query, |lower, index| {
            let word = lower.builder.instruction(Op::Extract(index), Type::F32, &[lowered]);
            if index == 1 { ir!(lower (Select is_constant {f32::MIN} word)) } else { word }
        });
    }

    /// Replaces a direction by s and t from 1 to 2, and the face with 8 for each layer.
    fn project_onto_face(&mut self, operands: &mut TextureOperands) {
        let [x, y, z] = [0, 1, 2].map(|axis| operands.coordinates[axis]);
        let (face, major) = (ir!(self (CubeFace x y z)), ir!(self (CubeMajor x y z)));
        let scale = ir!(self (FRcp (FAbs major)));
        let (s, t) = (ir!(self (FMul (CubeS x y z) scale)), ir!(self (FMul (CubeT x y z) scale)));
        let mut gradients = SmallVec::new();
        for &[dx, dy, dz] in operands.gradients.as_chunks().0 {
            let (is_x, is_z) = (ir!(self (FLt face 2.0f32)), ir!(self (FLe 4.0f32 face)));
            let sign = ir!(self (Select (FLt major 0.0f32) {-1.0f32} 1.0f32));
            let ds = ir!(self (Select (Or is_x is_z) (FMul (Select is_x (FNeg dz) dx) sign) dx));
            let dt = ir!(self (Select (Or is_x is_z) (FNeg dy) (FMul dz sign)));
            let growth = ir!(self (FMul (Select is_x dx (Select is_z dz dy)) (FMul sign 2.0f32)));
            for (change, position) in [(ds, s), (dt, t)] {
                gradients.push(ir!(self (FMul (FAdd change (FNeg (FMul position growth))) scale)));
            }
        }
        operands.gradients = gradients;
        let slice = operands.coordinates.get(3).map_or(face, |&(mut layer)| {
            if self.has(Errata::CUBE_LAYER_CLAMP) {
                layer = ir!(self (FMax layer 0.0f32));
            }
            ir!(self (FAdd (FMul layer 8.0f32) face))
        });
        operands.coordinates = [ir!(self (FAdd s 1.5f32)), ir!(self (FAdd t 1.5f32)), slice][..].into();
    }
}

//! Image operations, which need lists of neighbouring registers.

use super::{Generator, Term, TermDivergence};
use crate::world::IMAGE_SIDE;
use gcnc_ir::Alu::*;
use gcnc_ir::{AtomicOp, Dim, Op, ResourceId, Stage, Texture, TextureFlags, TextureMode, Type};

const SAMPLED_IMAGE: usize = 5;
const SAMPLER: usize = 6;
const STORAGE_IMAGE: usize = 7;
const TEXEL_BUFFER: usize = 8;

impl Generator<'_> {
    pub(super) fn handle(&mut self, binding: usize) -> Term {
        let (zero, ty) = (self.word(0), self.module.resources.values()[binding].kind.handle_type());
        self.emit(Op::Resource(ResourceId::new(binding)), ty, &[zero])
    }

    fn extract(&mut self, tuple: Term, component: u8) {
        self.define_varying(Op::Extract(component), Type::I32, &[tuple]);
    }

    fn small_word(&mut self, count: u32) -> Term {
        let divergence = self.divergence();
        let any = self.second_operand(Type::I32, divergence, 1);
        self.alu_by(And, any, (count - 1).into())
    }

    pub(super) fn read_image(&mut self) {
        use TextureMode::*;
        let has_quads = self.module.stage == Stage::Fragment
            && self.plan.is_none()
            && self.is_converged()
            && !self.scope.may_have_discarded;
        let modes = [Fetch, Lod, Gradients, Gather(self.random.below(4) as u8), Plain, Plain, Bias, Bias];
        let mode = self.random.pick(&modes[..if has_quads { 8 } else { 4 }]);
        let dim = if mode == Fetch && self.random.percent(40) { Dim::Buffer } else { Dim::D2 };
        let mut flags = TextureFlags::INTEGER;
        flags.set(TextureFlags::OFFSET, mode != Fetch && self.random.percent(35));
        flags.set(TextureFlags::MIN_LOD, matches!(mode, Plain | Bias | Gradients) && self.random.percent(20));
        let texture = Texture { mode, dim, flags };

        let mut operands = vec![self.handle(if dim == Dim::Buffer { TEXEL_BUFFER } else { SAMPLED_IMAGE })];
        if texture.has_sampler() {
            operands.push(self.handle(SAMPLER));
        }
        for _ in 0..texture.axes() {
            let texel = self.small_word(IMAGE_SIDE);
            operands.push(if texture.has_sampler() { self.coordinate(texel, mode) } else { texel });
        }
        for ty in texture.operand_types().skip(operands.len()).collect::<Vec<_>>() {
            let operand = match (ty, mode) {
                (_, Fetch) => self.word(0),
                (Type::I32, _) => {
                    let offset = self.small_word(16);
                    self.alu_by(ISub, offset, 8)
                }
                _ if self.random.percent(30) => self.number(ty, 0.0),
                _ => self.small_whole(ty, TermDivergence::Varying, 0, 2),
            };
            operands.push(operand);
        }
        let (tuple, components) = (self.emit(Op::Texture(texture), Type::TUPLE, &operands), 1 + self.random.below(15));
        (0..4)
            .filter(|component| components >> component & 1 == 1)
            .for_each(|component| self.extract(tuple, component));
    }

    /// The centre of a texel, or for a gather its corner.
    fn coordinate(&mut self, texel: Term, mode: TextureMode) -> Term {
        let shift = if let TextureMode::Gather(_) = mode { 1.0 } else { 0.5 };
        let operands = [self.convert(UToF, Type::F32, texel), self.number(Type::F32, shift)];
        let operands = [self.alu(FAdd, &operands), self.number(Type::F32, 1.0 / f64::from(IMAGE_SIDE))];
        self.alu(FMul, &operands)
    }

    /// Reads or changes the invocation's own texel of the storage image.
    pub(super) fn access_image(&mut self, atomics: &[AtomicOp]) {
        let modes = [TextureMode::Store, TextureMode::Load, TextureMode::Atomic(self.random.pick(atomics))];
        let mode = if self.module.stage == Stage::Compute { self.random.pick(&modes) } else { TextureMode::Store };
        let texture = Texture { mode, dim: Dim::D2, flags: TextureFlags::INTEGER | TextureFlags::STORAGE };
        let index = self.global_index();
        let (x, y) = (self.alu_by(URem, index, IMAGE_SIDE.into()), self.alu_by(UDiv, index, IMAGE_SIDE.into()));
        let mut operands = vec![self.handle(STORAGE_IMAGE), x, y];
        operands.extend((0..texture.data_words()).map(|_| self.any_expression(Type::I32)));
        if mode == TextureMode::Store {
            self.emit(Op::Texture(texture), Type::VOID, &operands);
        } else {
            let tuple = self.emit(Op::Texture(texture), Type::TUPLE, &operands);
            self.extract(tuple, 0);
        }
    }
}

//! Reads at the very end of some memory, which only a condition keeps in range.

use super::writer::Opener;
use super::{Generator, Term, TermDivergence};
use crate::world::{BINDINGS, BUFFERS, INPUT_ARRAY, INPUT_BYTES, PUSH_CONSTANT_BYTES};
use gcnc_ir::Alu::*;
use gcnc_ir::{Access, AccessFlags, ArrayAccess, Op, ResourceId, Type};

/// What an index chooses from.
#[derive(Clone, Copy)]
enum Indexed {
    /// The last records before `end`, each of `fields` values.
    Records {
        base: Term,
        end: u32,
        fields: u32,
    },
    Descriptors,
    Array(Term),
}

impl Generator<'_> {
    pub(super) fn guarded_read(&mut self) {
        let (ty, divergence) = (self.ty_where(Type::is_int, Type::I32), self.divergence());
        let (indexed, count) = self.any_indexed(divergence);
        let index = match self.random.below(4) {
            0 => {
                let index = self.random.pick(&[count - 1, count, count + 1, 1 << 20]);
                self.word(index)
            }
            1 => self.leaf(Type::I32, divergence),
            _ => self.index_below(2 * count, divergence),
        };
        // The compiler must not know the count, or it would drop a read with a constant index.
        let input = self.handle(1);
        let size = self.emit(Op::BufferSize, Type::I32, &[input]);
        let count_at_run_time = self.alu_by(ISub, size, (INPUT_BYTES - count).into());
        let is_within = self.alu(ULt, &[index, count_at_run_time]);

        let fallback = self.any_constant(ty);
        let result = self.declare_with(fallback, TermDivergence::Varying, true);
        let read = |this: &mut Self| {
            let value = this.read_indexed(indexed, count, index, ty);
            this.writer.write(result, value.value);
        };
        if self.random.percent(70) {
            return self.when(is_within, read);
        }
        let (is_past, own) = (self.alu(Not, &[is_within]), self.scope.regions.len());
        self.region(Opener::Block, false, |this| {
            this.writer.break_if(is_past.value, own);
            read(this);
        });
    }

    /// Something to index, and how many elements it has.
    fn any_indexed(&mut self, divergence: TermDivergence) -> (Indexed, u32) {
        let (base, end) = match self.random.below(8) {
            0 if divergence == TermDivergence::Uniform => return (Indexed::Descriptors, BINDINGS[INPUT_ARRAY].count),
            1 if !self.scope.arrays.is_empty() => {
                let (array, len) = self.random.pick(&self.scope.arrays);
                return (Indexed::Array(array), len);
            }
            2 | 3 => (self.emit(Op::PushConstants, Type::CONSTANT_MEMORY, &[]), PUSH_CONSTANT_BYTES),
            4 => {
                let second = self.word(1);
                (self.input_element(second), BUFFERS[BINDINGS[INPUT_ARRAY].first + 1].len() as u32)
            }
            5 => (self.handle(0), INPUT_BYTES),
            _ => (self.base(1), INPUT_BYTES),
        };
        (Indexed::Records { base, end, fields: 1 + self.random.below(4) }, 1 + self.random.below(2))
    }

    pub(super) fn input_element(&mut self, index: Term) -> Term {
        self.emit(Op::Resource(ResourceId::new(INPUT_ARRAY)), Type::BUFFER, &[index])
    }

    fn read_indexed(&mut self, indexed: Indexed, count: u32, index: Term, ty: Type) -> Term {
        let (bytes, flags) = (ty.bits() / 8, self.input_flags());
        let load = |offset| Op::Load(Access { offset, flags });
        match indexed {
            Indexed::Records { base, end, fields } => {
                let first = end / bytes * bytes - count * fields * bytes;
                let offset = self.alu_by(IMul, index, (fields * bytes).into());
                (1..fields).fold(self.emit(load(first), ty, &[base, offset]), |sum, field| {
                    let value = self.emit(load(first + field * bytes), ty, &[base, offset]);
                    self.alu(IAdd, &[sum, value])
                })
            }
            Indexed::Descriptors => {
                let operands = [self.input_element(index), self.word(0)];
                self.emit(load(bytes), ty, &operands)
            }
            Indexed::Array(array) => {
                let word = self.emit(Op::LoadElement(ArrayAccess { first: 0, stride: 1 }), Type::I32, &[array, index]);
                if ty == Type::I32 { word } else { self.convert(ZExt, ty, word) }
            }
        }
    }

    pub(super) fn input_flags(&mut self) -> AccessFlags {
        self.random.weighted(&[(8, AccessFlags::READ_ONLY), (1, AccessFlags::empty())])
    }
}

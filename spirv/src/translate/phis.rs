//! `OpPhi`. A block's phis are variables, which each edge writes and the block reads.

use super::Translator;
use crate::error::{Result, invalid, require};
use crate::ids::{BlockId, Id, Span};
use crate::types::{Layout, Part};
use crate::words::Inst;
use gcnc_ir::{Type, Variable};
use spirv::Op;

impl Translator<'_> {
    /// Visits each phi of a block, with its type and the first of its variables. Returns how many variables they have.
    #[inline]
    fn each_phi(
        &mut self,
        block: BlockId,
        mut visit: impl FnMut(&mut Self, Inst, Type, Variable) -> Result<()>,
    ) -> Result<u32> {
        let (outline, blamed) = (self.outline.blocks[block.index()], self.offset);
        let (mut offset, mut count) = (outline.start, 0u32);
        while offset < outline.phis_end {
            self.offset = offset;
            self.spend(1)?;
            let inst = Inst::at(self.words, offset)?;
            if inst.op == Op::Phi {
                let (ty, variable) = (self.result_type(inst)?, self.state(block).variables.offset(count));
                count = count.saturating_add(self.types.scalar_count(ty)?);
                visit(self, inst, ty, variable)?;
                self.check_builder()?;
            }
            offset = inst.end();
        }
        self.offset = blamed;
        Ok(count)
    }

    /// Declares a block's variables, unless a construct has done so further out.
    pub(super) fn declare_phis(&mut self, block: BlockId) -> Result<()> {
        let activation = self.ids.activation;
        if std::mem::replace(&mut self.state_mut(block).has_variables, activation) != activation {
            let count = self.each_phi(block, |_, _, _, _| Ok(()))?;
            self.state_mut(block).variables = self.b.declare(count);
        }
        Ok(())
    }

    pub(super) fn write_phis(&mut self, from: BlockId, to: BlockId) -> Result<()> {
        let [source, target] = [from, to].map(|block| &self.outline.blocks[block.index()]);
        if target.phis_end == target.start {
            return Ok(());
        }
        self.declare_phis(to)?;
        self.each_phi(to, |this, inst, ty, variable| {
            // Edges are mostly taken in the order in which they are listed.
            let (pairs, _) = inst.rest(2).as_chunks::<2>();
            let start = this.state(to).last_edge.min(pairs.len());
            let mut search = (start..pairs.len()).chain(0..start).zip(0..);
            let Some((edge, steps)) = search.find(|&(edge, _)| Id::from(pairs[edge][1]) == source.label) else {
                invalid!("the phi has no value for {}", source.label)
            };
            this.spend(steps / 8)?;
            this.state_mut(to).last_edge = edge;
            let [value, _] = pairs[edge];
            let (span, found) = this.value(value.into())?;
            require!(found == ty, "{} does not have the phi's type", Id::from(value));
            this.write_variables(variable, span)
        })?;
        Ok(())
    }

    pub(super) fn read_phis(&mut self, block: BlockId) -> Result<()> {
        self.each_phi(block, |this, inst, ty, variable| {
            require!(this.state(block).has_variables == this.ids.activation, "a phi stands in the first block");
            let span = this.read_variables(variable, ty)?;
            this.bind(inst, span, ty)
        })?;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn write_variables(&mut self, first: Variable, span: Span) -> Result<()> {
        for (&scalar, index) in self.tables.scalars[span.range()].iter().zip(0..) {
            self.b.write(first.offset(index), scalar);
        }
        self.spend(span.len as usize)
    }

    #[inline(always)]
    pub(super) fn read_variables(&mut self, first: Variable, ty: Type) -> Result<Span> {
        let (mark, shape) = (self.mark(), *self.types.shape(ty));
        if shape.scalar == Type::VOID {
            self.flatten(Layout::Scalars, Part::whole(ty))?;
            let read = |leaf: &Part| self.b.read(first.offset(leaf.offset), leaf.ty);
            self.tables.scalars.extend(self.tables.leaves.iter().map(read));
        } else {
            for index in 0..shape.scalars() {
                let scalar = self.b.read(first.offset(index), shape.scalar);
                self.tables.scalars.push(scalar);
            }
        }
        self.since(mark)
    }
}

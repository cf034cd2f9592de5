//! The state that all parts of the translation share.

use super::budget::{RECORD_STEPS, StepBudget, WORDS_PER_STEP};
use super::io::StageInterface;
use super::messages::explain_error;
use super::pointer::Pointer;
use super::reach::UsedVariables;
use super::store::ValueStore;
use crate::directory::Directory;
use crate::error::{Cause, Result, require};
use crate::ids::{Id, Ids, Meaning, Span};
use crate::options::ReadOptions;
use crate::types::{Subobject, TypeLayout, Types};
use crate::words::RawInst;
use gcnc_ir::{BuildError, Builder, LocationId, Module, Type, Value};

/// What has been decided about the variables in shared memory.
#[derive(Debug, Default)]
pub(super) struct SharedLayout {
    /// Whether they have their stated layout; `None` until one is used.
    pub is_explicit: Option<bool>,
    /// Whether they may be aligned further than they need be; `None` until one is used.
    pub may_pad: Option<bool>,
}

impl SharedLayout {
    pub fn layout(&self) -> TypeLayout {
        if self.is_explicit == Some(true) { TypeLayout::Explicit } else { TypeLayout::Packed }
    }

    /// Checks that a variable is laid out as the others are, and returns how.
    pub fn add_variable(&mut self, is_explicit: bool) -> Result<TypeLayout> {
        let others = *self.is_explicit.get_or_insert(is_explicit);
        require!(others == is_explicit, "only some of the shared variables are blocks");
        Ok(self.layout())
    }
}

/// Reads the constant or the global variable with this id, which is defined at this offset.
type GlobalReader = fn(&mut Translator, Id, u32) -> Result<(Meaning, Type)>;

/// What the translation of every instruction works with.
pub(super) struct Translator<'a> {
    pub words: &'a [u32],
    pub options: &'a ReadOptions<'a>,
    pub directory: &'a Directory,
    pub ids: &'a mut Ids,
    pub types: &'a mut Types,
    pub store: &'a mut ValueStore,
    pub interface: &'a mut StageInterface,
    pub b: &'a mut Builder,
    pub module: &'a mut Module,
    pub shared: SharedLayout,
    pub used: UsedVariables,
    pub budget: StepBudget,
    /// A global is read at its first use, and may have operands itself. So the lowest layer is handed the highest.
    pub read_global: GlobalReader,
    /// Whether an execution mode says that 16-bit floats round to nearest.
    pub rounds_halves_to_even: bool,
    /// The offset of the instruction that an error is blamed on.
    pub offset: u32,
    pub location: LocationId,
}

impl<'a> Translator<'a> {
    /// The instruction at `offset`, which takes the blame from now on.
    #[inline(always)]
    pub(super) fn visit(&mut self, offset: u32) -> Result<RawInst<'a>> {
        self.check_builder()?;
        self.offset = offset;
        let inst = RawInst::at(self.words, offset)?;
        self.spend(1 + inst.operands.len() / WORDS_PER_STEP)?;
        Ok(inst)
    }

    #[inline(always)]
    pub(super) fn check_builder(&self) -> Result<()> {
        self.b.error().map_or(Ok(()), |error| Err(self.explain(error)))
    }

    /// Why the builder refused what the current instruction asked of it.
    #[cold]
    #[inline(never)]
    pub(super) fn explain(&self, error: &BuildError) -> Box<Cause> {
        explain_error(self.ids, self.types, RawInst::at(self.words, self.offset), error)
    }

    #[inline(always)]
    pub(super) fn spend(&mut self, steps: usize) -> Result<()> {
        self.budget.spend(steps)
    }

    /// Checks that the shader's stage has this operation.
    pub(super) fn require_stage(&self, op: gcnc_ir::Op) -> Result<()> {
        require!(op.exists_in(self.module.stage), "a {} shader cannot do this", self.module.stage.name());
        Ok(())
    }

    /// Whether the entry point's function, or one that it calls, names a global variable.
    pub(super) fn is_used(&mut self, variable: Id) -> Result<bool> {
        self.used.contains(self.words, self.directory, self.ids, variable)
    }

    #[inline]
    pub(super) fn set_location(&mut self, location: LocationId) {
        self.location = location;
        self.b.set_location(location);
    }

    #[inline(always)]
    pub(super) fn result_type(&self, inst: RawInst) -> Result<Type> {
        self.ids.ty(inst.id(0)?)
    }

    /// What an id stands for, and its type. A deferred one is read now.
    #[inline(always)]
    pub(super) fn meaning(&mut self, id: Id) -> Result<(Meaning, Type)> {
        match self.ids.get(id)? {
            (Meaning::Deferred(offset), _) => (self.read_global)(self, id, offset),
            known => Ok(known),
        }
    }

    /// The scalars that were added since `mark`.
    #[inline(always)]
    pub(super) fn since(&mut self, mark: u32) -> Result<Span> {
        let len = self.store.mark() - mark;
        self.spend(len as usize)?;
        Ok(Span { start: mark, len })
    }

    #[inline]
    pub(super) fn keep(&mut self, scalars: &[Value]) -> Result<Span> {
        let mark = self.store.mark();
        self.store.scalars.extend_from_slice(scalars);
        self.since(mark)
    }

    /// Makes the store's leaves the scalars of `part`.
    #[inline]
    pub(super) fn scalarize(&mut self, layout: TypeLayout, part: Subobject) -> Result<()> {
        let steps = self.types.scalarize(layout, part, &mut self.store.leaves)?;
        self.spend(steps)
    }

    #[inline(always)]
    pub(super) fn add_pointer(&mut self, pointer: Pointer) -> Result<Meaning> {
        self.spend(RECORD_STEPS)?;
        Ok(Meaning::Pointer(self.store.pointers.push(pointer)))
    }
}

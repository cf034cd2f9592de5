//! What each id stands for.

use crate::error::{Cause, Result, invalid};
use gcnc_entity::{EntityMap, entity};
use gcnc_ir::Type;
use std::cell::Cell;
use std::fmt;
use std::ops::Range;

entity! {
    /// A result id.
    pub struct Id
}

impl Id {
    #[cold]
    #[inline(never)]
    fn fault(self, what: &str) -> Box<Cause> {
        Box::new(Cause::Invalid(format!("{self} {what}")))
    }
}

impl From<u32> for Id {
    #[inline]
    fn from(word: u32) -> Self {
        Self(word)
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

entity! {
    /// A block of a function.
    pub struct LabelId
}

entity! {
    /// A function.
    pub struct CalleeId
}

entity! {
    /// A pointer in the translator's store.
    pub struct PointerId
}

entity! {
    /// An image or a sampler in the translator's store.
    pub struct DescriptorId
}

entity! {
    /// A reason why an id cannot be used.
    pub struct RefusalId
}

entity! {
    /// One inlined copy of a function. Its ids mean nothing in any other.
    pub struct Activation
}

impl Activation {
    /// What stands outside all functions.
    pub const GLOBAL: Self = Self(u32::MAX);
}

/// A range of the translator's scalars: a value with all its composites taken apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// An extended instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    Glsl,
    AmdTrinaryMinMax,
    AmdBallot,
    AmdGcn,
    AmdExplicitVertexParameter,
    DebugInfo,
    /// Its instructions may be dropped.
    NonSemantic,
    /// The one that is imported at this offset.
    Other(u32),
}

/// What an id stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Meaning {
    #[default]
    Unknown,
    /// The instruction at this offset, which is only read if the id is used.
    Deferred(u32),
    /// Something that cannot be read, and an error if the id is used.
    Refused(RefusalId),
    Type,
    Scalars(Span),
    Pointer(PointerId),
    Descriptor(DescriptorId),
    Block(LabelId),
    Function(CalleeId),
    Set(InstructionSet),
    /// An index into the IR module's files.
    File(u32),
}

bitflags::bitflags! {
    /// What must be known about an id without a look at its decorations.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        const CONSTANT = 1;
        /// Computed exactly as written.
        const PRECISE = 1 << 1;
        /// May differ between lanes, though it picks a descriptor.
        const NON_UNIFORM = 1 << 2;
        /// A type that is made of signed integers, or points to one.
        const SIGNED = 1 << 3;
        /// A constant that specialisation may change.
        const SPECIALIZED = 1 << 4;
        /// A type, though it may not have been read yet.
        const TYPE = 1 << 5;
        /// The entry point's functions name it. This is only looked for if it matters.
        const USED = 1 << 6;
    }
}

/// All that is known about an id.
#[derive(Clone, Copy, Debug, Default)]
pub struct Record {
    pub meaning: Meaning,
    /// The type of the value, or the type itself.
    pub ty: Type,
    pub owner: Activation,
    /// One more than the index of its last annotation.
    pub annotations: u32,
    /// One more than the index of the private variable or the parameter that it points into.
    pub root: u32,
    pub marks: Marks,
}

#[derive(Debug, Default)]
pub struct Ids {
    /// It ends below the bound until a higher id is defined.
    records: EntityMap<Id, Record>,
    bound: usize,
    blank: Record,
    /// Each cause, and the offset of the instruction at fault.
    refusals: EntityMap<RefusalId, (Cause, u32)>,
    /// The refusal that a use has last run into.
    last_refusal: Cell<Option<RefusalId>>,
    /// The copy of a function that is being read.
    pub activation: Activation,
}

impl Ids {
    /// A small module may state a huge bound, so at first there are no more records than `words`.
    pub fn reset(&mut self, bound: usize, words: usize) {
        self.records.reset(bound.min(words), Record::default());
        self.bound = bound;
        self.refusals.clear();
        self.last_refusal.set(None);
        self.activation = Activation::GLOBAL;
    }

    /// An id's record, whether it is defined or not.
    #[inline(always)]
    pub fn record(&self, id: Id) -> Result<&Record> {
        match self.records.get(id) {
            Some(record) => Ok(record),
            None => self.check_bound(id).map(|()| &self.blank),
        }
    }

    #[inline(always)]
    pub fn record_mut(&mut self, id: Id) -> Result<&mut Record> {
        if id.index() >= self.records.len() {
            self.extend_to(id)?;
        }
        Ok(&mut self.records[id])
    }

    #[cold]
    fn check_bound(&self, id: Id) -> Result<()> {
        if id.index() < self.bound { Ok(()) } else { Err(id.fault("is past the id bound")) }
    }

    #[cold]
    fn extend_to(&mut self, id: Id) -> Result<()> {
        self.check_bound(id).map(|()| self.records.resize(id.index() + 1, Record::default()))
    }

    #[inline]
    pub fn is_marked(&self, id: Id, mark: Marks) -> bool {
        self.records.get(id).is_some_and(|record| record.marks.contains(mark))
    }

    /// Marks a word that may be no id at all.
    #[inline]
    pub fn mark_if_present(&mut self, id: Id, mark: Marks) {
        if let Some(record) = self.records.get_mut(id) {
            record.marks |= mark;
        }
    }

    /// The meaning and the type of an id that must be defined.
    #[inline(always)]
    pub fn get(&self, id: Id) -> Result<(Meaning, Type)> {
        let record = self.record(id)?;
        if record.owner != self.activation && record.owner != Activation::GLOBAL {
            return Err(id.fault("is not defined here"));
        }
        Ok((record.meaning, record.ty))
    }

    #[inline(always)]
    pub fn define(&mut self, id: Id, meaning: Meaning, ty: Type) -> Result<()> {
        let activation = self.activation;
        let record = self.record_mut(id)?;
        if record.owner == activation || record.owner == Activation::GLOBAL {
            return Err(id.fault("is defined twice"));
        }
        (record.meaning, record.ty, record.owner) = (meaning, ty, activation);
        Ok(())
    }

    /// Gives an id that was deferred, or declared ahead, its final meaning.
    pub fn settle(&mut self, id: Id, meaning: Meaning, ty: Type) -> Result<()> {
        let record = self.record_mut(id)?;
        (record.meaning, record.ty, record.owner) = (meaning, ty, Activation::GLOBAL);
        Ok(())
    }

    /// The meaning that makes each use of an id fail with `cause`, which arose at `offset`.
    pub fn refusal(&mut self, cause: Cause, offset: u32) -> Meaning {
        let offset = self.blamed(&cause, offset);
        Meaning::Refused(self.refusals.push((cause, offset)))
    }

    /// Makes each use of a global id fail, with the first cause that is given for it.
    pub fn refuse(&mut self, id: Id, cause: Cause, offset: u32) -> Result<()> {
        if let Meaning::Refused(_) = self.record(id)?.meaning {
            return Ok(());
        }
        let refusal = self.refusal(cause, offset);
        self.settle(id, refusal, Type::VOID)
    }

    /// Where an error that came to light at `offset` lies. What is wrong with a definition is blamed on that, and a
    /// lacking feature on its use.
    pub fn blamed(&self, cause: &Cause, offset: u32) -> u32 {
        match self.last_refusal.get().map(|index| &self.refusals[index]) {
            Some((refused, origin)) if refused == cause && !matches!(cause, Cause::Unsupported(_)) => *origin,
            _ => offset,
        }
    }

    /// The error for an id that is not the `wanted` kind of thing.
    #[cold]
    #[inline(never)]
    pub fn mismatch<T>(&self, id: Id, wanted: &str) -> Result<T> {
        match self.get(id)?.0 {
            Meaning::Refused(index) => {
                self.last_refusal.set(Some(index));
                Err(Box::new(self.refusals[index].0.clone()))
            }
            _ => invalid!("{id} is not {wanted}"),
        }
    }

    #[inline(always)]
    pub fn ty(&self, id: Id) -> Result<Type> {
        if let (Meaning::Type, ty) = self.get(id)? { Ok(ty) } else { self.mismatch(id, "a type") }
    }

    #[inline]
    pub fn block(&self, id: Id) -> Result<LabelId> {
        if let (Meaning::Block(block), _) = self.get(id)? { Ok(block) } else { self.mismatch(id, "a label") }
    }

    /// Gives every id its type's new number.
    pub fn renumber_types(&mut self, new: &EntityMap<Type, Type>) {
        self.records.values_mut().iter_mut().for_each(|record| record.ty = new[record.ty]);
    }
}

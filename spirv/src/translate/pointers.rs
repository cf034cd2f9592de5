//! Pointers. While building, a pointer is a place and an offset.

use super::Translator;
use crate::error::{Result, invalid, require, unsupported};
use crate::ids::{Id, Marks, Meaning};
use crate::types::{Elements, Layout, Part};
use crate::words::Inst;
use gcnc_ir::types::{Qualifiers, TypeKind};
use gcnc_ir::{Alu, Builder, ResourceId, Type, Value, Variable, fold};
use spirv::Op;

/// Constant byte offsets up to this stay apart from the computed part of an address.
const MAX_CONSTANT_OFFSET: i64 = 1 << 30;

/// An element of a resource.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub resource: ResourceId,
    pub index: Value,
    /// Whether the index may differ between lanes.
    pub is_non_uniform: bool,
}

impl Binding {
    /// Whether its use needs a waterfall loop.
    pub fn diverges(self, b: &Builder) -> bool {
        self.is_non_uniform && b.as_constant(self.index).is_none()
    }
}

/// What a pointer points into.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    /// The builder's variables, from this one on.
    Variables(Variable),
    /// The stage's inputs, from this slot on.
    Inputs(u32),
    /// A private array.
    Array(Value),
    /// A variable that only ever holds one constant: its table, and where that starts in the module's words.
    Table(Value, u32),
    /// A descriptor or an array of them, and the samplers of combined images.
    Descriptors(Binding, Option<ResourceId>),
    Buffer(Binding),
    /// A buffer that the shader has chosen: its handle, and the number that tells it from others.
    ChosenBuffer(Value, Value),
    /// Shared memory, the push constants or the memory at an address.
    Memory(Value, Layout),
    /// An index into the texels.
    Texel(u32),
}

impl Place {
    #[inline]
    pub fn layout(self) -> Layout {
        match self {
            Self::Variables(_) | Self::Inputs(_) | Self::Descriptors(..) | Self::Texel(_) => Layout::Scalars,
            Self::Array(_) | Self::Table(..) => Layout::Words,
            Self::Buffer(_) | Self::ChosenBuffer(..) => Layout::Explicit,
            Self::Memory(_, layout) => layout,
        }
    }
}

/// The part of a pointer's offset that is not constant.
#[derive(Clone, Copy, Debug)]
pub(super) enum Displacement {
    None,
    /// An `i32` times a stride. In memory the stride is 1.
    Scaled(Value, u32),
    /// The last of a chain of choices, where there is nothing to index.
    Chosen(u32),
}

/// An index that picks one of `count` runs of variables or inputs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub index: Value,
    pub stride: u32,
    pub count: u32,
    pub outer: Displacement,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Pointer {
    pub place: Place,
    pub part: Part,
    pub displacement: Displacement,
}

impl Pointer {
    #[inline]
    pub fn new(place: Place, part: Part) -> Self {
        Self { place, part, displacement: Displacement::None }
    }

    /// The computed part of its offset, and that part's stride.
    #[inline]
    pub fn index(&self, b: &mut Builder) -> (Value, u32) {
        if let Displacement::Scaled(index, stride) = self.displacement { (index, stride) } else { (b.i32(0), 0) }
    }

    /// Its whole offset in memory.
    pub fn byte_offset(&self, b: &mut Builder) -> Value {
        let (computed, _) = self.index(b);
        b.with_i32(Alu::IAdd, computed, self.part.offset)
    }
}

fn greatest_common_divisor(mut x: u32, mut y: u32) -> u32 {
    while y != 0 {
        (x, y) = (y, x % y);
    }
    x
}

impl Translator<'_> {
    #[inline(always)]
    pub(super) fn add_pointer(&mut self, pointer: Pointer) -> Result<Meaning> {
        self.spend(4)?;
        self.tables.pointers.push(pointer);
        Ok(Meaning::Pointer(self.tables.pointers.len() as u32 - 1))
    }

    #[inline(always)]
    pub(super) fn define_pointer(&mut self, id: Id, mut pointer: Pointer, ty: Type) -> Result<()> {
        if let Place::Descriptors(binding, _) | Place::Buffer(binding) = &mut pointer.place {
            binding.is_non_uniform |= self.ids.is_marked(id, Marks::NON_UNIFORM);
        }
        let meaning = self.add_pointer(pointer)?;
        self.ids.define(id, meaning, ty)
    }

    #[inline(always)]
    pub(super) fn pointer(&mut self, id: Id) -> Result<Pointer> {
        match self.meaning(id)? {
            (Meaning::Pointer(index), _) => Ok(self.tables.pointers[index as usize]),
            (Meaning::Scalars(span), ty) => self.pointer_from_scalars(id, span, ty),
            _ => self.ids.mismatch(id, "a pointer"),
        }
    }

    pub(super) fn handle(&mut self, binding: Binding) -> Value {
        let ty = self.module.resources[binding.resource].kind.handle_type();
        self.b.instruction(gcnc_ir::Op::Resource(binding.resource), ty, &[binding.index])
    }

    pub(super) fn access_chain(&mut self, inst: Inst) -> Result<()> {
        let (base, ty) = (inst.id(2)?, self.result_type(inst)?);
        let mut pointer = self.pointer(base)?;
        let (base_type, mut first) = (self.ids.record(base)?.ty, 3);
        if matches!(inst.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            self.step_sideways(&mut pointer, base_type, inst.id(first)?)?;
            first += 1;
        }
        for index in inst.ids(first) {
            self.step_in(&mut pointer, index)?;
        }
        let expected = (self.types.pointer(base_type)?.0, pointer.part.ty);
        require!(self.types.pointer(ty)? == expected, "the result type does not fit the indices");
        self.define_pointer(inst.id(1)?, pointer, ty)
    }

    #[inline]
    fn index(&mut self, id: Id) -> Result<Value> {
        let index = self.scalar(id)?;
        require!(self.b.ty(index).is_int(), "the index {id} is not an integer");
        Ok(index)
    }

    /// The distance between the things that a pointer of this type points among.
    pub(super) fn pointer_stride(&self, ty: Type, pointer: &Pointer) -> u32 {
        let layout = pointer.place.layout();
        let stated = self.types.decorations(ty).stride.filter(|_| layout == Layout::Explicit);
        stated.unwrap_or(self.types.shape(pointer.part.ty).size(layout))
    }

    /// Takes a pointer as one to an element of an array, and moves it to another.
    fn step_sideways(&mut self, pointer: &mut Pointer, ty: Type, id: Id) -> Result<()> {
        let index = self.index(id)?;
        if self.b.as_constant(index) == Some(0) {
            return Ok(());
        }
        let is_block = self.types.decorations(pointer.part.ty).qualifiers.contains(Qualifiers::BLOCK);
        match &mut pointer.place {
            Place::Buffer(binding) if is_block => {
                let index = self.b.sext(Type::I32, index);
                binding.index = self.b.iadd(binding.index, index);
                return Ok(());
            }
            Place::ChosenBuffer(..) if is_block => unsupported!("moving a variable pointer to another buffer"),
            Place::Memory(base, _) if self.b.ty(*base) == Type::I64 => {}
            // The step may go back, and the computed part of an offset must not be negative.
            Place::Buffer(_) | Place::ChosenBuffer(..) | Place::Memory(..) => {
                pointer.displacement = Displacement::Scaled(pointer.byte_offset(self.b), 1);
                pointer.part.offset = 0;
            }
            _ => invalid!("OpPtrAccessChain needs a pointer into a buffer or shared memory"),
        }
        let stride = self.pointer_stride(ty, pointer);
        self.displace(pointer, index, stride);
        Ok(())
    }

    #[inline]
    fn step_in(&mut self, pointer: &mut Pointer, id: Id) -> Result<()> {
        let (index, layout) = (self.index(id)?, pointer.place.layout());
        let constant = self.b.as_constant(index).map(|bits| fold::signed(self.b.ty(index), bits));
        if let Some(member) = self.types.member(layout, pointer.part, constant.unwrap_or(0) as usize)? {
            require!(constant.is_some(), "the index {id} into a struct is not constant");
            pointer.part = member;
            return Ok(());
        }
        let Elements { first, stride, count } = self.types.elements(layout, pointer.part)?;
        pointer.part = first;
        match (&mut pointer.place, constant) {
            (Place::Descriptors(binding, _), _) => {
                let (outer, index) = (self.b.with_i32(Alu::IMul, binding.index, count), self.b.sext(Type::I32, index));
                binding.index = self.b.iadd(outer, index);
                binding.is_non_uniform |= self.ids.is_marked(id, Marks::NON_UNIFORM);
                self.enter_buffer(pointer);
            }
            // Past the end of a variable, any element will do.
            (Place::Variables(_) | Place::Inputs(_) | Place::Array(_) | Place::Table(..), Some(index)) => {
                pointer.part = first.moved(index.clamp(0, i64::from(count) - 1) as u32 * stride);
            }
            (Place::Variables(_) | Place::Inputs(_), None) => {
                self.tables.choices.push(Choice { index, stride, count, outer: pointer.displacement });
                pointer.displacement = Displacement::Chosen(self.tables.choices.len() as u32 - 1);
                self.spend(4)?;
            }
            (_, Some(index)) if (0..MAX_CONSTANT_OFFSET).contains(&index.saturating_mul(stride.into())) => {
                pointer.part = first.moved(index as u32 * stride);
            }
            // The bound tells later passes which elements of a larger variable can be meant.
            (Place::Array(_), None) => {
                let index = self.b.sext(Type::I32, index);
                let bounded = self.b.with_i32(Alu::UMin, index, count.saturating_sub(1));
                self.displace(pointer, bounded, stride);
            }
            _ => self.displace(pointer, index, stride),
        }
        Ok(())
    }

    /// Turns a pointer to one buffer's descriptor into one to its contents.
    pub(super) fn enter_buffer(&self, pointer: &mut Pointer) {
        if let (Place::Descriptors(binding, _), TypeKind::Struct(_)) = (pointer.place, self.types.kind(pointer.part.ty))
        {
            pointer.place = Place::Buffer(binding);
        }
    }

    /// Adds `index * stride` to a pointer into memory or into a private array.
    fn displace(&mut self, pointer: &mut Pointer, index: Value, stride: u32) {
        let b = &mut *self.b;
        if let Place::Memory(address, _) = &mut pointer.place
            && b.ty(*address) == Type::I64
        {
            let (index, stride) = (b.sext(Type::I64, index), b.constant(Type::I64, stride.into()));
            let distance = b.imul(index, stride);
            *address = b.iadd(*address, distance);
            return;
        }
        let index = b.sext(Type::I32, index);
        let old =
            if let Displacement::Scaled(index, stride) = pointer.displacement { Some((index, stride)) } else { None };
        let unit = match pointer.place.layout() {
            Layout::Words => greatest_common_divisor(stride, old.map_or(0, |(_, stride)| stride)).max(1),
            _ => 1,
        };
        let mut sum = b.with_i32(Alu::IMul, index, stride / unit);
        if let Some((old, old_stride)) = old {
            let old = if old_stride == unit { old } else { b.with_i32(Alu::IMul, old, old_stride / unit) };
            sum = b.iadd(old, sum);
        }
        pointer.displacement = Displacement::Scaled(sum, unit);
    }
}

//! Loads and stores, scalar by scalar, in each kind of place.

use super::Translator;
use super::descriptors::Descriptor;
use super::pointers::{Displacement, Place, Pointer};
use crate::error::{Result, invalid, require, unsupported};
use crate::ids::{Id, Span};
use crate::types::{Contents, Layout, Part};
use crate::words::Inst;
use gcnc_ir::expand::Waterfall;
use gcnc_ir::types::{Qualifiers, TypeKind};
use gcnc_ir::{Access, AccessFlags, Alu, ArrayAccess, Builder, Op, Type, Value};
use smallvec::{SmallVec, smallvec};
use spirv::MemoryAccess;

/// The operands of the accesses through one pointer. [`Self::close`] ends its use.
pub(super) struct Address {
    pub base: Value,
    pub offset: Value,
    waterfall: Option<Waterfall>,
}

impl Address {
    #[inline]
    pub fn access(&self, b: &Builder, part: &Part) -> Access {
        let has = |qualifier| part.qualifiers.intersects(qualifier);
        let mut flags = AccessFlags::empty();
        flags.set(AccessFlags::VOLATILE, has(Qualifiers::VOLATILE));
        if b.ty(self.base) != Type::SHARED {
            flags.set(AccessFlags::COHERENT, has(Qualifiers::COHERENT | Qualifiers::VOLATILE));
        }
        // An address may well lead to memory that another one writes.
        if flags.is_empty() && matches!(b.ty(self.base), Type::BUFFER | Type::PUSH_CONSTANTS) {
            flags.set(AccessFlags::READ_ONLY, has(Qualifiers::NON_WRITABLE) && !has(Qualifiers::ALIASED));
        }
        Access { offset: part.offset, flags }
    }

    #[inline]
    pub fn close(self, b: &mut Builder, results: &mut [Value]) {
        if let Some(waterfall) = self.waterfall {
            waterfall.end(b, results);
        }
    }
}

/// A scalar as the words of a private array.
pub(super) fn to_words(b: &mut Builder, scalar: Value) -> SmallVec<[Value; 2]> {
    let Some(int) = Type::int(b.ty(scalar).bits()) else { return smallvec![b.bool_to_number(Type::I32, scalar)] };
    let bits = b.bitcast(int, scalar);
    if int == Type::I64 {
        [Alu::Low, Alu::High].map(|half| b.alu(half, &[bits])).into()
    } else {
        smallvec![b.zext(Type::I32, bits)]
    }
}

fn from_words(b: &mut Builder, ty: Type, mut word: impl FnMut(&mut Builder, u32) -> Value) -> Value {
    let low = word(b, 0);
    let bits = match Type::int(ty.bits()) {
        None => return b.is_nonzero(low),
        Some(Type::I64) => {
            let high = word(b, 1);
            b.alu(Alu::Pack, &[low, high])
        }
        Some(int) => b.zext(int, low),
    };
    b.bitcast(ty, bits)
}

/// What the memory operands at `index` say, and the index after them.
#[inline]
fn memory_operands(inst: Inst, index: usize) -> (Qualifiers, usize) {
    let Some(&bits) = inst.operands.get(index) else { return (Qualifiers::empty(), index) };
    let (mask, mut qualifiers) = (MemoryAccess::from_bits_retain(bits), Qualifiers::empty());
    let scoped = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
    qualifiers.set(Qualifiers::VOLATILE, mask.contains(MemoryAccess::VOLATILE));
    qualifiers.set(Qualifiers::COHERENT, mask.intersects(scoped));
    (qualifiers, index + 1 + (mask & (scoped | MemoryAccess::ALIGNED)).bits().count_ones() as usize)
}

impl Translator<'_> {
    pub(super) fn load(&mut self, inst: Inst) -> Result<()> {
        let mut pointer = self.pointer(inst.id(2)?)?;
        pointer.part.qualifiers |= memory_operands(inst, 3).0;
        let Place::Descriptors(main, sampler) = pointer.place else {
            let span = self.read(&pointer)?;
            return self.define_typed(inst, span, pointer.part.ty);
        };
        let ty = self.result_type(inst)?;
        require!(ty == pointer.part.ty, "the result type is not the one pointed to");
        require!(!matches!(self.types.kind(ty), TypeKind::RuntimeArray(_)), "a runtime array cannot be loaded");
        if !self.types.shape(ty).contents.contains(Contents::HANDLE) {
            unsupported!("loading a whole array of buffers");
        }
        self.define_descriptor(inst.id(1)?, Descriptor::bound(main, sampler, pointer.part.qualifiers), ty)
    }

    pub(super) fn store(&mut self, inst: Inst) -> Result<()> {
        let (mut pointer, value) = (self.pointer(inst.id(0)?)?, self.value(inst.id(1)?)?);
        pointer.part.qualifiers |= memory_operands(inst, 2).0;
        if self.options.names {
            self.name(inst.id(0)?, value.0);
        }
        self.write(&pointer, value)
    }

    pub(super) fn store_id(&mut self, pointer: Id, value: Id) -> Result<()> {
        let (pointer, value) = (self.pointer(pointer)?, self.value(value)?);
        self.write(&pointer, value)
    }

    pub(super) fn copy_memory(&mut self, inst: Inst) -> Result<()> {
        let (mut target, mut source) = (self.pointer(inst.id(0)?)?, self.pointer(inst.id(1)?)?);
        let (first, next) = memory_operands(inst, 2);
        target.part.qualifiers |= first;
        source.part.qualifiers |= if next < inst.operands.len() { memory_operands(inst, next).0 } else { first };
        let span = match source.place {
            Place::Descriptors(main, sampler)
                if self.types.shape(source.part.ty).contents.contains(Contents::HANDLE) =>
            {
                self.descriptor_to_scalars(Descriptor::bound(main, sampler, source.part.qualifiers), source.part.ty)?
            }
            _ => self.read(&source)?,
        };
        self.write(&target, (span, source.part.ty))
    }

    pub(super) fn array_length(&mut self, inst: Inst) -> Result<()> {
        let pointer = self.pointer(inst.id(2)?)?;
        let Some(array) = self.types.member(Layout::Explicit, pointer.part, inst.word(3)? as usize)? else {
            invalid!("{} does not point to a struct", inst.id(2)?)
        };
        let stride = self.types.elements(Layout::Explicit, array)?.stride;
        let address = self.open(&pointer)?;
        let mut size = [self.b.instruction(Op::BufferSize, Type::I32, &[address.base])];
        address.close(self.b, &mut size);
        let end = self.b.with_i32(Alu::UMax, size[0], array.offset);
        let bytes = self.b.with_i32(Alu::ISub, end, array.offset);
        let length = self.b.with_i32(Alu::UDiv, bytes, stride);
        let length = self.b.zext(self.result_type(inst)?, length);
        self.define_from(inst, &[length])
    }

    /// The operands for accesses through a pointer into memory. If lanes may name different buffers, this opens a loop.
    #[inline]
    pub(super) fn open(&mut self, pointer: &Pointer) -> Result<Address> {
        let mut waterfall = None;
        let base = match pointer.place {
            Place::Memory(base, _) => base,
            Place::Buffer(mut binding) => {
                if binding.diverges(self.b) {
                    waterfall = Some(Waterfall::begin(self.b, std::slice::from_mut(&mut binding.index), false));
                }
                self.handle(binding)
            }
            Place::ChosenBuffer(handle, key) if self.b.as_constant(key).is_some() => handle,
            Place::ChosenBuffer(handle, key) => {
                waterfall = Some(Waterfall::begin(self.b, &mut [key], false));
                self.b.read_first(handle)
            }
            _ => invalid!("the pointer does not point into a buffer or shared memory"),
        };
        Ok(Address { base, offset: pointer.index(self.b).0, waterfall })
    }

    /// Each offset that a pointer into variables or inputs may have, and the condition under which it has it.
    fn alternatives(&mut self, pointer: &Pointer) -> Result<Vec<(u32, Value)>> {
        let (mut alternatives, mut displacement) =
            (vec![(pointer.part.offset, self.b.bool(true))], pointer.displacement);
        while let Displacement::Chosen(choice) = displacement {
            let choice = self.tables.choices[choice as usize];
            self.spend(alternatives.len().saturating_mul(choice.count as usize))?;
            let inner = std::mem::take(&mut alternatives);
            for position in 0..choice.count {
                let is_meant = self.b.with_number(Alu::IEq, choice.index, position.into());
                let place =
                    |&(offset, holds): &(u32, Value)| (offset + position * choice.stride, self.b.and(holds, is_meant));
                alternatives.extend(inner.iter().map(place));
            }
            displacement = choice.outer;
        }
        Ok(alternatives)
    }

    /// Reads variables or inputs: `read` gets each offset that the pointer may have, and selects choose among them.
    #[inline(always)]
    pub(super) fn read_chosen(
        &mut self,
        pointer: &Pointer,
        mut read: impl FnMut(&mut Self, u32) -> Result<Span>,
    ) -> Result<Span> {
        if let Displacement::None = pointer.displacement {
            return read(self, pointer.part.offset);
        }
        let mut chosen = None;
        for (offset, is_meant) in self.alternatives(pointer)? {
            let span = read(self, offset)?;
            if let Some(earlier) = chosen.replace(span) {
                self.choose(is_meant, span, earlier, span);
            }
        }
        Ok(chosen.unwrap_or_default())
    }

    /// Sets the scalars of `result` to those of one of two values.
    fn choose(&mut self, condition: Value, if_true: Span, if_false: Span, result: Span) {
        let scalars = &mut self.tables.scalars;
        for ((first, second), result) in if_true.range().zip(if_false.range()).zip(result.range()) {
            scalars[result] = self.b.select(condition, scalars[first], scalars[second]);
        }
    }

    #[inline(always)]
    pub(super) fn read(&mut self, pointer: &Pointer) -> Result<Span> {
        let ty = pointer.part.ty;
        match pointer.place {
            Place::Variables(first) => {
                self.read_chosen(pointer, |this, offset| this.read_variables(first.offset(offset), ty))
            }
            Place::Inputs(first) => {
                self.read_chosen(pointer, |this, offset| this.read_inputs(first + offset, ty, None))
            }
            Place::Array(array) | Place::Table(array, _) => self.read_array(pointer, array),
            _ => self.read_memory(pointer),
        }
    }

    fn read_array(&mut self, pointer: &Pointer, array: Value) -> Result<Span> {
        self.flatten(Layout::Words, pointer.part)?;
        let (mark, (index, stride)) = (self.mark(), pointer.index(self.b));
        for leaf in &self.tables.leaves {
            self.tables.scalars.push(from_words(self.b, leaf.ty, |b, word| match pointer.place {
                Place::Table(_, start) if stride == 0 => {
                    b.i32(self.module.table_words[(start + leaf.offset + word) as usize])
                }
                _ => b.instruction(
                    Op::LoadElement(ArrayAccess { first: leaf.offset + word, stride }),
                    Type::I32,
                    &[array, index],
                ),
            }));
        }
        self.since(mark)
    }

    fn read_memory(&mut self, pointer: &Pointer) -> Result<Span> {
        self.flatten(pointer.place.layout(), pointer.part)?;
        let (address, mark) = (self.open(pointer)?, self.mark());
        for leaf in &self.tables.leaves {
            let stored = if leaf.ty == Type::BOOL { Type::I32 } else { leaf.ty };
            let number = self.b.load(stored, address.base, address.offset, address.access(self.b, leaf));
            self.tables.scalars.push(if leaf.ty == Type::BOOL { self.b.is_nonzero(number) } else { number });
        }
        address.close(self.b, &mut self.tables.scalars[mark as usize..]);
        self.since(mark)
    }

    #[inline(always)]
    pub(super) fn write(&mut self, pointer: &Pointer, (span, ty): (Span, Type)) -> Result<()> {
        require!(ty == pointer.part.ty, "the value does not have the type pointed to");
        match (pointer.place, pointer.displacement) {
            (Place::Variables(first), Displacement::None) => {
                self.write_variables(first.offset(pointer.part.offset), span)
            }
            (Place::Variables(first), _) => {
                for (offset, is_meant) in self.alternatives(pointer)? {
                    let old = self.read_variables(first.offset(offset), ty)?;
                    self.choose(is_meant, span, old, old);
                    self.write_variables(first.offset(offset), old)?;
                }
                Ok(())
            }
            // This is the one write, and the table holds its value already.
            (Place::Table(..), _) => Ok(()),
            (Place::Array(array), _) => self.write_array(pointer, array, span),
            _ => self.write_memory(pointer, span),
        }
    }

    fn write_array(&mut self, pointer: &Pointer, array: Value, span: Span) -> Result<()> {
        self.flatten(Layout::Words, pointer.part)?;
        let (index, stride) = pointer.index(self.b);
        for (leaf, &scalar) in self.tables.leaves.iter().zip(&self.tables.scalars[span.range()]) {
            for (word, first) in to_words(self.b, scalar).into_iter().zip(leaf.offset..) {
                self.b.instruction(Op::StoreElement(ArrayAccess { first, stride }), Type::VOID, &[array, index, word]);
            }
        }
        Ok(())
    }

    fn write_memory(&mut self, pointer: &Pointer, span: Span) -> Result<()> {
        self.flatten(pointer.place.layout(), pointer.part)?;
        let address = self.open(pointer)?;
        for (leaf, &scalar) in self.tables.leaves.iter().zip(&self.tables.scalars[span.range()]) {
            require!(!leaf.qualifiers.contains(Qualifiers::NON_WRITABLE), "the memory is not writable");
            let number = if leaf.ty == Type::BOOL { self.b.bool_to_number(Type::I32, scalar) } else { scalar };
            self.b.store(address.base, address.offset, address.access(self.b, leaf), number);
        }
        address.close(self.b, &mut []);
        Ok(())
    }
}

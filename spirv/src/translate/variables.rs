//! Gives each variable its place.

use super::Translator;
use super::definitions::address_space;
use super::memory::to_words;
use super::messages::storage_class;
use super::pointers::{Binding, Place, Pointer};
use crate::decorations::Decorated;
use crate::error::{Result, check_limit, invalid, require, unsupported};
use crate::ids::{Id, Meaning};
use crate::limits::MAX_SHARED_BYTES;
use crate::types::{Contents, Layout, Part};
use crate::words::Inst;
use gcnc_ir::expand::inputs;
use gcnc_ir::limits::MAX_ARRAY_ELEMENTS;
use gcnc_ir::types::{AddressSpace, ImageType, Qualifiers, TypeKind};
use gcnc_ir::{Access, Alu, Barrier, Builder, Dim, Op, ResourceId, ResourceKind, Type, Value, Variable};

/// The widest access to shared memory, in bytes.
const WIDEST_SHARED_ACCESS: u32 = 16;
/// Each chip has this much shared memory, or twice as much.
const MIN_SHARED_LIMIT: u64 = 32 << 10;

/// How many of the latest resources or tables are searched for an equal one.
const SEARCHED: usize = 64;

fn image_kind(image: ImageType) -> ResourceKind {
    match (image.dim, image.storage) {
        (Dim::Buffer, false) => ResourceKind::UniformTexelBuffer,
        (Dim::Buffer, true) => ResourceKind::StorageTexelBuffer,
        (_, false) => ResourceKind::SampledImage,
        (_, true) => ResourceKind::StorageImage,
    }
}

impl Translator<'_> {
    pub(super) fn local_variable(&mut self, inst: Inst) -> Result<()> {
        let id = inst.id(1)?;
        self.define_if_possible(inst, |this, ty| {
            let (space, target) = this.types.pointer(ty)?;
            require!(space == AddressSpace::Private, "a variable in a function has {} storage", storage_class(space));
            let pointer = Pointer::new(this.private_place(id, target, Builder::declare)?, Part::whole(target));
            if let Some(initializer) = inst.ids(3).next() {
                let value = this.value(initializer)?;
                this.write(&pointer, value)?;
            }
            this.add_pointer(pointer)
        })
    }

    pub(super) fn global_variable(&mut self, inst: Inst, ty: Type) -> Result<Meaning> {
        let (id, (space, target)) = (inst.id(1)?, self.types.pointer(ty)?);
        require!(space == address_space(inst, 2)?, "the variable's storage class is not that of its type");
        let decorated = self.outline.annotations.of(self.words, self.ids, id)?;
        let mut part = Part { qualifiers: decorated.common.qualifiers, ..Part::whole(target) };
        let place = match space {
            AddressSpace::Private => self.private_place(id, target, Builder::declare_global)?,
            AddressSpace::Input => self.input_variable(target, &decorated)?,
            AddressSpace::Output => self.output_variable(inst.id(0)?, target, &decorated)?,
            AddressSpace::Shared => self.shared_place(&mut part)?,
            AddressSpace::PushConstants => {
                let size = self.types.shape(target).size(Layout::Explicit);
                self.module.push_constant_bytes = self.module.push_constant_bytes.max(size);
                part.qualifiers = Qualifiers::NON_WRITABLE;
                Place::Memory(self.b.instruction(Op::PushConstants, Type::PUSH_CONSTANTS, &[]), Layout::Explicit)
            }
            AddressSpace::Descriptor | AddressSpace::Uniform | AddressSpace::Storage => {
                self.resource_place(space, &mut part, &decorated)?
            }
            AddressSpace::Physical | AddressSpace::Texel => {
                invalid!("no variable can have {} storage", storage_class(space))
            }
        };
        let mut pointer = Pointer::new(place, part);
        self.enter_buffer(&mut pointer);
        self.add_pointer(pointer)
    }

    /// Scalar variables, unless an array in it is indexed by more than constants.
    #[inline]
    fn private_place(&mut self, id: Id, ty: Type, declare: fn(&mut Builder, u32) -> Variable) -> Result<Place> {
        let (scalars, shape) = (self.types.scalar_count(ty)?, *self.types.shape(ty));
        let root = self.outline.root(self.ids, id)?;
        if shape.contents != Contents::ARRAY || !root.is_indexed || scalars == 0 {
            self.spend(scalars as usize)?;
            return Ok(Place::Variables(declare(self.b, scalars)));
        }
        let words = shape.size(Layout::Words);
        check_limit(words as usize, MAX_ARRAY_ELEMENTS as usize, "words in a private array")?;
        if let (1, Some(constant)) = (root.writes, root.constant)
            && let Some(table) = self.table(constant, ty)?
        {
            return Ok(table);
        }
        Ok(Place::Array(self.b.instruction(Op::Array(words), Type::ARRAY, &[])))
    }

    /// The table of a constant, if that has the type `ty` and is wholly known.
    fn table(&mut self, constant: Id, ty: Type) -> Result<Option<Place>> {
        let (span, found) = self.value(constant)?;
        if found != ty {
            return Ok(None);
        }
        if let Some(&(_, table)) =
            self.tables.constant_tables.iter().rev().take(SEARCHED).find(|(id, _)| *id == constant)
        {
            return Ok(Some(table));
        }
        self.spend(span.len as usize)?;
        let start = self.module.table_words.len();
        for &scalar in &self.tables.scalars[span.range()] {
            for word in to_words(self.b, scalar) {
                let Some(bits) = self.b.as_constant(word) else {
                    self.module.table_words.truncate(start);
                    return Ok(None);
                };
                self.module.table_words.push(bits as u32);
            }
        }
        let (start, len) = (start as u32, (self.module.table_words.len() - start) as u32);
        let table = Place::Table(self.b.instruction(Op::Table { start, len }, Type::ARRAY, &[]), start);
        self.tables.constant_tables.push((constant, table));
        Ok(Some(table))
    }

    pub(super) fn shared_memory(&mut self) -> Result<Value> {
        self.require_stage(Op::Shared)?;
        Ok(self.b.instruction(Op::Shared, Type::SHARED, &[]))
    }

    /// Whether a shared variable of this type has its stated layout, and starts at zero as all such do.
    pub(super) fn is_shared_block(&self, ty: Type) -> bool {
        self.outline.has_shared_blocks && self.types.decorations(ty).qualifiers.contains(Qualifiers::BLOCK)
    }

    /// Variables follow each other, unless they are blocks that overlap.
    fn shared_place(&mut self, part: &mut Part) -> Result<Place> {
        let is_explicit = self.is_shared_block(part.ty);
        let others = *self.facts.is_shared_explicit.get_or_insert(is_explicit);
        require!(others == is_explicit, "only some of the shared variables are blocks");
        let layout = if is_explicit { Layout::Explicit } else { Layout::Packed };
        let size = self.types.shape(part.ty).size(layout);
        check_limit(size as usize, MAX_SHARED_BYTES, "bytes of shared memory")?;
        if !is_explicit {
            let alignment = match self.may_pad_shared()? {
                true => 1 << (size | WIDEST_SHARED_ACCESS).trailing_zeros(),
                false => self.types.shape(part.ty).alignment,
            };
            part.offset = self.module.shared_bytes.next_multiple_of(alignment.max(4));
        }
        self.module.shared_bytes = self.module.shared_bytes.max(part.offset + size.next_multiple_of(4));
        check_limit(self.module.shared_bytes as usize, MAX_SHARED_BYTES, "bytes of shared memory")?;
        Ok(Place::Memory(self.shared_memory()?, layout))
    }

    /// Padding allows wider accesses, but must not be what takes a shader past a chip's limit.
    fn may_pad_shared(&mut self) -> Result<bool> {
        if self.facts.may_pad_shared.is_none() {
            // Which variables are used is only worth finding out if it may matter.
            let [tight, padded] = match self.shared_sizes(|_, _| Ok(true))? {
                sizes @ [_, ..=MIN_SHARED_LIMIT] => sizes,
                _ => self.shared_sizes(Self::is_used)?,
            };
            self.facts.may_pad_shared = Some(padded <= tight.next_multiple_of(MIN_SHARED_LIMIT));
        }
        Ok(self.facts.may_pad_shared == Some(true))
    }

    /// The bytes that some of the shared variables take, without and with padding.
    fn shared_sizes(&mut self, counts: fn(&mut Self, Id) -> Result<bool>) -> Result<[u64; 2]> {
        let (mut tight, mut padded) = (0u64, 0);
        for &offset in &self.outline.shared {
            let inst = Inst::at(self.words, offset)?;
            // A variable that cannot be read is refused only if it is used.
            if let Ok((_, ty)) = self.result_type(inst).and_then(|ty| self.types.pointer(ty))
                && counts(self, inst.id(1)?)?
            {
                let size = u64::from(self.types.shape(ty).size(Layout::Packed));
                tight += size.next_multiple_of(4);
                padded += size.next_multiple_of(WIDEST_SHARED_ACCESS.into());
            }
        }
        Ok([tight, padded])
    }

    /// Has the work group fill a shared variable with zeros, a word for each invocation at a time.
    pub(super) fn clear_shared(&mut self, variable: Id, initializer: Id) -> Result<()> {
        let is_null = match self.ids.get(initializer)?.0 {
            Meaning::Deferred(offset) if Inst::at(self.words, offset)?.op == spirv::Op::ConstantNull => true,
            _ => {
                let (span, _) = self.value(initializer)?;
                self.scalars(span).iter().all(|&scalar| self.b.as_constant(scalar) == Some(0))
            }
        };
        let Pointer { place: Place::Memory(base, layout), part, .. } = self.pointer(variable)? else {
            invalid!("{variable} is not in shared memory")
        };
        require!(is_null, "shared memory can only start as null");
        let (size, group, b) = (self.types.shape(part.ty).size(layout), self.module.workgroup_size, &mut *self.b);
        let (next, invocation, zero) = (b.declare(1), inputs::local_index(b, group), b.i32(0));
        let first = b.with_i32(Alu::IMul, invocation, 4);
        b.write(next, first);
        let rounds = b.begin_loop();
        let offset = b.read(next, Type::I32);
        let is_within = b.with_i32(Alu::ULt, offset, size);
        let is_past = b.not(is_within);
        b.break_if(is_past, rounds);
        b.store(base, offset, Access { offset: part.offset, ..Access::default() }, zero);
        let following = b.with_i32(Alu::IAdd, offset, 4 * group.iter().product::<u32>());
        b.write(next, following);
        b.end();
        b.instruction(Op::Barrier(Barrier::EXECUTION | Barrier::SHARED), Type::VOID, &[]);
        Ok(())
    }

    fn resource_place(&mut self, space: AddressSpace, part: &mut Part, decorated: &Decorated) -> Result<Place> {
        let (mut ty, mut count) = (part.ty, 1u32);
        loop {
            (ty, count) = match *self.types.kind(ty) {
                TypeKind::Array(element, length) => (element, count.saturating_mul(length)),
                TypeKind::RuntimeArray(element) => (element, 0),
                _ => break,
            };
            self.spend(1)?;
        }
        let is_combined = matches!(self.types.kind(ty), TypeKind::SampledImage(_));
        let is_storage =
            space == AddressSpace::Storage || self.types.decorations(ty).qualifiers.contains(Qualifiers::BUFFER_BLOCK);
        let kind = match (space == AddressSpace::Descriptor, self.types.kind(ty)) {
            (false, TypeKind::Struct(_)) if is_storage => ResourceKind::StorageBuffer,
            (false, TypeKind::Struct(_)) => ResourceKind::UniformBuffer,
            (false, _) => invalid!("a buffer's type is not a struct"),
            (true, _) if ty == Type::SAMPLER => ResourceKind::Sampler,
            (true, TypeKind::Image(_) | TypeKind::SampledImage(_)) => image_kind(self.image_of(ty)?),
            (true, _) => unsupported!("uniforms outside a block"),
        };
        if kind == ResourceKind::UniformBuffer {
            part.qualifiers = Qualifiers::NON_WRITABLE;
        }
        let Some(binding) = decorated.binding else { invalid!("the resource has no Binding") };
        let slot = (decorated.set.unwrap_or(0), binding);
        let resource = self.resource(slot, kind, count);
        let sampler = (is_combined && kind == ResourceKind::SampledImage)
            .then(|| self.resource(slot, ResourceKind::Sampler, count));
        Ok(Place::Descriptors(Binding { resource, index: self.b.i32(0), is_non_uniform: false }, sampler))
    }

    /// Adds a resource, unless it was added a short while ago.
    fn resource(&mut self, (set, binding): (u32, u32), kind: ResourceKind, count: u32) -> ResourceId {
        let (resource, resources) = (gcnc_ir::Resource { set, binding, kind, count }, &mut self.module.resources);
        let known = resources.keys().rev().take(SEARCHED).find(|&id| resources[id] == resource);
        known.unwrap_or_else(|| resources.push(resource))
    }
}

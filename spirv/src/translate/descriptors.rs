//! Images and samplers as values. One stays a resource and an index until it is stored, chosen or put in a composite.

use super::Translator;
use super::pointers::{Binding, Place, Pointer};
use crate::error::{Result, invalid, require};
use crate::ids::{Id, Marks, Meaning, Span};
use crate::types::HANDLE_SCALARS;
use crate::words::Inst;
use gcnc_ir::expand::Waterfall;
use gcnc_ir::types::{Qualifiers, TypeKind};
use gcnc_ir::{Alu, Op, ResourceId, Type, Value};
use smallvec::SmallVec;

/// Where the descriptor of an image or a sampler lies.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Bound(Binding),
    /// The shader has chosen among resources: these are the [`HANDLE_SCALARS`].
    Chosen([Value; HANDLE_SCALARS as usize]),
    Undefined,
}

/// An image, a sampler, an image with a sampler, or an array of such. It is turned into handles where it is used.
#[derive(Clone, Copy, Debug)]
pub(super) struct Descriptor {
    pub main: Origin,
    pub sampler: Option<Origin>,
    pub qualifiers: Qualifiers,
}

impl Descriptor {
    pub fn bound(main: Binding, sampler: Option<ResourceId>, qualifiers: Qualifiers) -> Self {
        let sampler = sampler.map(|resource| Origin::Bound(Binding { resource, ..main }));
        Self { main: Origin::Bound(main), sampler, qualifiers }
    }

    pub fn bindings(&mut self) -> impl Iterator<Item = &mut Binding> {
        let origins = self.sampler.iter_mut().chain([&mut self.main]);
        origins.filter_map(|origin| if let Origin::Bound(binding) = origin { Some(binding) } else { None })
    }
}

impl Translator<'_> {
    pub(super) fn define_descriptor(&mut self, id: Id, mut descriptor: Descriptor, ty: Type) -> Result<()> {
        descriptor.bindings().for_each(|binding| binding.is_non_uniform |= self.ids.is_marked(id, Marks::NON_UNIFORM));
        self.spend(4)?;
        self.tables.descriptors.push(descriptor);
        self.ids.define(id, Meaning::Descriptor(self.tables.descriptors.len() as u32 - 1), ty)
    }

    /// An operand that is one image or one sampler, or both together.
    pub(super) fn descriptor(&mut self, id: Id) -> Result<(Descriptor, Type)> {
        match self.meaning(id)? {
            (Meaning::Descriptor(index), ty) if self.is_descriptor(ty) => {
                Ok((self.tables.descriptors[index as usize], ty))
            }
            (Meaning::Scalars(span), ty) if self.is_descriptor(ty) => Ok((self.descriptor_from_scalars(span), ty)),
            _ => self.ids.mismatch(id, "an image or a sampler"),
        }
    }

    fn is_descriptor(&self, ty: Type) -> bool {
        ty == Type::SAMPLER || matches!(self.types.kind(ty), TypeKind::Image(_) | TypeKind::SampledImage(_))
    }

    /// What a pointer to a resource, or to a variable that holds one, points to.
    pub(super) fn descriptor_at(&mut self, pointer: &Pointer) -> Result<Descriptor> {
        if let Place::Descriptors(main, sampler) = pointer.place {
            return Ok(Descriptor::bound(main, sampler, pointer.part.qualifiers));
        }
        require!(self.is_descriptor(pointer.part.ty), "an image is needed");
        let span = self.read(pointer)?;
        Ok(self.descriptor_from_scalars(span))
    }

    /// Which variable it came from is not known here, so it has the qualifiers of all.
    fn descriptor_from_scalars(&self, span: Span) -> Descriptor {
        let mut origins = self.scalars(span).as_chunks().0.iter().map(|&scalars @ [_, number, index]| {
            match (self.b.as_constant(number), self.b.function().op(number)) {
                (Some(0), _) | (_, Op::Undef) => Origin::Undefined,
                // Nothing says whether lanes have made the same choice.
                (Some(number), _) if number as usize <= self.module.resources.len() => Origin::Bound(Binding {
                    resource: ResourceId::new(number as usize - 1),
                    index,
                    is_non_uniform: true,
                }),
                _ => Origin::Chosen(scalars),
            }
        });
        let main = origins.next().unwrap_or(Origin::Undefined);
        Descriptor { main, sampler: origins.next(), qualifiers: self.outline.annotations.memory_qualifiers }
    }

    /// Moves from an array of `count` to one of its elements.
    fn select_element(&mut self, descriptor: &mut Descriptor, count: u32, position: u32) {
        for binding in descriptor.bindings() {
            let first = self.b.with_i32(Alu::IMul, binding.index, count);
            binding.index = self.b.with_i32(Alu::IAdd, first, position);
        }
    }

    /// `OpCompositeExtract` from an array that was loaded whole.
    pub(super) fn extract_descriptor(&mut self, inst: Inst, index: u32, mut ty: Type) -> Result<()> {
        let mut descriptor = self.tables.descriptors[index as usize];
        for &position in inst.rest(3) {
            let &TypeKind::Array(element, count) = self.types.kind(ty) else {
                invalid!("an index goes into a type that has no elements")
            };
            require!(position < count, "the composite has no element {position}");
            self.select_element(&mut descriptor, count, position);
            ty = element;
        }
        require!(self.result_type(inst)? == ty, "the result type does not fit the operands");
        self.define_descriptor(inst.id(1)?, descriptor, ty)
    }

    pub(super) fn descriptor_to_scalars(&mut self, whole: Descriptor, mut ty: Type) -> Result<Span> {
        let (total, mark) = (self.types.scalar_count(ty)?, self.mark());
        while let &TypeKind::Array(element, _) = self.types.kind(ty) {
            self.spend(1)?;
            ty = element;
        }
        let count = total / self.types.shape(ty).scalars().max(1);
        for position in 0..count {
            let mut element = whole;
            self.select_element(&mut element, count, position);
            let origins = [element.main, element.sampler.unwrap_or(Origin::Undefined)];
            for (handle, origin) in self.types.handle_types(ty).zip(origins) {
                let scalars = match origin {
                    Origin::Bound(binding) => {
                        // `NonUniform` need only stand on the value that is used in the end.
                        let handle = self.handle_in_each_lane(Binding { is_non_uniform: true, ..binding });
                        [handle, self.b.i32(binding.resource.index() as u32 + 1), binding.index]
                    }
                    Origin::Chosen(scalars) => scalars,
                    Origin::Undefined => [handle, Type::I32, Type::I32].map(|ty| self.b.undef(ty)),
                };
                self.tables.scalars.extend(scalars);
            }
        }
        self.since(mark)
    }

    /// A descriptor's index must be uniform, so each distinct one gets its handle in a round of its own.
    pub(super) fn handle_in_each_lane(&mut self, mut binding: Binding) -> Value {
        let index = binding.diverges(self.b).then_some(std::slice::from_mut(&mut binding.index));
        let waterfall = index.map(|index| Waterfall::begin(self.b, index, false));
        let mut handle = [self.handle(binding)];
        waterfall.into_iter().for_each(|waterfall| waterfall.end(self.b, &mut handle));
        handle[0]
    }

    /// The handles of an image and perhaps a sampler. If lanes may have different ones, this opens a loop.
    pub(super) fn open_descriptors(
        &mut self,
        origins: [Option<Origin>; 2],
        keeps_quads: bool,
    ) -> ([Option<Value>; 2], Option<Waterfall>) {
        let mut own = SmallVec::<[Value; 6]>::new();
        for origin in origins.iter().flatten() {
            match origin {
                Origin::Bound(binding) if binding.diverges(self.b) => own.push(binding.index),
                Origin::Chosen(scalars) => own.extend_from_slice(scalars),
                _ => {}
            }
        }
        own.dedup();
        let mut uniform = own.clone();
        let waterfall = (!own.is_empty()).then(|| Waterfall::begin(self.b, &mut uniform, keeps_quads));
        let in_round = |value: Value| own.iter().position(|&key| key == value).map_or(value, |key| uniform[key]);
        let handles = origins.map(|origin| match origin? {
            Origin::Bound(binding) => Some(self.handle(Binding { index: in_round(binding.index), ..binding })),
            Origin::Chosen([handle, ..]) => Some(in_round(handle)),
            Origin::Undefined => None,
        });
        (handles, waterfall)
    }
}

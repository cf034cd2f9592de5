//! Turns descriptors into handles and into scalars, and back.

use super::context::Translator;
use super::descriptor::{Descriptor, Origin};
use super::pointer::DescriptorRef;
use crate::error::Result;
use crate::ids::Span;
use crate::types::HANDLE_SCALARS;
use gcnc_ir::Op;
use gcnc_ir::expand::Waterfall;
use gcnc_ir::types::TypeKind;
use gcnc_ir::{Alu, ResourceId, Type, Value};
use smallvec::SmallVec;

pub(super) fn handle(t: &mut Translator, binding: DescriptorRef) -> Value {
    let ty = t.module.resources[binding.resource].kind.handle_type();
    t.b.instruction(Op::Resource(binding.resource), ty, &[binding.index])
}

pub(super) fn is_descriptor(t: &Translator, ty: Type) -> bool {
    ty == Type::SAMPLER || matches!(t.types.kind(ty), TypeKind::Image(_) | TypeKind::SampledImage(_))
}

/// Which variable it came from is not known here, so it has the qualifiers of all.
pub(super) fn descriptor_from_scalars(t: &Translator, span: Span) -> Descriptor {
    debug_assert!(span.len >= HANDLE_SCALARS, "an image or a sampler has a handle");
    let mut origins = t.store.get(span).as_chunks().0.iter().map(|&scalars @ [_, number, index]| {
        match (t.b.as_constant(number), t.b.function().op(number)) {
            (Some(0), _) | (_, Op::Undef) => Origin::Undefined,
            // Nothing says whether lanes have made the same choice.
            (Some(number), _) if number as usize <= t.module.resources.len() => Origin::Bound(DescriptorRef {
                resource: ResourceId::new(number as usize - 1),
                index,
                is_non_uniform: true,
            }),
            _ => Origin::Chosen(scalars),
        }
    });
    let main = origins.next().unwrap_or(Origin::Undefined);
    Descriptor { main, sampler: origins.next(), qualifiers: t.directory.annotations.memory_qualifiers }
}

/// Moves from an array of `count` to one of its elements.
pub(super) fn select_element(t: &mut Translator, descriptor: &mut Descriptor, count: u32, position: u32) {
    for binding in descriptor.bindings() {
        let first = t.b.with_i32(Alu::IMul, binding.index, count);
        binding.index = t.b.with_i32(Alu::IAdd, first, position);
    }
}

pub(super) fn descriptor_to_scalars(t: &mut Translator, whole: Descriptor, mut ty: Type) -> Result<Span> {
    let (total, mark) = (t.types.scalar_count(ty)?, t.store.mark());
    while let &TypeKind::Array(element, _) = t.types.kind(ty) {
        t.spend(1)?;
        ty = element;
    }
    let count = total / t.types.shape(ty).scalars().max(1);
    for position in 0..count {
        let mut element = whole;
        select_element(t, &mut element, count, position);
        let origins = [element.main, element.sampler.unwrap_or(Origin::Undefined)];
        for (handle, origin) in t.types.handle_types(ty).zip(origins) {
            let scalars = match origin {
                Origin::Bound(binding) => {
                    // `NonUniform` need only stand on the value that is used in the end.
                    let handle = handle_in_each_lane(t, DescriptorRef { is_non_uniform: true, ..binding });
                    [handle, t.b.i32(binding.resource.index() as u32 + 1), binding.index]
                }
                Origin::Chosen(scalars) => scalars,
                Origin::Undefined => [handle, Type::I32, Type::I32].map(|ty| t.b.undef(ty)),
            };
            t.store.scalars.extend(scalars);
        }
    }
    t.since(mark)
}

/// A descriptor's index must be uniform, so each distinct one gets its handle in an iteration of its own.
pub(super) fn handle_in_each_lane(t: &mut Translator, mut binding: DescriptorRef) -> Value {
    let index = binding.diverges(t.b).then_some(std::slice::from_mut(&mut binding.index));
    let waterfall = index.map(|index| Waterfall::begin(t.b, index, false));
    let mut handle = [handle(t, binding)];
    if let Some(waterfall) = waterfall {
        waterfall.end(t.b, &mut handle);
    }
    handle[0]
}

/// The handles of an image and perhaps a sampler. If lanes may have different ones, this opens a loop.
pub(super) fn open_descriptors(
    t: &mut Translator,
    origins: [Option<Origin>; 2],
    keeps_quads: bool,
) -> ([Option<Value>; 2], Option<Waterfall>) {
    let mut own = SmallVec::<[Value; 6]>::new();
    for origin in origins.iter().flatten() {
        match origin {
            Origin::Bound(binding) if binding.diverges(t.b) => own.push(binding.index),
            Origin::Chosen(scalars) => own.extend_from_slice(scalars),
            _ => {}
        }
    }
    own.dedup();
    // What is the same for all lanes is loaded once, before the loop.
    for origin in origins.iter().flatten().filter(|_| !own.is_empty()) {
        if let Origin::Bound(binding) = *origin
            && !own.contains(&binding.index)
        {
            handle(t, binding);
        }
    }
    let mut uniform = own.clone();
    let waterfall = (!own.is_empty()).then(|| Waterfall::begin(t.b, &mut uniform, keeps_quads));
    let in_iteration = |value: Value| own.iter().position(|&key| key == value).map_or(value, |key| uniform[key]);
    let handles = origins.map(|origin| match origin? {
        Origin::Bound(binding) => Some(handle(t, DescriptorRef { index: in_iteration(binding.index), ..binding })),
        Origin::Chosen([handle, ..]) => Some(in_iteration(handle)),
        Origin::Undefined => None,
    });
    (handles, waterfall)
}

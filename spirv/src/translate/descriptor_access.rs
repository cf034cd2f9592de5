//! Gets images and samplers out of variables and arrays.

use super::context::Translator;
use super::descriptor::Descriptor;
use super::pointer::{Pointer, PointerBase};
use super::{handles, memory};
use crate::error::{Result, invalid, require};
use crate::ids::DescriptorId;
use crate::words::RawInst;
use gcnc_ir::Type;
use gcnc_ir::types::TypeKind;

/// What a pointer to a resource, or to a variable that holds one, points to.
pub(super) fn descriptor_at(t: &mut Translator, pointer: &Pointer) -> Result<Descriptor> {
    if let PointerBase::Descriptors(main, sampler) = pointer.base {
        return Ok(Descriptor::bound(main, sampler, pointer.part.qualifiers));
    }
    require!(handles::is_descriptor(t, pointer.part.ty), "an image is needed");
    let span = memory::read(t, pointer)?;
    Ok(handles::descriptor_from_scalars(t, span))
}

/// `OpCompositeExtract` from an array that was loaded whole.
pub(super) fn extract_descriptor(t: &mut Translator, inst: RawInst, index: DescriptorId, mut ty: Type) -> Result<()> {
    let mut descriptor = t.store.descriptors[index];
    for &position in inst.rest(3) {
        let &TypeKind::Array(element, count) = t.types.kind(ty) else {
            invalid!("an index goes into a type that has no elements")
        };
        require!(position < count, "the composite has no element {position}");
        handles::select_element(t, &mut descriptor, count, position);
        ty = element;
    }
    require!(t.result_type(inst)? == ty, "the result type does not fit the operands");
    t.define_descriptor(inst.id(1)?, descriptor, ty)
}

//! Lays out the variables in shared memory, and clears them.

use super::addresses;
use super::context::Translator;
use super::pointer::{Pointer, PointerBase};
use crate::error::{Result, check_limit, invalid, require};
use crate::ids::{Id, Meaning};
use crate::limits::MAX_SHARED_BYTES;
use crate::types::{Subobject, TypeLayout};
use crate::words::RawInst;
use gcnc_ir::expand::inputs;
use gcnc_ir::types::Qualifiers;
use gcnc_ir::{Access, Alu, Barrier, Op, Type};

/// The widest access to shared memory, in bytes.
const WIDEST_SHARED_ACCESS: u32 = 16;

/// Each chip has this much shared memory, or twice as much.
const MIN_SHARED_LIMIT: u64 = 32 << 10;

/// Whether a shared variable of this type has its stated layout, and starts at zero as all such do.
pub(super) fn is_shared_block(t: &Translator, ty: Type) -> bool {
    t.directory.has_shared_blocks && t.types.decorations(ty).qualifiers.contains(Qualifiers::BLOCK)
}

/// Variables follow each other, unless they are blocks that overlap.
pub(super) fn place(t: &mut Translator, part: &mut Subobject) -> Result<PointerBase> {
    let is_explicit = is_shared_block(t, part.ty);
    let layout = t.shared.add_variable(is_explicit)?;
    let size = t.types.shape(part.ty).size(layout);
    check_limit(size as usize, MAX_SHARED_BYTES, "bytes of shared memory")?;
    if !is_explicit {
        let alignment = match may_pad(t)? {
            // The largest power of two that divides its size, up to the widest access.
            true => 1 << (size | WIDEST_SHARED_ACCESS).trailing_zeros(),
            false => t.types.shape(part.ty).alignment,
        };
        part.offset = t.module.shared_bytes.next_multiple_of(alignment.max(4));
    }
    t.module.shared_bytes = t.module.shared_bytes.max(part.offset + size.next_multiple_of(4));
    check_limit(t.module.shared_bytes as usize, MAX_SHARED_BYTES, "bytes of shared memory")?;
    Ok(PointerBase::Memory(addresses::shared_memory(t)?, layout))
}

/// Padding allows wider accesses, but must not be what takes a shader past a chip's limit.
fn may_pad(t: &mut Translator) -> Result<bool> {
    if t.shared.may_pad.is_none() {
        // Which variables are used is only worth finding out if it may matter.
        let [tight, padded] = match sizes(t, |_, _| Ok(true))? {
            sizes @ [_, ..=MIN_SHARED_LIMIT] => sizes,
            _ => sizes(t, |t, variable| t.is_used(variable))?,
        };
        t.shared.may_pad = Some(padded <= tight.next_multiple_of(MIN_SHARED_LIMIT));
    }
    Ok(t.shared.may_pad == Some(true))
}

/// The bytes that some of the shared variables take, without and with padding.
fn sizes(t: &mut Translator, counts: fn(&mut Translator, Id) -> Result<bool>) -> Result<[u64; 2]> {
    let (mut tight, mut padded) = (0u64, 0);
    for &offset in &t.directory.shared {
        let inst = RawInst::at(t.words, offset)?;
        // A variable that cannot be read is refused only if it is used.
        if let Ok((_, ty)) = t.result_type(inst).and_then(|ty| t.types.pointer(ty))
            && counts(t, inst.id(1)?)?
        {
            let size = u64::from(t.types.shape(ty).size(TypeLayout::Packed));
            tight += size.next_multiple_of(4);
            padded += size.next_multiple_of(WIDEST_SHARED_ACCESS.into());
        }
    }
    Ok([tight, padded])
}

/// Has the work group fill a shared variable with zeros, a word for each invocation at a time.
pub(super) fn clear(t: &mut Translator, variable: Id, initializer: Id) -> Result<()> {
    let is_null = match t.ids.get(initializer)?.0 {
        Meaning::Deferred(offset) if RawInst::at(t.words, offset)?.op == spirv::Op::ConstantNull => true,
        _ => {
            let (span, _) = t.value(initializer)?;
            t.store.get(span).iter().all(|&scalar| t.b.as_constant(scalar) == Some(0))
        }
    };
    let Pointer { base: PointerBase::Memory(base, layout), part, .. } = t.pointer(variable)? else {
        invalid!("{variable} is not in shared memory")
    };
    require!(is_null, "shared memory can only start as null");
    let (size, group, b) = (t.types.shape(part.ty).size(layout), t.module.workgroup_size, &mut *t.b);
    let (next, invocation, zero) =
        (b.declare(1), inputs::WorkGroup { size: group, has_square_quads: false }.local_index(b), b.i32(0));
    let first = b.with_i32(Alu::IMul, invocation, 4);
    b.write(next, first);
    let label = b.begin_loop();
    let offset = b.read(next, Type::I32);
    let is_within = b.with_i32(Alu::ULt, offset, size);
    let is_past = b.not(is_within);
    b.break_if(is_past, label);
    b.store(base, offset, Access { offset: part.offset, ..Access::default() }, zero);
    let following = b.with_i32(Alu::IAdd, offset, 4 * group.iter().product::<u32>());
    b.write(next, following);
    b.end();
    b.instruction(Op::Barrier(Barrier::EXECUTION | Barrier::SHARED), Type::VOID, &[]);
    Ok(())
}

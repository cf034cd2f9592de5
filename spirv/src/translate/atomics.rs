//! Atomic operations and barriers.

use super::context::Translator;
use super::packing::{from_words, to_words};
use super::pointer::{Pointer, PointerBase, TexelId};
use super::{images, memory};
use crate::error::{Result, name_of, require, unsupported};
use crate::ids::Id;
use crate::words::RawInst;
use gcnc_ir::types::Qualifiers;
use gcnc_ir::{Access, AtomicOp, Barrier, Stage, TextureFlags, TextureMode, Type, Value};
use smallvec::{SmallVec, smallvec};
use spirv::{MemorySemantics, Op, Scope};

const ACQUIRES: MemorySemantics = MemorySemantics::ACQUIRE.union(BOTH_WAYS);
const RELEASES: MemorySemantics = MemorySemantics::RELEASE.union(BOTH_WAYS);
const BOTH_WAYS: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
const DEVICE_MEMORY: MemorySemantics = MemorySemantics::UNIFORM_MEMORY
    .union(MemorySemantics::IMAGE_MEMORY)
    .union(MemorySemantics::CROSS_WORKGROUP_MEMORY)
    .union(MemorySemantics::ATOMIC_COUNTER_MEMORY);

/// The read-modify-write operation of an instruction; `None` for a load or a store.
fn atomic_op(op: Op) -> Option<AtomicOp> {
    Some(match op {
        Op::AtomicExchange => AtomicOp::Exchange,
        Op::AtomicCompareExchange => AtomicOp::CompareExchange,
        Op::AtomicIAdd | Op::AtomicIIncrement => AtomicOp::Add,
        Op::AtomicISub | Op::AtomicIDecrement => AtomicOp::Sub,
        Op::AtomicSMin => AtomicOp::SMin,
        Op::AtomicSMax => AtomicOp::SMax,
        Op::AtomicUMin => AtomicOp::UMin,
        Op::AtomicUMax => AtomicOp::UMax,
        Op::AtomicAnd => AtomicOp::And,
        Op::AtomicOr => AtomicOp::Or,
        Op::AtomicXor => AtomicOp::Xor,
        Op::AtomicFAddEXT => AtomicOp::FAdd,
        Op::AtomicFMinEXT => AtomicOp::FMin,
        Op::AtomicFMaxEXT => AtomicOp::FMax,
        _ => return None,
    })
}

fn semantics(t: &mut Translator, id: Id) -> Result<MemorySemantics> {
    t.constant(id).map(MemorySemantics::from_bits_retain)
}

/// The barrier that orders the memory named in `semantics` for the invocations within `scope`.
fn ordering(t: &mut Translator, scope: Id, semantics: MemorySemantics) -> Result<Barrier> {
    let scope = Scope::from_u32(t.constant(scope)?);
    let mut barrier = Barrier::empty();
    if scope != Some(Scope::Invocation) {
        let shared = match t.module.stage {
            Stage::Compute => MemorySemantics::WORKGROUP_MEMORY,
            Stage::TessControl => MemorySemantics::OUTPUT_MEMORY,
            _ => MemorySemantics::empty(),
        };
        barrier.set(Barrier::SHARED, semantics.intersects(shared));
        barrier.set(Barrier::DEVICE, semantics.intersects(DEVICE_MEMORY));
    }
    let only_releases = semantics & (ACQUIRES | RELEASES) == MemorySemantics::RELEASE;
    if barrier.contains(Barrier::DEVICE) && !only_releases && !matches!(scope, Some(Scope::Workgroup | Scope::Subgroup))
    {
        barrier |= Barrier::ACQUIRE_OTHER_GROUPS;
    }
    Ok(barrier)
}

fn build_barrier(t: &mut Translator, barrier: Barrier) {
    if !barrier.is_empty() {
        t.b.instruction(gcnc_ir::Op::Barrier(barrier), Type::VOID, &[]);
    }
}

pub(super) fn barrier(t: &mut Translator, inst: RawInst) -> Result<()> {
    let first = usize::from(inst.op == Op::ControlBarrier);
    let semantics = semantics(t, inst.id(first + 1)?)?;
    let mut barrier = ordering(t, inst.id(first)?, semantics)?;
    // Any control barrier orders a control shader's outputs.
    if inst.op == Op::ControlBarrier && t.module.stage == Stage::TessControl {
        barrier |= Barrier::SHARED;
    }
    if inst.op == Op::ControlBarrier && t.constant(inst.id(0)?)? != Scope::Subgroup as u32 {
        require!(
            matches!(t.module.stage, Stage::Compute | Stage::TessControl),
            "only a compute shader has a work group to wait for, and only a control shader a patch"
        );
        // Old front ends leave out that `barrier()` orders shared memory.
        barrier |= Barrier::EXECUTION | Barrier::SHARED;
    }
    build_barrier(t, barrier);
    Ok(())
}

pub(super) fn atomic(t: &mut Translator, inst: RawInst) -> Result<()> {
    let first = if inst.op == Op::AtomicStore { 0 } else { 2 };
    let (pointer, scope) = (t.pointer(inst.id(first)?)?, inst.id(first + 1)?);
    let (ty, mut semantics) = (pointer.part.ty, semantics(t, inst.id(first + 2)?)?);
    let Some(int) = Type::int(ty.bits()).filter(|_| ty.is_float() || matches!(ty, Type::I32 | Type::I64)) else {
        unsupported!("atomic operations on a {}", t.types.describe(ty))
    };
    let takes_floats = atomic_op(inst.op).is_some_and(|change| change.float_arithmetic().is_some());
    require!(!takes_floats || ty.is_float(), "{} takes floats, not {}s", name_of(inst.op), t.types.describe(ty));
    // Texels are always moved as their bits.
    let moved = if takes_floats && !matches!(pointer.base, PointerBase::Texel(_)) { ty } else { int };
    let mut data: SmallVec<[Value; 2]> = match inst.op {
        Op::AtomicLoad => smallvec![],
        Op::AtomicIIncrement | Op::AtomicIDecrement => smallvec![t.b.constant(ty, 1)],
        Op::AtomicCompareExchange => smallvec![t.scalar(inst.id(6)?)?, t.scalar(inst.id(7)?)?],
        _ => smallvec![t.scalar(inst.id(first + 3)?)?],
    };
    data.iter_mut().for_each(|operand| *operand = t.b.bitcast(moved, *operand));

    // An ordering covers the memory of the operation itself too.
    let is_shared = matches!(pointer.base, PointerBase::Memory(base, _) if t.b.ty(base) == Type::SHARED);
    semantics |= if is_shared { MemorySemantics::WORKGROUP_MEMORY } else { DEVICE_MEMORY };
    let barrier = ordering(t, scope, semantics)?;
    if semantics.intersects(RELEASES) {
        build_barrier(t, barrier - Barrier::ACQUIRE_OTHER_GROUPS);
    }
    let old = match pointer.base {
        PointerBase::Texel(texel) => texel_atomic(t, inst.op, texel, int, &data)?,
        _ => memory_atomic(t, inst.op, pointer, moved, &data)?,
    };
    if semantics.intersects(ACQUIRES) {
        build_barrier(t, barrier);
    }
    let Some(old) = old else { return Ok(()) };
    let old = t.b.bitcast(ty, old);
    t.define_from(inst, &[old])
}

fn memory_atomic(t: &mut Translator, op: Op, mut pointer: Pointer, ty: Type, data: &[Value]) -> Result<Option<Value>> {
    let is_writable = !pointer.part.qualifiers.contains(Qualifiers::NON_WRITABLE);
    require!(is_writable || op == Op::AtomicLoad, "the memory is not writable");
    pointer.part.qualifiers |= Qualifiers::VOLATILE;
    let address = memory::open(t, &pointer)?;
    let access = address.access(t.b, &pointer.part);
    let operands: SmallVec<[Value; 4]> =
        [address.base, address.offset].into_iter().chain(data.iter().copied()).collect();
    let (op, ty) = match atomic_op(op) {
        Some(change) => (gcnc_ir::Op::Atomic(change, Access { offset: access.offset, ..Access::default() }), ty),
        None if op == Op::AtomicLoad => (gcnc_ir::Op::Load(access), ty),
        None => (gcnc_ir::Op::Store(access), Type::VOID),
    };
    let mut old = Some(t.b.instruction(op, ty, &operands)).filter(|_| ty != Type::VOID);
    address.close(t.b, old.as_mut_slice());
    Ok(old)
}

fn texel_atomic(t: &mut Translator, op: Op, texel: TexelId, ty: Type, data: &[Value]) -> Result<Option<Value>> {
    if ty == Type::I16 {
        unsupported!("atomic operations on texels of 16 bits");
    }
    let mut request = t.store.texels[texel].clone();
    request.operands.data.extend(data.iter().flat_map(|&number| to_words(t.b, number)));
    match atomic_op(op) {
        Some(change) => {
            request.texture.mode = TextureMode::Atomic(change);
            request.texture.flags.set(TextureFlags::WIDE, ty == Type::I64);
        }
        None => request.texture.flags |= TextureFlags::COHERENT | TextureFlags::VOLATILE,
    }
    if op == Op::AtomicStore {
        request.texture.mode = TextureMode::Store;
        request.operands.data.resize(4, t.b.i32(0));
        return images::build_texture(t, request, Type::I32, 0).map(|_| None);
    }
    let words = images::build_texture(t, request, Type::I32, (ty.bits() / 32) as u8)?;
    Ok(Some(from_words(t.b, ty, |_, index| words[index as usize])))
}

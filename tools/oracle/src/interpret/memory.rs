//! Buffers, shared memory and push constants, with a check for races.

use super::call::{CallState, Defined};
use crate::arithmetic::{self, Certainty, Datum};
use crate::world::{ADDRESSED, BUFFERS, FIRST_WRITABLE, PUSH_CONSTANTS};
use gcnc_ir::{AccessFlags, Alu, AtomicOp, FloatControls, Function, Module, Op, TextureMode, Type, Value};

const OUTSIDE: &str = "an access is out of range";

/// An address has its buffer's number above this many bits.
const ADDRESS_BITS: u32 = 40;

/// Who makes an access.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub lane: usize,
    /// Counted over all work groups.
    pub invocation: u32,
    pub is_helper: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TouchKind {
    Read,
    /// An atomic operation on a type, whose order among its equals does not show.
    Combine(Alu, Type),
    Write,
}

/// The accesses to a byte that no barrier has ordered yet.
#[derive(Clone, Copy)]
enum History {
    None,
    One(u32, TouchKind),
    Many(TouchKind),
}

#[derive(Clone, Copy)]
struct Byte {
    value: Option<u8>,
    history: History,
}

impl Byte {
    fn touch(&mut self, invocation: u32, kind: TouchKind) -> Defined<()> {
        self.history = match self.history {
            History::None => History::One(invocation, kind),
            History::One(same, before) if same == invocation => {
                History::One(same, if before == kind { kind } else { TouchKind::Write })
            }
            History::One(_, before) | History::Many(before) if before == kind && kind != TouchKind::Write => {
                History::Many(kind)
            }
            _ => return Err("two invocations race"),
        };
        Ok(())
    }
}

pub(super) struct WorldMemory {
    writable: Vec<Vec<Byte>>,
    shared: Vec<Byte>,
}

impl WorldMemory {
    pub fn new() -> Self {
        let bytes =
            |buffer: &Vec<u8>| buffer.iter().map(|&it| Byte { value: Some(it), history: History::None }).collect();
        Self { writable: BUFFERS[FIRST_WRITABLE..].iter().map(bytes).collect(), shared: Vec::new() }
    }

    pub fn start_group(&mut self, shared_bytes: u32) {
        self.shared = vec![Byte { value: None, history: History::None }; shared_bytes.min(1 << 16) as usize];
    }

    pub fn order_shared_accesses(&mut self) {
        self.shared.iter_mut().for_each(|byte| byte.history = History::None);
    }

    pub fn into_buffers(self) -> Vec<Vec<u8>> {
        self.writable.iter().map(|buffer| buffer.iter().filter_map(|byte| byte.value).collect()).collect()
    }

    /// Runs a load, a store or an atomic operation.
    pub fn execute(&mut self, module: &Module, frame: &CallState<'_>, value: Value, touch: Touch) -> Defined<Datum> {
        let (function, op) = (frame.function, frame.function.op(value));
        let (Op::Load(access) | Op::Store(access) | Op::Atomic(_, access)) = op else { return Err("it is no access") };
        let data: Vec<Datum> = function.operands(value)[2..].iter().map(|&it| frame.get(it, touch.lane)).collect();
        let (ty, base) =
            (data.first().map_or(function.ty(value), |first| first.ty), frame.operand(value, 0, touch.lane));
        let mut offset = frame.known_operand(value, 1, touch.lane)?;
        if access.flags.contains(AccessFlags::SIGNED) && function.ty(function.operand(value, 1)) == Type::I32 {
            offset = offset as i32 as u64;
        }
        let offset = offset.wrapping_add(access.offset.into());
        let (buffer, start) = match (base.ty, base.certainty) {
            (Type::BUFFER, Certainty::Exact) => (Some(base.bits as usize), offset),
            (_, Certainty::Address) => {
                let address = base.bits.wrapping_add(offset);
                (Some((address >> ADDRESS_BITS) as usize), address % (1 << ADDRESS_BITS))
            }
            _ => (None, offset),
        };
        let start = start.min(1 << ADDRESS_BITS) as usize;
        let range = start..start + ty.bits() as usize / 8;
        if !start.is_multiple_of(range.len()) {
            return Err("an access is not aligned");
        }
        let outside = || may_be_anywhere(function, value).then_some(Datum::unknown(ty)).ok_or(OUTSIDE);
        let read_only = |bytes: &[u8]| match op {
            Op::Load(_) => bytes.get(range.clone()).map_or_else(outside, |it| Ok(assemble(ty, it.iter().copied()))),
            _ => Err("an input is written"),
        };
        let bytes = match (base.ty, buffer) {
            (Type::CONSTANT_MEMORY, _) if range.end <= module.push_constant_bytes as usize => {
                return push_constant(ty, start).map_or_else(outside, Ok);
            }
            (_, Some(buffer @ ..FIRST_WRITABLE)) => return read_only(&BUFFERS[buffer]),
            (_, Some(buffer)) => self.writable.get_mut(buffer - FIRST_WRITABLE).ok_or(OUTSIDE)?,
            (Type::SHARED, _) => &mut self.shared,
            _ => return outside(),
        };
        let change = match op {
            _ if access.flags.contains(AccessFlags::READ_ONLY) => return Err("writable memory is called read-only"),
            Op::Load(_) => Change::None,
            Op::Atomic(atomic, _) if function.users(value).all(|user| !function.operands(user).contains(&value)) => {
                Change::Unobserved(atomic)
            }
            Op::Atomic(atomic, _) => Change::Atomic(atomic),
            _ => Change::Store,
        };
        change.apply(bytes.get_mut(range).ok_or(OUTSIDE)?, ty, &data, touch)
    }

    /// Runs an operation on a texel of the storage image.
    pub fn texel(
        &mut self,
        mode: TextureMode,
        image: usize,
        index: usize,
        data: &[Datum],
        touch: Touch,
    ) -> Defined<Datum> {
        let change = match mode {
            TextureMode::Store => Change::Store,
            TextureMode::Atomic(atomic) => Change::Atomic(atomic),
            _ => Change::None,
        };
        let texels = &mut self.writable[image.checked_sub(FIRST_WRITABLE).ok_or("it is no storage image")?];
        let is_float = matches!(change, Change::Atomic(atomic) if atomic.float_arithmetic().is_some());
        let ty = if is_float { Type::F32 } else { Type::I32 };
        let data: Vec<Datum> = data.iter().map(|&datum| Datum { ty, ..datum }).collect();
        change.apply(&mut texels[4 * index..][..4], ty, &data, touch)
    }
}

/// What the world's push constants hold at `start`.
pub(super) fn push_constant(ty: Type, start: usize) -> Option<Datum> {
    match start.checked_sub(PUSH_CONSTANTS.len()) {
        Some(distance) => {
            let buffer = *ADDRESSED.get(distance / 8).filter(|_| ty == Type::I64)? as u64;
            Some(Datum::exact(ty, buffer << ADDRESS_BITS).at_best(Certainty::Address))
        }
        None => Some(assemble(ty, PUSH_CONSTANTS.get(start..start + ty.bits() as usize / 8)?.iter().copied())),
    }
}

/// What an access does to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    None,
    Store,
    Atomic(AtomicOp),
    /// An atomic operation whose result nothing uses.
    Unobserved(AtomicOp),
}

impl Change {
    /// Gives what the bytes held before.
    fn apply(self, bytes: &mut [Byte], ty: Type, data: &[Datum], touch: Touch) -> Defined<Datum> {
        if touch.is_helper {
            return Ok(Datum::unknown(ty));
        }
        let kind = match self {
            Self::None => TouchKind::Read,
            // The order of float operations shows in their result.
            Self::Unobserved(atomic) if atomic.float_arithmetic().is_some() => TouchKind::Write,
            Self::Unobserved(atomic) => combining(atomic).map_or(TouchKind::Write, |alu| TouchKind::Combine(alu, ty)),
            _ => TouchKind::Write,
        };
        bytes.iter_mut().try_for_each(|byte| byte.touch(touch.invocation, kind))?;
        let old: Option<Vec<u8>> = bytes.iter().map(|byte| byte.value).collect();
        let old = old.map(|old| assemble(ty, old.into_iter())).ok_or("shared memory was never written");
        let known = |datum: Datum| datum.known().ok_or("an operand that must be known is not");
        let new = match self {
            Self::None => return old,
            Self::Store => data[0],
            Self::Atomic(atomic) | Self::Unobserved(atomic) => match combining(atomic) {
                Some(alu) => arithmetic::evaluate(alu, ty, &[old?, data[0]], FloatControls::empty(), true),
                None if atomic == AtomicOp::CompareExchange && old?.bits != known(data[1])? => old?,
                None => data[0],
            },
        };
        bytes.iter_mut().zip(known(new)?.to_le_bytes()).for_each(|(byte, new)| byte.value = Some(new));
        if self == Self::Store { Ok(Datum::unknown(Type::VOID)) } else { old }
    }
}

/// Whether the IR lets this access be out of range, so that it can leave the branch that guards it.
fn may_be_anywhere(function: &Function, access: Value) -> bool {
    let (Op::Load(load), &[base, offset]) = (function.op(access), function.operands(access)) else { return false };
    let is_fixed = match function.op(base) {
        Op::Resource(_) => load.flags.contains(AccessFlags::READ_ONLY) && function.ty(access).bits() >= 32,
        base => base == Op::PushConstants,
    };
    is_fixed && function.constant(offset).is_some()
}

fn assemble(ty: Type, bytes: impl DoubleEndedIterator<Item = u8>) -> Datum {
    Datum::exact(ty, bytes.rfold(0, |bits, byte| bits << 8 | u64::from(byte)))
}

fn combining(atomic: AtomicOp) -> Option<Alu> {
    Some(match atomic {
        AtomicOp::Exchange | AtomicOp::CompareExchange => return None,
        AtomicOp::Add => Alu::IAdd,
        AtomicOp::Sub => Alu::ISub,
        AtomicOp::SMin => Alu::SMin,
        AtomicOp::SMax => Alu::SMax,
        AtomicOp::UMin => Alu::UMin,
        AtomicOp::UMax => Alu::UMax,
        AtomicOp::And => Alu::And,
        AtomicOp::Or => Alu::Or,
        AtomicOp::Xor => Alu::Xor,
        AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax => return atomic.float_arithmetic(),
    })
}

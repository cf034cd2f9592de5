//! Buffers, shared memory and push constants, with a check for races.

use super::{Defined, Frame};
use crate::arithmetic::{self, Datum};
use crate::world::{BUFFERS, FIRST_WRITABLE, PUSH_CONSTANTS};
use gcnc_ir::{AccessFlags, Alu, AtomicOp, FloatControls, Module, Op, Type, Value};

/// Who makes an access.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub lane: usize,
    /// Counted over all work groups.
    pub invocation: u32,
    pub is_helper: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Read,
    /// An atomic operation on a type, whose order among its equals does not show.
    Combine(Alu, Type),
    Write,
}

/// The accesses to a byte that no barrier has ordered yet.
#[derive(Clone, Copy)]
enum History {
    None,
    One(u32, Kind),
    Many(Kind),
}

#[derive(Clone, Copy)]
struct Byte {
    value: Option<u8>,
    history: History,
}

impl Byte {
    fn touch(&mut self, invocation: u32, kind: Kind) -> Defined<()> {
        self.history = match self.history {
            History::None => History::One(invocation, kind),
            History::One(same, before) if same == invocation => {
                History::One(same, if before == kind { kind } else { Kind::Write })
            }
            History::One(_, before) | History::Many(before) if before == kind && kind != Kind::Write => {
                History::Many(kind)
            }
            _ => return Err("two invocations race"),
        };
        Ok(())
    }
}

pub(super) struct Memory {
    writable: Vec<Vec<Byte>>,
    shared: Vec<Byte>,
}

impl Memory {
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
    pub fn execute(&mut self, module: &Module, frame: &Frame<'_>, value: Value, touch: Touch) -> Defined<Datum> {
        const OUTSIDE: &str = "an access is out of range";
        let (function, op) = (frame.function, frame.function.op(value));
        let (Op::Load(access) | Op::Store(access) | Op::Atomic(_, access)) = op else { return Err("it is no access") };
        let operand = |index| frame.known_operand(value, index, touch.lane);
        let ty = function.ty(if let Op::Store(_) = op { function.operand(value, 2) } else { value });
        let (start, size) = (operand(1)? as usize + access.offset as usize, ty.bits() as usize / 8);
        if !start.is_multiple_of(size) {
            return Err("an access is not aligned");
        }
        let read_only = |bytes: &[u8]| match op {
            Op::Load(_) => Ok(assemble(ty, bytes.get(start..start + size).ok_or(OUTSIDE)?.iter().copied())),
            _ => Err("an input is written"),
        };
        let bytes = match function.first_type(value) {
            Type::PUSH_CONSTANTS if start + size <= module.push_constant_bytes as usize => {
                return read_only(&PUSH_CONSTANTS);
            }
            Type::BUFFER => match operand(0)? as usize {
                buffer @ ..FIRST_WRITABLE => return read_only(&BUFFERS[buffer]),
                buffer => &mut self.writable[buffer - FIRST_WRITABLE],
            },
            Type::SHARED => &mut self.shared,
            _ => return Err(OUTSIDE),
        };
        let bytes = bytes.get_mut(start..start + size).ok_or(OUTSIDE)?;
        if access.flags.contains(AccessFlags::READ_ONLY) {
            return Err("writable memory is taken to be read-only");
        }
        if touch.is_helper {
            return Ok(Datum::unknown(ty));
        }

        let kind = match op {
            Op::Load(_) => Kind::Read,
            Op::Atomic(atomic, _) if function.users(value).all(|user| !function.operands(user).contains(&value)) => {
                combining(atomic).map_or(Kind::Write, |alu| Kind::Combine(alu, ty))
            }
            _ => Kind::Write,
        };
        bytes.iter_mut().try_for_each(|byte| byte.touch(touch.invocation, kind))?;
        let old: Option<Vec<u8>> = bytes.iter().map(|byte| byte.value).collect();
        let old = old.map(|old| assemble(ty, old.into_iter())).ok_or("shared memory was never written");
        let new = match op {
            Op::Load(_) => return old,
            Op::Atomic(AtomicOp::CompareExchange, _) if old?.bits != operand(3)? => old?.bits,
            Op::Atomic(atomic, _) if let Some(alu) = combining(atomic) => {
                let operands = [old?, Datum::exact(ty, operand(2)?)];
                arithmetic::evaluate(alu, ty, &operands, FloatControls::empty(), true).bits
            }
            _ => operand(2)?,
        };
        bytes.iter_mut().zip(new.to_le_bytes()).for_each(|(byte, new)| byte.value = Some(new));
        if let Op::Store(_) = op { Ok(Datum::unknown(Type::VOID)) } else { old }
    }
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
    })
}

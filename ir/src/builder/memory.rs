//! Loads and stores: constant offsets, and finding the store or the load that a load repeats.

use super::frames::UNSPECULATABLE;
use super::state::Builder;
use super::{constants, emit, offsets};
use crate::{AccessFlags, Alu, ArrayAccess, Domain, Op, Type, Value};

/// How many stores to other places a load looks past.
const STORES_SEARCHED: usize = 24;

/// What an earlier store means for a load.
enum Overlap {
    None,
    Same,
    Unknown,
}

pub(super) fn access(b: &mut Builder, mut op: Op, ty: Type, given: &[Value]) -> Value {
    let mut buffer = [Value::NONE; 4];
    let operands = &mut buffer[..given.len()];
    operands.copy_from_slice(given);
    if let Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) = &mut op {
        let is_signed = access.flags.contains(AccessFlags::SIGNED);
        if b.func.ty(operands[1]) == Type::I64 || is_signed && b.func.op(operands[1]).is_floating() {
            access.flags -= AccessFlags::SIGNED;
            (operands[0], operands[1]) = (moved_address(b, operands[0], operands[1]), b.i32(0));
        }
        operands[1] = match b.func.constant(operands[1]).map(|bits| access.offset.checked_add(bits as u32)) {
            Some(Some(sum)) if sum == access.offset => operands[1],
            Some(Some(sum)) => {
                access.offset = sum;
                b.i32(0)
            }
            _ => offsets::with_constant_last(b, operands[1]),
        };
    }
    match op.depends_on(b.func.ty(operands[0])) {
        Some(domain) if !op.has_side_effects() => load_past_stores(b, op, ty, operands, domain),
        _ => emit::instruction(b, op, ty, operands),
    }
}

/// The sum of an address and a signed offset, with any constant last, so that neighbouring accesses share the rest.
fn moved_address(b: &mut Builder, address: Value, offset: Value) -> Value {
    let offset = b.sext(Type::I64, offset);
    match b.func.matches(offset, Alu::IAdd).filter(|&[_, last]| b.func.constant(last).is_some()) {
        Some([rest, constant]) => {
            let near = b.iadd(address, rest);
            b.iadd(near, constant)
        }
        None => b.iadd(address, offset),
    }
}

pub(super) fn element_access(b: &mut Builder, op: Op, ty: Type, given: &[Value]) -> Value {
    match (op, given.get(2).map_or(ty, |&stored| b.func.ty(stored))) {
        (Op::LoadElement(element), ty) if ty != Type::I32 => load_words(b, element, ty, given),
        (Op::StoreElement(element), ty) if ty != Type::I32 => store_words(b, element, ty, given),
        _ => word_access(b, op, ty, given),
    }
}

/// Where a word of an element of type `ty` lies. A narrow element has a word to itself.
fn word_of(ArrayAccess { first, stride }: ArrayAccess, ty: Type, word: u32) -> ArrayAccess {
    ArrayAccess { first: first.saturating_mul(ty.words()) | word, stride: stride.saturating_mul(ty.words()) }
}

fn load_words(b: &mut Builder, element: ArrayAccess, ty: Type, given: &[Value]) -> Value {
    let mut load = |word| word_access(b, Op::LoadElement(word_of(element, ty, word)), Type::I32, given);
    let (low, high) = (load(0), (ty.words() == 2).then(|| load(1)));
    let bits = match (Type::int(ty.bits()), high) {
        (None, _) => return b.is_nonzero(low),
        (_, Some(high)) => b.alu(Alu::Pack, &[low, high]),
        (Some(int), None) => b.zext(int, low),
    };
    b.bitcast(ty, bits)
}

fn store_words(b: &mut Builder, element: ArrayAccess, ty: Type, given: &[Value]) -> Value {
    let bits = match Type::int(ty.bits()) {
        Some(int) => b.bitcast(int, given[2]),
        None => b.bool_to_number(Type::I32, given[2]),
    };
    let mut last = Value::NONE;
    for (word, half) in (0..ty.words()).zip([Alu::Low, Alu::High]) {
        let stored = if ty.words() == 2 { b.convert(half, Type::I32, bits) } else { b.zext(Type::I32, bits) };
        last = word_access(b, Op::StoreElement(word_of(element, ty, word)), Type::VOID, &[given[0], given[1], stored]);
    }
    last
}

fn word_access(b: &mut Builder, mut op: Op, ty: Type, given: &[Value]) -> Value {
    let mut buffer = [Value::NONE; 3];
    let operands = &mut buffer[..given.len()];
    operands.copy_from_slice(given);
    if let (Op::LoadElement(element) | Op::StoreElement(element), Some(index)) = (&mut op, index_of(b, operands[1])) {
        *element = ArrayAccess { first: element.first.saturating_add(index.saturating_mul(element.stride)), stride: 0 };
        operands[1] = b.i32(0);
    }
    match (op, b.func.op(operands[0])) {
        (Op::LoadElement(_), Op::Table { .. }) => emit::numbered(b, op, ty, operands, None, UNSPECULATABLE),
        (Op::LoadElement(_), _) => load_past_stores(b, op, ty, operands, Domain::Arrays),
        (_, Op::Table { .. }) => constants::wrong_types(b, op, ty, &[]),
        _ => emit::instruction(b, op, ty, operands),
    }
}

fn index_of(b: &Builder, index: Value) -> Option<u32> {
    if b.func.is_undefined(index) { Some(0) } else { b.func.constant(index).map(|bits| bits as u32) }
}

/// Takes the value from the store that wrote it, or an equal load from before the stores that did not.
pub(super) fn load_past_stores(b: &mut Builder, load: Op, ty: Type, operands: &[Value], domain: Domain) -> Value {
    let mut state = b.states[domain as usize];
    for _ in 0..STORES_SEARCHED {
        match overlap(b, load, ty, operands, state) {
            Overlap::Same => {
                // A store has its load's operands, and then the value.
                return b.convert(Alu::Bitcast, ty, b.func.operand(state, operands.len()));
            }
            // A store that names no earlier change leads to `Value::NONE`, whose overlap is unknown.
            Overlap::None => state = b.func.hidden_operand(state).unwrap_or_default(),
            Overlap::Unknown => break,
        }
        let earlier = b.numbering.find(&b.func, load, ty, operands, Some(state)).value;
        if earlier != Value::NONE && b.scopes.is_visible(earlier) {
            return earlier;
        }
    }
    emit::instruction(b, load, ty, operands)
}

fn are_two_resources(b: &Builder, first: Value, second: Value) -> bool {
    matches!([first, second].map(|handle| b.func.op(handle)), [Op::Resource(one), Op::Resource(other)] if one != other)
}

fn overlap(b: &Builder, load: Op, ty: Type, operands: &[Value], store: Value) -> Overlap {
    let stored = b.func.operands(store);
    let [(read, read_size), (written, written_size)] = match (load, b.func.op(store)) {
        (Op::LoadElement(_), Op::StoreElement(_)) if stored[0] != operands[0] => return Overlap::None,
        (Op::LoadElement(read), Op::StoreElement(written)) if read.stride == written.stride => {
            [(read.first, 1), (written.first, 1)]
        }
        (Op::Load(read), Op::Store(written))
            if (read.flags | written.flags).contains(AccessFlags::RESTRICT)
                && are_two_resources(b, operands[0], stored[0]) =>
        {
            return Overlap::None;
        }
        (Op::Load(read), Op::Store(written)) if read.flags == written.flags => {
            [(read.offset, ty.bits() / 8), (written.offset, b.func.ty(stored[2]).bits() / 8)]
        }
        (Op::LoadOutput(read), Op::StoreOutput(written)) if read != written => return Overlap::None,
        (Op::LoadOutput(_), Op::StoreOutput(_)) if stored[0] == operands[0] => return Overlap::Same,
        _ => return Overlap::Unknown,
    };
    if stored[..2] != operands[..2] {
        Overlap::Unknown
    } else if (read, read_size) == (written, written_size) {
        Overlap::Same
    } else if read.saturating_add(read_size) <= written || written.saturating_add(written_size) <= read {
        Overlap::None
    } else {
        Overlap::Unknown
    }
}

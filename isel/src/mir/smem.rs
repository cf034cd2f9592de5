//! Scalar loads.

use super::builder::MirBuilder;
use super::regs::ValueRegs;
use gcnc_machine::function::{Element, InstFlags};
use gcnc_machine::isa::{Modifiers, Opcode, Opcode::*};
use gcnc_machine::target::Capabilities;

/// From an address and from a buffer, for 1, 2, 4, 8 and 16 dwords.
const OPCODES: [[Opcode; 2]; 5] = [
    [s_load_dword, s_buffer_load_dword],
    [s_load_dwordx2, s_buffer_load_dwordx2],
    [s_load_dwordx4, s_buffer_load_dwordx4],
    [s_load_dwordx8, s_buffer_load_dwordx8],
    [s_load_dwordx16, s_buffer_load_dwordx16],
];

/// The most bytes that one load gives.
pub const MAX_BYTES: u32 = 64;

/// Where a scalar load reads from.
#[derive(Clone, Copy)]
pub enum ScalarBase {
    Address(ValueRegs),
    Buffer(Element),
}

/// Fills `results` from memory that does not change, at a scalar `root` plus `offset`.
pub fn load(mir: &mut MirBuilder, base: ScalarBase, root: Option<Element>, offset: u32, results: &[Element]) {
    let target = mir.target;
    let fits = offset.is_multiple_of(4)
        && (offset <= target.limits.max_smem_offset
            || target.has(Capabilities::SMEM_LITERAL_OFFSET) && offset <= i32::MAX as u32);
    let (register, immediate) = match root {
        None if fits => (Element::OFF, offset),
        None => (mir.constant_in_sgpr(offset), 0),
        Some(Element::Const(bits)) => return load(mir, base, None, bits.wrapping_add(offset), results),
        Some(root) if offset == 0 || fits && target.has(Capabilities::SMEM_SGPR_PLUS_OFFSET) => (root, offset),
        Some(root) => (mir.scalar(s_add_i32, &[root, Element::Const(offset)]), 0),
    };
    let size = |element: &Element| match *element {
        Element::Value(value) => mir.out.class(value).dwords(),
        Element::Hole(dwords) => dwords,
        _ => 1,
    };
    let dwords = results.iter().map(size).sum::<u8>();
    debug_assert!(dwords.is_power_of_two(), "no scalar load has {dwords} dwords");
    let [from_address, from_buffer] = OPCODES[dwords.ilog2() as usize];
    let (opcode, base) = match base {
        ScalarBase::Address(address) => (from_address, address),
        ScalarBase::Buffer(descriptor) => (from_buffer, descriptor.into()),
    };
    let mut inst = mir.out.inst(opcode);
    inst.results(results).operands(base.elements()).operand(register);
    inst.modifiers(Modifiers::immediate(immediate as i32)).flags(InstFlags::REORDERABLE);
}

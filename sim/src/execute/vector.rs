//! The vector ALU: fetches and modifies the sources, runs a kernel, and modifies and places the results.

mod direct;
mod floats;
mod sources;
mod undefined;

pub(super) use direct::DirectOperation;

use super::operation::{Pass, VectorOperation};
use crate::alu::{Context, Mode, Sources, Wide};
use crate::wave::{AlignedRow, Frame, RegisterFile, Row, Tracked, pack};
use floats::finish_float;
use gcnc_machine::isa::{Class, Detail, Inst, Opcode, Operand, Reg, Select, Traits, Unused};
use gcnc_machine::target::Errata;
use sources::{Routes, extent, route};

/// The undefined bits of both results, unless there are none.
type Undefined = Option<Box<[Wide; 2]>>;

fn no_undefined_bits() -> Box<[Wide; 2]> {
    Box::new([[AlignedRow::ZERO; 2]; 2])
}

/// The lanes whose word is not 0.
fn nonzero_lanes(row: &Row) -> u64 {
    pack(&AlignedRow(row.map(|word| u32::from(word != 0).wrapping_neg())))
}

/// Writes a compare's result or a carry.
#[inline]
fn write_mask(registers: &mut RegisterFile, reg: Reg, mask: Tracked, also_exec: bool) {
    registers.set_scalar(reg, mask);
    if also_exec {
        registers.set_exec(mask);
    }
}

/// Puts each lane's `new` into a part of its `old`.
fn merge(old: &mut Row, new: &Row, select: Select, unused: Unused) {
    let (low, width) = extent(select);
    let part = u32::MAX >> (32 - width) << low;
    for (old, &new) in old.iter_mut().zip(new) {
        *old = match unused {
            Unused::Pad => new << low & part,
            Unused::Sext => (((new << (32 - width)) as i32 >> (32 - width)) << low) as u32,
            Unused::Preserve => *old & !part | new << low & part,
        };
    }
}

/// Runs float arithmetic on SGPRs, whatever EXEC holds. A result of 16 bits clears the other half.
pub(super) fn run_scalar(
    inst: &Inst,
    operation: &VectorOperation,
    mode: Mode,
    registers: &mut RegisterFile,
    frame: &mut Frame,
) {
    let context = operation.context(inst, mode);
    let run = Run { inst, operation, context, registers, exec: 1, active: 1, from_lanes: None };
    let undefined = run.pass(&operation.passes[0], frame).0.map_or(0, |rows| rows[0][0][0]);
    let result = Tracked { bits: frame.results[0][0][0].into(), undefined: undefined.into() };
    if inst.opcode.has(Traits::WRITES_SCC) {
        registers.scc = Tracked { bits: result.bits & 1, undefined: result.undefined & 1 };
    } else if let Some(reg) = inst.results[0].reg() {
        registers.set_scalar(reg, result);
    }
}

/// Runs any instruction, in any mode.
pub(super) fn run(
    inst: &Inst,
    operation: &VectorOperation,
    mode: Mode,
    registers: &mut RegisterFile,
    frame: &mut Frame,
) {
    let (exec, routed) = (registers.exec(), &mut None);
    let (from_lanes, active) = match inst.modifiers.detail {
        Detail::Dpp(_) | Detail::Dpp8(_) => {
            let (routes, written) = routed.insert(route(inst, exec));
            (Some(&*routes), *written)
        }
        _ => (None, exec),
    };
    let run = Run { inst, operation, context: operation.context(inst, mode), registers, exec, active, from_lanes };
    let (mut undefined, is_flushed) = match &operation.passes[..] {
        [whole] if whole.select == Select::Dword => run.pass(whole, frame),
        _ => (run.in_parts(frame), false),
    };
    if inst.opcode == Opcode::v_div_scale_f64 && mode.target.has(Errata::DIV_SCALE) {
        undefined.get_or_insert_with(no_undefined_bits)[1][0].fill(u32::MAX);
    }

    for index in 0..2 {
        let Operand::Reg(reg) = inst.results[index] else { break };
        let (result, undefined) = (&frame.results[index], undefined.as_ref().map(|undefined| &undefined[index]));
        if reg.is_vector() {
            let low = registers.vgpr_mut(reg, 0);
            low.write(active, &result[0], undefined.map(|rows| &*rows[0]));
            low.flushed |= if is_flushed { active } else { 0 };
            if reg.dwords() > 1 {
                registers.vgpr_mut(reg, 1).write(active, &result[1], undefined.map(|rows| &*rows[1]));
            }
        } else {
            let undefined = undefined.map_or(0, |rows| nonzero_lanes(&rows[0]) & active);
            let mask = Tracked { bits: pack(&result[0]) & active, undefined };
            write_mask(registers, reg, mask, inst.opcode.has(Traits::WRITES_EXEC));
        }
    }
}

/// One instruction, from its registers to the results in a frame.
struct Run<'a> {
    inst: &'a Inst,
    operation: &'a VectorOperation,
    context: Context,
    registers: &'a RegisterFile,
    exec: u64,
    /// The lanes that are written.
    active: u64,
    from_lanes: Option<&'a Routes>,
}

impl Run<'_> {
    fn kernel(&self, &[a, b, c, flag]: &Sources<'_>, results: &mut [Wide; 2]) {
        let (kernel, extra) = (self.operation.kernel(self.context.mode), [a[1], b[1], c[1], flag[0]]);
        let Ok([value, high_and_carry @ .., _]) = <&mut [_; 4]>::try_from(results.as_flattened_mut()) else {
            unreachable!("two results have four rows")
        };
        kernel(&self.context, self.active, value, a[0], b[0], c[0], &extra, high_and_carry);
    }

    /// For results that fill parts of their register.
    #[inline(never)]
    fn in_parts(&self, frame: &mut Frame) -> Undefined {
        let old = self.registers.vgpr(self.inst.results[0].reg()?, 0);
        let (mut bits, mut undefined) = (*old.bits, no_undefined_bits());
        *undefined[0][0] = old.undefined_row();
        for pass in &self.operation.passes {
            let [value, carry] = self.pass(pass, frame).0.map_or([AlignedRow::ZERO; 2], |new| [new[0][0], new[1][0]]);
            merge(&mut bits, &frame.results[0][0], pass.select, self.operation.unused);
            merge(&mut undefined[0][0], &value, pass.select, self.operation.unused);
            undefined[1][0] = carry;
        }
        frame.results[0][0] = bits;
        ((nonzero_lanes(&undefined[0][0]) | nonzero_lanes(&undefined[1][0])) & self.exec != 0).then_some(undefined)
    }

    /// Also tells whether the result is flushed f32s.
    #[inline(always)]
    fn pass(&self, pass: &Pass, frame: &mut Frame) -> (Undefined, bool) {
        let (operation, mode) = (self.operation, self.context.mode);
        let (mut sources, mut tainted): (Sources<'_>, _) = ([[&AlignedRow::ZERO; 2]; 4], 0);
        for (index, (source, room)) in pass.sources.iter().zip(&mut frame.sources).enumerate() {
            let flushes = operation.flushes_source(source.class, mode);
            if let (true, Operand::Reg(reg)) = (source.is_plain, source.operand) {
                let (low, high) =
                    (self.registers.vgpr(reg, 0), self.registers.vgpr(reg, usize::from(reg.dwords()) - 1));
                if !flushes || source.class == Class::F32 && self.exec & !low.flushed == 0 {
                    sources[index] = [&low.bits, &high.bits];
                    tainted |= low.tainted | high.tainted;
                    continue;
                }
            }
            tainted |= source.prepare(self.registers, self.from_lanes, flushes, room);
            sources[index] = room.each_ref();
        }
        self.kernel(&sources, &mut frame.results);
        let undefined = (tainted & self.exec != 0).then(|| self.follow_undefined(pass, &sources, &frame.results));
        (undefined, operation.class.is_float() && finish_float(&mut frame.results[0], self.inst, operation, mode))
    }
}

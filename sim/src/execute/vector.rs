//! The vector ALU: fetches and modifies the sources, runs a kernel, and modifies and places the results.

mod direct;

pub(super) use direct::DirectOperation;

use super::lanes::dpp_source;
use super::operation::{AluOperand, Pass, Route, VectorOperation};
use crate::alu::exact::{Float, scaled};
use crate::alu::{Context, Mode, Sources, TaintRule, Wide};
use crate::wave::{AlignedRow, Frame, LANES, RegisterFile, Row, Tracked, expand, lanes, pack};
use gcnc_machine::isa::{Class, Detail, Flags, Inst, Omod, Opcode, Operand, Reg, Select, Traits, Unused};
use gcnc_machine::target::Errata;
use half::f16;

/// For each lane, the one that DPP makes it read.
type Routes = [Option<u8>; LANES];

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

/// The lowest bit and the width of a part.
fn extent(select: Select) -> (u32, u32) {
    match select {
        Select::Dword => (0, 32),
        Select::Word0 => (0, 16),
        Select::Word1 => (16, 16),
        byte => (8 * byte as u32, 8),
    }
}

/// Applies `change` to each lane's float of this class.
macro_rules! for_each_float {
    ($class:expr, $rows:expr, |$value:ident: $type:ident| $change:expr) => {
        match $class {
            Class::F16 => for_each_float!(@ f16, $rows, $value, $type, $change),
            Class::F32 => for_each_float!(@ f32, $rows, $value, $type, $change),
            Class::F64 => for_each_float!(@ f64, $rows, $value, $type, $change),
            _ => {}
        }
    };
    (@ $float:ty, $rows:expr, $value:ident, $type:ident, $change:expr) => {{
        type $type = $float;
        for lane in 0..LANES {
            let $value = <$type as crate::alu::Lane>::get($rows.each_ref(), lane);
            crate::alu::Lane::put($change, $rows.each_mut(), lane);
        }
    }};
}

fn flush(rows: &mut Wide, class: Class) {
    for_each_float!(class, rows, |value: F| value.flushed());
}

impl AluOperand {
    /// Fills `rows` with the source, and returns the lanes in which it has undefined bits.
    fn prepare(
        &self,
        registers: &RegisterFile,
        from_lanes: Option<&Routes>,
        mut flushes: bool,
        rows: &mut Wide,
    ) -> u64 {
        let tainted = match self.operand {
            Operand::Reg(reg) if reg.is_vector() => (0..usize::from(reg.dwords())).fold(0, |tainted, half| {
                let vgpr = registers.vgpr(reg, half);
                rows[half] = *vgpr.bits;
                tainted | vgpr.tainted
            }),
            operand => {
                let value = registers.operand(operand, self.stored);
                broadcast(value.bits, self.class, rows);
                flushes &= self.stored != Class::F32
                    || self.select != Select::Dword
                    || f32::from_raw(value.bits).is_denormal();
                if self.class == Class::Mask || value.undefined == 0 { value.undefined } else { u64::MAX }
            }
        };
        self.reshape(&mut rows[0], from_lanes);
        self.modify(rows, flushes);
        if tainted == 0 || self.route == Route::Own {
            return tainted;
        }
        let is_tainted =
            |&lane: &usize| self.lane_read_by(lane, from_lanes).is_some_and(|from| tainted >> from & 1 != 0);
        (0..LANES).filter(is_tainted).map(|lane| 1 << lane).sum()
    }

    #[inline]
    fn lane_read_by(&self, lane: usize, from_lanes: Option<&Routes>) -> Option<usize> {
        match self.route {
            Route::InQuad(place) => Some(lane & !3 | usize::from(place)),
            Route::Dpp => from_lanes?[lane].map(usize::from),
            Route::Own => Some(lane),
        }
    }

    /// Takes the chosen lanes and part. It does the same to values and to their undefined bits.
    #[inline]
    fn reshape(&self, row: &mut Row, from_lanes: Option<&Routes>) {
        if self.route != Route::Own {
            *row = std::array::from_fn(|lane| self.lane_read_by(lane, from_lanes).map_or(0, |from| row[from % LANES]));
        }
        if let Some(([low, high], _)) = self.pair {
            *row = row.map(|word| word >> (16 * low) & 0xFFFF | word >> (16 * high) << 16);
        }
        if self.select != Select::Dword {
            let (low, width) = extent(self.select);
            for word in row {
                let top = *word << (32 - low - width);
                *word = if self.extends_sign { (top as i32 >> (32 - width)) as u32 } else { top >> (32 - width) };
            }
        }
    }

    #[inline]
    fn modify(&self, rows: &mut Wide, flushes: bool) {
        if self.stored == Class::F16 && self.class == Class::F32 {
            *rows[0] = rows[0].map(|bits| f16::from_bits(bits as u16).to_f32().to_bits());
        }
        if let Some((_, signs)) = self.pair {
            *rows[0] = rows[0].map(|word| word ^ signs);
        }
        if self.abs || self.neg {
            let sign = if self.class == Class::F16 { 1 << 15 } else { 1 << 31 };
            let (cleared, flipped) = (if self.abs { sign } else { 0 }, if self.neg { sign } else { 0 });
            rows[usize::from(self.class == Class::F64)].iter_mut().for_each(|word| *word = *word & !cleared ^ flipped);
        }
        if flushes {
            flush(rows, self.class);
        }
    }
}

/// Spreads a scalar over the lanes.
#[inline]
fn broadcast(value: u64, class: Class, rows: &mut Wide) {
    if class == Class::Mask {
        expand(value, &mut rows[0]);
    } else {
        rows[0].fill(value as u32);
        if class.is_64_bit() {
            rows[1].fill((value >> 32) as u32);
        }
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

/// DPP's routes, and the lanes that are written.
fn route(inst: &Inst, exec: u64) -> (Routes, u64) {
    let modifiers = inst.modifiers;
    let source = |lane: usize| match modifiers.detail {
        Detail::Dpp(dpp) => dpp_source(dpp.control, lane),
        Detail::Dpp8(selects) => Some(lane & !7 | selects.lane(lane % 8)),
        _ => Some(lane),
    };
    let is_read = |lane: &usize| exec >> lane & 1 != 0 || modifiers.has(Flags::FI);
    let from_lanes = std::array::from_fn(|lane| source(lane).filter(is_read).map(|lane| lane as u8));
    let is_written = |&lane: &usize| match modifiers.detail {
        Detail::Dpp(dpp) => {
            dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0
                && (modifiers.has(Flags::BOUND_CTRL) || from_lanes[lane].is_some())
        }
        // DPP8 reads 0 from an inactive lane.
        _ => true,
    };
    (from_lanes, lanes(exec).filter(is_written).map(|lane| 1 << lane).sum())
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

    /// The bits of `results` that depend on undefined bits.
    #[cold]
    fn follow_undefined(&self, pass: &Pass, sources: &Sources<'_>, results: &[Wide; 2]) -> Box<[Wide; 2]> {
        let of_source = |source: &AluOperand| {
            let mut rows = [AlignedRow::ZERO; 2];
            match source.operand {
                Operand::Reg(reg) if reg.is_vector() => {
                    (0..usize::from(reg.dwords()))
                        .for_each(|half| *rows[half] = self.registers.vgpr(reg, half).undefined_row());
                }
                operand => broadcast(self.registers.operand(operand, source.stored).undefined, source.class, &mut rows),
            }
            source.reshape(&mut rows[0], self.from_lanes);
            if matches!(source.stored, Class::B16 | Class::F16) {
                *rows[0] = rows[0].map(|bits| bits & 0xFFFF);
            }
            rows
        };
        let unknown: Vec<Wide> = pass.sources.iter().map(of_source).collect();
        let spoiling = match self.operation.taint_rule {
            // It keeps three bytes of its last source.
            _ if self.inst.opcode == Opcode::v_cvt_pk_u8_f32 => 2,
            TaintRule::Everywhere => unknown.len(),
            _ => 0,
        };
        let mut undefined =
            if spoiling < unknown.len() { self.probe(sources, &unknown, results) } else { no_undefined_bits() };
        for lane in (0..LANES).filter(|&lane| unknown[..spoiling].iter().flatten().any(|row| row[lane] != 0)) {
            undefined.as_flattened_mut().iter_mut().for_each(|row| row[lane] = u32::MAX);
        }
        if matches!(self.inst.opcode.results().first(), Some(Class::B16 | Class::F16)) {
            *undefined[0][0] = undefined[0][0].map(|bits| bits & 0xFFFF);
        }
        undefined
    }

    /// The bits of `results` that change when the `unknown` bits of each source are all set or all clear.
    fn probe(&self, sources: &Sources<'_>, unknown: &[Wide], results: &[Wide; 2]) -> Box<[Wide; 2]> {
        let (mut trial, mut outcome, mut changed) =
            (sources.map(|rows| rows.map(|row| *row)), *results, no_undefined_bits());
        let tainted: Vec<usize> = (0..unknown.len()).filter(|&index| unknown[index] != [AlignedRow::ZERO; 2]).collect();
        for choice in 0..1 << tainted.len() {
            for (place, &index) in tainted.iter().enumerate() {
                for (row, unknown) in trial[index].iter_mut().zip(&unknown[index]) {
                    for (word, bits) in row.iter_mut().zip(unknown.iter()) {
                        *word = if choice >> place & 1 == 0 { *word & !bits } else { *word | bits };
                    }
                }
            }
            self.kernel(&trial.each_ref().map(Wide::each_ref), &mut outcome);
            let pairs = results.as_flattened().iter().zip(outcome.as_flattened());
            for (changed, (seen, other)) in changed.as_flattened_mut().iter_mut().zip(pairs) {
                (0..LANES).for_each(|lane| changed[lane] |= seen[lane] ^ other[lane]);
            }
        }
        let [low, high] = &mut changed[0];
        for (low, high) in low.iter_mut().zip(high.iter_mut()) {
            let widened = self.operation.taint_rule.widen(u64::from(*low) | u64::from(*high) << 32);
            (*low, *high) = (widened as u32, (widened >> 32) as u32);
        }
        changed
    }
}

/// Applies omod, clamp and the mode's flushing. Tells whether it has flushed f32s.
#[inline]
fn finish_float(rows: &mut Wide, inst: &Inst, operation: &VectorOperation, mode: Mode) -> bool {
    let (class, flushes) = (operation.class, mode.flushes_results(operation.class));
    let mut is_flushed = operation.flushes_result(mode);
    if inst.modifiers.omod != Omod::None && flushes && !mode.is_ieee() {
        let scale = [0, 1, 2, -1][inst.modifiers.omod as usize];
        for_each_float!(class, rows, |value: F| {
            // Adding zero drops the sign of a zero, as the hardware does.
            F::nearest(scaled::<F>(value.wide(), scale, mode.rounding::<F>()).flushed().wide() + 0.0)
        });
        is_flushed = false;
    }
    if inst.modifiers.has(Flags::CLAMP) {
        let keeps_nan = !mode.clamps_nan();
        for_each_float!(class, rows, |value: F| {
            let (zero, one) = (F::from_raw(0), F::from_raw((F::MAX_EXPONENT as u64) << F::FRACTION_BITS));
            if value > one {
                one
            } else if value > zero || keeps_nan && value.is_not_a_number() {
                value
            } else {
                zero
            }
        });
    }
    if is_flushed {
        flush(rows, class);
    }
    if operation.narrows {
        *rows[0] =
            rows[0].map(|bits| scaled::<f16>(f32::from_bits(bits).into(), 0, mode.rounding::<f16>()).to_bits().into());
        if mode.flushes_results(Class::F16) {
            flush(rows, Class::F16);
        }
    }
    is_flushed && class == Class::F32 && !operation.narrows
}

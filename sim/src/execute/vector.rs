//! The vector ALU: fetches and modifies the sources, runs a kernel, and modifies and places the results.

use super::Execution;
use super::lanes::dpp_source;
use crate::alu::exact::{Float, scaled};
use crate::alu::float::Denormals;
use crate::alu::{Frame, Kernel, Mode, Spread, Wide, vector_kernel};
use crate::fault::Flow;
use crate::wave::{LANES, Row, Tracked, expand, lanes, pack};
use gcnc_machine::isa::{Class, Detail, Dpp, Flags, Format, Inst, Omod, Opcode, Operand, Reg, Select, Traits, Unused};
use gcnc_machine::target::{Features, Target};
use half::f16;

/// An operand on its way to a kernel.
#[derive(Clone, Copy)]
struct Source {
    operand: Operand,
    /// What the register holds, and what the kernel takes. They differ for an f16 that is mixed with f32s.
    stored: Class,
    class: Class,
    select: Select,
    extends_sign: bool,
    abs: bool,
    neg: bool,
}

/// One run of a kernel.
struct Pass {
    sources: Vec<Source>,
    /// Where the result goes in its register.
    select: Select,
}

/// How to run one instruction.
pub(super) struct Plan {
    kernel: Kernel,
    condition: u32,
    spread: Spread,
    denormals: Denormals,
    /// One, or one for each half of a packed instruction.
    passes: Vec<Pass>,
    /// What the kernel gives.
    class: Class,
    /// Whether that f32 is stored as an f16.
    narrows: bool,
    unused: Unused,
}

fn word(is_high: bool) -> Select {
    if is_high { Select::Word1 } else { Select::Word0 }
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

/// The opcode that a packed or mixed one runs on each of its parts.
fn element_opcode(opcode: Opcode) -> Option<Opcode> {
    match opcode.name().strip_prefix("v_pk_") {
        Some(rest) => Opcode::from_name(&format!("v_{rest}")),
        None if !opcode.has(Traits::MIX) => Some(opcode),
        None if opcode.name().starts_with("v_mad") => Some(Opcode::v_mad_f32),
        None => Some(Opcode::v_fma_f32),
    }
}

impl Plan {
    pub fn new(inst: &Inst, target: Target) -> Option<Self> {
        let (opcode, modifiers, element) = (inst.opcode, inst.modifiers, element_opcode(inst.opcode)?);
        let (kernel, condition) = vector_kernel(element)?;
        let (class, is_mixed) = (*element.results().first()?, opcode.has(Traits::MIX));
        let (low_selects, high_selects) = inst.op_sel();
        let bit = |bits: u8, index: usize| bits >> index & 1 != 0;
        let plain = |(index, (&class, &operand)): (usize, (&Class, &Operand))| {
            let (abs, neg) = (bit(modifiers.abs, index), bit(modifiers.neg, index));
            let select = if bit(low_selects, index) { Select::Word1 } else { Select::Dword };
            Source { operand, stored: class, class, select, extends_sign: false, abs, neg }
        };
        let hidden_vcc = opcode.has(Traits::READS_VCC).then_some((3, (&Class::Mask, &Operand::VCC)));
        let mut sources: Vec<_> =
            element.operands().iter().zip(&inst.operands).enumerate().chain(hidden_vcc).map(plain).collect();
        let (mut select, mut unused, mut passes) = (Select::Dword, Unused::Preserve, Vec::new());
        let narrows = is_mixed && opcode.results() == [Class::F16];

        if let Detail::Sdwa(sdwa) = modifiers.detail {
            for ((source, select), flag) in sources.iter_mut().zip(sdwa.sources).zip([Flags::SEXT0, Flags::SEXT1]) {
                (source.select, source.extends_sign) = (select, modifiers.has(flag));
            }
            (select, unused) = (sdwa.result, sdwa.unused);
        } else if is_mixed {
            for (index, source) in sources.iter_mut().enumerate() {
                (source.stored, source.select) =
                    if bit(high_selects, index) { (Class::F16, source.select) } else { (Class::F32, Select::Dword) };
            }
            select = if narrows { word(opcode.name().contains("mixhi")) } else { select };
        } else if element != opcode {
            let half = |is_high: bool| {
                let (selects, negated) =
                    if is_high { (high_selects, modifiers.abs) } else { (low_selects, modifiers.neg) };
                let part = |(index, (source, &stored)): (usize, (&Source, &Class))| Source {
                    stored,
                    select: word(bit(selects, index)),
                    abs: false,
                    neg: bit(negated, index),
                    ..*source
                };
                sources.iter().zip(opcode.operands()).enumerate().map(part).collect()
            };
            passes.push(Pass { sources: half(false), select: Select::Word0 });
            (sources, select) = (half(true), Select::Word1);
        } else if opcode.format(target) == Format::Vop3p
            && (modifiers.detail != Detail::None || modifiers.neg | modifiers.abs != 0)
        {
            // The dot products take their operands whole.
            return None;
        } else if matches!(class, Class::B16 | Class::F16) && target.has(Features::PACKED) {
            let keeps_other_half = matches!(opcode, Opcode::v_mac_f16 | Opcode::v_madak_f16 | Opcode::v_madmk_f16);
            select = if keeps_other_half || opcode.has(Traits::OP_SEL) { word(bit(low_selects, 3)) } else { select };
        }
        passes.push(Pass { sources, select });
        let (spread, denormals) = (Spread::of(element), Denormals::of(element, target.features));
        Some(Self { kernel, condition, spread, denormals, passes, class, narrows, unused })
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
            let $value = <$type as crate::alu::Lane>::get($rows, lane);
            crate::alu::Lane::put($change, $rows, lane);
        }
    }};
}

fn flush(rows: &mut Wide, class: Class) {
    for_each_float!(class, rows, |value: F| value.flushed());
}

impl Source {
    /// Takes the chosen lanes and part. It does the same to values and to their undefined bits.
    #[inline]
    fn reshape(&self, row: &mut Row, from_lanes: Option<&[Option<u8>; LANES]>) {
        if let Some(from_lanes) = from_lanes {
            *row = from_lanes.map(|lane| lane.map_or(0, |lane| row[usize::from(lane) % LANES]));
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
            rows[0] = rows[0].map(|bits| f16::from_bits(bits as u16).to_f32().to_bits());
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
        rows[0] = expand(value);
    } else {
        rows[0].fill(value as u32);
        if class.dwords() == 2 {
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

/// For each lane the one that it reads, and the lanes that are written.
fn route(dpp: Dpp, reads_zero: bool, exec: u64) -> ([Option<u8>; LANES], u64) {
    let is_active = |lane: &usize| exec >> lane & 1 != 0;
    let from_lanes = std::array::from_fn(|lane| dpp_source(dpp.control, lane).filter(is_active).map(|lane| lane as u8));
    let is_written = |&lane: &usize| {
        dpp.row_mask >> (lane / 16) & dpp.bank_mask >> (lane / 4 % 4) & 1 != 0
            && (reads_zero || from_lanes[lane].is_some())
    };
    (from_lanes, lanes(exec).filter(is_written).map(|lane| 1 << lane).sum())
}

impl Execution<'_, '_> {
    pub(super) fn vector_alu(&mut self, inst: &Inst, plan: &Plan) -> Flow {
        let mut active = self.wave.registers.exec();
        let routes = match inst.modifiers.detail {
            Detail::Dpp(dpp) => Some(Box::new(route(dpp, inst.modifiers.has(Flags::BOUND_CTRL), active))),
            _ => None,
        };
        active = routes.as_ref().map_or(active, |routes| routes.1);
        let from_lanes = routes.as_ref().map(|routes| &routes.0);
        let frame = &mut *self.wave.frame;
        frame.lanes = active.trailing_zeros() as usize..LANES - active.leading_zeros() as usize;
        (frame.mode, frame.saturates, frame.condition) =
            (self.wave.mode, inst.modifiers.has(Flags::CLAMP), plan.condition);

        let mut undefined = match &plan.passes[..] {
            [whole] if whole.select == Select::Dword => self.run_pass(inst, plan, whole, active, from_lanes),
            _ => self.run_in_parts(inst, plan, active, from_lanes),
        };
        if inst.opcode == Opcode::v_div_scale_f64 && self.target().has(Features::BUG_DIV_SCALE) {
            undefined.get_or_insert_with(no_undefined_bits)[1][0] = [u32::MAX; LANES];
        }
        let (registers, results) = (&mut self.wave.registers, &self.wave.frame.results);
        for (index, reg) in inst.written().enumerate() {
            let undefined = undefined.as_ref().map(|undefined| &undefined[index]);
            if reg.is_vector() {
                for half in 0..usize::from(reg.dwords()) {
                    registers.vgpr_mut(reg, half).write(
                        active,
                        &results[index][half],
                        undefined.map(|rows| &rows[half]),
                    );
                }
            } else {
                let undefined = undefined.map_or(0, |rows| pack(&rows[0]) & active);
                let mask = Tracked { bits: pack(&results[index][0]) & active, undefined };
                registers.set_scalar(reg, mask);
                if inst.opcode.has(Traits::WRITES_EXEC) {
                    registers.set_scalar(Reg::EXEC, mask);
                }
            }
        }
        Ok(())
    }

    /// As [`run_pass`](Self::run_pass), for results that fill parts of their register.
    fn run_in_parts(
        &mut self,
        inst: &Inst,
        plan: &Plan,
        active: u64,
        from_lanes: Option<&[Option<u8>; LANES]>,
    ) -> Undefined {
        let old = self.wave.registers.vgpr(inst.results[0].reg()?, 0);
        let (mut bits, mut undefined) = (old.bits, no_undefined_bits());
        undefined[0][0] = old.undefined_row();
        for pass in &plan.passes {
            let [value, carry] = self
                .run_pass(inst, plan, pass, active, from_lanes)
                .map_or([[0; LANES]; 2], |new| [new[0][0], new[1][0]]);
            merge(&mut bits, &self.wave.frame.results[0][0], pass.select, plan.unused);
            merge(&mut undefined[0][0], &value, pass.select, plan.unused);
            undefined[1][0] = carry;
        }
        self.wave.frame.results[0][0] = bits;
        ((pack(&undefined[0][0]) | pack(&undefined[1][0])) & active != 0).then_some(undefined)
    }

    /// Leaves the results in the frame, and returns their undefined bits if there may be any.
    #[inline]
    fn run_pass(
        &mut self,
        inst: &Inst,
        plan: &Plan,
        pass: &Pass,
        active: u64,
        from_lanes: Option<&[Option<u8>; LANES]>,
    ) -> Undefined {
        let mode = self.wave.mode;
        let mut tainted = 0;
        for (index, source) in pass.sources.iter().enumerate() {
            match source.operand {
                Operand::Reg(reg) if reg.is_vector() => {
                    for half in 0..usize::from(reg.dwords()) {
                        let vgpr = self.wave.registers.vgpr(reg, half);
                        self.wave.frame.sources[index][half] = vgpr.bits;
                        tainted |= vgpr.tainted;
                    }
                }
                operand => {
                    let value = self.scalar_operand(operand, source.stored);
                    broadcast(value.bits, source.class, &mut self.wave.frame.sources[index]);
                    tainted |=
                        if source.class == Class::Mask || value.undefined == 0 { value.undefined } else { u64::MAX };
                }
            }
            let rows = &mut self.wave.frame.sources[index];
            source.reshape(&mut rows[0], from_lanes.filter(|_| index == 0));
            let flushes = plan.denormals == Denormals::Flushed
                || plan.denormals == Denormals::ByMode && mode.flushes_sources(source.class);
            source.modify(rows, flushes);
        }
        (plan.kernel)(&mut self.wave.frame);
        let reach = if from_lanes.is_some() { self.wave.registers.exec() } else { active };
        let undefined =
            if tainted & reach == 0 { None } else { Some(self.follow_undefined(inst, plan, pass, from_lanes)) };
        if plan.class.is_float() {
            finish_float(&mut self.wave.frame.results[0], inst, plan, mode);
        }
        undefined
    }

    /// The bits of the frame's results that depend on undefined bits.
    #[cold]
    fn follow_undefined(
        &self,
        inst: &Inst,
        plan: &Plan,
        pass: &Pass,
        from_lanes: Option<&[Option<u8>; LANES]>,
    ) -> Box<[Wide; 2]> {
        let of_source = |(index, source): (usize, &Source)| {
            let mut rows = [[0; LANES]; 2];
            match source.operand {
                Operand::Reg(reg) if reg.is_vector() => {
                    (0..usize::from(reg.dwords()))
                        .for_each(|half| rows[half] = self.wave.registers.vgpr(reg, half).undefined_row());
                }
                operand => broadcast(self.scalar_operand(operand, source.stored).undefined, source.class, &mut rows),
            }
            source.reshape(&mut rows[0], from_lanes.filter(|_| index == 0));
            if matches!(source.stored, Class::B16 | Class::F16) {
                rows[0] = rows[0].map(|bits| bits & 0xFFFF);
            }
            rows
        };
        let sources: Vec<Wide> = pass.sources.iter().enumerate().map(of_source).collect();
        let mut undefined = if plan.spread == Spread::Everywhere {
            let is_tainted = |lane: usize| sources.iter().flatten().any(|row| row[lane] != 0);
            Box::new([[std::array::from_fn(|lane| if is_tainted(lane) { u32::MAX } else { 0 }); 2]; 2])
        } else {
            probe(&self.wave.frame, plan, &sources)
        };
        if matches!(inst.opcode.results()[0], Class::B16 | Class::F16) {
            undefined[0][0] = undefined[0][0].map(|bits| bits & 0xFFFF);
        }
        undefined
    }
}

/// The undefined bits of both results.
type Undefined = Option<Box<[Wide; 2]>>;

fn no_undefined_bits() -> Box<[Wide; 2]> {
    Box::new([[[0; LANES]; 2]; 2])
}

/// The bits of the results that change when the `undefined` bits of each source are all set or all clear.
fn probe(frame: &Frame, plan: &Plan, undefined: &[Wide]) -> Box<[Wide; 2]> {
    let (mut trial, mut changed) = (Box::new(frame.clone()), no_undefined_bits());
    let tainted: Vec<usize> = (0..undefined.len()).filter(|&index| undefined[index] != [[0; LANES]; 2]).collect();
    for choice in 0..1 << tainted.len() {
        for (place, &index) in tainted.iter().enumerate() {
            for (word, bits) in trial.sources[index].as_flattened_mut().iter_mut().zip(undefined[index].as_flattened())
            {
                *word = if choice >> place & 1 == 0 { *word & !bits } else { *word | bits };
            }
        }
        (plan.kernel)(&mut trial);
        let pairs = frame.results.as_flattened().as_flattened().iter().zip(trial.results.as_flattened().as_flattened());
        changed
            .as_flattened_mut()
            .as_flattened_mut()
            .iter_mut()
            .zip(pairs)
            .for_each(|(changed, (a, b))| *changed |= a ^ b);
    }
    let [low, high] = &mut changed[0];
    for (low, high) in low.iter_mut().zip(high) {
        let widened = plan.spread.widen(u64::from(*low) | u64::from(*high) << 32);
        (*low, *high) = (widened as u32, (widened >> 32) as u32);
    }
    changed
}

/// Applies omod, clamp and the mode's flushing.
#[inline]
fn finish_float(rows: &mut Wide, inst: &Inst, plan: &Plan, mode: Mode) {
    let (class, flushes) = (plan.class, mode.flushes_results(plan.class));
    let mut is_flushed = plan.denormals == Denormals::Flushed || flushes && plan.denormals != Denormals::Kept;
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
    if plan.narrows {
        rows[0] =
            rows[0].map(|bits| scaled::<f16>(f32::from_bits(bits).into(), 0, mode.rounding::<f16>()).to_bits().into());
        if mode.flushes_results(Class::F16) {
            flush(rows, Class::F16);
        }
    }
}

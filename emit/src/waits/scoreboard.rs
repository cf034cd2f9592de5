//! Which registers wait for which memory operations, within one block.
//!
//! Operations that finish in order form a queue, and are numbered as they join it. One is finished once its counter
//! is down to the number that joined after it. That holds whatever else the counter counts.

use crate::register_set::RegisterSet;
use gcnc_machine::isa::{Detail, Flags, Format, Inst, Opcode, Operand, Reg, Traits, Unit, WaitCounts};
use gcnc_machine::target::{Capabilities, Counter, Errata, EventRule, Target, WaitEvent};

const EVENTS: usize = WaitEvent::Parameter as usize + 1;

/// A bit for each event.
type EventSet = u8;

const fn bit(event: WaitEvent) -> EventSet {
    1 << event as u8
}

/// The event whose bit stands for `event`. A chip that counts its stores apart never holds their data, and one that
/// loads parameters exports none, so a byte is enough.
#[inline]
fn slot(event: WaitEvent, target: Target) -> WaitEvent {
    match event {
        WaitEvent::Store if target.counters[event].counter == Counter::Store => WaitEvent::StoreData,
        WaitEvent::Store => WaitEvent::Access,
        WaitEvent::ParameterLoad => WaitEvent::Parameter,
        _ => event,
    }
}

/// The events that fill a register on every chip, which a read must wait for too.
const FILLS: EventSet = {
    assert!(EVENTS <= EventSet::BITS as usize);
    let (mut fills, mut index) = (0, 0);
    while index < EVENTS {
        fills |= if WaitEvent::ALL[index].fills() { bit(WaitEvent::ALL[index]) } else { 0 };
        index += 1;
    }
    fills
};

/// Stands for the last operation of each queue, with or without registers. No register has this index.
const LATEST: Reg = Reg::new(255, 1);
/// Stands for the memory that LDS writes fill, and a barrier reads.
const LDS: Reg = Reg::new(254, 1);

/// The number of the last operation before a block. It leaves room for every age.
const START: u32 = u8::MAX as u32 + 1;

/// A register that waits across the edge of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Outstanding {
    register: u16,
    event: WaitEvent,
    /// How many operations are behind it in its queue.
    age: u8,
}

impl Outstanding {
    pub fn key(self) -> impl Ord {
        (self.register, self.event)
    }
}

/// The events in a set of bits.
fn events(mut bits: EventSet) -> impl Iterator<Item = WaitEvent> {
    std::iter::from_fn(move || {
        let event = WaitEvent::ALL[..EVENTS].get(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(*event)
    })
}

/// The most registers in an operand.
const MAX_OPERAND_DWORDS: usize = 16;

/// For each number of registers, ones in as many bytes.
const BYTE_MASKS: [u128; MAX_OPERAND_DWORDS + 1] = {
    let mut masks = [0; MAX_OPERAND_DWORDS + 1];
    let mut count = 1;
    while count <= MAX_OPERAND_DWORDS {
        masks[count] = masks[count - 1] << 8 | 0xFF;
        count += 1;
    }
    masks
};

/// Whether `inst` tells the hardware that what the wave has stored in a ring may be used.
fn hands_on_stores(inst: &Inst, target: Target) -> bool {
    /// The bits that name a message. The copy shader starts only after MSG_GS_DONE, so emitting a vertex needs no wait.
    const MESSAGE: i32 = 15;
    const GS_DONE: i32 = 3;
    match inst.modifiers.detail {
        Detail::Export { target: destination, .. } => {
            target.has(Errata::ATTRIBUTE_RING_WAIT) && destination.is_position() && inst.modifiers.has(Flags::DONE)
        }
        _ => inst.opcode == Opcode::s_sendmsg && inst.modifiers.immediate & MESSAGE == GS_DONE,
    }
}

#[derive(Debug)]
pub(super) struct Scoreboard {
    /// The target's rule for each event.
    rules: [EventRule; EVENTS],
    /// [`FILLS`], and on some chips parameter loads.
    fills: EventSet,
    /// For each register, a bit for each event that it may wait for. A finished one is cleared when it is next seen.
    events: Box<[EventSet; Reg::COUNT + MAX_OPERAND_DWORDS]>,
    /// For each such event, the number of the operation.
    numbers: Vec<[u32; EVENTS]>,
    /// The registers that have had an event in this block.
    touched: RegisterSet,
    /// For each queue, the number of the last operation, and of the last that is known to be finished.
    issued: [u32; EVENTS],
    finished: [u32; EVENTS],
    /// Whether nothing is outstanding.
    is_idle: bool,
}

impl Default for Scoreboard {
    fn default() -> Self {
        let (events, numbers) = (Box::new([0; _]), vec![[0; EVENTS]; Reg::COUNT]);
        Self {
            rules: Default::default(),
            fills: FILLS,
            events,
            numbers,
            touched: RegisterSet::default(),
            issued: [0; _],
            finished: [0; _],
            is_idle: true,
        }
    }
}

impl Scoreboard {
    pub fn set_target(&mut self, target: Target) {
        self.rules = std::array::from_fn(|event| target.counters[WaitEvent::ALL[event]]);
        let mut lend = |event| {
            let queue = slot(event, target);
            self.rules[queue as usize] = EventRule { queue, ..target.counters[event] };
        };
        if target.counters[WaitEvent::Store].counter == Counter::Store {
            lend(WaitEvent::Store);
        }
        self.fills = FILLS;
        if target.has(Capabilities::PARAMETER_LOADS) {
            lend(WaitEvent::ParameterLoad);
            self.fills |= bit(WaitEvent::Parameter);
        }
    }

    #[inline]
    fn rule(&self, event: WaitEvent) -> EventRule {
        self.rules[event as usize]
    }

    #[inline]
    fn queue(&self, event: WaitEvent) -> usize {
        self.rule(event).queue as usize
    }

    /// Starts a block. The last one must have been finished.
    pub fn start(&mut self, outstanding: &[Outstanding]) {
        debug_assert!(self.touched.is_empty());
        (self.issued, self.finished) = ([START; EVENTS], [0; EVENTS]);
        self.is_idle = outstanding.is_empty();
        for entry in outstanding {
            self.mark(Reg::new(entry.register, 1), entry.event, START - u32::from(entry.age));
        }
    }

    /// Ends a block, and appends what is still outstanding in ascending order.
    pub fn finish(&mut self, outstanding: &mut Vec<Outstanding>) {
        std::mem::take(&mut self.touched).for_each(|register| {
            for event in events(std::mem::take(&mut self.events[register])) {
                let age = self.age(register, event);
                outstanding.extend(age.map(|age| Outstanding { register: register as u16, event, age }));
            }
        });
    }

    /// The count that covers an event of a register, unless it is finished.
    #[inline]
    fn age(&self, register: usize, event: WaitEvent) -> Option<u8> {
        let number = self.numbers[register][event as usize];
        (number > self.finished[self.queue(event)])
            .then(|| (self.issued[self.queue(event)] - number).min(self.rule(event).max_count.into()) as u8)
    }

    #[inline]
    fn mark(&mut self, reg: Reg, event: WaitEvent, number: u32) {
        for register in reg.indices() {
            self.events[register] |= bit(event);
            self.numbers[register][event as usize] = number;
            self.touched.insert(register);
        }
    }

    /// The events of `reg`, a byte for each register.
    #[inline]
    fn events_of(&self, reg: Reg) -> u128 {
        // One load covers the widest operand; the table is padded for it. The remainder only spares a bounds check.
        let first = reg.indices().start % Reg::COUNT;
        let mut bytes = [0; MAX_OPERAND_DWORDS];
        bytes.copy_from_slice(&self.events[first..first + MAX_OPERAND_DWORDS]);
        debug_assert!(usize::from(reg.dwords()) <= MAX_OPERAND_DWORDS);
        u128::from_le_bytes(bytes) & BYTE_MASKS[usize::from(reg.dwords()).min(MAX_OPERAND_DWORDS)]
    }

    /// Whether `inst` surely needs no wait, as most do not. This is much quicker than [`Self::needed_by`].
    #[inline]
    pub fn is_clear(&self, inst: &Inst) -> bool {
        let events = |operands: &[Operand]| {
            operands.iter().fold(0, |events, operand| events | self.events_of(operand.reg_or_empty()))
        };
        self.is_idle
            || !inst.opcode.has(Traits::WRITES_EXEC | Traits::READS_VCC | Traits::RELATIVE | Traits::SIDE_EFFECTS)
                && !inst.is_scattered()
                && events(&inst.operands) & u128::from_le_bytes([self.fills; MAX_OPERAND_DWORDS])
                    | events(&inst.results)
                    == 0
    }

    /// Lowers `counts` until they cover those of `reg`'s events that are in `relevant`.
    #[inline]
    fn cover(&mut self, reg: Reg, relevant: EventSet, counts: &mut WaitCounts) {
        for register in reg.indices() {
            let found = self.events[register] & relevant;
            if found != 0 {
                self.cover_events(register, found, counts);
            }
        }
    }

    /// The events are cleared, since the caller is about to wait for them.
    fn cover_events(&mut self, register: usize, found: EventSet, counts: &mut WaitCounts) {
        self.events[register] &= !found;
        for event in events(found) {
            if let Some(age) = self.age(register, event) {
                let count = &mut counts[self.rule(event).counter];
                *count = age.min(*count);
            }
        }
    }

    /// The wait that must come before `inst`. The caller must make it.
    pub fn needed_by(&mut self, inst: &Inst, target: Target) -> WaitCounts {
        let (mut counts, opcode) = (WaitCounts::NONE, inst.opcode);
        for reg in inst.read() {
            self.cover(reg, self.fills, &mut counts);
        }
        // A load may overwrite the result of one that is sure to finish before it.
        let in_order = match opcode.unit() {
            Unit::Vmem if opcode.format(target) == Format::Flat || target.has(Errata::UNORDERED_LOAD_WRITES) => 0,
            Unit::Lds | Unit::Vmem => match WaitEvent::of(inst, target) {
                WaitEvent::Sample if target.has(Errata::POINT_SAMPLE_ORDER) => 0,
                WaitEvent::Scalar => 0,
                event => bit(slot(event, target)),
            },
            _ => 0,
        };
        for reg in inst.written() {
            self.cover(reg, !in_order, &mut counts);
        }
        // An export reads EXEC as late as its data.
        if opcode.has(Traits::WRITES_EXEC) {
            self.cover(Reg::EXEC, EventSet::MAX, &mut counts);
        }
        if opcode.has(Traits::READS_VCC) {
            self.cover(Reg::VCC, FILLS, &mut counts);
        }
        if matches!(opcode, Opcode::s_barrier | Opcode::s_barrier_signal) {
            self.cover(LDS, FILLS, &mut counts);
        }
        if opcode.has(Traits::SIDE_EFFECTS) && hands_on_stores(inst, target) {
            counts = counts.stricter(self.trim(WaitCounts::NONE.with(target.counters[WaitEvent::Store].counter, 0)));
        }
        // These reach registers that they do not name, or code that knows nothing of what is outstanding.
        if opcode.has(Traits::RELATIVE) || matches!(opcode, Opcode::s_set_gpr_idx_on | Opcode::s_setpc_b64) {
            return self.trim(WaitCounts::ALL);
        }
        counts
    }

    /// The events that may be outstanding.
    fn recent_events(&self) -> impl Iterator<Item = WaitEvent> + use<> {
        events(self.events[LATEST.indices().start])
    }

    /// Whether an operation of this kind is outstanding.
    pub fn is_busy(&self, event: WaitEvent) -> bool {
        let latest = LATEST.indices().start;
        self.events[latest] & bit(event) != 0 && self.age(latest, event).is_some()
    }

    /// `wanted`, without the counters that are known to be 0.
    pub fn trim(&self, wanted: WaitCounts) -> WaitCounts {
        let busy = self.recent_events().filter(|&event| self.is_busy(event)).map(|event| self.rule(event).counter);
        busy.fold(WaitCounts::NONE, |counts, counter| counts.with(counter, wanted[counter]))
    }

    /// Records a wait.
    pub fn wait(&mut self, counts: WaitCounts) {
        self.is_idle = true;
        for event in self.recent_events() {
            let rule = self.rule(event);
            if rule.implied_by.is_some_and(|counter| counts[counter] == 0) {
                self.finish_all_but(event, 0);
            } else if counts[rule.counter] <= rule.max_count {
                self.finish_all_but(event, counts[rule.counter]);
            }
            self.is_idle &= self.age(LATEST.indices().start, event).is_none();
        }
    }

    fn finish_all_but(&mut self, event: WaitEvent, count: u8) {
        let queue = self.queue(event);
        self.finished[queue] = self.finished[queue].max(self.issued[queue].saturating_sub(count.into()));
    }

    /// Records an instruction that is not arithmetic.
    pub fn issue(&mut self, inst: &Inst, target: Target) {
        let (event, opcode) = (slot(WaitEvent::of(inst, target), target), inst.opcode);
        let result = inst.results[0].reg_or_empty();
        match opcode.unit() {
            Unit::Export => {
                let [x, y, z, w, ..] = inst.operands.map(Operand::reg_or_empty);
                self.enqueue(event, &[x, y, z, w, Reg::EXEC]);
            }
            Unit::Lds if opcode.has(Traits::STORE | Traits::ATOMIC) => self.enqueue(event, &[result, LDS]),
            Unit::Vmem if matches!(opcode, Opcode::global_wb | Opcode::global_wbinv) => self.enqueue(event, &[]),
            // A cache invalidation may not be counted, so it must not age the others.
            Unit::Vmem if !opcode.has(Traits::LOAD | Traits::STORE | Traits::ATOMIC) => {}
            _ => self.enqueue(event, &[result]),
        }
        if target.has(Capabilities::STORES_USE_EXPCNT)
            && opcode.unit() == Unit::Vmem
            && let Some(data) = inst.stored_data()
        {
            self.enqueue(WaitEvent::StoreData, &[data]);
        }
    }

    pub fn enqueue(&mut self, event: WaitEvent, registers: &[Reg]) {
        let queue = self.queue(event);
        let number = self.issued[queue] + 1;
        (self.issued[queue], self.is_idle) = (number, false);
        self.mark(LATEST, event, number);
        registers.iter().for_each(|&reg| self.mark(reg, event, number));
        // The wave has stalled if the counter was full, so the oldest have finished.
        if let Some(capacity) = self.rule(event).capacity {
            self.finish_all_but(event, capacity);
        }
    }
}

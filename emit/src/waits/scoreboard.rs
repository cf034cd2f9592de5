//! Which registers wait for which memory operations, within one block.
//!
//! Operations that finish in order form a queue, and are numbered as they join it. One is finished once its counter
//! is down to the number that joined after it. That holds whatever else the counter counts.

use gcnc_machine::isa::{Class, Detail, Format, Inst, Opcode, Operand, Reg, Traits, Unit, WaitCounts};
use gcnc_machine::target::{Capabilities, Target};

/// Why a register must wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    /// A vector memory operation without a sampler fills it.
    Access,
    /// One with a sampler does. The two share a queue, but LLVM and ACO let neither overwrite the other's result.
    Sample,
    Lds,
    /// A scalar load fills it. These finish in any order.
    Scalar,
    /// A store has yet to read it.
    StoreData,
    /// An export has yet to read it. Each kind of export is in order only within itself.
    Color,
    Position,
    Parameter,
}

const EVENTS: [Event; 8] = [
    Event::Access,
    Event::Sample,
    Event::Lds,
    Event::Scalar,
    Event::StoreData,
    Event::Color,
    Event::Position,
    Event::Parameter,
];

/// The events that fill a register, which a read must wait for too.
const FILLS: u8 = Event::Access.bit() | Event::Sample.bit() | Event::Lds.bit() | Event::Scalar.bit();

impl Event {
    const fn bit(self) -> u8 {
        1 << self as u8
    }

    fn queue(self) -> usize {
        (if self == Self::Sample { Self::Access } else { self }) as usize
    }

    fn counter(self, counts: &mut WaitCounts) -> &mut u8 {
        match self {
            Self::Access | Self::Sample => &mut counts.vm,
            Self::Lds | Self::Scalar => &mut counts.lgkm,
            _ => &mut counts.exp,
        }
    }

    /// The largest count that is worth telling from larger ones.
    fn max_age(self) -> u32 {
        match self {
            Self::Access | Self::Sample => 62,
            Self::Lds => u32::from(WaitCounts::MAX_LGKM) - 1,
            Self::Scalar => 0,
            _ => u32::from(WaitCounts::MAX_EXP) - 1,
        }
    }

    /// The event of an instruction that is not arithmetic.
    fn of(inst: &Inst) -> Self {
        match (inst.opcode.unit(), inst.modifiers.detail) {
            (Unit::Smem, _) => Self::Scalar,
            (Unit::Lds, _) => Self::Lds,
            (_, Detail::Export { target, .. }) if target.0 >= 32 => Self::Parameter,
            (_, Detail::Export { target, .. }) if target.0 >= 12 => Self::Position,
            (Unit::Export, _) => Self::Color,
            (_, Detail::Dmask(_)) if inst.opcode.operands().get(2) == Some(&Class::B128) => Self::Sample,
            _ => Self::Access,
        }
    }
}

/// Stands for the last operation of each queue, with or without registers. No register has this index.
const LATEST: Reg = Reg::new(255, 1);
/// Stands for the memory that LDS writes fill, and a barrier reads.
const LDS: Reg = Reg::new(254, 1);

/// The number of the last operation before a block. It leaves room for every age.
const START: u32 = 64;

/// A register that waits across the edge of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Outstanding {
    register: u16,
    event: Event,
    /// How many operations are behind it in its queue.
    age: u8,
}

impl Outstanding {
    pub fn key(self) -> impl Ord {
        (self.register, self.event)
    }
}

pub(super) fn stricter(a: WaitCounts, b: WaitCounts) -> WaitCounts {
    WaitCounts { vm: a.vm.min(b.vm), exp: a.exp.min(b.exp), lgkm: a.lgkm.min(b.lgkm) }
}

/// The events in a set of bits.
fn events(mut bits: u8) -> impl Iterator<Item = Event> {
    std::iter::from_fn(move || {
        let event = EVENTS.get(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(*event)
    })
}

/// The most registers in an operand.
const WIDEST: usize = 16;

/// For each number of registers, ones in as many bytes.
const BYTE_MASKS: [u128; WIDEST + 1] = {
    let mut masks = [0; WIDEST + 1];
    let mut count = 1;
    while count <= WIDEST {
        masks[count] = masks[count - 1] << 8 | 0xFF;
        count += 1;
    }
    masks
};

#[derive(Debug)]
pub(super) struct Scoreboard {
    /// For each register, a bit for each event that it may wait for. A finished one is cleared when it is next seen.
    events: Box<[u8; Reg::COUNT + WIDEST]>,
    /// For each such event, the number of the operation.
    numbers: Vec<[u32; EVENTS.len()]>,
    /// A bit for each register that has had an event in this block.
    touched: [u64; Reg::COUNT / 64],
    /// For each queue, the number of the last operation, and of the last that is known to be finished.
    issued: [u32; EVENTS.len()],
    finished: [u32; EVENTS.len()],
    /// Whether nothing is outstanding.
    is_idle: bool,
}

impl Default for Scoreboard {
    fn default() -> Self {
        let (events, numbers) = (Box::new([0; _]), vec![[0; EVENTS.len()]; Reg::COUNT]);
        Self { events, numbers, touched: [0; _], issued: [0; _], finished: [0; _], is_idle: true }
    }
}

impl Scoreboard {
    /// Starts a block. The last one must have been finished.
    pub fn start(&mut self, outstanding: &[Outstanding]) {
        (self.issued, self.finished) = ([START; EVENTS.len()], [0; EVENTS.len()]);
        self.is_idle = outstanding.is_empty();
        for entry in outstanding {
            self.mark(Reg::new(entry.register, 1), entry.event, START - u32::from(entry.age));
        }
    }

    /// Ends a block, and appends what is still outstanding in ascending order.
    pub fn finish(&mut self, outstanding: &mut Vec<Outstanding>) {
        for (word, mut bits) in std::mem::take(&mut self.touched).into_iter().enumerate() {
            while bits != 0 {
                let register = word * 64 + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                for event in events(std::mem::take(&mut self.events[register])) {
                    outstanding.extend(self.age(register, event).map(|age| Outstanding {
                        register: register as u16,
                        event,
                        age,
                    }));
                }
            }
        }
    }

    /// The count that covers an event of a register, unless it is finished.
    #[inline]
    fn age(&self, register: usize, event: Event) -> Option<u8> {
        let number = self.numbers[register][event as usize];
        (number > self.finished[event.queue()])
            .then(|| (self.issued[event.queue()] - number).min(event.max_age()) as u8)
    }

    #[inline]
    fn mark(&mut self, reg: Reg, event: Event, number: u32) {
        for register in reg.indices() {
            self.events[register] |= event.bit();
            self.numbers[register][event as usize] = number;
            self.touched[register / 64] |= 1 << (register % 64);
        }
    }

    /// The events of `reg`, a byte for each register.
    #[inline]
    fn events_of(&self, reg: Reg) -> u128 {
        let bytes = self.events[usize::from(reg.index()) % Reg::COUNT..].first_chunk().copied().unwrap_or_default();
        u128::from_le_bytes(bytes) & BYTE_MASKS[usize::from(reg.dwords()).min(WIDEST)]
    }

    /// Whether `inst` surely needs no wait, as most do not. This is much quicker than [`Self::needed_by`].
    #[inline]
    pub fn is_clear(&self, inst: &Inst) -> bool {
        let events = |operands: &[Operand]| {
            operands.iter().fold(0, |events, operand| operand.reg().map_or(events, |reg| events | self.events_of(reg)))
        };
        self.is_idle
            || !inst.opcode.has(Traits::WRITES_EXEC | Traits::READS_VCC | Traits::RELATIVE | Traits::SIDE_EFFECTS)
                && events(&inst.operands) & u128::from_le_bytes([FILLS; WIDEST]) | events(&inst.results) == 0
    }

    /// Lowers `counts` until they cover those of `reg`'s events that are in `relevant`.
    #[inline]
    fn cover(&mut self, reg: Reg, relevant: u8, counts: &mut WaitCounts) {
        for register in reg.indices() {
            let found = self.events[register] & relevant;
            if found != 0 {
                self.cover_events(register, found, counts);
            }
        }
    }

    /// The events are cleared, since the caller is about to wait for them.
    fn cover_events(&mut self, register: usize, found: u8, counts: &mut WaitCounts) {
        self.events[register] &= !found;
        for event in events(found) {
            let count = event.counter(counts);
            *count = self.age(register, event).map_or(*count, |age| age.min(*count));
        }
    }

    /// The wait that must come before `inst`. The caller must make it.
    pub fn needed_by(&mut self, inst: &Inst, target: Target) -> WaitCounts {
        let (mut counts, opcode) = (WaitCounts::NONE, inst.opcode);
        for reg in inst.read() {
            self.cover(reg, FILLS, &mut counts);
        }
        // A load may overwrite the result of one that is sure to finish before it.
        let in_order = match opcode.unit() {
            Unit::Lds | Unit::Vmem if opcode.format(target) != Format::Flat => Event::of(inst).bit(),
            _ => 0,
        };
        for reg in inst.written() {
            self.cover(reg, !in_order, &mut counts);
        }
        if opcode.has(Traits::WRITES_EXEC) {
            self.cover(Reg::EXEC, u8::MAX, &mut counts);
        }
        if opcode.has(Traits::READS_VCC) {
            self.cover(Reg::VCC, FILLS, &mut counts);
        }
        if opcode == Opcode::s_barrier {
            self.cover(LDS, FILLS, &mut counts);
        }
        // These reach registers that they do not name.
        if opcode.has(Traits::RELATIVE) || opcode == Opcode::s_set_gpr_idx_on {
            return self.everything();
        }
        counts
    }

    fn is_busy(&self, event: Event) -> bool {
        let latest = LATEST.indices().start;
        self.events[latest] & event.bit() != 0 && self.age(latest, event).is_some()
    }

    pub fn has_scalar_loads(&self) -> bool {
        self.is_busy(Event::Scalar)
    }

    /// The wait that leaves nothing outstanding.
    pub fn everything(&self) -> WaitCounts {
        self.trim(WaitCounts { vm: 0, exp: 0, lgkm: 0 })
    }

    /// `wanted`, without the counters that are known to be 0.
    pub fn trim(&self, mut wanted: WaitCounts) -> WaitCounts {
        let mut counts = WaitCounts::NONE;
        for event in EVENTS.into_iter().filter(|&event| self.is_busy(event)) {
            *event.counter(&mut counts) = *event.counter(&mut wanted);
        }
        counts
    }

    pub fn wait(&mut self, counts: WaitCounts) {
        if counts.vm != u8::MAX {
            self.finish_all_but(Event::Access, counts.vm);
        }
        if counts.vm == 0 {
            // A store that is complete has read its data.
            self.finish_all_but(Event::StoreData, 0);
        }
        if counts.lgkm != u8::MAX {
            self.finish_all_but(Event::Lds, counts.lgkm);
        }
        if counts.lgkm == 0 {
            self.finish_all_but(Event::Scalar, 0);
        }
        if counts.exp != u8::MAX {
            for event in [Event::StoreData, Event::Color, Event::Position, Event::Parameter] {
                self.finish_all_but(event, counts.exp);
            }
        }
        let latest = LATEST.indices().start;
        self.is_idle = events(self.events[latest]).all(|event| self.age(latest, event).is_none());
    }

    fn finish_all_but(&mut self, event: Event, count: u8) {
        let queue = event.queue();
        self.finished[queue] = self.finished[queue].max(self.issued[queue].saturating_sub(count.into()));
    }

    /// Records an instruction that is not arithmetic.
    pub fn issue(&mut self, inst: &Inst, target: Target) {
        let (event, opcode) = (Event::of(inst), inst.opcode);
        let result = inst.results[0].reg_or_empty();
        match opcode.unit() {
            Unit::Export => {
                let [x, y, z, w] = inst.operands.map(Operand::reg_or_empty);
                self.enqueue(event, &[x, y, z, w, Reg::EXEC]);
            }
            Unit::Lds if opcode.has(Traits::STORE | Traits::ATOMIC) => self.enqueue(event, &[result, LDS]),
            // A cache invalidation may not be counted, so it must not age the others.
            Unit::Vmem if !opcode.has(Traits::LOAD | Traits::STORE | Traits::ATOMIC) => {}
            _ => self.enqueue(event, &[result]),
        }
        if target.has(Capabilities::STORES_USE_EXPCNT)
            && opcode.unit() == Unit::Vmem
            && let Some(data) = inst.stored_data()
        {
            self.enqueue(Event::StoreData, &[data]);
        }
    }

    fn enqueue(&mut self, event: Event, registers: &[Reg]) {
        let number = self.issued[event.queue()] + 1;
        (self.issued[event.queue()], self.is_idle) = (number, false);
        self.mark(LATEST, event, number);
        registers.iter().for_each(|&reg| self.mark(reg, event, number));
        // The wave stalls rather than let expcnt overflow.
        if event >= Event::StoreData {
            self.finish_all_but(event, WaitCounts::MAX_EXP);
        }
    }
}

//! The counters of outstanding memory operations: what each counts, in which order, and where `s_waitcnt` holds it.

use WaitEvent::{Access, Color, Lds, Parameter, ParameterLoad, Position, Sample, Scalar, Store, StoreData};
use std::ops::Index;

/// A counter that a wave can wait on. A chip has the first few.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Counter {
    /// vmcnt, or loadcnt: whatever vector memory access has no counter of its own.
    #[default]
    Vm,
    /// expcnt: data that has yet to leave its registers, and parameter loads.
    Exp,
    /// lgkmcnt, or dscnt: LDS and GDS, and scalar loads and messages if they have no counter of their own.
    Lgkm,
    /// vscnt, or storecnt: vector stores, and atomics that return nothing. From gfx10 on.
    Store,
    /// samplecnt: samples and gathers. From gfx12 on.
    Sample,
    /// kmcnt: scalar loads and messages. From gfx12 on.
    Km,
}

impl Counter {
    /// All of them, in the order of their discriminants.
    pub const ALL: [Self; 6] = [Self::Vm, Self::Exp, Self::Lgkm, Self::Store, Self::Sample, Self::Km];
}

/// Why a register must wait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum WaitEvent {
    /// A vector memory operation without a sampler fills it.
    #[default]
    Access,
    /// One with a sampler does. LLVM and ACO let neither kind overwrite the other's result.
    Sample,
    /// An LDS operation fills it.
    Lds,
    /// A scalar load fills it.
    Scalar,
    /// A store has yet to read it.
    StoreData,
    /// An export of a colour, the depth or a primitive has yet to read it.
    Color,
    /// An export of a position has.
    Position,
    /// An export of a parameter has.
    Parameter,
    /// A parameter load fills it.
    ParameterLoad,
    /// A vector store, or an atomic that returns nothing. No register waits for it, but memory does.
    Store,
}

impl WaitEvent {
    /// All of them, in the order of their discriminants.
    pub const ALL: [Self; 10] =
        [Access, Sample, Lds, Scalar, StoreData, Color, Position, Parameter, ParameterLoad, Store];

    /// Whether it writes its registers, so that a read must wait too. The others only read theirs.
    pub const fn fills(self) -> bool {
        matches!(self, Access | Sample | Lds | Scalar | ParameterLoad)
    }
}

/// Some of the events that a counter counts. Different queues overtake each other.
#[derive(Clone, Copy, Debug)]
enum Queue {
    /// They finish in the order of their issue.
    InOrder(&'static [WaitEvent]),
    /// They finish in any order, so only a count of 0 says that one has.
    AnyOrder(&'static [WaitEvent]),
}

/// A line of the table: one counter.
#[derive(Clone, Copy, Debug)]
pub struct CounterRule {
    /// What the assembler calls it.
    pub name: &'static str,
    /// The shift and width of the low and the high piece of its field in `s_waitcnt`. Most have only the first.
    /// A counter that `s_waitcnt` does not hold has a wait instruction of its own, with the count at bit 0.
    pub(crate) pieces: [(u8, u8); 2],
    /// Whether its count is a field of `s_waitcnt`.
    pub is_in_waitcnt: bool,
    queues: &'static [Queue],
    /// Events of other counters that have finished too once this one is 0.
    implies: &'static [WaitEvent],
    /// Whether the wave is known to stall rather than let it overflow.
    stalls_when_full: bool,
}

impl CounterRule {
    /// The largest value of its field, which does not wait. It is 0 if the chip lacks the counter.
    #[inline]
    pub const fn max(&self) -> u8 {
        let [(_, low), (_, high)] = self.pieces;
        (1 << (low + high)) - 1
    }
}

/// The table as one event sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct EventRule {
    /// What counts it.
    pub counter: Counter,
    /// The first kind of event in its queue, which stands for the queue.
    pub queue: WaitEvent,
    /// The largest count that says anything about it: waiting for n covers all but the last n of its queue.
    pub max_count: u8,
    /// Another counter whose being 0 covers it.
    pub implied_by: Option<Counter>,
    /// How many can be outstanding, if the hardware bounds that.
    pub capacity: Option<u8>,
}

/// A generation's counters. Index it by a [`Counter`] or a [`WaitEvent`].
#[derive(Debug)]
pub struct WaitCounters {
    counters: [CounterRule; Counter::ALL.len()],
    events: [EventRule; WaitEvent::ALL.len()],
}

impl WaitCounters {
    /// Derives each event's rule from the counters'. A table that misses an event does not compile.
    const fn new(counters: [CounterRule; Counter::ALL.len()]) -> Self {
        let mut events = [const { None }; WaitEvent::ALL.len()];
        let mut index = 0;
        while index < counters.len() {
            let (rule, mut queues) = (&counters[index], counters[index].queues);
            while let [queue, rest @ ..] = queues {
                let (members, max_count) = match *queue {
                    Queue::InOrder(members) => (members, rule.max() - 1),
                    Queue::AnyOrder(members) => (members, 0),
                };
                let capacity = if rule.stalls_when_full { Some(rule.max()) } else { None };
                let mut member = 0;
                while member < members.len() {
                    let (counter, implied_by) = (Counter::ALL[index], Self::implying(&counters, members[member]));
                    events[members[member] as usize] =
                        Some(EventRule { counter, queue: members[0], max_count, implied_by, capacity });
                    member += 1;
                }
                queues = rest;
            }
            index += 1;
        }
        let mut rules = [events[0].expect("a counter counts each event"); WaitEvent::ALL.len()];
        let mut event = 0;
        while event < rules.len() {
            rules[event] = events[event].expect("a counter counts each event");
            event += 1;
        }
        Self { counters, events: rules }
    }

    const fn implying(counters: &[CounterRule], event: WaitEvent) -> Option<Counter> {
        let mut index = 0;
        while index < counters.len() {
            let mut implied = counters[index].implies;
            while let [first, rest @ ..] = implied {
                if *first as usize == event as usize {
                    return Some(Counter::ALL[index]);
                }
                implied = rest;
            }
            index += 1;
        }
        None
    }
}

impl Index<Counter> for WaitCounters {
    type Output = CounterRule;

    #[inline]
    fn index(&self, counter: Counter) -> &CounterRule {
        &self.counters[counter as usize]
    }
}

impl Index<WaitEvent> for WaitCounters {
    type Output = EventRule;

    #[inline]
    fn index(&self, event: WaitEvent) -> &EventRule {
        &self.events[event as usize]
    }
}

const NO_PIECE: (u8, u8) = (0, 0);

const VMCNT: CounterRule = CounterRule {
    name: "vmcnt",
    pieces: [(0, 4), NO_PIECE],
    is_in_waitcnt: true,
    queues: &[Queue::InOrder(&[Access, Sample, Store])],
    // A store that is complete has read its data.
    implies: &[StoreData],
    stalls_when_full: false,
};

const EXPCNT: CounterRule = CounterRule {
    name: "expcnt",
    pieces: [(4, 3), NO_PIECE],
    is_in_waitcnt: true,
    queues: &[
        Queue::InOrder(&[StoreData]),
        Queue::InOrder(&[Color]),
        Queue::InOrder(&[Position]),
        Queue::InOrder(&[Parameter]),
        Queue::InOrder(&[ParameterLoad]),
    ],
    implies: &[],
    stalls_when_full: true,
};

const LGKMCNT: CounterRule = CounterRule {
    name: "lgkmcnt",
    pieces: [(8, 4), NO_PIECE],
    is_in_waitcnt: true,
    queues: &[Queue::InOrder(&[Lds]), Queue::AnyOrder(&[Scalar])],
    implies: &[],
    stalls_when_full: false,
};

/// A counter with a wait instruction of its own.
const fn separate(name: &'static str, bits: u8, queues: &'static [Queue]) -> CounterRule {
    CounterRule {
        name,
        pieces: [(0, bits), NO_PIECE],
        is_in_waitcnt: false,
        queues,
        implies: &[],
        stalls_when_full: false,
    }
}

const ABSENT: CounterRule = separate("", 0, &[]);
const GFX9_VMCNT: CounterRule = CounterRule { pieces: [(0, 4), (14, 2)], ..VMCNT };
const GFX10_VMCNT: CounterRule =
    CounterRule { queues: &[Queue::InOrder(&[Access, Sample])], implies: &[], ..GFX9_VMCNT };
const VSCNT: CounterRule = separate("vscnt", 6, &[Queue::InOrder(&[Store])]);

pub(super) static GFX6: WaitCounters = WaitCounters::new([VMCNT, EXPCNT, LGKMCNT, ABSENT, ABSENT, ABSENT]);
pub(super) static GFX9: WaitCounters = WaitCounters::new([GFX9_VMCNT, EXPCNT, LGKMCNT, ABSENT, ABSENT, ABSENT]);
pub(super) static GFX10: WaitCounters = WaitCounters::new([
    GFX10_VMCNT,
    EXPCNT,
    CounterRule { pieces: [(8, 6), NO_PIECE], ..LGKMCNT },
    VSCNT,
    ABSENT,
    ABSENT,
]);
pub(super) static GFX11: WaitCounters = WaitCounters::new([
    CounterRule { pieces: [(10, 6), NO_PIECE], ..GFX10_VMCNT },
    CounterRule { pieces: [(0, 3), NO_PIECE], ..EXPCNT },
    CounterRule { pieces: [(4, 6), NO_PIECE], ..LGKMCNT },
    VSCNT,
    ABSENT,
    ABSENT,
]);
pub(super) static GFX12: WaitCounters = WaitCounters::new([
    separate("loadcnt", 6, &[Queue::InOrder(&[Access])]),
    CounterRule { stalls_when_full: true, ..separate("expcnt", 3, EXPCNT.queues) },
    separate("dscnt", 6, &[Queue::InOrder(&[Lds])]),
    CounterRule { name: "storecnt", ..VSCNT },
    separate("samplecnt", 6, &[Queue::InOrder(&[Sample])]),
    separate("kmcnt", 5, &[Queue::AnyOrder(&[Scalar])]),
]);

//! The counters of outstanding memory operations: what each counts, in which order, and where `s_waitcnt` holds it.

use WaitEvent::{Access, Color, Lds, Parameter, Position, Sample, Scalar, StoreData};
use std::ops::Index;

/// A counter that `s_waitcnt` can wait on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Counter {
    /// vmcnt: vector memory.
    #[default]
    Vm,
    /// expcnt: data that has yet to leave its registers.
    Exp,
    /// lgkmcnt: LDS, GDS, scalar loads and messages.
    Lgkm,
}

impl Counter {
    /// All of them, in the order of their discriminants.
    pub const ALL: [Self; 3] = [Self::Vm, Self::Exp, Self::Lgkm];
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
    /// An export of a colour or the depth has yet to read it.
    Color,
    /// An export of a position has.
    Position,
    /// An export of a parameter has.
    Parameter,
}

impl WaitEvent {
    /// All of them, in the order of their discriminants.
    pub const ALL: [Self; 8] = [Access, Sample, Lds, Scalar, StoreData, Color, Position, Parameter];

    /// Whether it writes its registers, so that a read must wait too. The others only read theirs.
    pub const fn fills(self) -> bool {
        matches!(self, Access | Sample | Lds | Scalar)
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
    pub(crate) pieces: [(u8, u8); 2],
    queues: &'static [Queue],
    /// Events of other counters that have finished too once this one is 0.
    implies: &'static [WaitEvent],
    /// Whether the wave is known to stall rather than let it overflow.
    stalls_when_full: bool,
}

impl CounterRule {
    /// The largest value of its field, which does not wait.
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
    queues: &[Queue::InOrder(&[Access, Sample])],
    // A store that is complete has read its data.
    implies: &[StoreData],
    stalls_when_full: false,
};

const EXPCNT: CounterRule = CounterRule {
    name: "expcnt",
    pieces: [(4, 3), NO_PIECE],
    queues: &[
        Queue::InOrder(&[StoreData]),
        Queue::InOrder(&[Color]),
        Queue::InOrder(&[Position]),
        Queue::InOrder(&[Parameter]),
    ],
    implies: &[],
    stalls_when_full: true,
};

const LGKMCNT: CounterRule = CounterRule {
    name: "lgkmcnt",
    pieces: [(8, 4), NO_PIECE],
    queues: &[Queue::InOrder(&[Lds]), Queue::AnyOrder(&[Scalar])],
    implies: &[],
    stalls_when_full: false,
};

pub(super) static GFX6: WaitCounters = WaitCounters::new([VMCNT, EXPCNT, LGKMCNT]);
pub(super) static GFX9: WaitCounters =
    WaitCounters::new([CounterRule { pieces: [(0, 4), (14, 2)], ..VMCNT }, EXPCNT, LGKMCNT]);

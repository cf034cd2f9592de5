//! Checks that `s_waitcnt` covers each use of a register that memory has yet to fill or read.
//!
//! The simulator completes an access at once, and remembers that the hardware might not have. Operations that finish in
//! order form a queue. One is finished once its counter is down to the number that joined the queue after it.

use crate::fault::Cause;
use gcnc_machine::isa::{Reg, WaitCounts};
use gcnc_machine::target::{Counter, Target, WaitCounters};
use std::collections::VecDeque;
use std::ops::Range;

/// A kind of outstanding operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Queue {
    #[default]
    Memory,
    Lds,
    /// Scalar loads, which finish in any order.
    Scalar,
    /// Flat accesses that reach LDS. They are in order with nothing, on either counter.
    FlatLds,
    /// Stores that have yet to read their data.
    StoreData,
    Color,
    Position,
    Parameter,
}

const QUEUES: usize = Queue::Parameter as usize + 1;

impl Queue {
    fn counter(self) -> &'static str {
        match self {
            Self::Memory => "vmcnt",
            Self::Lds | Self::Scalar => "lgkmcnt",
            Self::FlatLds => "vmcnt and lgkmcnt",
            _ => "expcnt",
        }
    }
}

/// An operation by its place in a queue.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ticket {
    queue: Queue,
    number: u64,
    /// The instruction's address.
    since: usize,
}

/// The lanes of a register that an operation may still be using.
#[derive(Clone, Copy)]
struct Claim {
    ticket: Ticket,
    lanes: u64,
}

/// All of a scalar register is in use, whatever lanes are on.
fn lanes_of(reg: Reg, lanes: u64) -> u64 {
    if reg.is_vector() { lanes } else { u64::MAX }
}

/// A newer operation of the same queue takes its lanes over, so that a register has only a few claims.
fn add_claim(registers: &mut [Vec<Claim>], new: Claim, finished: &[u64; QUEUES]) {
    for claims in registers {
        claims.retain_mut(|Claim { ticket, lanes }| {
            *lanes &= if ticket.queue == new.ticket.queue { !new.lanes } else { u64::MAX };
            *lanes != 0 && ticket.number > finished[ticket.queue as usize]
        });
        claims.push(new);
    }
}

pub(crate) struct Waits {
    counters: &'static WaitCounters,
    issued: [u64; QUEUES],
    finished: [u64; QUEUES],
    /// How many of [`Queue::FlatLds`] each of vmcnt and lgkmcnt has covered.
    flat_covered: [u64; 2],
    /// Whether nothing is outstanding.
    pub is_idle: bool,
    /// For each register, the operations that fill it, and those that read it late.
    fills: Vec<Vec<Claim>>,
    late_reads: Vec<Vec<Claim>>,
    last_lds_access: Ticket,
    /// The bytes of recent stores, with their numbers in [`Queue::Memory`].
    stores: VecDeque<(u64, Range<u64>)>,
}

impl Waits {
    pub fn new(target: Target) -> Self {
        Self {
            counters: target.counters,
            issued: [0; QUEUES],
            finished: [0; QUEUES],
            flat_covered: [0; 2],
            is_idle: true,
            fills: vec![Vec::new(); Reg::COUNT],
            late_reads: vec![Vec::new(); Reg::COUNT],
            last_lds_access: Ticket::default(),
            stores: VecDeque::new(),
        }
    }

    pub fn finish_all(&mut self) {
        self.wait(WaitCounts::ALL);
    }

    #[inline]
    fn is_outstanding(&self, ticket: Ticket) -> bool {
        ticket.number > self.finished[ticket.queue as usize]
    }

    #[inline]
    fn check(&self, claims: &[Vec<Claim>], reg: Reg, lanes: u64, exempt: Option<Queue>) -> Result<(), Cause> {
        for index in reg.indices() {
            for &Claim { ticket, lanes: claimed } in claims[index].iter().rev() {
                if self.is_outstanding(ticket) && claimed & lanes_of(reg, lanes) != 0 && Some(ticket.queue) != exempt {
                    let register = Reg::new(index as u16, 1);
                    return Err(Cause::MissingWait { register, counter: ticket.queue.counter(), since: ticket.since });
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub fn check_read(&self, reg: Reg, lanes: u64) -> Result<(), Cause> {
        self.check(&self.fills, reg, lanes, None)
    }

    /// A load in the queue `behind` may overwrite the result of an earlier one there.
    #[inline]
    pub fn check_write(&self, reg: Reg, lanes: u64, behind: Option<Queue>) -> Result<(), Cause> {
        self.check(&self.fills, reg, lanes, behind)?;
        self.check(&self.late_reads, reg, lanes, None)
    }

    pub fn is_busy(&self, queue: Queue) -> bool {
        self.issued[queue as usize] > self.finished[queue as usize]
    }

    pub fn has_lds_access(&self) -> bool {
        self.is_outstanding(self.last_lds_access)
    }

    /// Adds the instruction at `since` to a queue.
    pub fn issue(&mut self, queue: Queue, since: usize) -> Ticket {
        self.issued[queue as usize] += 1;
        self.is_idle = false;
        match queue {
            // No compiler counts on these counters to stall when full. The bound only keeps `stores` short.
            Queue::Memory | Queue::Lds => self.finish_all_but(queue, WaitCounts::NO_WAIT),
            Queue::Scalar | Queue::FlatLds => {}
            // A wave stalls rather than let expcnt overflow.
            _ => self.finish_all_but(queue, self.counters[Counter::Exp].max()),
        }
        Ticket { queue, number: self.issued[queue as usize], since }
    }

    pub fn mark_filled(&mut self, reg: Reg, lanes: u64, ticket: Ticket) {
        add_claim(&mut self.fills[reg.indices()], Claim { ticket, lanes: lanes_of(reg, lanes) }, &self.finished);
    }

    pub fn mark_read_late(&mut self, reg: Reg, lanes: u64, ticket: Ticket) {
        add_claim(&mut self.late_reads[reg.indices()], Claim { ticket, lanes: lanes_of(reg, lanes) }, &self.finished);
    }

    pub fn mark_lds_access(&mut self, ticket: Ticket) {
        self.last_lds_access = ticket;
    }

    /// Notes some bytes of the store that is about to be issued.
    pub fn note_store(&mut self, bytes: Range<u64>) {
        self.stores.push_back((self.issued[Queue::Memory as usize] + 1, bytes));
    }

    /// The address of each byte.
    pub fn outstanding_stores(&self) -> impl Iterator<Item = u64> {
        self.stores.iter().flat_map(|store| store.1.clone())
    }

    fn finish_all_but(&mut self, queue: Queue, count: u8) {
        let finished = &mut self.finished[queue as usize];
        *finished = self.issued[queue as usize].saturating_sub(count.into()).max(*finished);
        while queue == Queue::Memory && self.stores.pop_front_if(|store| store.0 <= *finished).is_some() {}
    }

    pub fn wait(&mut self, counts: WaitCounts) {
        self.finish_all_but(Queue::Memory, counts[Counter::Vm]);
        self.finish_all_but(Queue::Lds, counts[Counter::Lgkm]);
        for queue in [Queue::StoreData, Queue::Color, Queue::Position, Queue::Parameter] {
            self.finish_all_but(queue, counts[Counter::Exp]);
        }
        let flat = self.issued[Queue::FlatLds as usize];
        if counts[Counter::Vm] == 0 {
            // A store that is complete has read its data.
            self.finish_all_but(Queue::StoreData, 0);
            self.flat_covered[0] = flat;
        }
        if counts[Counter::Lgkm] == 0 {
            self.finish_all_but(Queue::Scalar, 0);
            self.flat_covered[1] = flat;
        }
        self.finished[Queue::FlatLds as usize] = self.flat_covered[0].min(self.flat_covered[1]);
        self.is_idle = self.issued == self.finished;
    }
}

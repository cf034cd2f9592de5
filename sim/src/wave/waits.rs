//! Checks that a wait covers each use of a register that memory has yet to fill or read.
//!
//! The simulator completes an access at once, and remembers that the hardware might not have. Operations that finish in
//! order form a queue. One is finished once its counter is down to the number that joined the queue after it.

use super::counts::{Counter, Counts};
use crate::fault::Cause;
use crate::races::Epoch;
use gcnc_machine::isa::Reg;
use gcnc_machine::target::{Generation, Target};
use std::collections::VecDeque;
use std::ops::Range;

/// A wave stalls rather than let expcnt pass this.
const MAX_EXPORTS: u8 = 7;

/// A kind of outstanding operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Queue {
    /// Vector memory, but for what has a queue of its own on the chip.
    #[default]
    Memory,
    /// From gfx12 on: samples and gathers.
    Sample,
    /// From gfx10 on: stores, and atomics that return nothing.
    Store,
    Lds,
    /// Scalar loads, which finish in any order.
    Scalar,
    /// Flat accesses that reach LDS. They are in order with nothing, on either counter.
    FlatLds,
    /// The same for a store on RDNA, whose part in LDS is done once that counter is 0.
    FlatLdsStore,
    /// Stores that have yet to read their data.
    StoreData,
    Color,
    Position,
    Parameter,
    /// GDS instructions that have yet to read their data.
    GlobalData,
    /// From gfx11 on: loads of a pixel's attributes.
    ParameterLoad,
}

const QUEUES: usize = Queue::ParameterLoad as usize + 1;

impl Queue {
    /// The queue of the vector memory operations of a counter.
    pub fn of(counter: Counter, target: Target) -> Self {
        match counter.on(target) {
            Counter::Sample => Self::Sample,
            Counter::Store => Self::Store,
            _ => Self::Memory,
        }
    }

    fn counter_name(self, target: Target) -> &'static str {
        let counter = match self {
            Self::Memory => Counter::Load,
            Self::Sample => Counter::Sample,
            Self::Store => Counter::Store,
            Self::Lds | Self::FlatLdsStore => Counter::Lds,
            Self::Scalar => Counter::Scalar,
            Self::FlatLds if target.generation >= Generation::Gfx12 => return "loadcnt and dscnt",
            Self::FlatLds => return "vmcnt and lgkmcnt",
            _ => Counter::Export,
        };
        counter.name(target)
    }
}

/// The loads that write their registers in the order of their issue, so that one may overwrite another's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WriteOrder {
    Lds,
    Parameter,
    Memory,
    Sample,
}

/// An operation by its place in a queue.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ticket {
    queue: Queue,
    number: u64,
    pub order: Option<WriteOrder>,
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
    target: Target,
    issued: [u64; QUEUES],
    finished: [u64; QUEUES],
    /// How many of [`Queue::FlatLds`] each of vmcnt and lgkmcnt has covered.
    flat_covered: [u64; 2],
    /// Whether nothing is outstanding that could use a register.
    pub is_idle: bool,
    /// For each register, the operations that fill it, and those that read it late.
    fills: Vec<Vec<Claim>>,
    late_reads: Vec<Vec<Claim>>,
    last_lds_access: Ticket,
    last_scratch_store: Ticket,
    /// The bytes of recent stores with their numbers: those in [`Queue::Memory`], and those in [`Queue::Store`].
    stores: [VecDeque<(u64, Range<u64>)>; 2],
    /// Recent loads: each one's number in [`Queue::Memory`], the index of its instruction, and when it ran.
    loads: VecDeque<(u64, usize, Epoch)>,
}

impl Waits {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            issued: [0; QUEUES],
            finished: [0; QUEUES],
            flat_covered: [0; 2],
            is_idle: true,
            fills: vec![Vec::new(); Reg::COUNT],
            late_reads: vec![Vec::new(); Reg::COUNT],
            last_lds_access: Ticket::default(),
            last_scratch_store: Ticket::default(),
            stores: Default::default(),
            loads: VecDeque::new(),
        }
    }

    pub fn finish_all(&mut self) {
        self.wait(Counts::ALL);
    }

    #[inline]
    fn is_outstanding(&self, ticket: Ticket) -> bool {
        ticket.number > self.finished[ticket.queue as usize]
    }

    #[inline]
    fn check(&self, claims: &[Vec<Claim>], reg: Reg, lanes: u64, behind: Option<WriteOrder>) -> Result<(), Cause> {
        for index in reg.indices() {
            for &Claim { ticket, lanes: claimed } in claims[index].iter().rev() {
                if self.is_outstanding(ticket)
                    && claimed & lanes_of(reg, lanes) != 0
                    && (behind.is_none() || ticket.order != behind)
                {
                    let register = Reg::new(index as u16, 1);
                    return Err(Cause::MissingWait {
                        register,
                        counter: ticket.queue.counter_name(self.target),
                        since: ticket.since,
                    });
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub fn check_read(&self, reg: Reg, lanes: u64) -> Result<(), Cause> {
        self.check(&self.fills, reg, lanes, None)
    }

    /// A load may overwrite the result of an earlier one that it stays `behind`.
    #[inline]
    pub fn check_write(&self, reg: Reg, lanes: u64, behind: Option<WriteOrder>) -> Result<(), Cause> {
        self.check(&self.fills, reg, lanes, behind)?;
        self.check(&self.late_reads, reg, lanes, None)
    }

    pub fn is_busy(&self, queue: Queue) -> bool {
        self.issued[queue as usize] > self.finished[queue as usize]
    }

    pub fn has_lds_access(&self) -> bool {
        self.is_outstanding(self.last_lds_access)
    }

    pub fn has_scratch_store(&self) -> bool {
        self.is_outstanding(self.last_scratch_store)
    }

    /// Notes that a store to scratch is about to be issued.
    pub fn note_scratch_store(&mut self) {
        let queue = Queue::of(Counter::Store, self.target);
        self.last_scratch_store = Ticket { queue, number: self.issued[queue as usize] + 1, ..Ticket::default() };
    }

    /// Adds the instruction at `since` to a queue.
    pub fn issue(&mut self, queue: Queue, since: usize) -> Ticket {
        self.issued[queue as usize] += 1;
        self.is_idle &= queue == Queue::Store;
        match queue {
            // No compiler counts on these counters to stall when full. The bound only keeps the lists short.
            Queue::Memory | Queue::Sample | Queue::Store | Queue::Lds => self.finish_all_but(queue, Counts::ANY),
            Queue::Scalar | Queue::FlatLds | Queue::FlatLdsStore => {}
            _ => self.finish_all_but(queue, MAX_EXPORTS),
        }
        Ticket { queue, number: self.issued[queue as usize], order: None, since }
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

    /// Notes some bytes of the store or the atomic that is about to be issued.
    pub fn note_store(&mut self, bytes: Range<u64>, has_result: bool) {
        let queue = if has_result { Queue::Memory } else { Queue::of(Counter::Store, self.target) };
        self.stores[usize::from(queue == Queue::Store)].push_back((self.issued[queue as usize] + 1, bytes));
    }

    /// Notes that the load at index `pc` is about to be issued.
    pub fn note_load(&mut self, pc: usize, now: Epoch) {
        self.loads.push_back((self.issued[Queue::Memory as usize] + 1, pc, now));
    }

    /// The address of each byte.
    pub fn outstanding_stores(&self) -> impl Iterator<Item = u64> {
        self.stores.iter().flatten().flat_map(|store| store.1.clone())
    }

    /// Those that were [noted](Self::note_load).
    pub fn outstanding_loads(&self) -> impl Iterator<Item = (usize, Epoch)> {
        self.loads.iter().map(|&(_, pc, epoch)| (pc, epoch))
    }

    fn finish_all_but(&mut self, queue: Queue, count: u8) {
        let finished = &mut self.finished[queue as usize];
        *finished = self.issued[queue as usize].saturating_sub(count.into()).max(*finished);
        if matches!(queue, Queue::Memory | Queue::Store) {
            while self.stores[usize::from(queue == Queue::Store)].pop_front_if(|store| store.0 <= *finished).is_some() {
            }
            while queue == Queue::Memory && self.loads.pop_front_if(|load| load.0 <= *finished).is_some() {}
        }
    }

    pub fn wait(&mut self, counts: Counts) {
        self.finish_all_but(Queue::Memory, counts[Counter::Load]);
        self.finish_all_but(Queue::Sample, counts[Counter::Sample]);
        self.finish_all_but(Queue::Store, counts[Counter::Store]);
        self.finish_all_but(Queue::Lds, counts[Counter::Lds]);
        for queue in
            [Queue::StoreData, Queue::Color, Queue::Position, Queue::Parameter, Queue::GlobalData, Queue::ParameterLoad]
        {
            self.finish_all_but(queue, counts[Counter::Export]);
        }
        let flat = self.issued[Queue::FlatLds as usize];
        if counts[Counter::Load] == 0 {
            // A store that is complete has read its data.
            self.finish_all_but(Queue::StoreData, 0);
            self.flat_covered[0] = flat;
        }
        if counts[Counter::Lds] == 0 {
            self.finish_all_but(Queue::FlatLdsStore, 0);
            self.flat_covered[1] = flat;
        }
        if counts[Counter::Scalar] == 0 {
            self.finish_all_but(Queue::Scalar, 0);
        }
        self.finished[Queue::FlatLds as usize] = self.flat_covered[0].min(self.flat_covered[1]);
        self.is_idle =
            (0..QUEUES).all(|queue| queue == Queue::Store as usize || self.issued[queue] == self.finished[queue]);
    }
}

//! Works out where each value would best be defined, so that no copy is needed later.
//!
//! Every operand list of several parts gets a *row* of *seats*, one for each dword, and every web of phis a row of its
//! own. A value wants the seat of the next list or phi that uses it. A value that dies into a tied operand or a copy
//! wants the seat of the result. The assigner gives a row its registers when the first value for it is defined.
//! Masks are chosen for VCC here too. Needs liveness; one backward walk. All of it is advice, never a constraint.

use crate::{
    liveness::Liveness,
    loops::{Loops, NO_LOOP},
    reset,
};
use gcnc_machine::{
    function::{Bank, BlockId, Constraints, Element, InstFlags, MachineFunction, MachineInst, Op, Slot, VReg, lists},
    isa::{Class, Format, Modifiers, Opcode, Unit},
    target::Target,
};
use std::num::NonZeroU32;

/// An index into the seats. Those of a row are consecutive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SeatId(NonZeroU32);

impl SeatId {
    /// Its place in [`Seats::seats`].
    pub fn index(self) -> usize {
        self.0.get() as usize
    }

    fn plus(self, offset: u8) -> Self {
        Self(self.0.saturating_add(offset.into()))
    }
}

/// One dword of a row.
#[derive(Clone, Copy, Default)]
pub struct Seat {
    /// The value that the row needs from this seat on, if any.
    pub value: Option<VReg>,
    /// The position where the first value that wants it is defined.
    pub start: u32,
    /// The position where the row is used.
    pub end: u32,
    /// Its place in the row.
    pub offset: u8,
    /// The size of the row.
    pub row_dwords: u8,
    /// Its register, once the assigner has chosen one.
    pub reg: Option<u8>,
    /// The seat that has taken its place.
    successor: Option<SeatId>,
}

/// What a value would like.
#[derive(Clone, Copy, Default)]
pub struct Wish {
    pub seat: Option<SeatId>,
    /// For a loop's phi: the seat of its input on the back edge.
    pub loop_seat: Option<SeatId>,
    /// The last position where it is live.
    pub last_use: u32,
    /// For the result of a vector load: the position of its first use, until which moving it costs a wait.
    pub awaited: u32,
    /// Whether the walk has passed its definition.
    is_passed: bool,
    /// Whether to put it in VCC if that is free.
    pub vcc: bool,
    /// Whether a use demands VCC.
    needs_vcc: bool,
    /// The last block that it was found to be live into, or a phi of.
    enters: BlockId,
}

/// The pass's results.
#[derive(Default)]
pub struct Seats {
    /// For each value.
    pub wishes: Vec<Wish>,
    pub seats: Vec<Seat>,
    /// The position of the next definition that takes VCC.
    vcc_taken: u32,
    has_successors: bool,
}

impl Seats {
    /// Runs the pass.
    pub fn run(&mut self, function: &MachineFunction, target: Target, loops: &Loops, liveness: &Liveness) {
        reset(&mut self.wishes, function.classes.len(), Wish::default());
        reset(&mut self.seats, 1, Seat::default());
        (self.vcc_taken, self.has_successors) = (u32::MAX, false);
        for block in function.block_ids().rev() {
            let header = loops.innermost(block);
            let range = function.blocks[block.index()].range();
            self.seat_phi_inputs(function, block, loops, liveness);
            for position in range.clone().rev() {
                let inst = &function.insts[function.order[position].index()];
                self.visit(function, inst, position as u32, target);
                for value in function.operands(inst).iter().filter_map(|slot| slot.part.value()) {
                    let wish = &mut self.wishes[value.index()];
                    (wish.awaited, wish.last_use) = (position as u32, wish.last_use.max(position as u32));
                }
            }
            for phi in function.phis_of(block) {
                let wish = self.wishes[phi.result.index()];
                let seat = wish.seat.or(wish.loop_seat);
                let seat =
                    seat.unwrap_or_else(|| self.new_row(function.class(phi.result).dwords(), range.start as u32));
                let seat = self.current(seat);
                self.wishes[phi.result.index()] = Wish { seat: Some(seat), awaited: 0, is_passed: true, ..wish };
                self.seats[seat.index()].start = range.start as u32;
            }
            if header == block && block != NO_LOOP {
                let end = function.blocks[loops.last(header).index()].insts.end;
                for value in liveness.live_in(block) {
                    let last_use = &mut self.wishes[value.index()].last_use;
                    *last_use = end.max(*last_use);
                }
            }
        }
        if self.has_successors {
            for seat in self.wishes.iter_mut().flat_map(|wish| [&mut wish.seat, &mut wish.loop_seat]).flatten() {
                *seat = self.seats[seat.index()].successor.unwrap_or(*seat);
            }
        }
    }

    fn current(&self, seat: SeatId) -> SeatId {
        self.seats[seat.index()].successor.unwrap_or(seat)
    }

    fn seat_of(&self, slot: &Slot) -> Option<SeatId> {
        self.wishes[slot.part.value()?.index()].seat.map(|seat| self.current(seat))
    }

    /// If the values of a list of results want seats of their own, as phis have, puts those side by side.
    fn join_seats(&mut self, list: &[Slot], position: u32) {
        let is_alone = |slot: &Slot| self.seat_of(slot).map(|seat| self.seats[seat.index()].row_dwords == slot.dwords);
        if list.iter().filter_map(is_alone).min() != Some(true) {
            return;
        }
        let row = self.new_row(list[list.len() - 1].end(), position + 1);
        for slot in list {
            let Some(old) = self.seat_of(slot).filter(|old| old.0 < row.0) else { continue };
            let (new, end) = (row.plus(slot.offset), self.seats[old.index()].end);
            self.seats[new.index()..][..slot.dwords.into()].iter_mut().for_each(|seat| seat.end = end);
            self.seats[new.index()].value = slot.part.value();
            self.seats[old.index()].successor = Some(new);
            self.has_successors = true;
        }
    }

    /// The part of a later list's row that `list` can use too: the values that they share lie alike, and the others are
    /// never live together.
    fn shared_row(&self, list: &[Slot], dwords: u8) -> Option<SeatId> {
        let (anchor, seat) =
            list.iter().filter(|slot| !slot.dies()).find_map(|slot| Some((slot, self.seat_of(slot)?)))?;
        let Seat { offset, row_dwords, .. } = self.seats[seat.index()];
        let is_inside = offset >= anchor.offset && offset - anchor.offset + dwords <= row_dwords;
        if !is_inside || anchor.list_bank() == Bank::Sgpr || anchor.bank() == Bank::Sgpr {
            return None;
        }
        let row = SeatId(NonZeroU32::new(seat.0.get() - u32::from(anchor.offset))?);
        let is_free_for = |slot: &Slot| match self.seats[row.plus(slot.offset).index()].value {
            Some(later) if slot.part == Element::Value(later) => true,
            _ if slot.bank() == Bank::Vgpr && !slot.dies() => false,
            later => later.is_none_or(|later| self.wishes[later.index()].is_passed),
        };
        list.iter().all(is_free_for).then_some(row)
    }

    fn new_row(&mut self, row_dwords: u8, end: u32) -> SeatId {
        let first = SeatId(NonZeroU32::new(self.seats.len() as u32).unwrap_or(NonZeroU32::MIN));
        self.seats.extend((0..row_dwords).map(|offset| Seat {
            start: end,
            end,
            offset,
            row_dwords,
            ..Seat::default()
        }));
        first
    }

    fn seat_phi_inputs(&mut self, function: &MachineFunction, block: BlockId, loops: &Loops, liveness: &Liveness) {
        let end = function.blocks[block.index()].insts.end;
        let mut marked = None;
        for input in function.phi_inputs_from(block) {
            let Some(value) = input.value.value() else { continue };
            if marked.replace(input.to) != Some(input.to) {
                let phis = function.phis_of(input.to).iter().map(|phi| &phi.result);
                phis.chain(liveness.live_in(input.to)).for_each(|value| self.wishes[value.index()].enters = input.to);
            }
            let (class, wish) = (function.class(value), self.wishes[value.index()]);
            self.wishes[value.index()].last_use = end.max(wish.last_use);
            // A value that is live beside the phi cannot share its register.
            if class.bank != function.class(input.phi).bank
                || wish.enters == input.to
                || loops.is_invariant(value, loops.innermost(input.to))
            {
                continue;
            }
            let phi = self.wishes[input.phi.index()];
            let seat = if input.to > block { phi.seat } else { phi.loop_seat.or(phi.seat).or(wish.seat) };
            let seat = seat.map(|seat| self.current(seat)).unwrap_or_else(|| self.new_row(class.dwords(), end));
            if input.to <= block {
                self.wishes[input.phi.index()].loop_seat = Some(seat);
            }
            self.wishes[value.index()].seat = Some(seat);
            if self.seats[seat.index()].row_dwords == class.dwords() {
                self.seats[seat.index()].value = Some(value);
            }
        }
    }

    fn visit(&mut self, function: &MachineFunction, inst: &MachineInst, position: u32, target: Target) {
        let (results, operands) = (function.results(inst), function.operands(inst));
        if results.len() > 1 && inst.op != Op::Copy {
            lists(results).filter(|list| list.len() > 1).for_each(|list| self.join_seats(list, position));
        }
        let is_vector_load = inst.flags.contains(InstFlags::LATE | InstFlags::VECTOR);
        for slot in results {
            if let Some(seat) = self.seat_of(slot) {
                self.seats[seat.index()..][..slot.dwords.into()].iter_mut().for_each(|seat| seat.start = position);
            }
            if let Some(wish) = slot.part.value().map(|value| &mut self.wishes[value.index()]) {
                (wish.is_passed, wish.awaited) = (true, if is_vector_load { wish.awaited } else { 0 });
            }
            if slot.dwords == 2 {
                self.consider_vcc(inst, slot, position, target);
            }
        }
        if inst.op == Op::Copy {
            self.seat_copy(results, operands, position);
        } else if inst.has(InstFlags::PLACED) {
            for list in lists(operands).filter(|list| list[0].is_placed()) {
                self.seat_list(list, results, position);
            }
        } else if results.first().is_some_and(|result| self.seat_of(result).is_some())
            && let Some(reused) = reusable_operand(inst, operands, target)
        {
            self.inherit(reused, &results[0]);
        }
    }

    /// Going backwards, taking each mask that ends before the last one taken gives VCC to as many as possible.
    fn consider_vcc(&mut self, inst: &MachineInst, slot: &Slot, position: u32, target: Target) {
        let is_mask = |opcode: Opcode| {
            opcode.unit() == Unit::Valu
                && opcode.format(target) != Format::Vop3
                && opcode.results().contains(&Class::Mask)
        };
        let is_required = slot.constraints.contains(Constraints::IN_VCC);
        let Some(value) = slot.part.value() else {
            if is_required {
                self.vcc_taken = position;
            }
            return;
        };
        let wish = &mut self.wishes[value.index()];
        let is_useful = inst.opcode().is_some_and(is_mask) && wish.seat.is_none();
        wish.vcc = is_required || (wish.needs_vcc || is_useful) && wish.last_use <= self.vcc_taken;
        if wish.vcc {
            self.vcc_taken = position;
        }
    }

    fn seat_list(&mut self, list: &[Slot], results: &[Slot], position: u32) {
        match list {
            [slot] if slot.constraints.contains(Constraints::IN_VCC) => match slot.part.value() {
                Some(value) => self.wishes[value.index()].needs_vcc = true,
                None => self.vcc_taken = position,
            },
            [slot] if slot.constraints.contains(Constraints::TIED) => self.inherit(slot, &results[0]),
            [_] | [] => {}
            [.., last] => {
                let row = self.shared_row(list, last.end()).unwrap_or_else(|| self.new_row(last.end(), position));
                for slot in list.iter().rev().filter(|slot| slot.bank() == slot.list_bank()) {
                    self.assign_seat(slot, row, slot.offset);
                }
            }
        }
    }

    fn assign_seat(&mut self, slot: &Slot, first: SeatId, offset: u8) {
        if let Some(value) = slot.part.value() {
            let seat = first.plus(offset);
            self.seats[seat.index()].value = Some(value);
            self.wishes[value.index()].seat = Some(seat);
        }
    }

    /// Lets a dying `operand` want the seat of the `result` that will take its register.
    fn inherit(&mut self, operand: &Slot, result: &Slot) {
        if let (Some(from), Some(to)) = (operand.part.value(), result.part.value())
            && operand.dies()
            && (operand.bank(), operand.dwords) == (result.bank(), result.dwords)
        {
            let wish = self.wishes[to.index()];
            self.wishes[from.index()].seat = wish.seat;
        }
    }

    fn seat_copy(&mut self, results: &[Slot], sources: &[Slot], position: u32) {
        for result in results {
            let Some(value) = result.part.value() else { continue };
            let within = |source: &&Slot| source.offset >= result.offset && source.end() <= result.end();
            for source in sources.iter().filter(within).filter(|slot| slot.dies() && slot.bank() == result.bank()) {
                let seat = self.wishes[value.index()].seat.unwrap_or_else(|| self.new_row(result.dwords, position));
                self.wishes[value.index()].seat = Some(seat);
                self.assign_seat(source, seat, source.offset - result.offset);
            }
        }
    }
}

/// The dying operand whose register the result must take for `inst` to have a shorter encoding, if there is one.
#[inline]
pub fn reusable_operand<'a>(inst: &MachineInst, operands: &'a [Slot], target: Target) -> Option<&'a Slot> {
    let is_literal = |slot: &Slot| matches!(slot.part, Element::Const(bits) if !(-16..=64).contains(&(bits as i32)));
    let reused = match (inst.opcode()?, operands) {
        (Opcode::v_fma_f32, _) if !Opcode::v_fmac_f32.is_on(target) => return None,
        (Opcode::v_mad_f32 | Opcode::v_fma_f32, [a, b, addend]) => {
            let is_vgpr = |slot: &Slot| slot.bank() == Bank::Vgpr;
            (is_vgpr(addend) && (is_vgpr(a) || is_vgpr(b)) && inst.modifiers == Modifiers::NONE).then_some(addend)?
        }
        (Opcode::s_add_i32 | Opcode::s_mul_i32, [value, constant] | [constant, value]) if is_literal(constant) => value,
        _ => return None,
    };
    reused.dies().then_some(reused)
}

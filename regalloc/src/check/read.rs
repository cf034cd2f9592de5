//! Turns the code of each block into steps, matching each instruction of the function with what it became.

use super::{
    BlockSteps, CheckError, Fault, Place, Step, Steps, Subject, Symbol, Symbols, error_in, order::Contexts, require,
};
use crate::trace::Traced;
use gcnc_machine::{
    code::{self, Condition, Label},
    function::{Bank, BlockId, Constraints, Element, Exit, InstFlags, InstId, Lanes, MachineInst, Op, Slot, lists},
    isa::{Class, Inst, Opcode, Operand, Reg, Traits},
};
use std::{collections::BTreeMap, ops::Range};

/// What the allocator has done to EXEC.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exec {
    Untouched,
    /// Only those lanes are on whose bit in [`Place::Narrowing`] is set, or clear.
    Narrowed(Lanes),
    LaneZero,
}

/// What the added instructions at the reader's place belong to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    Body,
    /// A copy, which may name fixed and whole-wave registers.
    Copy(InstId),
    /// A lane exit, with the target of an earlier one whose lanes are still on.
    LaneExit(Option<BlockId>),
}

pub(super) struct Reader<'a> {
    pub subject: &'a Subject<'a>,
    symbols: &'a Symbols,
    contexts: &'a Contexts,
    steps: Steps,
    /// The index of the current physical instruction.
    pub now: usize,
    pub within: Within,
    pub exec: Exec,
    /// The index of the instruction that last saved EXEC.
    pub saved_exec: usize,
    /// Whether VGPRs may be written here.
    pub has_lanes: bool,
    /// What lies at each offset of scratch.
    pub scratch: BTreeMap<u32, Place>,
}

pub(super) fn read(subject: &Subject, symbols: &Symbols, contexts: &Contexts) -> Result<Vec<BlockSteps>, CheckError> {
    let mut reader = Reader {
        subject,
        symbols,
        contexts,
        steps: Vec::new(),
        now: 0,
        within: Within::Body,
        exec: Exec::Untouched,
        saved_exec: usize::MAX,
        has_lanes: false,
        scratch: BTreeMap::new(),
    };
    require(subject.trace.labels[0] == Label(0), Fault::Exit).map_err(|fault| error_in(BlockId(0), fault))?;
    for argument in &subject.function.arguments {
        for dword in 0..argument.reg.dwords() {
            reader.push(Step::Set(Place::of(argument.reg, dword), Some(Symbol::Value(argument.value, dword))));
        }
    }
    let blocks = subject.function.block_ids();
    blocks.map(|block| reader.block(block).map_err(|fault| subject.error_at(reader.now, fault))).collect()
}

impl Reader<'_> {
    pub fn push(&mut self, step: Step) {
        self.steps.push((step, self.now));
    }

    pub fn is_linear_vgpr(&self, reg: Reg) -> bool {
        self.subject.trace.first_linear_vgpr.is_some_and(|first| reg.indices().end > first.into())
    }

    /// Whether values may live in `reg`.
    pub fn is_ordinary(&self, reg: Reg) -> bool {
        !self.is_linear_vgpr(reg) && (reg.is_vector() || reg.indices().end <= Reg::VCC.indices().end)
    }

    /// The registers that a fixed or whole-wave part names.
    pub fn named_by(&self, part: Element, dwords: u8) -> Option<Reg> {
        match part {
            Element::Fixed(operand) => operand.reg(),
            Element::Linear(number) => {
                Some(Reg::new(self.subject.trace.first_linear_vgpr? + u16::from(number), dwords))
            }
            _ => None,
        }
    }

    pub fn need(&mut self, reg: Reg, part: Element) {
        for dword in 0..reg.dwords() {
            if let Some(symbol) = self.symbols.of(part, dword) {
                self.push(Step::Need(Place::of(reg, dword), symbol));
            }
        }
    }

    fn added_run(&mut self, run: Range<usize>) -> Result<(), Fault> {
        require(run.start <= run.end, Fault::Order)?;
        self.now = run.start;
        while self.now < run.end {
            self.now += self.added(&self.subject.code.insts[self.now..run.end])?;
        }
        Ok(())
    }

    fn block(&mut self, block: BlockId) -> Result<BlockSteps, Fault> {
        let Subject { function, code, trace, .. } = *self.subject;
        let (source, physical) = (&function.blocks[block.index()], &code.blocks[trace.labels[block.index()].index()]);
        let mut stretches = self.contexts.has_lanes[block.index()].iter().copied();
        let (mut next, mut stretch_has_lanes) = (physical.range().start, stretches.next() == Some(true));
        let mut earlier_exit = None;
        for traced in self.subject.traced(block).iter().filter(|traced| traced.id.index() < function.insts.len()) {
            let inst = &function.insts[traced.id.index()];
            self.has_lanes = stretch_has_lanes && earlier_exit.is_none();
            self.added_run(next..traced.code.start)?;
            self.inst(traced, inst, earlier_exit)?;
            self.within = Within::Body;
            if let Op::LaneExit(_, to) = inst.op {
                earlier_exit = Some(to);
            }
            if inst.has(InstFlags::WRITES_EXEC) {
                stretch_has_lanes = stretches.next() == Some(true);
            }
            next = traced.code.end;
        }
        // Lanes that have left may still be on, unless the wave is sure to take an edge with lanes.
        self.has_lanes = match earlier_exit {
            None => stretch_has_lanes,
            Some(_) => source.exit != Exit::End && source.exit.edges().all(|edge| edge.is_logical),
        };
        self.added_run(next..physical.range().end)?;
        require(self.exec == Exec::Untouched, Fault::Exec)?;
        let labels = self.exit(block, source.exit, physical.exit)?;
        let mut steps = BlockSteps { body: std::mem::take(&mut self.steps), ..BlockSteps::default() };
        for ((edge, label), steps) in source.exit.edges().zip(labels).zip(&mut steps.edges) {
            let wanted = trace.labels[edge.target.index()];
            if label != wanted {
                let between = code.blocks.get(label.index()).filter(|between| between.exit == code::Exit::Jump(wanted));
                self.has_lanes = edge.is_logical;
                self.added_run(between.ok_or(Fault::Exit)?.range())?;
                require(self.exec == Exec::Untouched, Fault::Exec)?;
                *steps = std::mem::take(&mut self.steps);
            }
        }
        Ok(steps)
    }

    /// Returns where the code goes for each edge of `source`.
    fn exit(&mut self, block: BlockId, source: Exit, physical: code::Exit) -> Result<[Label; 2], Fault> {
        match (source, physical) {
            (Exit::End, code::Exit::End) => Ok([Label(0); 2]),
            (Exit::Jump(_), code::Exit::Jump(to)) => Ok([to; 2]),
            (Exit::Branch { condition: wanted, .. }, code::Exit::Branch { condition, taken, otherwise }) => {
                let function = self.subject.function;
                if source.reads_scc() {
                    self.need_scc(self.contexts.scc_at_exit[block.index()])?;
                } else if matches!(wanted, Condition::VccZero | Condition::VccNonZero) {
                    let test = function.insts_of(block).last().ok_or(Fault::Exit)?;
                    self.need(Reg::VCC, function.operands(&function.insts[test.index()])[0].part);
                }
                require(condition == wanted || condition == wanted.inverse(), Fault::Exit)?;
                Ok(if condition == wanted { [taken, otherwise] } else { [otherwise, taken] })
            }
            _ => Err(Fault::Exit),
        }
    }

    fn need_scc(&mut self, writer: Option<InstId>) -> Result<(), Fault> {
        self.push(Step::Need(Place::Scc, Symbol::Scc(writer.ok_or(Fault::Order)?)));
        Ok(())
    }

    fn need_narrowing(&mut self, mask: Element) {
        for half in 0..2 {
            if let Some(symbol) = self.symbols.of(mask, half) {
                self.push(Step::Need(Place::Narrowing(half), symbol));
            }
        }
    }

    fn inst(&mut self, traced: &Traced, inst: &MachineInst, earlier_exit: Option<BlockId>) -> Result<(), Fault> {
        let function = self.subject.function;
        let (results, operands) = (function.results(inst), function.operands(inst));
        match inst.op {
            Op::Machine(_) if results.first().is_some_and(|slot| self.symbols.is_constant(slot.part)) => {
                self.added_run(traced.code.clone())
            }
            Op::Machine(opcode) => self.machine(traced, inst, opcode),
            Op::Copy => self.copy(traced, results, operands),
            Op::LaneExit(lanes, to) => {
                self.within = Within::LaneExit(earlier_exit.filter(|_| lanes != Lanes::All));
                self.has_lanes = true;
                self.push(Step::BeginExit);
                while self.now < traced.code.end {
                    let before = self.exec;
                    self.now += self.added(&self.subject.code.insts[self.now..traced.code.end])?;
                    if self.exec != before {
                        self.push(Step::WasNarrowed(before != Exec::Untouched));
                    }
                    if self.exec != before && self.exec != Exec::Untouched {
                        require(self.exec == Exec::Narrowed(lanes), Fault::Exec)?;
                        self.need_narrowing(operands.first().ok_or(Fault::Exec)?.part);
                    }
                }
                require(traced.code.is_empty() || self.exec == Exec::Untouched, Fault::Exec)?;
                self.push(Step::Leave { to, all: lanes == Lanes::All });
                Ok(())
            }
            Op::TestMask => self.added_run(traced.code.clone()),
            Op::Spill(_) | Op::Reload(_) => Err(Fault::Foreign),
        }
    }

    fn copy(&mut self, traced: &Traced, results: &[Slot], sources: &[Slot]) -> Result<(), Fault> {
        let dwords = |slots: &'_ [Slot]| -> Vec<(Slot, u8)> {
            slots.iter().flat_map(|&slot| (0..slot.dwords).map(move |dword| (slot, dword))).collect()
        };
        let (mut names, mut needs) = (Vec::new(), Vec::new());
        for ((result, to), (source, from)) in dwords(results).into_iter().zip(dwords(sources)) {
            let mut symbol = self.symbols.of(source.part, from);
            if let Some(reg) = self.named_by(source.part, 1) {
                symbol = Some(Symbol::Found(traced.id, source.offset + from));
                self.push(Step::Set(Place::of(reg, from), symbol));
            }
            if let Some(value) = result.part.value() {
                names.push((Symbol::Value(value, to), symbol));
            } else if let (Some(reg), Some(symbol)) = (self.named_by(result.part, 1), symbol) {
                needs.push(Step::Need(Place::of(reg, to), symbol));
            }
        }
        self.within = Within::Copy(traced.id);
        self.added_run(traced.code.clone())?;
        needs.into_iter().for_each(|need| self.push(need));
        self.push(Step::Rename(names));
        Ok(())
    }

    fn machine(&mut self, traced: &Traced, inst: &MachineInst, opcode: Opcode) -> Result<(), Fault> {
        let Subject { function, code, target, .. } = *self.subject;
        let long: Inst = traced.long_form.ok_or(Fault::Changed)?;
        let mut short = long;
        short.shorten(target);
        let is_same = code.insts.get(traced.code.clone()) == Some(&[short]);
        require(is_same && long.opcode == opcode && long.modifiers == inst.modifiers, Fault::Changed)?;

        let mut operands: Vec<&[Slot]> = lists(function.operands(inst)).collect();
        if inst.has(InstFlags::EXACT) {
            require(self.exec == Exec::Narrowed(Lanes::Set), Fault::Exec)?;
            self.need_narrowing(operands.pop().ok_or(Fault::Changed)?[0].part);
        } else {
            require(self.exec == Exec::Untouched, Fault::Exec)?;
        }
        if opcode.has(Traits::READS_VCC) {
            self.need(Reg::VCC, operands.pop().ok_or(Fault::Changed)?[0].part);
        }
        if inst.has(InstFlags::READS_SCC) {
            self.need_scc(self.contexts.scc_before[traced.id.index()])?;
        }
        for (index, &operand) in long.operands.iter().enumerate() {
            let class = opcode.operands().get(index).copied().unwrap_or(Class::B32);
            let Some(reg) = self.match_list(operands.get(index).copied(), operand, class)? else { continue };
            let list = operands[index];
            let is_tied = long.results[0].reg().is_some_and(|result| result.index() == reg.index());
            require(is_tied || !list[0].constraints.contains(Constraints::TIED), Fault::Constraint)?;
            list.iter().for_each(|slot| self.need(reg.part(slot.offset, slot.dwords), slot.part));
        }
        let results: Vec<&[Slot]> = lists(function.results(inst)).collect();
        for (index, &result) in long.results.iter().enumerate() {
            let Some(reg) = self.match_list(results.get(index).copied(), result, Class::B32)? else { continue };
            let is_early =
                results[index][0].constraints.contains(Constraints::EARLY_CLOBBER) || opcode.is_replayed_load(target);
            require(!is_early || long.read().all(|read| !read.overlaps(reg)), Fault::Constraint)?;
            let claims_all_data = !opcode.is_tied_compare_and_swap() || long.stored_data() == Some(reg);
            require(claims_all_data, Fault::Constraint)?;
            for (slot, dword) in results[index].iter().flat_map(|slot| (0..slot.dwords).map(move |dword| (slot, dword)))
            {
                self.push(Step::Set(Place::of(reg, slot.offset + dword), self.symbols.of(slot.part, dword)));
            }
        }
        if opcode.has(Traits::WRITES_SCC) {
            self.push(Step::Set(Place::Scc, Some(Symbol::Scc(traced.id))));
        }
        Ok(())
    }

    /// Checks that `operand` can stand for `list`, and returns its registers if the allocator chose them.
    fn match_list(&self, list: Option<&[Slot]>, operand: Operand, class: Class) -> Result<Option<Reg>, Fault> {
        let Some(list @ [first, ..]) = list else {
            return require(operand == Operand::Off, Fault::Changed).map(|()| None);
        };
        let dwords = list[list.len() - 1].end();
        let is_right = match (first.part, operand) {
            (Element::Fixed(fixed), _) if list.len() == 1 => fixed == operand,
            (Element::Linear(_), _) => self.named_by(first.part, dwords).is_some_and(|reg| operand == reg.into()),
            (_, Operand::Reg(reg)) => {
                let is_in_bank = reg.is_vector() == (first.list_bank() == Bank::Vgpr) && self.is_ordinary(reg);
                let is_in_vcc = reg == Reg::VCC || !first.constraints.contains(Constraints::IN_VCC);
                require(is_in_bank && is_in_vcc && reg.dwords() == dwords, Fault::Constraint)?;
                return Ok(Some(reg));
            }
            _ if list.len() > 1 => false,
            (Element::Const(bits), _) => {
                let significant = if matches!(class, Class::B16 | Class::F16) { 0xFFFF } else { u64::MAX };
                operand == Operand::literal(bits) || operand.constant_bits(class) == Some(u64::from(bits) & significant)
            }
            (Element::Const64(inline), _) => operand == Operand::Inline(inline),
            (part, _) => matches!(part, Element::Hole(_)),
        };
        require(is_right, Fault::Changed).map(|()| None)
    }
}

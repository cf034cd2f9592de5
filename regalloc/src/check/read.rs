//! Turns the code of each block into steps, matching each instruction of the function with what it became.

use super::{
    fault::{CheckError, Fault, error_in, require},
    model::{BlockSteps, Step, Storage, Symbol},
    order::Contexts,
    reader::{Exec, Reader, Within},
    subject::Subject,
    symbols::Symbols,
};
use crate::trace::Traced;
use gcnc_entity::EntityMap;
use gcnc_machine::{
    code::{self, Condition, Label},
    function::{Bank, BlockId, Constraints, Element, Exit, InstFlags, InstId, Lanes, MachineInst, Op, Slot, tuples},
    isa::{Class, Inst, Opcode, Operand, Reg, Traits},
};
use std::{collections::BTreeMap, ops::Range};

/// The operand of an image instruction that starts its address.
const ADDRESS: usize = 1;

pub(super) fn read(
    subject: &Subject,
    symbols: &Symbols,
    contexts: &Contexts,
) -> Result<EntityMap<BlockId, BlockSteps>, CheckError> {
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
    require(subject.trace.labels[BlockId::ENTRY] == Label(0), Fault::Exit)
        .map_err(|fault| error_in(BlockId::ENTRY, fault))?;
    for argument in &subject.function.arguments {
        for dword in 0..argument.reg.dwords() {
            reader.push(Step::Set(Storage::of(argument.reg, dword), Some(Symbol::Value(argument.value, dword))));
        }
    }
    let blocks = subject.function.block_ids();
    blocks.map(|block| reader.block(block).map_err(|fault| subject.error_at(reader.now, fault))).collect()
}

impl Reader<'_> {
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
        let (source, physical) = (&function.blocks[block], &code.blocks[trace.labels[block].index()]);
        let mut stretches = self.contexts.has_lanes[block].iter().copied();
        let (mut next, mut stretch_has_lanes) = (physical.range().start, stretches.next() == Some(true));
        let mut earlier_exit = None;
        for traced in self.subject.traced(block).iter().filter(|traced| traced.id < function.insts.next_key()) {
            let inst = &function.insts[traced.id];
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
        // Lanes that have left may still be on, unless the wave is sure to take a logical edge.
        self.has_lanes = match earlier_exit {
            None => stretch_has_lanes,
            Some(_) => source.exit != Exit::End && source.exit.edges().all(|edge| edge.is_logical),
        };
        self.added_run(next..physical.range().end)?;
        require(self.exec == Exec::Untouched, Fault::Exec)?;
        let labels = self.exit(block, source.exit, physical.exit)?;
        let mut steps = BlockSteps { body: std::mem::take(&mut self.steps), ..BlockSteps::default() };
        for ((edge, label), steps) in source.exit.edges().zip(labels).zip(&mut steps.edges) {
            let wanted = trace.labels[edge.target];
            if label != wanted {
                let between =
                    code.blocks.get(label.index()).filter(|between| between.exit == code::Terminator::Jump(wanted));
                self.has_lanes = edge.is_logical;
                self.added_run(between.ok_or(Fault::Exit)?.range())?;
                require(self.exec == Exec::Untouched, Fault::Exec)?;
                *steps = std::mem::take(&mut self.steps);
            }
        }
        Ok(steps)
    }

    /// Returns where the code goes for each edge of `source`.
    fn exit(&mut self, block: BlockId, source: Exit, physical: code::Terminator) -> Result<[Label; 2], Fault> {
        match (source, physical) {
            (Exit::End, code::Terminator::End) => Ok([Label(0); 2]),
            (Exit::Jump(_), code::Terminator::Jump(to)) => Ok([to; 2]),
            (Exit::Branch { condition: wanted, .. }, code::Terminator::Branch { condition, taken, otherwise }) => {
                let function = self.subject.function;
                if source.reads_scc() {
                    self.need_scc(self.contexts.scc_at_exit[block])?;
                } else if matches!(wanted, Condition::VccZero | Condition::VccNonZero) {
                    let &test = function.insts_of(block).last().ok_or(Fault::Exit)?;
                    self.need(self.wave().vcc(), function.operands(&function.insts[test])[0].element);
                }
                require(condition == wanted || condition == wanted.inverse(), Fault::Exit)?;
                Ok(if condition == wanted { [taken, otherwise] } else { [otherwise, taken] })
            }
            _ => Err(Fault::Exit),
        }
    }

    fn need_scc(&mut self, writer: Option<InstId>) -> Result<(), Fault> {
        self.push(Step::Need(Storage::Scc, Symbol::Scc(writer.ok_or(Fault::Order)?)));
        Ok(())
    }

    fn need_narrowing(&mut self, mask: Element) {
        for dword in 0..self.wave().mask_dwords() {
            if let Some(symbol) = self.symbols.of(mask, dword) {
                self.push(Step::Need(Storage::Narrowing(dword), symbol));
            }
        }
    }

    fn inst(&mut self, traced: &Traced, inst: &MachineInst, earlier_exit: Option<BlockId>) -> Result<(), Fault> {
        let function = self.subject.function;
        let (results, operands) = (function.results(inst), function.operands(inst));
        match inst.op {
            Op::Machine(_) if results.first().is_some_and(|slot| self.symbols.is_constant(slot.element)) => {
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
                        self.need_narrowing(operands.first().ok_or(Fault::Exec)?.element);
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
            let mut symbol = self.symbols.of(source.element, from);
            if let Some(reg) = self.named_by(source.element, 1) {
                symbol = Some(Symbol::Found(traced.id, source.offset + from));
                self.push(Step::Set(Storage::of(reg, from), symbol));
            }
            if let Some(value) = result.element.value() {
                names.push((Symbol::Value(value, to), symbol));
            } else if let (Some(reg), Some(symbol)) = (self.named_by(result.element, 1), symbol) {
                needs.push(Step::Need(Storage::of(reg, to), symbol));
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

        let mut operands: Vec<&[Slot]> = tuples(function.operands(inst)).collect();
        let is_scattered = inst.has(InstFlags::SCATTERED);
        require(is_scattered || !long.is_scattered(), Fault::Changed)?;
        if is_scattered {
            let later: Vec<&[Slot]> = operands.extract_if(.., |tuple| tuple[0].is_address_part()).collect();
            self.need_address(&long, &[operands[ADDRESS], &later.concat()].concat())?;
        }
        if inst.has(InstFlags::EXACT) {
            require(self.exec == Exec::Narrowed(Lanes::Set), Fault::Exec)?;
            self.need_narrowing(operands.pop().ok_or(Fault::Changed)?[0].element);
        } else {
            require(self.exec == Exec::Untouched, Fault::Exec)?;
        }
        if opcode.has(Traits::READS_VCC) {
            self.need(self.wave().vcc(), operands.pop().ok_or(Fault::Changed)?[0].element);
        }
        if inst.has(InstFlags::READS_SCC) {
            self.need_scc(self.contexts.scc_before[traced.id])?;
        }
        for (index, &operand) in
            long.operands.iter().enumerate().filter(|&(index, _)| !is_scattered || index != ADDRESS)
        {
            let class = opcode.operands().get(index).copied();
            let Some(reg) = self.match_tuple(operands.get(index).copied(), operand, class)? else { continue };
            let tuple = operands[index];
            let is_tied = long.results[0].reg().is_some_and(|result| result.index() == reg.index());
            require(is_tied || !tuple[0].constraints.contains(Constraints::TIED), Fault::Constraint)?;
            tuple.iter().for_each(|slot| self.need(reg.part(slot.offset, slot.dwords), slot.element));
        }
        let results: Vec<&[Slot]> = tuples(function.results(inst)).collect();
        for (index, &result) in long.results.iter().enumerate() {
            let Some(reg) = self.match_tuple(results.get(index).copied(), result, None)? else { continue };
            let is_early =
                results[index][0].constraints.contains(Constraints::EARLY_CLOBBER) || opcode.is_replayed_load(target);
            require(!is_early || long.read().all(|read| !read.overlaps(reg)), Fault::Constraint)?;
            let claims_all_data = !opcode.is_tied_compare_and_swap() || long.stored_data() == Some(reg);
            require(claims_all_data, Fault::Constraint)?;
            for (slot, dword) in results[index].iter().flat_map(|slot| (0..slot.dwords).map(move |dword| (slot, dword)))
            {
                self.push(Step::Set(Storage::of(reg, slot.offset + dword), self.symbols.of(slot.element, dword)));
            }
        }
        if opcode.has(Traits::WRITES_SCC) {
            self.push(Step::Set(Storage::Scc, Some(Symbol::Scc(traced.id))));
        }
        Ok(())
    }

    /// The VGPRs of the address of `image` must hold `words`, wherever each lies.
    fn need_address(&mut self, image: &Inst, words: &[Slot]) -> Result<(), Fault> {
        require(image.address_vgprs().count() == words.len(), Fault::Changed)?;
        for (slot, reg) in words.iter().zip(image.address_vgprs().map(|number| Reg::vgprs(number, 1))) {
            require(self.is_ordinary(reg) && slot.dwords == 1, Fault::Constraint)?;
            self.need(reg, slot.element);
        }
        Ok(())
    }

    /// Checks that `operand` can stand for `tuple`, and returns its registers if the allocator chose them.
    fn match_tuple(
        &self,
        tuple: Option<&[Slot]>,
        operand: Operand,
        class: Option<Class>,
    ) -> Result<Option<Reg>, Fault> {
        let Some(tuple @ [first, ..]) = tuple else {
            return require(operand == Operand::Off, Fault::Changed).map(|()| None);
        };
        let dwords = tuple[tuple.len() - 1].end();
        let is_right = match (first.element, operand) {
            (Element::Fixed(fixed), _) if tuple.len() == 1 => fixed == operand,
            (Element::Linear(_), _) => self.named_by(first.element, dwords).is_some_and(|reg| operand == reg.into()),
            (_, Operand::Reg(reg)) => {
                let is_in_bank = reg.is_vector() == (first.tuple_bank() == Bank::Vgpr) && self.is_ordinary(reg);
                let is_in_vcc = reg == self.wave().vcc() || !first.constraints.contains(Constraints::IN_VCC);
                require(is_in_bank && is_in_vcc && reg.dwords() == dwords, Fault::Constraint)?;
                return Ok(Some(reg));
            }
            _ if tuple.len() > 1 => false,
            (Element::Const(bits), _) => {
                let class = class.ok_or(Fault::Changed)?;
                let significant = if matches!(class, Class::B16 | Class::F16) { 0xFFFF } else { u64::MAX };
                operand == Operand::literal(bits) || operand.constant_bits(class) == Some(u64::from(bits) & significant)
            }
            (Element::Const64(inline), _) => operand == Operand::Inline(inline),
            (element, _) => matches!(element, Element::Hole(_)),
        };
        require(is_right, Fault::Changed).map(|()| None)
    }
}

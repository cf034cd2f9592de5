//! Makes random machine functions that are valid by construction: the control flow here, and the rest in `insts`.

use super::WAVE;
use gcnc_machine::{
    code::Condition,
    function::{Bank, BlockId, Edge, Element, Exit, MachineFunction, RegClass, VReg},
    isa::Reg,
    target::MaskOp,
};
use rand::{Rng, SeedableRng, rngs::SmallRng};

const MASK: RegClass = RegClass::lane_mask(WAVE);
const EXEC: Element = Element::exec(WAVE);

/// The size and kind of a random function.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// About how many statements it has.
    pub statements: usize,
    /// From how many of the latest values an operand is chosen, which sets the pressure.
    pub reach: usize,
    /// The most phis in a block.
    pub phis: usize,
    /// How deep control flow nests.
    pub depth: usize,
}

/// A loop that is being made.
struct Loop {
    exit: BlockId,
    /// The phis of `exit`.
    results: Vec<VReg>,
    is_divergent: bool,
    /// Whether a divergent branch lies between it and the current block.
    is_in_divergent_branch: bool,
}

pub struct Generator {
    pub function: MachineFunction,
    pub rng: SmallRng,
    shape: Shape,
    remaining: usize,
    /// The values that may be used here.
    values: Vec<VReg>,
    innermost: Option<Loop>,
}

/// A finished function. The same arguments give the same one.
pub fn generate(seed: u64, shape: Shape) -> MachineFunction {
    let (function, rng) = (MachineFunction::default(), SmallRng::seed_from_u64(seed));
    let mut maker = Generator { function, rng, shape, remaining: shape.statements, values: vec![], innermost: None };
    let entry = maker.function.new_block();
    maker.function.begin_block(entry);
    for reg in [Reg::sgprs(0, 2), Reg::sgprs(3, 1), Reg::sgprs(4, 4), Reg::vgprs(0, 1), Reg::vgprs(2, 1)] {
        maker.values.push(maker.function.argument(reg));
    }
    maker.function.info.shader.scratch_bytes = [0, 0, 24, 4080][maker.below(4)];
    maker.function.info.shader.workgroup_size = [[1, WAVE.lanes(), 1024][maker.below(3)], 1, 1];
    let scratch = maker.function.new_value(RegClass::sgprs(4));
    maker.function.copy(&[scratch.into()], &[maker.values[0].into(), Element::Const(!0), Element::Const(0xE8_F000)]);
    maker.function.scratch = Some(scratch);
    while maker.remaining > 0 {
        maker.statement(shape.depth);
    }
    for value in maker.values.split_off(maker.values.len().saturating_sub(shape.reach)) {
        maker.consume(value);
    }
    maker.function.finish();
    maker.function
}

impl Generator {
    pub fn below(&mut self, count: usize) -> usize {
        self.rng.random_range(0..count)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn class(&mut self) -> RegClass {
        match self.below(12) {
            0..7 => RegClass::VGPR,
            9 if self.one_in(2) => MASK,
            pick => RegClass::sgprs([1, 1, 2, 4, 8][pick - 7]),
        }
    }

    /// A value for the next instruction to define. Choose that one's operands first.
    pub fn define(&mut self, class: RegClass) -> VReg {
        self.values.push(self.function.new_value(class));
        self.values[self.values.len() - 1]
    }

    /// A value of `class`, which is made if none is in reach.
    pub fn pick(&mut self, class: RegClass) -> VReg {
        let reach = if self.one_in(2) { 6 } else { self.shape.reach };
        let end = self.values.len() - self.below(reach.min(self.values.len()));
        let found = self.values[..end].iter().rev().take(12).find(|&&value| self.function.class(value) == class);
        found.copied().unwrap_or_else(|| self.make(class))
    }

    fn body(&mut self, depth: usize) {
        for _ in 0..self.below(10) {
            self.statement(depth);
        }
    }

    fn statement(&mut self, depth: usize) {
        self.remaining = self.remaining.saturating_sub(1);
        match if depth > 0 && self.remaining > 0 { self.below(28) } else { 4 + self.below(24) } {
            0 => self.uniform_if(depth - 1),
            1 | 2 => self.divergent_if(depth - 1),
            3 => self.repeat(depth - 1),
            4 | 5 => self.leave_loop(),
            _ => self.instruction(),
        }
    }

    fn phis(&mut self, block: BlockId, bank: Option<Bank>) -> Vec<VReg> {
        let classes: Vec<RegClass> = (0..self.below(self.shape.phis + 1)).map(|_| self.class()).collect();
        let wanted = classes.into_iter().filter(|class| bank.is_none_or(|bank| bank == class.bank));
        wanted.map(|class| self.function.phi(block, class)).collect()
    }

    /// Gives inputs to `phis` of `to`, from the current block.
    fn feed(&mut self, phis: &[VReg], to: BlockId) {
        for &phi in phis {
            let class = self.function.class(phi);
            let value = match (self.below(10), class.dwords()) {
                (0, dwords) => Element::Hole(dwords),
                (1, 1) => self.constant(),
                (1, _) if class == MASK => Element::uniform_mask(WAVE, true),
                (2, 1) => self.pick(RegClass::SGPR).into(),
                _ => self.pick(class).into(),
            };
            self.function.phi_input(phi, self.function.current_block(), to, value);
        }
    }

    fn uniform_branch(&mut self, mut taken: Edge, mut otherwise: Edge) {
        if self.one_in(2) {
            std::mem::swap(&mut taken, &mut otherwise);
        }
        if self.one_in(2) {
            let mask = self.pick(MASK);
            self.function.branch_on_mask(mask, taken, otherwise);
        } else {
            self.set_scc();
            self.function.set_exit(Exit::Branch { condition: Condition::Scc1, taken, otherwise });
        }
    }

    fn uniform_if(&mut self, depth: usize) {
        let [then, otherwise, merge] = [(); 3].map(|()| self.function.new_block());
        let (phis, has_else) = (self.phis(merge, None), self.one_in(2));
        if !has_else {
            self.feed(&phis, merge);
        }
        self.uniform_branch(Edge::logical(then), Edge::logical(if has_else { otherwise } else { merge }));
        let scope = self.values.len();
        for arm in [then, otherwise].into_iter().take(1 + usize::from(has_else)) {
            self.function.begin_block(arm);
            self.body(depth);
            self.feed(&phis, merge);
            self.function.set_exit(Exit::Jump(Edge::logical(merge)));
            self.values.truncate(scope);
        }
        self.function.begin_block(merge);
        self.values.extend(phis);
    }

    fn split_lanes(&mut self, mask: VReg, first: BlockId, second: BlockId) {
        let (bit, exits) = (self.one_in(2), if self.one_in(2) { [first, second] } else { [second, first] });
        self.function.lane_exit_where(mask, bit, exits[0]);
        self.function.lane_exit_where(mask, !bit, exits[1]);
    }

    fn skip_if_no_lanes(&mut self, taken: BlockId, otherwise: BlockId) {
        let (taken, otherwise) = (Edge::linear(taken), Edge::linear(otherwise));
        self.function.set_exit(Exit::Branch { condition: Condition::ExecZero, taken, otherwise });
    }

    fn divergent_if(&mut self, depth: usize) {
        let [then, flip, otherwise, merge] = [(); 4].map(|()| self.function.new_block());
        let (phis, has_else) = (self.phis(merge, Some(Bank::Vgpr)), self.one_in(2));
        let (mask, saved) = (self.pick(MASK), self.function.new_value(MASK));
        if !has_else {
            self.feed(&phis, merge);
        }
        self.split_lanes(mask, then, if has_else { otherwise } else { merge });
        self.function.inst(WAVE.opcode(MaskOp::AndSaveExec)).result(saved).operand(mask);
        let was = self.innermost.as_mut().map(|inner| std::mem::replace(&mut inner.is_in_divergent_branch, true));
        for (arm, join) in if has_else { vec![(then, flip), (otherwise, merge)] } else { vec![(then, merge)] } {
            let linear_phis = self.phis(join, Some(Bank::Sgpr));
            self.feed(&linear_phis, join);
            self.skip_if_no_lanes(join, arm);
            let scope = self.values.len();
            self.function.begin_block(arm);
            self.body(depth);
            self.feed(&phis, merge);
            self.function.lane_exit(merge);
            self.feed(&linear_phis, join);
            self.function.set_exit(Exit::Jump(Edge::linear(join)));
            self.values.truncate(scope);
            self.values.extend(linear_phis);
            self.function.begin_block(join);
            if join == flip {
                self.function.inst(WAVE.opcode(MaskOp::AndNot)).result(EXEC).operand(saved).operand(EXEC);
            }
        }
        if let (Some(inner), Some(was)) = (&mut self.innermost, was) {
            inner.is_in_divergent_branch = was;
        }
        self.function.inst(WAVE.opcode(MaskOp::Move)).result(EXEC).operand(saved);
        self.values.extend(phis);
    }

    fn repeat(&mut self, depth: usize) {
        let [header, exit] = [(); 2].map(|()| self.function.new_block());
        let (is_divergent, saved) = (self.one_in(2), self.function.new_value(MASK));
        let (phis, results) = (self.phis(header, None), self.phis(exit, is_divergent.then_some(Bank::Vgpr)));
        self.function.inst(WAVE.opcode(MaskOp::Move)).result(saved).operand(EXEC);
        self.feed(&phis, header);
        self.function.set_exit(Exit::Jump(Edge::logical(header)));
        self.function.begin_block(header);
        self.values.extend(&phis);
        let outer = self.innermost.take();
        self.body(depth);
        // What is defined before the first way out may be used after the loop.
        let scope = self.values.len();
        self.innermost = Some(Loop { exit, results: results.clone(), is_divergent, is_in_divergent_branch: false });
        self.body(depth);
        self.innermost = outer;
        self.feed(&phis, header);
        self.feed(&results, exit);
        if is_divergent {
            let (mask, is_logical) = (self.pick(MASK), self.one_in(2));
            if is_logical {
                self.function.lane_exit_where(mask, true, exit);
            } else {
                self.split_lanes(mask, exit, header);
            }
            self.function.inst(WAVE.opcode(MaskOp::AndNot)).result(EXEC).operand(EXEC).operand(mask);
            let taken = Edge { target: header, is_logical };
            self.function.set_exit(Exit::Branch { condition: Condition::Scc1, taken, otherwise: Edge::linear(exit) });
        } else {
            self.uniform_branch(Edge::logical(header), Edge::logical(exit));
        }
        self.values.truncate(scope);
        self.function.begin_block(exit);
        self.function.inst(WAVE.opcode(MaskOp::Move)).result(EXEC).operand(saved);
        self.values.extend(results);
    }

    fn leave_loop(&mut self) {
        let Some(inner) = self.innermost.as_ref().filter(|inner| inner.is_divergent || !inner.is_in_divergent_branch)
        else {
            return;
        };
        let (exit, results, is_divergent) = (inner.exit, inner.results.clone(), inner.is_divergent);
        let next = self.function.new_block();
        self.feed(&results, exit);
        if is_divergent {
            let mask = self.pick(MASK);
            self.function.lane_exit_where(mask, true, exit);
            self.function.inst(WAVE.opcode(MaskOp::AndNot)).result(EXEC).operand(EXEC).operand(mask);
            self.function.set_exit(Exit::Jump(Edge::logical(next)));
        } else {
            self.uniform_branch(Edge::logical(exit), Edge::logical(next));
        }
        self.function.begin_block(next);
    }
}

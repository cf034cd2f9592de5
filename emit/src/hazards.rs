//! Inserts `s_nop`, because some pairs of instructions go wrong unless a few others lie between them.
//!
//! Needs the final waits and blocks, since every instruction and branch between the two counts. Afterwards each pair
//! in the target's [table](Target::hazards) is far enough apart on every path. An instruction that can be the second
//! of a pair looks back on each path, over no more others than its rules have wait states.

use crate::edit::CodeEditor;
use crate::layout::branches_on_edge;
use gcnc_machine::code::{Code, Label};
use gcnc_machine::isa::{Inst, Modifiers, Opcode, Unit};
use gcnc_machine::target::{Consumers, Hazard, Target};

/// The bits of an `s_nop`'s immediate that count its further wait states.
const NOP_COUNT: u8 = 7;

/// A bit for each line of the table.
type RuleSet = u32;

/// The indices of the bits that are set.
fn members(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(index)
    })
}

/// The rules that hold on one chip, sorted so that most instructions meet none.
#[derive(Debug)]
struct RuleIndex {
    table: &'static [Hazard],
    /// For each bit of [`Consumers`], the rules that end with it, and the most wait states among those.
    by_consumer: [(RuleSet, u8); Consumers::all().bits().ilog2() as usize + 1],
    /// For each unit, the rules that start on it.
    by_unit: [RuleSet; Unit::COUNT],
    /// For each unit, the kinds that may be in danger right after one of its instructions.
    at_risk_after: [Consumers; Unit::COUNT],
}

impl RuleIndex {
    fn new(target: Target) -> Self {
        let table = target.hazards();
        debug_assert!(table.len() <= RuleSet::BITS as usize);
        let mut index = Self { table, by_consumer: [(0, 0); _], by_unit: [0; _], at_risk_after: Default::default() };
        for (line, rule) in table.iter().enumerate().filter(|(_, rule)| target.has(rule.errata)) {
            for kind in members(rule.then.bits().into()) {
                let (rules, reach) = &mut index.by_consumer[kind];
                (*rules, *reach) = (*rules | 1 << line, rule.wait_states.max(*reach));
            }
            let own_unit = rule.first.unit() as usize;
            index.by_unit[own_unit] |= 1 << line;
            // Any instruction in between satisfies a rule of one wait state.
            for (unit, kinds) in index.at_risk_after.iter_mut().enumerate() {
                if rule.wait_states > 1 || unit == own_unit {
                    *kinds |= rule.then;
                }
            }
        }
        index
    }

    /// The rules that end with one of `kinds`, and the most wait states among them.
    #[inline]
    fn ending_with(&self, kinds: Consumers) -> (RuleSet, u8) {
        let each = members(kinds.bits().into()).map(|kind| self.by_consumer[kind]);
        each.fold((0, 0), |(rules, reach), (more, further)| (rules | more, reach.max(further)))
    }

    /// How many wait states `rules` ask for between two instructions.
    #[inline]
    fn distance(&self, rules: RuleSet, earlier: &Inst, later: &Inst, target: Target) -> u8 {
        members(rules & self.by_unit[earlier.opcode.unit() as usize])
            .map(|line| &self.table[line])
            .filter(|rule| rule.first.matches(earlier, target) && rule.dependence.holds(earlier, later))
            .fold(0, |most, rule| rule.wait_states.max(most))
    }
}

/// The pass, and its buffers.
#[derive(Debug, Default)]
pub struct HazardResolver {
    /// Every edge as its end and its start, sorted.
    edges: Vec<(Label, Label)>,
    /// For each instruction, the wait states that were put before it.
    padding: Vec<u8>,
    /// Paths still to follow backwards: a block, the index to go back from, and the wait states passed so far.
    paths: Vec<(Label, usize, u8)>,
    editor: CodeEditor,
}

impl HazardResolver {
    /// Runs the pass.
    pub fn run(&mut self, code: &mut Code, target: Target) {
        let index = RuleIndex::new(target);
        self.edges.clear();
        self.edges.extend(code.labels().flat_map(|from| code[from].exit.successors().map(move |to| (to, from))));
        self.edges.sort_unstable();
        self.padding.clear();
        self.padding.resize(code.insts.len(), 0);
        self.editor.start(code);
        for label in code.labels() {
            // Anything may come before a block.
            let mut at_risk = Consumers::all();
            for (at, inst) in code.insts_of(label) {
                let kinds = Consumers::of(inst, target) & at_risk;
                let missing =
                    if kinds.is_empty() { 0 } else { self.missing_states(code, (label, at), kinds, &index, target) };
                if missing > 0 {
                    debug_assert!(missing - 1 <= NOP_COUNT, "one s_nop is enough");
                    self.padding[at] = missing;
                    let count = Modifiers::immediate(i32::from(missing) - 1);
                    self.editor.insert(at, Inst::new(Opcode::s_nop, &[], &[]).with(count));
                }
                at_risk = index.at_risk_after[inst.opcode.unit() as usize];
            }
            self.editor.end_block(label);
        }
        self.editor.apply(code);
    }

    /// The wait states that the worst path lacks before the instruction at `at`, which is of these `kinds`.
    fn missing_states(
        &mut self,
        code: &Code,
        (label, at): (Label, usize),
        kinds: Consumers,
        index: &RuleIndex,
        target: Target,
    ) -> u8 {
        let (rules, reach) = index.ending_with(kinds);
        let (later, mut missing) = (&code.insts[at], 0);
        self.paths.push((label, at, 0));
        while let Some((label, mut at, mut passed)) = self.paths.pop() {
            while passed < reach && at > code[label].range().start {
                at -= 1;
                let earlier = &code.insts[at];
                missing = index.distance(rules, earlier, later, target).saturating_sub(passed).max(missing);
                let extra =
                    if earlier.opcode == Opcode::s_nop { earlier.modifiers.immediate as u8 & NOP_COUNT } else { 0 };
                passed += 1 + extra + self.padding[at];
            }
            if passed < reach {
                let edges = &self.edges[self.edges.partition_point(|edge| edge.0 < label)..];
                for &(_, from) in edges.iter().take_while(|edge| edge.0 == label) {
                    // The branches that layout will make are wait states too.
                    let branches = branches_on_edge(from, code[from].exit, label);
                    self.paths.push((from, code[from].range().end, passed + branches));
                }
            }
        }
        missing
    }
}

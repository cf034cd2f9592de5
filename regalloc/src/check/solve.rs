//! Carries needs backwards through the steps until none is new. A need fails if its storage is overwritten with
//! anything else, or if it reaches the entry.

use super::{
    fault::{CheckError, Fault, error_in},
    model::{BlockSteps, Step, Steps, Storage, Symbol},
    subject::Subject,
    symbols::Symbols,
};
use gcnc_entity::EntityMap;
use gcnc_machine::function::{Bank, BlockId, Dominators};
use std::collections::{BTreeMap, BTreeSet};

/// What must be where, for all that follows to be right.
#[derive(Clone, Default)]
struct Needs(BTreeSet<(Storage, Symbol)>);

impl Needs {
    fn first_at(&self, storage: Storage) -> Option<Symbol> {
        let least = (storage, Symbol::Value(Default::default(), 0));
        self.0.range(least..).next().filter(|need| need.0 == storage).map(|need| need.1)
    }

    fn take(&mut self, storage: Storage) -> Vec<Symbol> {
        std::iter::from_fn(|| self.first_at(storage).inspect(|&symbol| _ = self.0.remove(&(storage, symbol)))).collect()
    }

    fn add(&mut self, storage: Storage, symbols: Vec<Symbol>) {
        self.0.extend(symbols.into_iter().map(|symbol| (storage, symbol)));
    }

    fn rename(&mut self, names: &[(Symbol, Option<Symbol>)]) {
        let names: BTreeMap<Symbol, Option<Symbol>> = names.iter().copied().collect();
        let old: Vec<_> = self.0.extract_if(.., |need| names.contains_key(&need.1)).collect();
        self.0.extend(old.into_iter().filter_map(|(storage, symbol)| Some((storage, names[&symbol]?))));
    }
}

fn lost(storage: Storage, symbol: Symbol) -> Fault {
    Fault::Lost(match symbol {
        Symbol::Value(value, dword) => format!("dword {dword} of {value} in {storage}"),
        other => format!("{other:?} in {storage}"),
    })
}

/// The needs at the walk's place.
#[derive(Default)]
struct State {
    wave: Needs,
    /// Those of the lanes that stay in the block.
    staying: Needs,
    /// Those of the lanes that take the lane exit which the walk is in.
    leaving: Needs,
    is_narrowed: bool,
}

impl State {
    /// The needs that a write of `storage` bears on.
    fn touched(&mut self, storage: Storage) -> impl Iterator<Item = &mut Needs> {
        let is_vector = storage.bank() == Bank::Vgpr;
        let all = [
            (&mut self.wave, !is_vector),
            (&mut self.staying, is_vector && !self.is_narrowed),
            (&mut self.leaving, is_vector),
        ];
        all.into_iter().filter_map(|(needs, is_touched)| is_touched.then_some(needs))
    }

    fn of_bank(&mut self, bank: Bank) -> &mut Needs {
        if bank == Bank::Sgpr { &mut self.wave } else { &mut self.staying }
    }

    fn absorb(&mut self, mut other: Self) {
        self.wave.0.append(&mut other.wave.0);
        self.staying.0.append(&mut other.staying.0);
    }
}

struct Solver<'a> {
    subject: &'a Subject<'a>,
    symbols: &'a Symbols,
    dominators: [Dominators; 2],
    /// For each block and bank: the needs at the top, after the phis.
    entries: EntityMap<BlockId, [Needs; 2]>,
}

pub(super) fn solve(
    subject: &Subject,
    symbols: &Symbols,
    steps: &EntityMap<BlockId, BlockSteps>,
) -> Result<(), CheckError> {
    let function = subject.function;
    let mut predecessors = EntityMap::filled(steps.len(), Vec::new());
    for (block, bank) in function.block_ids().flat_map(|block| Bank::ALL.map(|bank| (block, bank))) {
        function.blocks[block].successors(bank).for_each(|to| predecessors[to].push(block));
    }
    let dominators = Bank::ALL.map(|bank| Dominators::new(function, bank));
    let mut solver =
        Solver { subject, symbols, dominators, entries: EntityMap::filled(steps.len(), Default::default()) };
    let mut waiting: BTreeSet<BlockId> = function.block_ids().collect();
    while let Some(block) = waiting.pop_last() {
        if solver.dominators[Bank::Sgpr].reaches(block) && solver.block(block, &steps[block])? {
            waiting.extend(&predecessors[block]);
        }
    }
    let unmet = solver.entries[BlockId::ENTRY].iter().find_map(|needs| needs.0.first());
    unmet.map_or(Ok(()), |&(storage, symbol)| Err(error_in(BlockId::ENTRY, lost(storage, symbol))))
}

impl Solver<'_> {
    /// What an edge in the CFG of `bank` must bring, in terms of its start.
    fn edge_needs(&self, from: BlockId, to: BlockId, bank: Bank) -> Needs {
        let function = self.subject.function;
        let dwords = |phi| (0..function.class(phi).dwords()).map(move |dword| (phi, dword));
        let phis = function.phis_of(to).iter().filter(|phi| function.class(phi.result).bank == bank);
        let undefined = phis.flat_map(|phi| dwords(phi.result)).map(|(phi, dword)| (Symbol::Value(phi, dword), None));
        let given = function.edge_inputs(from, to, bank).flat_map(|input| {
            dwords(input.phi).map(|(phi, dword)| (Symbol::Value(phi, dword), self.symbols.of(input.value, dword)))
        });
        let mut needs = self.entries[to][bank].clone();
        needs.rename(&undefined.chain(given).collect::<Vec<_>>());
        needs
    }

    /// Walks `block`, and returns whether the needs at its top grew.
    fn block(&mut self, block: BlockId, steps: &BlockSteps) -> Result<bool, CheckError> {
        let mut state = State::default();
        for (edge, steps) in self.subject.function.blocks[block].exit.edges().zip(&steps.edges) {
            let mut on_edge = State { wave: self.edge_needs(block, edge.target, Bank::Sgpr), ..State::default() };
            if edge.is_logical && self.has_lanes(block) {
                on_edge.staying = self.edge_needs(block, edge.target, Bank::Vgpr);
            }
            self.walk(block, steps, &mut on_edge)?;
            state.absorb(on_edge);
        }
        self.walk(block, &steps.body, &mut state)?;
        let entry = &mut self.entries[block];
        let has_grown =
            state.wave.0.len() > entry[Bank::Sgpr].0.len() || state.staying.0.len() > entry[Bank::Vgpr].0.len();
        *entry = [state.wave, state.staying];
        Ok(has_grown)
    }

    fn has_lanes(&self, block: BlockId) -> bool {
        self.dominators[Bank::Vgpr].reaches(block)
    }

    fn walk(&self, block: BlockId, steps: &Steps, state: &mut State) -> Result<(), CheckError> {
        let mut steps = steps.iter().rev();
        steps.try_for_each(|(step, index)| {
            self.undo(block, step, state).map_err(|fault| self.subject.error_at(*index, fault))
        })
    }

    /// Turns the needs after `step` into those before it.
    fn undo(&self, block: BlockId, step: &Step, state: &mut State) -> Result<(), Fault> {
        let copied = match *step {
            Step::Move { to, .. } => [Some(to), None],
            Step::Swap(a, b) => [Some(a), Some(b)],
            _ => [None; 2],
        };
        for storage in copied.into_iter().flatten() {
            // A copy leaves out the inactive lanes.
            if let Some(symbol @ Symbol::Value(value, _)) = state.staying.first_at(storage)
                && self.subject.function.class(value).is_quad_wide()
            {
                return Err(lost(storage, symbol));
            }
        }
        match *step {
            Step::Need(storage, _) if storage.bank() == Bank::Vgpr && !self.has_lanes(block) => {}
            Step::Need(storage, symbol) => state.of_bank(storage.bank()).add(storage, vec![symbol]),
            Step::Set(storage, set) => {
                let mut needed = state.touched(storage).flat_map(|needs| needs.take(storage));
                return needed.find(|&symbol| Some(symbol) != set).map_or(Ok(()), |symbol| Err(lost(storage, symbol)));
            }
            Step::Move { to, from } if to.bank() == from.bank() => state.touched(to).for_each(|needs| {
                let symbols = needs.take(to);
                needs.add(from, symbols);
            }),
            Step::Move { to, from } => {
                let symbols = state.touched(to).flat_map(|needs| needs.take(to)).collect();
                state.of_bank(from.bank()).add(from, symbols);
            }
            Step::Swap(a, b) => state.touched(a).for_each(|needs| {
                let (in_a, in_b) = (needs.take(a), needs.take(b));
                needs.add(b, in_a);
                needs.add(a, in_b);
            }),
            Step::Rename(ref names) => {
                [&mut state.wave, &mut state.staying].into_iter().for_each(|needs| needs.rename(names))
            }
            Step::BeginExit => state.staying.0.append(&mut state.leaving.0),
            Step::WasNarrowed(is_narrowed) => state.is_narrowed = is_narrowed,
            Step::Leave { to, all } => {
                if all {
                    state.staying.0.clear();
                }
                if self.has_lanes(block) {
                    state.leaving = self.edge_needs(block, to, Bank::Vgpr);
                }
            }
            Step::Disturb(storage, to) => {
                let needed = self.entries[to][Bank::Vgpr].first_at(storage).filter(|_| self.has_lanes(block));
                return needed.map_or(Ok(()), |symbol| Err(lost(storage, symbol)));
            }
        }
        Ok(())
    }
}

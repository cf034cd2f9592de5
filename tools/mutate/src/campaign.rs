//! The mutants of many jobs. Jobs may share code, and then one of them is enough to catch a mutant.

use crate::subject::Subject;
use crate::{Error, Kind, Reason, Tally};
use gcnc::{Target, WaveSize};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;

/// What became of a mutant, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The simulator gave a fault, or a new warning.
    Reported,
    /// It gave none, but the job saved other bytes.
    WrongOutput,
    /// Nothing differed.
    Missed,
    /// No job reaches the instruction.
    NeverRan,
}

/// A mutant that ran, and that no job caught.
#[derive(Clone, Debug)]
pub struct Miss {
    /// What was dropped.
    pub kind: Kind,
    /// What that is there for.
    pub reason: Reason,
    /// The shader, the chip and the address.
    pub place: String,
    /// The instruction, among its neighbours.
    pub listing: String,
}

#[derive(Debug)]
struct Mutant {
    /// The instruction's place in its program.
    index: usize,
    kind: Kind,
    outcome: Outcome,
    miss: Option<Miss>,
}

/// The outcomes so far.
#[derive(Debug)]
pub struct Campaign {
    /// The size of the waves, if gcnc is not to choose it.
    pub wave: Option<WaveSize>,
    every: NonZeroUsize,
    context: usize,
    candidates: usize,
    /// For each object's bytes, its place in `mutants`.
    objects: BTreeMap<Vec<u8>, usize>,
    mutants: Vec<Vec<Mutant>>,
}

impl Campaign {
    /// It takes one in `every` instructions, and lists a miss with `context` others on each side.
    pub fn new(every: NonZeroUsize, context: usize) -> Self {
        Self { wave: None, every, context, candidates: 0, objects: BTreeMap::new(), mutants: Vec::new() }
    }

    /// Runs the job at `path` once for each mutant of its code that has not been caught yet.
    pub fn run(&mut self, path: &Path, target: Target) -> Result<(), Error> {
        let subject = Subject::open(path, target, self.wave)?;
        for (number, program) in subject.programs.iter().enumerate() {
            let place = *self.objects.entry(program.object.clone()).or_insert_with(|| {
                let mut mutants = Vec::new();
                for (index, kind) in program.candidates() {
                    if self.candidates % self.every == 0 {
                        mutants.push(Mutant { index, kind, outcome: Outcome::NeverRan, miss: None });
                    }
                    self.candidates += 1;
                }
                self.mutants.push(mutants);
                self.mutants.len() - 1
            });
            for mutant in self.mutants[place].iter_mut().filter(|mutant| mutant.outcome >= Outcome::Missed) {
                let Mutant { index, kind, .. } = *mutant;
                mutant.outcome = subject.run(number, index).min(mutant.outcome);
                mutant.miss = (mutant.outcome == Outcome::Missed).then(|| Miss {
                    kind,
                    reason: Reason::find(program, index, kind),
                    place: format!("{} on {target} at {:04x}", program.name, program.address(index)),
                    listing: subject.listing(program, index, self.context),
                });
            }
        }
        Ok(())
    }

    /// The misses, in the order of the jobs and of their code.
    pub fn misses(&self) -> impl Iterator<Item = &Miss> {
        self.mutants.iter().flatten().filter_map(|mutant| mutant.miss.as_ref())
    }

    /// The counts of outcomes.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.mutants.iter().flatten().for_each(|mutant| tally.add(mutant.kind, mutant.outcome));
        tally
    }
}

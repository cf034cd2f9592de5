//! Writes a constant once, before a region, if many ways out of it bring that constant to one phi.
//!
//! Each edge would otherwise write it again, and a chain of N branches that each set one of N variables would take N²
//! moves. As a register it is coalesced with the phi, and the edges need no code.

use super::Selector;
use gcnc_ir::{Function, Op, Value};
use gcnc_machine::function::Element;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many edges must bring a constant for it to be worth a register throughout the region.
const MIN_EDGES: usize = 6;

/// For each phi of a large tree of phis: its commonest constant, and the register that holds that.
pub type PhiConstants = FxHashMap<Value, Option<(Value, Element)>>;

/// A phi, the phis within its region that only it takes, and so on; and the constants that they all take.
fn tree(
    function: &Function,
    root: Value,
    is_within: impl Fn(Value) -> bool,
) -> (SmallVec<[Value; 8]>, SmallVec<[Value; 8]>) {
    let (mut phis, mut constants, mut visited) = (SmallVec::from_slice(&[root]), SmallVec::new(), 0);
    while let Some(&phi) = phis.get(visited) {
        visited += 1;
        for &operand in function.operands(phi) {
            match function.op(operand) {
                Op::Const(_) => constants.push(operand),
                Op::Phi if is_within(operand) && function.only_user(operand).is_some() => phis.push(operand),
                _ => {}
            }
        }
    }
    (phis, constants)
}

impl Selector<'_> {
    /// Runs on entering the region whose end is `marker`.
    pub(super) fn write_phi_constants(&mut self, marker: Value) {
        let (function, outline) = (self.function, &self.plan.outline);
        let within = self.position..outline.position(marker);
        for root in function.phis(marker).filter(|&phi| function.ty(phi).is_number() && function.ty(phi).bits() <= 32) {
            if self.phi_constants.contains_key(&root) {
                continue;
            }
            let (phis, mut constants) = tree(function, root, |phi| within.contains(&outline.position(phi)));
            if phis.len().max(constants.len()) < MIN_EDGES {
                continue;
            }
            constants.sort_unstable();
            let commonest = constants.chunk_by(|a, b| a == b).max_by_key(|equal| equal.len());
            let class = self.shape(root).0;
            let held = commonest.filter(|equal| equal.len() >= MIN_EDGES).map(|equal| {
                let register = self.out.new_value(class).into();
                self.out.copy(&[register], &[self.part(equal[0])]);
                (equal[0], register)
            });
            for phi in phis {
                let fitting = held.filter(|_| self.shape(phi).0 == class);
                self.phi_constants.entry(phi).or_insert(fitting);
            }
        }
    }

    /// The register that holds `operand` for `phi`, if there is one.
    pub(super) fn phi_constant(&self, phi: Value, operand: Value) -> Option<Element> {
        let (constant, register) = (*self.phi_constants.get(&phi)?)?;
        (constant == operand).then_some(register)
    }
}

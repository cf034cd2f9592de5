//! Writes a constant once, before a region, if many ways out of it bring that constant to one phi.
//!
//! Each edge would otherwise write it again, and a chain of N branches that each set one of N variables would take N²
//! moves. As a register it is coalesced with the phi, and the edges need no code.

use super::context::Context;
use gcnc_ir::{Function, Op, Value};
use gcnc_machine::function::Element;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many edges must bring a constant for it to be worth a register throughout the region.
const MIN_EDGES: usize = 6;

/// For each phi of a large tree of phis: its commonest constant, and the register that holds that.
#[derive(Debug, Default)]
pub struct PhiConstants(FxHashMap<Value, Option<(Value, Element)>>);

/// A phi, the phis within its region that only it takes, and so on; and the constants that they all take.
fn tree(function: &Function, root: Value, is_within: impl Fn(Value) -> bool) -> [SmallVec<[Value; 8]>; 2] {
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
    [phis, constants]
}

impl PhiConstants {
    /// Runs on entering the region whose end is `marker`.
    pub fn write(&mut self, cx: &mut Context, marker: Value) {
        let (function, order) = (cx.facts.function, cx.facts.order);
        let within = cx.position()..order.position(marker);
        for root in function.phis(marker).filter(|&phi| function.ty(phi).is_number() && function.ty(phi).bits() <= 32) {
            if self.0.contains_key(&root) {
                continue;
            }
            let [phis, mut constants] = tree(function, root, |phi| within.contains(&order.position(phi)));
            if phis.len().max(constants.len()) < MIN_EDGES {
                continue;
            }
            constants.sort_unstable();
            let commonest = constants.chunk_by(|a, b| a == b).max_by_key(|equal| equal.len());
            let class = cx.shape(root).0;
            let held = commonest
                .filter(|equal| equal.len() >= MIN_EDGES)
                .map(|equal| (equal[0], cx.mir.join(class, &[cx.values.element(equal[0])]).into()));
            // Marking them all keeps the inner regions from walking their parts of the tree again.
            for phi in phis {
                self.0.entry(phi).or_insert(held.filter(|_| cx.shape(phi).0 == class));
            }
        }
    }

    /// The register that holds `operand` for `phi`, if there is one.
    pub fn register(&self, phi: Value, operand: Value) -> Option<Element> {
        let (constant, register) = (*self.0.get(&phi)?)?;
        (constant == operand).then_some(register)
    }
}

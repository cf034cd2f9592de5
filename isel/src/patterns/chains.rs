//! Patterns that settle the matches of several values at once: sums of products.
//!
//! `(a*b + c*d) + e` is a product, a multiply-add and a sum. As `(a*b + e) + c*d` it is two multiply-adds. The values
//! within the sum have no other user, so they may stand for partial sums that include `e`.

use super::selected::{Match, SelectedOperand, inst};
use crate::analysis::Facts;
use gcnc_entity::EntityMap;
use gcnc_ir::{Alu, Value};
use smallvec::SmallVec;

/// The most products in one sum, and the most matches that wait for their values.
const MAX_PRODUCTS: usize = 8;
const MAX_PENDING: usize = 16;

type Needed = EntityMap<Value, bool>;

/// The matches that were settled by a later sum.
#[derive(Default)]
pub struct Chains(SmallVec<[(Value, Match); MAX_PENDING]>);

impl Chains {
    /// `needed` has the values that later matches read. One may have looked through `value`, as a negation does, and
    /// then what lies within must keep its meaning.
    #[inline]
    pub fn find(&mut self, facts: Facts, needed: &Needed, value: Value) -> Option<Match> {
        if let Some(index) = self.0.iter().position(|&(pending, _)| pending == value) {
            return Some(self.0.swap_remove(index).1);
        }
        let [a, b] = facts.function.matches(value, Alu::FAdd)?;
        let may_reorder = !facts.is_exact(value) && self.0.len() + 2 <= MAX_PENDING;
        [(a, b), (b, a)]
            .into_iter()
            .filter(|_| may_reorder)
            .find_map(|(sum, term)| self.start_with(facts, needed, value, sum, term))
    }

    fn start_with(&mut self, facts: Facts, needed: &Needed, total: Value, sum: Value, term: Value) -> Option<Match> {
        let multiply_add = facts.any_multiply_add(facts.function.ty(total))?;
        let own = |value: Value, alu: Alu| {
            facts
                .absorbs::<2>(total, value, alu)
                .filter(|_| !needed[value] && !facts.is_exact(value) && !facts.is_scalar(value))
        };
        let (mut innermost, mut terms) = (sum, own(sum, Alu::FAdd)?);
        let term = facts.signed_operand(term);
        let term_value = term.value().filter(|&value| facts.absorbs::<2>(total, value, Alu::FMul).is_none())?;
        for _ in 0..MAX_PRODUCTS {
            match terms.map(|value| own(value, Alu::FMul)) {
                [Some(first), Some(second)] => {
                    let is_scalar = |source: SelectedOperand| facts.is_in_sgpr(source) || facts.is_literal(source);
                    let choices = [(terms[0], first, second), (terms[1], second, first)];
                    let (product, [a, b], [c, d]) = choices.into_iter().find(|&(product, factors, _)| {
                        let scalar_factors =
                            factors.into_iter().filter(|&factor| is_scalar(facts.signed_operand(factor)));
                        let has_room = !is_scalar(term) || scalar_factors.count() < facts.target.constant_bus_limit();
                        has_room && facts.order.position(term_value) < facts.order.position(product)
                    })?;
                    let ([a, b], [c, d]) = (facts.factors(a, b, false), facts.factors(c, d, false));
                    self.0.push((product, Match::Inst(inst!(multiply_add, a, b, term))));
                    self.0.push((innermost, Match::Inst(inst!(multiply_add, c, d, product))));
                    return Some(Match::Alias(sum));
                }
                [None, Some(_)] => innermost = terms[0],
                [Some(_), None] => innermost = terms[1],
                [None, None] => break,
            }
            terms = own(innermost, Alu::FAdd)?;
        }
        None
    }
}

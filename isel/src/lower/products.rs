//! Reassociates products: a vector that is scaled twice is scaled once, by the product of the two scalars.

use super::context::Lower;
use gcnc_ir::{Alu, FloatControls, Function, Value};

/// How many uses of a scalar are searched for another component of the vector.
const MAX_USES_SEARCHED: usize = 8;

/// How far apart the two products may stand.
const MAX_DISTANCE: usize = 64;

/// The factors of `value`, if it is a product whose order does not matter and that has one user.
#[inline]
fn own_factors(function: &Function, value: Value) -> Option<[Value; 2]> {
    function.matches(value, Alu::FMul).filter(|_| !function.is_precise(value) && function.only_user(value).is_some())
}

/// Each way to read the product `value` as `(component * first) * second`.
#[inline]
fn scalings(function: &Function, value: Value) -> impl Iterator<Item = [Value; 3]> {
    let factors = function.matches(value, Alu::FMul).filter(|_| !function.is_precise(value));
    let orders = factors.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
    let nested = orders.filter_map(|(inner, second)| Some((own_factors(function, inner)?, second)));
    nested.flat_map(|([a, b], second)| [[a, b, second], [b, a, second]])
}

/// A quick test that most products fail.
#[inline]
pub(super) fn is_nested_product(function: &Function, value: Value) -> bool {
    function.operands(value).iter().any(|&factor| own_factors(function, factor).is_some())
}

impl Lower<'_> {
    /// What replaces a product, if another one has two of its three factors.
    pub(super) fn scaled_once(&mut self, value: Value) -> Option<Value> {
        let function = self.function();
        if self.controls.contains(FloatControls::FUSE_ONLY) {
            return None;
        }
        let is_shared = |&[_, first, second]: &[Value; 3]| {
            let scales_too = |other| other != value && scalings(function, other).any(|it| it[1..] == [first, second]);
            let is_scale = |other| {
                function.matches(other, Alu::FMul).is_some_and(|it| it == [first, second] || it == [second, first])
            };
            let is_new = |other: Value| other.index() >= self.old_values;
            let mut users = function.uses(second).take(MAX_USES_SEARCHED).map(|found| found.user);
            first != second && users.any(|other| scales_too(other) || is_new(other) && is_scale(other))
        };
        let [component, first, second] = scalings(function, value).find(is_shared)?;
        // A product from before a loop must not move into it.
        let inner = function.operands(value).iter().copied().find(|&factor| factor != second)?;
        let near = function.instructions_after(inner).take(MAX_DISTANCE);
        near.take_while(|&between| !function.op(between).is_control()).find(|&found| found == value)?;
        Some(ir!(self (FMul component (FMul first second))))
    }
}

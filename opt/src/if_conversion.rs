//! If-conversion of small regions that lanes leave early: an `if` with breaks, then a block without `if`s.
//!
//! The builder has made selects of the small `if`s that both sides fall out of. Those that break are left, since it
//! cannot know what follows them. Only a few instructions of each region are looked at, so the time is linear.
//! The method is from Allen, Kennedy, Porterfield and Warren, "Conversion of Control Dependence to Data Dependence"
//! (1983).

use gcnc_ir::{Alu, BuildError, Builder, Function, Op, Region, Value};
use smallvec::SmallVec;

/// The most that a region may weigh. In an `if`, the code may be in a loop that would have run it only once.
const MAX_IF_WEIGHT: u32 = 10;
const MAX_BLOCK_WEIGHT: u32 = 24;

/// How many instructions are looked at, weightless ones included.
const MAX_INSTRUCTIONS: usize = 96;

/// Whether any break could be in a small region.
pub fn is_worthwhile(function: &Function) -> bool {
    regions(function).any(|region| is_small(function, region))
}

/// The regions that are still there, inner ones first.
fn regions(function: &Function) -> impl Iterator<Item = Region> {
    (0..function.region_count()).rev().map(Region::new).filter(|&region| exists(function, region))
}

fn exists(function: &Function, region: Region) -> bool {
    function.op(function.region(region).end) == Op::End(region)
}

/// Converts the small regions of the function that `builder` is editing.
pub fn run(builder: &mut Builder) {
    for region in (0..builder.function().region_count()).rev().map(Region::new) {
        if exists(builder.function(), region) && is_small(builder.function(), region) {
            // What was built for another region may be an operand here, but need not come before all of this one.
            builder.forget_equal_values();
            convert(builder, region);
        }
    }
}

fn contents(function: &Function, region: Region) -> impl Iterator<Item = Value> {
    let data = function.region(region);
    function.instructions_after(data.begin).take_while(|&value| value != data.end)
}

fn is_small(function: &Function, region: Region) -> bool {
    let data = function.region(region);
    let (mut weight, mut breaks) = (0, 0);
    let is_if = match function.op(data.begin) {
        Op::If(_) => true,
        Op::Block(_) => false,
        _ => return false,
    };
    for (count, value) in contents(function, region).enumerate() {
        weight += match function.op(value) {
            _ if count > MAX_INSTRUCTIONS => return false,
            Op::Alu(alu) => alu.cost() * u32::from(function.is_used(value)),
            Op::Else(_) | Op::State | Op::Extract(_) | Op::Builtin(_) => 0,
            Op::Break(target, _) if is_if || target == region => {
                breaks += 1;
                0
            }
            _ => return false,
        };
    }
    let selects = function.phis(data.end).take(MAX_INSTRUCTIONS).filter(|&phi| function.is_used(phi)).count() as u32;
    // Each break after the first costs a select for each result.
    breaks > 0 && if is_if { weight <= MAX_IF_WEIGHT } else { weight + selects * (breaks - 1) <= MAX_BLOCK_WEIGHT }
}

fn convert(builder: &mut Builder, region: Region) {
    let data = *builder.function().region(region);
    let inside: SmallVec<[Value; 32]> = contents(builder.function(), region).collect();
    // The condition under which each way out is taken, unless an earlier one is, and the operand of the phis for it.
    let mut exits: SmallVec<[(Value, usize); 4]> = SmallVec::new();
    let mut guard = builder.function().operands(data.begin).first().copied();
    exits.extend(guard.map(|condition| (condition, 0)));
    for value in inside {
        builder.position_before(value);
        match (builder.function().op(value), guard) {
            (Op::Else(_), Some(condition)) => guard = Some(builder.alu(Alu::Not, &[condition])),
            (Op::Break(_, exit), None) => exits.push((builder.function().operand(value, 0), exit as usize)),
            (Op::Break(..), Some(guard)) => {
                let both = builder.alu(Alu::And, &[guard, builder.function().operand(value, 0)]);
                builder.function_mut().set_operand(value, 0, both);
                continue;
            }
            _ => continue,
        }
        builder.function_mut().remove(value);
    }
    // The phis' operand for the lanes that take none of those: the `else` side, the block's end, or its last break.
    let last = match guard {
        Some(_) => 1,
        None if data.falls_through => data.breaks as usize,
        None => match exits.pop() {
            Some((_, exit)) => exit,
            None => return builder.fail(BuildError::Internal("a block has no way out")),
        },
    };
    let phis: SmallVec<[Value; 8]> = builder.function().phis(data.end).collect();
    builder.position_before(data.end);
    // The choice between two values must not turn into arithmetic that treats NaN differently.
    builder.set_precise(true);
    for phi in phis {
        let mut result = builder.function().operand(phi, last);
        for &(condition, exit) in exits.iter().rev() {
            result = builder.alu(Alu::Select, &[condition, builder.function().operand(phi, exit), result]);
        }
        builder.function_mut().replace_all_uses_with(phi, result);
        builder.function_mut().remove(phi);
    }
    builder.function_mut().remove(data.begin);
    builder.function_mut().remove(data.end);
}

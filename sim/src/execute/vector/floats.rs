//! What surrounds float arithmetic: the flushing of denormals, omod and clamp.

use crate::alu::exact::{Float, scaled};
use crate::alu::{Mode, Wide};
use crate::execute::operation::VectorOperation;
use crate::wave::LANES;
use gcnc_machine::isa::{Class, Flags, Inst, Omod};
use half::f16;

/// Applies `change` to each lane's float of this class.
macro_rules! for_each_float {
    ($class:expr, $rows:expr, |$value:ident: $type:ident| $change:expr) => {
        match $class {
            Class::F16 => for_each_float!(@ f16, $rows, $value, $type, $change),
            Class::F32 => for_each_float!(@ f32, $rows, $value, $type, $change),
            Class::F64 => for_each_float!(@ f64, $rows, $value, $type, $change),
            _ => {}
        }
    };
    (@ $float:ty, $rows:expr, $value:ident, $type:ident, $change:expr) => {{
        type $type = $float;
        for lane in 0..LANES {
            let $value = <$type as crate::alu::Lane>::get($rows.each_ref(), lane);
            crate::alu::Lane::put($change, $rows.each_mut(), lane);
        }
    }};
}

pub(super) fn flush(rows: &mut Wide, class: Class) {
    for_each_float!(class, rows, |value: F| value.flushed());
}

/// Applies omod, clamp and the mode's flushing. Tells whether it has flushed f32s.
#[inline]
pub(super) fn finish_float(rows: &mut Wide, inst: &Inst, operation: &VectorOperation, mode: Mode) -> bool {
    let (class, flushes) = (operation.class, mode.flushes_results(operation.class));
    let mut is_flushed = operation.flushes_result(mode);
    if inst.modifiers.omod != Omod::None && flushes && !mode.is_ieee() {
        let scale = [0, 1, 2, -1][inst.modifiers.omod as usize];
        for_each_float!(class, rows, |value: F| {
            // Adding zero drops the sign of a zero, as the hardware does.
            F::nearest(scaled::<F>(value.wide(), scale, mode.rounding::<F>()).flushed().wide() + 0.0)
        });
        is_flushed = false;
    }
    if inst.modifiers.has(Flags::CLAMP) {
        let keeps_nan = !mode.clamps_nan();
        for_each_float!(class, rows, |value: F| {
            let (zero, one) = (F::from_raw(0), F::from_raw((F::MAX_EXPONENT as u64) << F::FRACTION_BITS));
            if value > one {
                one
            } else if value > zero || keeps_nan && value.is_not_a_number() {
                value
            } else {
                zero
            }
        });
    }
    if is_flushed {
        flush(rows, class);
    }
    if operation.narrows {
        *rows[0] =
            rows[0].map(|bits| scaled::<f16>(f32::from_bits(bits).into(), 0, mode.rounding::<f16>()).to_bits().into());
        if mode.flushes_results(Class::F16) {
            flush(rows, Class::F16);
        }
    }
    is_flushed && class == Class::F32 && !operation.narrows
}

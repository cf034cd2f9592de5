//! Operations that read other lanes of the subgroup or the quad.

use super::{CallState, Defined, InterpretedGroup, has};
use crate::arithmetic::{self, Datum};
use gcnc_ir::{Alu, Derivative, Op, ReducedLanes, Reduction, Stage, Type, Value};

impl InterpretedGroup<'_, '_> {
    pub(super) fn across_lanes(&self, frame: &CallState<'_>, value: Value, lane: usize) -> Defined<Datum> {
        let (op, ty) = (frame.function.op(value), frame.function.ty(value));
        let size = self.subgroup_size();
        let (first, own) = (lane - lane % size, lane % size);
        let (quad, corner) = (lane - lane % 4, lane % 4);
        let mut subgroup = (first..first + size).filter(|&other| has(frame.active, other));
        let read = |other| if has(frame.active, other) { frame.operand(value, 0, other) } else { Datum::unknown(ty) };
        Ok(match (op, self.module.stage) {
            (Op::QuadShuffle(sources), _) => read(quad + usize::from(sources >> (2 * corner) & 3)),
            (Op::QuadAny, _) => {
                let votes = (quad..quad + 4).filter(|&other| has(frame.active, other)).map(read);
                votes.fold(Datum::exact(ty, 0), |any, vote| self.loosely(Alu::Or, &[any, vote]))
            }
            (Op::Derivative(derivative), Stage::Fragment) => {
                let (from, to) = match derivative {
                    Derivative::CoarseX => (0, 1),
                    Derivative::CoarseY => (0, 2),
                    Derivative::FineX => (corner & 2, corner | 1),
                    Derivative::FineY => (corner & 1, corner | 2),
                };
                let is_whole = (quad..quad + 4).all(|other| has(frame.active, other));
                let difference =
                    self.loosely(Alu::FAdd, &[read(quad + to), self.loosely(Alu::FNeg, &[read(quad + from)])]);
                if is_whole { difference } else { Datum::unknown(ty) }
            }
            (_, Stage::Fragment) => return Err("nothing says which fragments share a subgroup"),
            (Op::Ballot, _) => {
                let bits = subgroup.map(|other| Some(read(other).known()? << (other - first))).sum::<Option<u64>>();
                bits.map_or(Datum::unknown(ty), |bits| Datum::exact(ty, bits))
            }
            (Op::InverseBallot, _) => Datum::exact(ty, frame.known_operand(value, 0, lane)? >> own),
            (Op::CountBelow, _) => {
                let mask = frame.known_operand(value, 0, lane)?;
                Datum::exact(ty, (0..own).map(|below| mask >> below & 1).sum())
            }
            (Op::ReadFirst, _) => read(subgroup.next().unwrap_or(lane)),
            (Op::Shuffle, _) => match frame.known_operand(value, 1, lane)? as usize {
                source if source < size => read(first + source),
                _ => Datum::unknown(ty),
            },
            (Op::Reduce(Reduction { op, lanes }), _) => {
                let counts = |&other: &usize| match lanes {
                    ReducedLanes::All => true,
                    ReducedLanes::Cluster(size) => other / usize::from(size) == lane / usize::from(size),
                    ReducedLanes::Inclusive => other <= lane,
                    ReducedLanes::Exclusive => other < lane,
                };
                let combined = subgroup.filter(counts).map(read).reduce(|sum, next| self.loosely(op, &[sum, next]));
                combined.unwrap_or(identity(op, ty))
            }
            _ => return Err("the interpreter has no such operation"),
        })
    }

    /// Arithmetic in an order, or with a precision, that the IR leaves open.
    fn loosely(&self, alu: Alu, operands: &[Datum]) -> Datum {
        let controls = self.module.float_controls - gcnc_ir::FloatControls::PRECISE;
        arithmetic::evaluate(alu, operands[0].ty, operands, controls, false)
    }
}

fn identity(op: Alu, ty: Type) -> Datum {
    match op {
        Alu::IMul => Datum::exact(ty, 1),
        Alu::UMin | Alu::And => Datum::exact(ty, u64::MAX),
        Alu::SMin => Datum::exact(ty, ty.mask() / 2),
        Alu::SMax => Datum::exact(ty, ty.mask() / 2 + 1),
        Alu::FAdd => Datum::float(ty, 0.0).at_best(arithmetic::Certainty::Number),
        Alu::FMul => Datum::float(ty, 1.0),
        Alu::FMin => Datum::float(ty, f64::INFINITY),
        Alu::FMax => Datum::float(ty, f64::NEG_INFINITY),
        _ => Datum::exact(ty, 0),
    }
}

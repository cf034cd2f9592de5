//! Names the lane whose instructions are printed.

use crate::fault::{COPY_STAGE_NAME, WaveId, stage_name};
use crate::lanes::LANES;
use gcnc_machine::info::Stage;
use std::str::FromStr;
use thiserror::Error;

/// The lane whose instructions are printed, in each dispatch or draw.
///
/// It parses from `STAGE:WAVE:LANE`, such as `compute:0:5`, or from `pixel:X,Y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trace {
    /// A lane, named as a fault names it.
    Lane {
        /// The stage's name.
        stage: &'static str,
        /// The wave's number.
        wave: u64,
        /// The lane's number.
        lane: usize,
    },
    /// The lanes that shade the pixel at this x and y.
    Pixel([u32; 2]),
}

impl Trace {
    pub(crate) fn lane_in(self, id: WaveId) -> Option<usize> {
        match self {
            Self::Lane { stage, wave, lane } if (stage, wave) == (id.stage_name(), id.number) && lane < LANES => {
                Some(lane)
            }
            _ => None,
        }
    }
}

/// Text that names no lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[error(
    "expected STAGE:WAVE:LANE (the stage is vertex, tess_control, tess_evaluation, geometry, copy, fragment or compute, the lane below 64) or pixel:X,Y"
)]
pub struct BadTrace;

impl FromStr for Trace {
    type Err = BadTrace;

    fn from_str(text: &str) -> Result<Self, BadTrace> {
        let parse = || match text.split_once(':')? {
            ("pixel", place) => {
                let (x, y) = place.split_once(',')?;
                Some(Self::Pixel([x.parse().ok()?, y.parse().ok()?]))
            }
            (name, place) => {
                use Stage::*;
                let stages = [Vertex, TessControl, TessEvaluation, Geometry, Fragment, Compute].map(stage_name);
                let stage = stages.into_iter().chain([COPY_STAGE_NAME]).find(|&stage| stage == name)?;
                let (wave, lane) = place.split_once(':')?;
                Some(Self::Lane {
                    stage,
                    wave: wave.parse().ok()?,
                    lane: lane.parse().ok().filter(|&lane| lane < LANES)?,
                })
            }
        };
        parse().ok_or(BadTrace)
    }
}

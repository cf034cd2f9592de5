//! The stages, as file names and modules tell them.

use super::spirv::SpirvModule;
use gcnc::Stage;
use spirv::{ExecutionModel, Op};
use std::path::Path;

/// Each stage in the pipeline's order, with glslang's extension and its execution model.
const STAGES: [(Stage, &str, ExecutionModel); 6] = [
    (Stage::Vertex, "vert", ExecutionModel::Vertex),
    (Stage::TessControl, "tesc", ExecutionModel::TessellationControl),
    (Stage::TessEvaluation, "tese", ExecutionModel::TessellationEvaluation),
    (Stage::Geometry, "geom", ExecutionModel::Geometry),
    (Stage::Fragment, "frag", ExecutionModel::Fragment),
    (Stage::Compute, "comp", ExecutionModel::GLCompute),
];

/// The stages of a graphics pipeline, in order.
pub fn graphics() -> impl Iterator<Item = Stage> {
    STAGES.into_iter().map(|(stage, ..)| stage).filter(|&stage| stage != Stage::Compute)
}

pub fn extension(stage: Stage) -> &'static str {
    STAGES.into_iter().find(|row| row.0 == stage).map_or("", |row| row.1)
}

pub(super) fn of_model(model: ExecutionModel) -> Option<Stage> {
    STAGES.into_iter().find(|row| row.2 == model).map(|row| row.0)
}

/// The stage in a name such as `a.geom.spv`.
pub fn of_name(path: &Path) -> Option<Stage> {
    let extension = super::stage_in_name(path)?;
    STAGES.into_iter().find(|row| row.1 == extension).map(|row| row.0)
}

/// The stages that SPIR-V or IR text has entry points for, in the pipeline's order. Other bytes have none.
pub fn of_module(bytes: &[u8]) -> Vec<Stage> {
    if let Some(module) = std::str::from_utf8(bytes).ok().and_then(|text| gcnc_ir::text::parse(text).ok()) {
        return vec![gcnc_abi::stage_of(module.stage)];
    }
    let module = SpirvModule::new(bytes);
    let has =
        |model| module.instructions().any(|(op, operands)| op == Op::EntryPoint && operands.first() == Some(&model));
    STAGES.into_iter().filter(|row| has(row.2 as u32)).map(|row| row.0).collect()
}

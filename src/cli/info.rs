//! `--emit info`: what a driver must know to run raw code, as JSON.

use crate::failure::Cause;
use gcnc::{CacheKey, Pipeline, Shader};
use serde_json::{Value, json};

const VERSION: u32 = 1;

pub fn of_shader(shader: &Shader, key: Option<CacheKey>) -> Result<Vec<u8>, Cause> {
    document(shader, key, program(shader)?)
}

pub fn of_pipeline(pipeline: &Pipeline, key: CacheKey) -> Result<Vec<u8>, Cause> {
    let programs: Vec<Value> = pipeline.shaders().iter().map(program).collect::<Result<_, _>>()?;
    let body = json!({ "programs": programs, "registers": pipeline.registers(), "rings": pipeline.rings() });
    document(pipeline.shaders().first().ok_or("the pipeline has no program")?, Some(key), body)
}

fn program(shader: &Shader) -> Result<Value, Cause> {
    // By way of the section's own format, in which sets of bits are numbers.
    let info: Value = rmp_serde::from_slice(&rmp_serde::to_vec_named(shader.info())?)?;
    let statistics = shader.statistics();
    Ok(json!({
        "hardware_stage": shader.info().hardware_stage(),
        "code_bytes": statistics.code_bytes,
        "vgprs": statistics.vgprs,
        "sgprs": statistics.sgprs,
        "registers": shader.register_list(),
        "info": info,
    }))
}

fn document(shader: &Shader, key: Option<CacheKey>, mut body: Value) -> Result<Vec<u8>, Cause> {
    body["version"] = VERSION.into();
    body["target"] = shader.target().name().into();
    body["cache_key"] = key.map(|key| key.to_string()).into();
    Ok((serde_json::to_string(&body)? + "\n").into_bytes())
}

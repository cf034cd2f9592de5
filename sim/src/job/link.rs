//! Joins a fragment shader's inputs to a vertex shader's outputs, as a driver does.

use super::{JobError, invalid};
use gcnc_machine::info::{Interpolant, ShaderInfo, Varying};
use gcnc_machine::names::Pairing;

fn parameters(vertex: &ShaderInfo) -> &[Varying] {
    vertex.vertex.as_ref().map_or(&[], |vertex| &vertex.parameters)
}

fn interpolants(fragment: &ShaderInfo) -> &[Interpolant] {
    fragment.pixel.as_ref().map_or(&[], |pixel| &pixel.interpolants)
}

/// Whether `vertex` has the cull distances in other components than `fragment` reads, which no register can mend.
pub(super) fn misses_cull_distances(vertex: &ShaderInfo, fragment: &ShaderInfo) -> bool {
    let is_missed =
        |input: &Interpolant| matches!(fragment.source_of(input.varying, vertex), Ok(Varying::CullDistances(_)));
    vertex.clip_distances_before_culls().is_some() && interpolants(fragment).iter().any(is_missed)
}

/// The value of each SPI_PS_INPUT_CNTL_N.
pub(super) fn input_controls(vertex: &ShaderInfo, fragment: &ShaderInfo) -> Result<Vec<u32>, JobError> {
    if misses_cull_distances(vertex, fragment) {
        return Err(invalid!(
            "the vertex shader's cull distances are not where the fragment shader reads them; compile both anew"
        ));
    }
    let control = |&(mut input): &Interpolant| {
        input.varying = fragment.source_of(input.varying, vertex).map_err(|error| invalid!("{error}"))?;
        Ok(input.control(parameters(vertex)))
    };
    interpolants(fragment).iter().map(control).collect()
}

pub(super) fn warning(vertex: &ShaderInfo, fragment: &ShaderInfo) -> Option<&'static str> {
    let is_location = |varying: &Varying| matches!(varying, Varying::Location(_));
    let pairing = Pairing { outputs: &vertex.varying_names, inputs: &fragment.varying_names };
    let reads_any = interpolants(fragment).iter().any(|input| is_location(&input.varying));
    pairing.warning(parameters(vertex).iter().filter(|varying| is_location(varying)).count()).filter(|_| reads_any)
}

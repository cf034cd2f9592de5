//! Joins a shader to its prolog or its epilog, as a driver does that keeps both in one allocation.

use super::{JobError, invalid};
use crate::registers as reg;
use crate::shader::ProgramResources;
use gcnc_machine::info::{HardwareStage, ShaderInfo};
use gcnc_machine::object::CodeObject;
use gcnc_machine::object::registers::StageRegisters;

/// A program may start only at a multiple of this.
const ALIGNMENT: usize = 256;

/// A shader with its part.
pub(super) struct Joined {
    /// The shader's code, and then the part's.
    pub text: Vec<u8>,
    /// Where the wave starts in that, and where the first to run goes on to.
    pub entry: u64,
    pub next_part: u64,
}

/// Finds the part that `shader` needs among `parts`, and gives the shader's info and resources what that decides.
pub(super) fn join(
    object: &CodeObject<'_>,
    parts: &[CodeObject<'_>],
    shader: &mut ShaderInfo,
    resources: &mut ProgramResources,
) -> Result<Option<Joined>, JobError> {
    let has_prolog = shader.vertex.as_ref().is_some_and(|vertex| vertex.prolog.is_some());
    if !has_prolog && shader.pixel.as_ref().is_none_or(|pixel| pixel.epilog.is_none()) {
        return Ok(None);
    }
    let mut described = parts.iter().filter_map(|part| Some((part, part.info.as_ref()?)));
    let (part, own) = described.find(|(_, info)| info.vertex.is_some() == has_prolog).ok_or_else(|| {
        invalid!(
            "the shader needs {}, which a job can make only from its source",
            if has_prolog { "a prolog" } else { "an epilog" }
        )
    })?;
    match shader.vertex.as_mut().zip(own.vertex.as_ref()) {
        Some((vertex, fetched)) => vertex.attributes.clone_from(&fetched.attributes),
        None => shader.pixel.clone_from(&own.pixel),
    }
    let stage = if has_prolog { HardwareStage::Vs } else { HardwareStage::Ps };
    let rsrc1 = part.register(StageRegisters::of_program(stage, part.target).rsrc1).unwrap_or(0);
    for field in [reg::VGPRS, reg::SGPRS] {
        let most = field.get(rsrc1).max(field.get(resources.rsrc1));
        resources.rsrc1 = resources.rsrc1 & !field.put(field.max()) | field.put(most);
    }
    let mut text = object.text.to_vec();
    text.resize(text.len().next_multiple_of(ALIGNMENT), 0);
    let start = text.len() as u64;
    text.extend(part.text);
    let (entry, next_part) = if has_prolog { (start, 0) } else { (0, start) };
    Ok(Some(Joined { text, entry, next_part }))
}

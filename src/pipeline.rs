//! A compiled pipeline.

use crate::{Error, ErrorKind, RingUse, Shader};
use gcnc_emit::PipelinePart;

/// The programs of a graphics pipeline, which work only together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pipeline {
    shaders: Vec<Shader>,
    object: Option<Vec<u8>>,
}

impl Pipeline {
    pub(crate) fn new(shaders: Vec<Shader>, is_for_pal: bool) -> Result<Self, Error> {
        let mut pipeline = Self { shaders, object: None };
        if is_for_pal {
            if pipeline.shaders.iter().any(|shader| shader.info.needs_part()) {
                let problem = "PAL's object holds a whole pipeline, so it can have no prolog or epilog";
                return Err(Error::new(ErrorKind::Options, problem));
            }
            let object = gcnc_emit::pal_object(&pipeline.parts(), pipeline.registers());
            pipeline.object = Some(object.map_err(Error::of_emission)?);
        }
        Ok(pipeline)
    }

    fn parts(&self) -> Vec<PipelinePart<'_>> {
        self.shaders.iter().map(Shader::as_part).collect()
    }

    /// One for each hardware stage that runs, in the pipeline's order. [`ShaderInfo::hardware_stage`](crate::ShaderInfo)
    /// says which. Two shaders may share a program, and a geometry shader may need a second.
    pub fn shaders(&self) -> &[Shader] {
        &self.shaders
    }

    /// The same, without a copy.
    pub fn into_shaders(self) -> Vec<Shader> {
        self.shaders
    }

    /// The byte address and the value of every register that follows from the shaders, by ascending address. That leaves
    /// to the driver the programs' addresses, their user data, and the state that the API sets.
    pub fn registers(&self) -> Vec<(u32, u32)> {
        let controls = match &self.shaders[..] {
            [.., last, fragment] => fragment.interpolant_controls(last),
            _ => Vec::new(),
        };
        gcnc_emit::pipeline_registers(&self.parts(), &controls)
    }

    /// With [`Abi::AmdPal`](crate::Abi), the one ELF object that holds all the programs and their registers. Other
    /// loaders take each shader's own.
    pub fn object(&self) -> Option<&[u8]> {
        self.object.as_deref()
    }

    /// What its programs write to the rings.
    pub fn rings(&self) -> RingUse {
        let programs = self.shaders.iter().filter_map(|shader| shader.info.program.as_ref());
        programs.fold(RingUse::default(), |most, program| most.max(program.rings))
    }
}

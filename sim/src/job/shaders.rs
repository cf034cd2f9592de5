//! Has a job's shaders compiled, and loads their objects. Each is loaded once for each state.

use super::load::Loaded;
use super::runner::repeated;
use super::{Compiler, Job, JobError, PipelineState, ShaderRequest, description, invalid};
use crate::device::Device;
use crate::fault::stage_name;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The programs that some shaders have become, in the pipeline's order.
pub(super) type Programs = Vec<Rc<Loaded>>;

pub(super) struct Shaders<'a> {
    job: &'a Job,
    robust_access: bool,
    /// See [`RunOptions::is_linked`](super::RunOptions::is_linked).
    pub are_linked: bool,
    /// What has been loaded so far, by its files.
    loaded: BTreeMap<Vec<&'a str>, Vec<(Vec<PipelineState>, Programs)>>,
}

fn is_object(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x7FELF")
}

impl<'a> Shaders<'a> {
    pub fn new(job: &'a Job, robust_access: bool) -> Self {
        Self { job, robust_access, are_linked: false, loaded: BTreeMap::new() }
    }

    /// Whether one object holds both shaders.
    pub fn share_object(&self, shaders: [&description::Shader; 2], device: &Device<'_>) -> bool {
        let [first, second] = shaders.map(description::Shader::file);
        first == second
            && self.job.read(&first.replace("{target}", device.target.name())).is_ok_and(|it| is_object(&it))
    }

    /// A shader that is a program by itself.
    pub fn alone(
        &mut self,
        shader: &'a description::Shader,
        state: PipelineState,
        compiler: &mut Compiler<'_>,
        device: &mut Device<'_>,
    ) -> Result<Rc<Loaded>, JobError> {
        let (stage, mut programs) = (state.stage, self.together(vec![(shader, state)], compiler, device)?);
        let name = shader.file().replace("{target}", device.target.name());
        match programs.pop().filter(|_| programs.is_empty()) {
            Some(loaded) if loaded.info.stage != stage => Err(invalid!(
                "{name} is a {} shader, not a {} shader",
                stage_name(loaded.info.stage),
                stage_name(stage)
            )),
            Some(loaded) => Ok(loaded),
            None => Err(invalid!("{name} holds a whole pipeline, so each stage of the draw must name it")),
        }
    }

    /// Shaders that are compiled in one go. If they are objects already, each is taken for one of the programs.
    pub fn together(
        &mut self,
        stages: Vec<(&'a description::Shader, PipelineState)>,
        compiler: &mut Compiler<'_>,
        device: &mut Device<'_>,
    ) -> Result<Programs, JobError> {
        let files: Vec<&str> = stages.iter().map(|(shader, _)| shader.file()).collect();
        let states: Vec<_> =
            stages.into_iter().map(|(shader, state)| self.complete(shader, state)).collect::<Result<_, _>>()?;
        if let Some((_, programs)) = self.loaded.get(&files).into_iter().flatten().find(|(known, _)| *known == states) {
            return Ok(programs.clone());
        }
        let names: Vec<String> = files.iter().map(|file| file.replace("{target}", device.target.name())).collect();
        let mut contents: Vec<_> = names.iter().map(|name| self.job.read(name)).collect::<Result<_, _>>()?;
        if contents.iter().all(|bytes| is_object(bytes)) {
            // One object may hold several stages.
            contents.dedup();
        } else if let Some(at) = contents.iter().position(|bytes| is_object(bytes)) {
            return Err(invalid!("{} is an object, but this draw's shaders must be compiled together", names[at]));
        } else {
            let paths: Vec<_> = names.iter().map(|name| self.job.path(name)).collect();
            let request = |at: usize| ShaderRequest { path: &paths[at], bytes: &contents[at], state: &states[at] };
            contents = compiler(&Vec::from_iter((0..names.len()).map(request))).map_err(JobError::Compile)?;
        }
        let programs = Loaded::all(&Vec::from_iter(contents.iter().map(Vec::as_slice)), device);
        let programs: Programs =
            programs.map_err(|error| error.within(names.join(", ")))?.into_iter().map(Rc::new).collect();
        self.loaded.entry(files).or_default().push((states, programs.clone()));
        Ok(programs)
    }

    /// Adds to `state` what the job says of this one shader.
    pub fn complete(&self, shader: &description::Shader, mut state: PipelineState) -> Result<PipelineState, JobError> {
        state.robust_access = self.robust_access;
        if let description::Shader::Detailed { entry, constants, .. } = shader {
            state.entry.clone_from(entry);
            for (id, &bits) in constants {
                let id = id.parse().map_err(|_| invalid!("{id:?} is not the id of a constant"))?;
                state.constants.push((id, bits));
            }
        }
        match repeated(state.constants.iter().map(|&(id, _)| id)) {
            Some(id) => Err(invalid!("constant {id} is given twice")),
            None => Ok(state),
        }
    }
}

impl description::Shader {
    pub(super) fn file(&self) -> &str {
        let (Self::Path(file) | Self::Detailed { file, .. }) = self;
        file
    }
}

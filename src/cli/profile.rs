//! The file that `run --profile` writes and `report --profile` reads.

use crate::failure::{Cause, Failure};
use crate::files;
use gcnc::{ExportFormat, Options, Stage, VertexAttribute};
use gcnc_sim::profile::{PROFILE_VERSION, Profile};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ProfileFile {
    #[serde(flatten)]
    pub profile: Profile,
    /// What the job's shaders were compiled for, so that a report can make the same code again.
    #[serde(default)]
    pub pipeline_states: Vec<JobState>,
}

/// The options that a job decides, rather than the command line.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct JobState {
    stage: Option<Stage>,
    entry: Option<String>,
    constants: Vec<(u32, u64)>,
    attributes: Vec<VertexAttribute>,
    color_formats: [ExportFormat; 8],
    export_primitive_id: bool,
    robust_access: bool,
}

impl JobState {
    pub fn of(options: &Options) -> Self {
        Self {
            stage: options.stage,
            entry: options.entry.clone(),
            constants: options.specialization.clone(),
            attributes: options.vertex_attributes.clone(),
            color_formats: options.color_formats,
            export_primitive_id: options.export_primitive_id,
            robust_access: options.robust_buffer_access,
        }
    }

    /// `options` with this state, unless they ask for another stage or entry point.
    pub fn applied_to(&self, options: &Options) -> Option<Options> {
        let is_other_stage = options.stage.is_some_and(|stage| Some(stage) != self.stage);
        let is_other_entry = options.entry.is_some() && self.entry.is_some() && options.entry != self.entry;
        let mut options = options.clone();
        options.stage = self.stage;
        options.entry = options.entry.or_else(|| self.entry.clone());
        options.specialization.clone_from(&self.constants);
        options.vertex_attributes.clone_from(&self.attributes);
        options.color_formats = self.color_formats;
        options.export_primitive_id = self.export_primitive_id;
        options.robust_buffer_access = self.robust_access;
        (!is_other_stage && !is_other_entry).then_some(options)
    }
}

impl ProfileFile {
    pub fn write(&self, path: &Path) -> Result<(), Failure> {
        let json = serde_json::to_string(self).map_err(Failure::about(path))? + "\n";
        if files::is_standard_stream(path) { files::print(json) } else { files::write(path, json.as_bytes()) }
    }

    pub fn read(path: &Path) -> Result<Self, Cause> {
        let file: Self = serde_json::from_str(files::text(&files::read(path)?)?)
            .map_err(|error| format!("not a profile: {error}"))?;
        match file.profile.version {
            PROFILE_VERSION => Ok(file),
            version => {
                Err(format!("the profile has version {version}, and only version {PROFILE_VERSION} is known").into())
            }
        }
    }
}

//! The file that `--layout` names.

use crate::files;
use gcnc::{DescriptorPlace, ImmutableSamplers, Options, UserSgprs};
use serde::Deserialize;
use std::path::Path;

const VERSION: u32 = 1;

/// The caller's binding model. `docs/drivers.md` describes its keys.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LayoutFile {
    version: Option<u32>,
    address_high: Option<u32>,
    user_sgprs: Vec<UserSgprs>,
    user_table: Vec<UserSgprs>,
    descriptors: Vec<DescriptorPlace>,
    immutable_samplers: Vec<ImmutableSamplers>,
}

impl LayoutFile {
    pub fn read(path: &str) -> Result<Self, String> {
        let bytes = files::read(Path::new(path)).map_err(|cause| cause.to_string())?;
        let text = files::text(&bytes).map_err(|cause| cause.to_string())?;
        let file: Self = serde_json::from_str(text).map_err(|error| error.to_string())?;
        match file.version {
            None | Some(VERSION) => Ok(file),
            Some(other) => Err(format!("the layout has version {other}, but this release reads version {VERSION}")),
        }
    }

    pub fn apply(&self, options: &mut Options) {
        let layout = &mut options.layout;
        layout.address_high = self.address_high;
        layout.user_sgprs.clone_from(&self.user_sgprs);
        layout.user_table.clone_from(&self.user_table);
        layout.immutable_samplers.clone_from(&self.immutable_samplers);
        options.descriptor_layout.extend(&self.descriptors);
    }
}

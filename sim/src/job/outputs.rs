//! What a job saves, and how it gets onto the disk.

use super::description::Save;
use super::resources::Resources;
use super::{JobError, invalid};
use crate::descriptor::ImageDescriptor;
use crate::device::Device;
use crate::fault::Fault;
use crate::format::NumberFormat;
use crate::profile::Profile;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Component, Path};

/// What a job that ran to its end leaves.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outputs {
    /// The saved files, by name.
    pub files: BTreeMap<String, Vec<u8>>,
    /// See [`Device::warnings`](crate::Device::warnings).
    pub warnings: Vec<Fault>,
    /// What is suspect about the job itself.
    pub remarks: Vec<String>,
    /// How many instructions all waves ran.
    pub instructions: u64,
    /// Where their time went, if that was asked for.
    pub profile: Option<Profile>,
}

impl Outputs {
    /// Writes the files into `folder`, which is made if need be. Each appears whole or not at all.
    pub fn write_to(&self, folder: &Path) -> Result<(), JobError> {
        self.files.iter().try_for_each(|(name, bytes)| {
            let path = folder.join(name);
            write_whole(&path, bytes).map_err(|error| JobError::File { path, error })
        })
    }
}

/// Gathers the files that a job saves.
#[derive(Default)]
pub(super) struct Saver {
    files: BTreeMap<String, Vec<u8>>,
    saved_bytes: usize,
}

impl Saver {
    pub fn save(&mut self, step: &Save, resources: &Resources<'_>, device: &Device<'_>) -> Result<(), JobError> {
        check_name(&step.file)?;
        if resources.image(&step.resource).is_ok_and(|image| image.view.samples() > 1) {
            return Err(invalid!("{:?} is multisampled; resolve it, and save the result", step.resource));
        }
        let contents = resources.contents(&step.resource, &device.memory)?;
        self.saved_bytes += contents.len();
        let limit = device.limits.memory_bytes;
        if self.saved_bytes > limit {
            return Err(invalid!("the job saves more than the limit of {limit} bytes"));
        }
        let bytes = if step.file.to_ascii_lowercase().ends_with(".png") {
            picture(&resources.image(&step.resource)?.view, contents)?
        } else {
            contents.to_vec()
        };
        self.files.insert(step.file.clone(), bytes);
        Ok(())
    }

    pub fn finish(self, device: Device<'_>) -> Outputs {
        let Device { target, warnings, instructions, profiler, .. } = device;
        let profile = profiler.map(|profiler| profiler.finish(target));
        Outputs { files: self.files, remarks: Vec::new(), warnings, instructions, profile }
    }
}

fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    // Made as any other file is, and so with the usual permissions.
    let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// Refuses a name that would lead out of the output folder.
fn check_name(name: &str) -> Result<(), JobError> {
    let path = Path::new(name);
    if path.file_name().is_some()
        && path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
    {
        Ok(())
    } else {
        Err(invalid!("{name:?} is not a file within the output folder"))
    }
}

/// A PNG of an image's first level, with its layers one below the other.
fn picture(image: &ImageDescriptor, texels: &[u8]) -> Result<Vec<u8>, JobError> {
    let mut format = image.format;
    if format.number == NumberFormat::Srgb {
        format.number = NumberFormat::Unorm;
    }
    let byte = |channel: u32| match format.number {
        NumberFormat::Uint => channel.min(255) as u8,
        NumberFormat::Sint => (channel as i32).clamp(0, 255) as u8,
        _ => NumberFormat::Unorm.encode(channel, 8) as u8,
    };
    let pixel = |texel: &[u8]| match (format.decode(texel).map(byte), format.channels()) {
        ([grey, ..], 1) => [grey, grey, grey, 255],
        ([red, green, blue, _], 2 | 3) => [red, green, blue, 255],
        (pixel, _) => pixel,
    };
    let pixels: Vec<u8> = texels[..image.level_offset(1) as usize].chunks(format.bytes()).flat_map(pixel).collect();

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.size[0], image.size[1] * image.size[2]);
    encoder.set_color(png::ColorType::Rgba);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels).and(writer.finish()));
    written.map_err(|error| invalid!("cannot make the picture: {error}"))?;
    Ok(file)
}

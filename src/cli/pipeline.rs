//! The flags for the state that a driver controls.

use crate::layout::LayoutFile;
use clap::{Args, ValueEnum};
use gcnc::{
    Denormals, DescriptorPlace, ExportFormat, Options, PsInputs, Rounding, Topology, VertexAttribute, VertexFormat,
};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use std::str::FromStr;

const COLOR_LOCATIONS: u32 = 8;

#[derive(Debug, Args)]
pub struct PipelineArguments {
    /// Where a binding's descriptors lie in their set, in bytes, such as 0.2=64,48
    #[arg(long, value_name = "SET.BINDING=OFFSET,STRIDE", value_parser = descriptor, help_heading = "Pipeline state")]
    descriptor: Vec<DescriptorPlace>,
    /// A JSON file that says which user SGPR holds what, and where descriptors lie
    #[arg(long, value_name = "FILE", value_parser = LayoutFile::read, help_heading = "Pipeline state")]
    layout: Option<LayoutFile>,
    /// Make a vertex shader take its attributes in VGPRs, from a prolog
    #[arg(long, help_heading = "Pipeline state")]
    vertex_prolog: bool,
    /// Make a fragment shader leave its colours in VGPRs, for an epilog
    #[arg(long, help_heading = "Pipeline state")]
    fragment_epilog: bool,
    /// How a colour is exported, such as 0=fp16
    #[arg(long, value_name = "LOCATION=FORMAT", value_parser = color, help_heading = "Pipeline state")]
    color: Vec<(usize, ExportFormat)>,
    /// Bits to force in SPI_PS_INPUT_ADDR, as a number or as names such as persp_center,front_face
    #[arg(long, value_name = "BITS", value_parser = ps_inputs, value_delimiter = ',', help_heading = "Pipeline state")]
    ps_input_addr: Vec<PsInputs>,
    /// Make a vertex shader pass on the primitive's id, for a fragment shader that reads it
    #[arg(long, help_heading = "Pipeline state")]
    export_primitive_id: bool,
    /// Make it pass on its position too, for a fragment shader with barycentrics or inputs per vertex
    #[arg(long, help_heading = "Pipeline state")]
    export_position: bool,
    /// What the vertices of a draw make up, such as triangle_strip
    #[arg(long, value_parser = topology, help_heading = "Pipeline state")]
    topology: Option<Topology>,
    /// The control points of each patch that is drawn
    #[arg(long, value_name = "N", help_heading = "Pipeline state")]
    patch_control_points: Option<u8>,
    /// Draw each view to the layer with its number
    #[arg(long, help_heading = "Pipeline state")]
    multiview: bool,
    /// Float modes that replace the shader's own
    #[arg(long, value_enum, value_name = "MODES", value_delimiter = ',', help_heading = "Pipeline state")]
    float_mode: Vec<FloatModeArgument>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum FloatModeArgument {
    Keep32,
    Flush32,
    Keep64,
    Flush64,
    Rte32,
    Rtz32,
    Rte64,
    Rtz64,
    Precise,
    FuseOnly,
}

impl PipelineArguments {
    /// [`Options`] has one format for each colour, and so cannot see that two were given.
    pub fn check(&self) -> Result<(), String> {
        let is_repeated =
            |&(location, _): &&(usize, _)| self.color.iter().filter(|other| other.0 == *location).count() > 1;
        self.color
            .iter()
            .find(is_repeated)
            .map_or(Ok(()), |(location, _)| Err(format!("colour {location} is given twice")))
    }

    pub fn apply(&self, options: &mut Options) {
        options.descriptor_layout.clone_from(&self.descriptor);
        self.layout.iter().for_each(|layout| layout.apply(options));
        (options.vertex_prolog, options.fragment_epilog) = (self.vertex_prolog, self.fragment_epilog);
        for &(location, format) in &self.color {
            options.color_formats[location] = format;
        }
        options.forced_ps_inputs = self.ps_input_addr.iter().copied().collect();
        (options.export_primitive_id, options.export_position) = (self.export_primitive_id, self.export_position);
        (options.topology, options.multiview) = (self.topology, self.multiview);
        options.patch_control_points = self.patch_control_points;
        let floats = &mut options.float_mode;
        for mode in &self.float_mode {
            match mode {
                FloatModeArgument::Keep32 => floats.denormals_32 = Some(Denormals::Keep),
                FloatModeArgument::Flush32 => floats.denormals_32 = Some(Denormals::Flush),
                FloatModeArgument::Keep64 => floats.denormals_16_64 = Some(Denormals::Keep),
                FloatModeArgument::Flush64 => floats.denormals_16_64 = Some(Denormals::Flush),
                FloatModeArgument::Rte32 => floats.rounding_32 = Some(Rounding::Nearest),
                FloatModeArgument::Rtz32 => floats.rounding_32 = Some(Rounding::TowardZero),
                FloatModeArgument::Rte64 => floats.rounding_16_64 = Some(Rounding::Nearest),
                FloatModeArgument::Rtz64 => floats.rounding_16_64 = Some(Rounding::TowardZero),
                FloatModeArgument::Precise => floats.precise = true,
                FloatModeArgument::FuseOnly => floats.fuse_only = true,
            }
        }
    }
}

/// A `--constant`. What its value means depends on the type that a shader gives it.
#[derive(Clone, Debug)]
pub struct Constant {
    /// An id, or a name.
    pub key: String,
    pub value: String,
}

impl FromStr for Constant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        split(text, '=').map(|(key, value)| Self { key: key.to_owned(), value: value.to_owned() })
    }
}

pub fn attribute(text: &str) -> Result<VertexAttribute, String> {
    let (location, rest) = split(text, '=')?;
    let mut parts = rest.split(',');
    let format: VertexFormat = named(parts.next().unwrap_or_default())?;
    let mut attribute = VertexAttribute::new(number(location)?, format);
    for part in parts {
        match split(part, '=')? {
            ("stride", stride) => attribute.stride = number(stride)?,
            ("rate", rate) => attribute.rate = named(rate)?,
            ("binding", binding) => {
                attribute.binding = Some(number(binding)?.try_into().map_err(|_| "a binding is below 256")?)
            }
            ("offset", offset) => attribute.offset = number(offset)?,
            ("divisor", divisor) => attribute.divisor = number(divisor)?,
            (other, _) => {
                return Err(format!("expected `stride`, `rate`, `binding`, `offset` or `divisor`, not {other:?}"));
            }
        }
    }
    Ok(attribute)
}

fn descriptor(text: &str) -> Result<DescriptorPlace, String> {
    let (binding, place) = split(text, '=')?;
    let ((set, binding), (offset, stride)) = (split(binding, '.')?, split(place, ',')?);
    Ok(DescriptorPlace::new(number(set)?, number(binding)?, number(offset)?, number(stride)?))
}

fn color(text: &str) -> Result<(usize, ExportFormat), String> {
    let (location, format) = split(text, '=')?;
    match number(location)? {
        location @ ..COLOR_LOCATIONS => Ok((location as usize, named(format)?)),
        _ => Err(format!("there are only {COLOR_LOCATIONS} colour locations")),
    }
}

fn topology(text: &str) -> Result<Topology, String> {
    let found = Topology::ALL.into_iter().find(|topology| topology.name().eq_ignore_ascii_case(text));
    found.ok_or_else(|| format!("expected one of {}", Topology::ALL.map(Topology::name).join(", ")))
}

fn ps_inputs(text: &str) -> Result<PsInputs, String> {
    let inputs = number(text).map_or_else(|_| PsInputs::from_name(&text.to_ascii_uppercase()), PsInputs::from_bits);
    inputs.ok_or_else(|| {
        let names: Vec<_> = PsInputs::all().iter_names().map(|(name, _)| name.to_ascii_lowercase()).collect();
        format!("expected a number of 16 bits, or one of {}", names.join(", "))
    })
}

fn split(text: &str, separator: char) -> Result<(&str, &str), String> {
    text.split_once(separator).ok_or_else(|| format!("expected `{separator}` in {text:?}"))
}

fn number(text: &str) -> Result<u32, String> {
    let parsed = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u32::from_str_radix(digits, 16));
    parsed.map_err(|_| format!("expected a number, not {text:?}"))
}

/// The choice with the name that it has in `.gcnc.info`, in any letter case.
fn named<T: DeserializeOwned>(name: &str) -> Result<T, String> {
    T::deserialize(name.to_ascii_lowercase().into_deserializer()).map_err(|error: value::Error| error.to_string())
}

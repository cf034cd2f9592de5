//! Draws one triangle with shaders that `llc` compiles, as a driver would.

use crate::output_of;
use gcnc_machine::info::{HardwareStage, PsInputs, Topology};
use gcnc_machine::object::{CodeObject, registers as reg};
use gcnc_machine::target::Target;
use gcnc_sim::descriptor::{ImageDescriptor, ImageType};
use gcnc_sim::driver::{self, BoundProgram, Draw, Framebuffer, Program};
use gcnc_sim::format::{DataFormat, Format, NumberFormat};
use gcnc_sim::memory::{Half, Usage};
use gcnc_sim::state::{DepthTarget, PixelState, VertexState};
use gcnc_sim::{Device, Limits};
use std::process::Command;

/// Each vertex's w, and its value of the one attribute. On the screen they lie at (-1, -1), (-1, 3) and (3, -1).
pub const W: [f64; 3] = [1.0, 2.0, 4.0];
pub const ATTRIBUTE: [f64; 3] = [10.0, 20.0, 50.0];
pub const DEPTH: f64 = 0.25;

const VERTEX_SHADER: &str = "
define amdgpu_vs void @main(i32 %id) {
  %x = extractelement <3 x float> <float -1.0, float -2.0, float 12.0>, i32 %id
  %y = extractelement <3 x float> <float -1.0, float 6.0, float -4.0>, i32 %id
  %w = extractelement <3 x float> <float 1.0, float 2.0, float 4.0>, i32 %id
  %a = extractelement <3 x float> <float 10.0, float 20.0, float 50.0>, i32 %id
  %z = fmul float %w, 0.25
  call void @llvm.amdgcn.exp(i32 12, i32 15, float %x, float %y, float %z, float %w, i1 true, i1 false)
  call void @llvm.amdgcn.exp(i32 32, i32 2, float poison, float %a, float poison, float poison, i1 false, i1 false)
  ret void
}";

/// A pixel shader's parameters: sixteen user SGPRs, PRIM_MASK, and every input in the order of its bit.
const PIXEL_PARAMETERS: &str =
    "<8 x i32> inreg %image, <4 x i32> inreg %sampler, <4 x i32> inreg %buffer, i32 inreg %mask,
  <2 x float> %persp_sample, <2 x float> %persp, <2 x float> %persp_centroid, <3 x float> %pull,
  <2 x float> %linear_sample, <2 x float> %linear, <2 x float> %linear_centroid, float %stipple,
  float %x, float %y, float %z, float %w, float %front, i32 %ancillary, i32 %coverage, i32 %fixed";

pub struct Rig {
    pub device: Device<'static>,
    pub size: u32,
    pub user_sgprs: [u32; 16],
    pub state: PixelState,
    pub colors: Vec<ImageDescriptor>,
    pub depth: Option<DepthTarget>,
}

impl Rig {
    pub fn new(target: Target, size: u32) -> Self {
        let state = PixelState {
            spi_ps_input_cntl: vec![0, PixelState::FLAT_SHADE],
            cb_shader_mask: u32::MAX,
            ..Default::default()
        };
        Self {
            device: Device::new(target, Limits::default()),
            size,
            user_sgprs: [0; 16],
            state,
            colors: Vec::new(),
            depth: None,
        }
    }

    /// An attachment of zeros.
    pub fn attachment(&mut self, data: DataFormat, number: NumberFormat) -> ImageDescriptor {
        let format = Format { data, number };
        let texels = vec![0; (self.size * self.size) as usize * format.bytes()];
        let address = self.device.memory.map_in(Half::Lower, texels, Usage::Surface([self.size; 2])).unwrap();
        ImageDescriptor::new(address, format, ImageType::D2, [self.size, self.size, 1], 1)
    }

    pub fn words(&self, address: u64, count: usize) -> Vec<u32> {
        self.device
            .memory
            .bytes(address, 4 * count)
            .unwrap()
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect()
    }

    fn compile(&mut self, source: &str, stage: HardwareStage, user_sgprs: u32) -> Program {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, source).unwrap();
        let target = format!("-mcpu={}", self.device.target);
        let bytes =
            output_of(Command::new("llc-22").args(["-mtriple=amdgcn", "-filetype=obj", &target]).arg(file.path()));
        let object = CodeObject::parse(&bytes).unwrap();
        if stage == HardwareStage::Ps {
            let inputs = |address| PsInputs::from_bits_retain(object.register(address).unwrap());
            self.state.spi_ps_input_addr = inputs(reg::SPI_PS_INPUT_ADDR);
            self.state.spi_ps_input_ena = inputs(reg::SPI_PS_INPUT_ENA);
        }
        // LLVM leaves these to the driver.
        let mut resources = driver::stage_resources(&object, stage);
        resources.rsrc1 |= reg::FLOAT_MODE.put(0xC0);
        resources.rsrc2 |= reg::USER_SGPR.put(user_sgprs);
        Program::load(&object, 0, resources, &mut self.device.memory).unwrap()
    }

    /// Draws with a pixel shader of this body, and these bits forced in SPI_PS_INPUT_ADDR.
    pub fn draw(&mut self, body: &str, forced_addr: u32) {
        let source = format!(
            "define amdgpu_ps void @main({PIXEL_PARAMETERS}) \"InitialPSInputAddr\"=\"{forced_addr}\" {{\n{body}\nret void\n}}"
        );
        let (vertex, pixel) =
            (self.compile(VERTEX_SHADER, HardwareStage::Vs, 0), self.compile(&source, HardwareStage::Ps, 16));
        let programs = [
            (HardwareStage::Vs, BoundProgram { program: &vertex, user_sgprs: &[] }),
            (HardwareStage::Ps, BoundProgram { program: &pixel, user_sgprs: &self.user_sgprs.map(Some) }),
        ];
        let colors = self.colors.iter().copied().map(Some).collect();
        let draw = Draw {
            vertex_state: VertexState { position_exports: 1, parameter_exports: 1, ..Default::default() },
            pixel_state: self.state.clone(),
            framebuffer: Some(Framebuffer { colors, depth: self.depth, ..Framebuffer::new([self.size; 2]) }),
            ..Draw::new(Topology::TriangleList, 3)
        };
        driver::draw(&mut self.device, &programs, &draw)
            .unwrap_or_else(|error| panic!("{}: {error}", self.device.target));
    }
}

//! Small pipelines round one program of a check: a control shader, a geometry shader or a primitive shader.
//!
//! Each draws one point, or one patch of one point, and rasterises nothing unless it says so. The first user SGPRs
//! describe the check's buffer, and then come the rings, as each function tells.

use crate::support::assemble;
use gcnc_machine::info::{Abi, HardwareStage, PsInputs, Ring, Topology};
use gcnc_machine::object::registers as reg;
use gcnc_machine::object::stages::{
    self, Domain, GeometryShader, GroupLimits, Partitioning, PrimitiveClass, PrimitiveShader, RingGeometry,
    Tessellator, VertexSource,
};
use gcnc_machine::target::{Capabilities, Target};
use gcnc_sim::driver::{self, BoundProgram, Draw, Framebuffer, Program};
use gcnc_sim::memory::CodeInfo;
use gcnc_sim::{Device, DeviceError, ProgramResources};

/// A program's stage, its lines, its user SGPRs and its further bits of PGM_RSRC2.
type Part<'a> = (HardwareStage, &'a [&'a str], Vec<u32>, u32);

/// Loads the first word of the ring in `s[4:7]` that v0 points to, stores it in the buffer, and exports a position.
const COPY_SHADER: [&str; 6] = [
    "v_lshlrev_b32 v0, 2, v0",
    "buffer_load_dword v0, s[4:7], v0, 0 offen glc",
    "s_waitcnt vmcnt=0",
    "buffer_store_dword s[0:3], off, 0, v0",
    "exp v0, v0, v0, v0 target=12 done",
    "s_endpgm",
];

pub struct Rig<'a, 'd> {
    pub device: &'a mut Device<'d>,
    /// The chip, with the size of the waves.
    pub target: Target,
    pub info: &'a CodeInfo,
    pub buffer: &'a [u32],
}

impl Rig<'_, '_> {
    fn ring(&self, ring: Ring) -> Vec<u32> {
        let table = driver::ring_table(self.target, Abi::Mesa3d);
        table[ring.offset(Abi::Mesa3d) as usize..][..16]
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect()
    }

    fn sgprs(&self, rings: &[&[u32]]) -> Vec<u32> {
        [self.buffer, &rings.concat()].concat()
    }

    fn draw(&mut self, parts: &[Part<'_>], draw: &Draw) -> Result<(), DeviceError> {
        let mut loaded = Vec::new();
        for (stage, lines, sgprs, rsrc2) in parts {
            let resources = ProgramResources {
                rsrc1: reg::VGPRS.put(3) | reg::SGPRS.put(3),
                rsrc2: reg::USER_SGPR.put(sgprs.len() as u32) | rsrc2,
                tmpring_size: 0,
            };
            let words = assemble(lines.iter().copied(), self.target);
            let program = Program::new(self.target, &words, resources, self.info.clone(), &mut self.device.memory)?;
            loaded.push((*stage, program, Vec::from_iter(sgprs.iter().copied().map(Some))));
        }
        let bound = loaded.iter().map(|(stage, program, user_sgprs)| (*stage, BoundProgram { program, user_sgprs }));
        driver::draw(self.device, &Vec::from_iter(bound), draw)
    }

    /// A control shader of isolines, up to gfx8. `s[4:7]` has the factors and `s[8:11]` the off-chip ring, whose offsets
    /// are in s13 and s12. The evaluation shader copies the first off-chip word to the buffer.
    pub fn control(&mut self, lines: &[&str]) -> Result<(), DeviceError> {
        let mut draw = Draw::new(Topology::PatchList, 1);
        for stage in [HardwareStage::Ls, HardwareStage::Hs, HardwareStage::Vs] {
            stages::enable(&mut draw.registers, self.target, stage, VertexSource::Evaluation);
        }
        let tessellator = Tessellator {
            patches: 1,
            input_points: 1,
            output_points: 1,
            domain: Domain::Isolines,
            partitioning: Partitioning::Integer,
            primitives: PrimitiveClass::Lines,
            is_clockwise: false,
        };
        tessellator.write(&mut draw.registers, self.target);
        let evaluation = [&["buffer_load_dword v0, s[4:7], off, s9 glc"], &COPY_SHADER[2..]].concat();
        let (factors, off_chip, enable) = (self.ring(Ring::Factors), self.ring(Ring::OffChip), reg::OC_LDS_EN.put(1));
        let parts = [
            (HardwareStage::Ls, &["s_endpgm"][..], Vec::new(), 0),
            (HardwareStage::Hs, lines, self.sgprs(&[&factors, &off_chip]), enable),
            (HardwareStage::Vs, &evaluation, self.sgprs(&[&off_chip]), enable),
        ];
        self.draw(&parts, &draw)
    }

    /// A geometry shader that may emit two vertices of one word, up to gfx8. It writes through `s[4:7]` at the offset in
    /// s12, and has its id in s13. Its input is 7, in the ring of `s[8:11]`. The copy shader stores a word in the buffer.
    pub fn geometry(&mut self, lines: &[&str]) -> Result<(), DeviceError> {
        const MAX_VERTICES: u32 = 2;
        let mut draw = Draw::new(Topology::PointList, 1);
        stages::enable(&mut draw.registers, self.target, HardwareStage::Es, VertexSource::Vertex);
        stages::enable(&mut draw.registers, self.target, HardwareStage::Vs, VertexSource::Copy);
        let shader = GeometryShader { invocations: 1, max_vertices: MAX_VERTICES };
        RingGeometry { shader, input_words: 1, group: None, stream_words: [1, 0, 0, 0] }
            .write(&mut draw.registers, self.target);
        (draw.rings.es_gs_wave_bytes, draw.rings.gs_vs_wave_bytes) = (256, 256 * MAX_VERTICES);
        let mut written = self.ring(Ring::GsVsWrite);
        (written[1], written[2]) = (written[1] | (4 * MAX_VERTICES) << 16, 64);
        let export = ["v_mov_b32 v1, 7", "buffer_store_dword s[0:3], off, s4, v1 glc", "s_endpgm"];
        let parts = [
            (HardwareStage::Es, &export[..], self.ring(Ring::EsGsWrite), 0),
            (HardwareStage::Gs, lines, self.sgprs(&[&written, &self.ring(Ring::EsGsRead)]), 0),
            (HardwareStage::Vs, &COPY_SHADER, self.sgprs(&[&self.ring(Ring::GsVsRead)]), 0),
        ];
        self.draw(&parts, &draw)
    }

    /// A primitive shader with room for one vertex, whose one parameter pixels read. `s[8:11]` has the buffer, and
    /// `s[12:15]` the attribute ring.
    pub fn primitive(&mut self, lines: &[&str], is_ordered: bool) -> Result<(), DeviceError> {
        let mut draw = Draw::new(Topology::PointList, 1);
        stages::enable(&mut draw.registers, self.target, HardwareStage::Ngg, VertexSource::Vertex);
        let shader = PrimitiveShader {
            shader: None,
            group: GroupLimits { vertices: 32, primitives: 32 },
            output_vertices: 1,
            splits_invocations: false,
            is_passthrough: false,
            is_ordered,
            is_tessellated: false,
            ends_with_instance: false,
        };
        shader.write(&mut draw.registers, self.target);
        (draw.framebuffer, draw.pixel_state.spi_ps_input_cntl) = (Some(Framebuffer::new([1, 1])), vec![0]);
        draw.pixel_state.spi_ps_input_addr = PsInputs::PERSP_CENTER;
        draw.pixel_state.spi_ps_input_ena = PsInputs::PERSP_CENTER;
        let mut attributes = self.ring(Ring::Attributes);
        attributes[1] |= u32::from(self.target.has(Capabilities::ATTRIBUTE_RING)) * (16 << 16);
        let parts = [
            (HardwareStage::Ngg, lines, self.sgprs(&[&attributes]), reg::GS_LDS_SIZE.put(1)),
            (HardwareStage::Ps, &["s_endpgm"][..], Vec::new(), 0),
        ];
        self.draw(&parts, &draw)
    }

    /// Draws one triangle for a pixel shader, with a primitive shader that has the attribute ring in `s[8:11]`.
    pub fn triangle(&mut self, lines: &[&str], pixel: BoundProgram<'_>, mut draw: Draw) -> Result<(), DeviceError> {
        stages::enable(&mut draw.registers, self.target, HardwareStage::Ngg, VertexSource::Vertex);
        let shader = PrimitiveShader {
            shader: None,
            group: GroupLimits { vertices: 32, primitives: 32 },
            output_vertices: 32,
            splits_invocations: false,
            is_passthrough: true,
            is_ordered: false,
            is_tessellated: false,
            ends_with_instance: false,
        };
        shader.write(&mut draw.registers, self.target);
        let mut ring = self.ring(Ring::Attributes);
        ring[1] |= 16 << 16;
        let resources = ProgramResources { rsrc1: reg::VGPRS.put(3), rsrc2: reg::USER_SGPR.put(4), tmpring_size: 0 };
        let words = assemble(lines.iter().copied(), self.target);
        let program = Program::new(self.target, &words, resources, self.info.clone(), &mut self.device.memory)?;
        let vertex = BoundProgram { program: &program, user_sgprs: &Vec::from_iter(ring.into_iter().map(Some)) };
        driver::draw(self.device, &[(HardwareStage::Ngg, vertex), (HardwareStage::Ps, pixel)], &draw)
    }
}

//! Every layout of an image address. Each texel holds a code of its own place, so a result tells which one was read.

use crate::rig::Rig;
use crate::targets;
use gcnc_machine::target::{Capabilities, Target};
use gcnc_sim::descriptor::{BufferDescriptor, Compare, ImageDescriptor, ImageType, SamplerDescriptor, Wrap};
use gcnc_sim::format::{DataFormat, Format, NumberFormat};
use gcnc_sim::memory::bytes_of;

const LEVELS: u32 = 5;
/// Where the one live pixel samples. A pixel to the right or down is a quarter of the image further, which is level 2.
const PLACE: [f64; 3] = [0.53125, 0.40625, 0.71875];
const OFFSET: [i32; 3] = [1, -2, 3];
/// Layer 9 is face 3 of the second cube.
const LAYER: u32 = 9;

/// The part of a name that chooses the level; the bias, gradient and last argument that it takes; and the level.
type LevelMode = (&'static str, Option<f64>, Option<f64>, Option<f64>, u32);
const LEVEL_MODES: [LevelMode; 8] = [
    ("", None, None, None, 2),
    (".cl", None, None, Some(3.0), 3),
    (".b", Some(-1.0), None, None, 1),
    (".b.cl", Some(-2.0), None, Some(1.0), 1),
    (".l", None, None, Some(1.0), 1),
    (".lz", None, None, None, 0),
    (".d", None, Some(0.5), None, 3),
    (".d.cl", None, Some(0.0625), Some(1.0), 1),
];

fn code(level: u32, [x, y, z]: [u32; 3]) -> f32 {
    (x + 16 * y + 256 * z + 4096 * level) as f32
}

fn float(value: impl Into<f64>) -> String {
    format!("float {:?}", value.into())
}

/// A pixel shader under construction, which stores four words for each call.
struct Program {
    rig: Rig,
    image: ImageDescriptor,
    /// LLVM's name for the image's shape, and its number of axes.
    shape: (&'static str, usize),
    body: String,
    expected: Vec<(String, Vec<u32>)>,
}

impl Program {
    fn new(target: Target, kind: ImageType) -> Self {
        let is_flat_1d = target.has(Capabilities::IMAGE_1D_AS_2D);
        let (size, shape) = match kind {
            ImageType::D1 => ([16, 1, 1], if is_flat_1d { ("2d", 2) } else { ("1d", 1) }),
            ImageType::D1Array => ([16, 1, 12], if is_flat_1d { ("2darray", 2) } else { ("1darray", 1) }),
            ImageType::D2 => ([16, 16, 1], ("2d", 2)),
            ImageType::D2Array => ([16, 16, 12], ("2darray", 2)),
            ImageType::D3 => ([16; 3], ("3d", 3)),
            ImageType::Cube => ([16, 16, 12], ("cube", 2)),
            ImageType::D2Msaa | ImageType::D2MsaaArray => unreachable!("a multisampled image has no levels"),
        };
        let mut rig = Rig::new(target, 1);
        let mut image =
            ImageDescriptor::new(0, Format { data: DataFormat::D32, number: NumberFormat::Float }, kind, size, LEVELS);
        let texels = (0..LEVELS).flat_map(|level| {
            let [width, height, depth] = Self::size(&image, level);
            (0..width * height * depth)
                .map(move |at| code(level, [at % width, at / width % height, at / width / height]).to_bits())
        });
        image.address = rig.device.memory.map(bytes_of(&texels.collect::<Vec<_>>())).unwrap();
        let start = if kind == ImageType::Cube { 0.875 } else { -0.125 };
        let body = format!(
            "%across = fmul float %x, 0.25\n%down = fmul float %y, 0.25
            %s = fadd float %across, {:?}\n%t = fadd float %down, {:?}\n",
            start + PLACE[0],
            start + PLACE[1]
        );
        Self { rig, image, shape, body, expected: Vec::new() }
    }

    fn size(image: &ImageDescriptor, level: u32) -> [u32; 3] {
        let [width, height, depth] = image.size.map(|extent| (extent >> level).max(1));
        [width, height, if image.kind == ImageType::D3 { depth } else { image.size[2] }]
    }

    fn has_layers(&self) -> bool {
        self.image.size[2] == 12
    }

    /// The code of the texel that lies `shift` texels from the place.
    fn texel(&self, level: u32, shift: [f64; 3]) -> f32 {
        let size = Self::size(&self.image, level).map(f64::from);
        let [x, y, z] = [0, 1, 2].map(|axis| (PLACE[axis] * size[axis] + shift[axis]).rem_euclid(size[axis]) as u32);
        code(level, [x, y, if self.has_layers() { LAYER } else { z }])
    }

    fn coordinates(&self) -> Vec<String> {
        let layer = float(if self.image.kind == ImageType::Cube { 8 + 3 } else { LAYER });
        let place = ["float %s".to_owned(), "float %t".to_owned(), float(PLACE[2])];
        place.into_iter().take(self.shape.1).chain(self.has_layers().then_some(layer)).collect()
    }

    /// Integer coordinates, and the texel that they name.
    fn integer_coordinates(&self) -> (String, [u32; 3]) {
        let depth = if self.has_layers() { LAYER } else { 2 * u32::from(self.shape.1 == 3) };
        let at = [3, u32::from(self.image.size[1] > 1), depth];
        let given = at.into_iter().take(self.shape.1).chain(self.has_layers().then_some(LAYER));
        (given.map(|coordinate| format!("i32 {coordinate}")).collect::<Vec<_>>().join(", "), at)
    }

    fn call(&mut self, result: &str, name: &str, arguments: &str, expected: &[u32]) {
        let (index, shape) = (self.expected.len(), self.shape.0);
        let call = format!("call {result} @llvm.amdgcn.image.{name}.{shape}({arguments}, i32 0, i32 0)");
        self.body += &if result == "void" {
            format!("{call}\n")
        } else {
            let store = format!(
                "@llvm.amdgcn.raw.buffer.store({result} %r{index}, <4 x i32> %buffer, i32 {}, i32 0, i32 0)",
                16 * index
            );
            format!("%r{index} = {call}\ncall void {store}\n")
        };
        self.expected.push((call, expected.to_vec()));
    }

    fn sample(
        &mut self,
        is_gather: bool,
        compares: bool,
        has_offset: bool,
        (mode, bias, gradient, last, level): LevelMode,
    ) {
        let offset = OFFSET.map(|texels| if has_offset { f64::from(texels) } else { 0.0 });
        let corners: &[[f64; 2]] =
            if is_gather { &[[-0.5, 0.5], [0.5, 0.5], [0.5, -0.5], [-0.5, -0.5]] } else { &[[0.0; 2]] };
        let texels: Vec<f32> =
            corners.iter().map(|[x, y]| self.texel(level, [offset[0] + x, offset[1] + y, offset[2]])).collect();
        let mut arguments = vec!["i32 1".to_owned()];
        arguments.extend(
            has_offset.then(|| format!("i32 {}", OFFSET[0] & 63 | (OFFSET[1] & 63) << 8 | (OFFSET[2] & 63) << 16)),
        );
        arguments.extend(bias.map(float).into_iter().chain(compares.then(|| float(texels[0]))));
        // Only the change of s with y is not 0.
        let axes = self.shape.1;
        arguments.extend(
            gradient
                .iter()
                .flat_map(|&change| (0..2 * axes).map(move |at| float(if at == axes { change } else { 0.0 }))),
        );
        arguments.extend(self.coordinates().into_iter().chain(last.map(float)));
        let name = [
            if is_gather { "gather4" } else { "sample" },
            if compares { ".c" } else { "" },
            mode,
            if has_offset { ".o" } else { "" },
        ];
        let expected =
            texels.iter().map(|&texel| if compares { f32::from(texel == texels[0]) } else { texel }.to_bits());
        let arguments = arguments.join(", ") + ", <8 x i32> %image, <4 x i32> %sampler, i1 false";
        self.call(
            if is_gather { "<4 x float>" } else { "float" },
            &name.concat(),
            &arguments,
            &expected.collect::<Vec<_>>(),
        );
    }

    fn run(mut self) {
        let (target, bytes) = (self.rig.device.target, 16 * self.expected.len() as u32);
        let results = self.rig.device.memory.map_zeros(bytes.into()).unwrap();
        let sampler = SamplerDescriptor { wrap: [Wrap::Repeat; 3], compare: Compare::Equal, ..Default::default() };
        let descriptors =
            [&self.image.pack(target)[..], &sampler.pack(target), &BufferDescriptor::raw(target, results, bytes).0];
        self.rig.user_sgprs.copy_from_slice(&descriptors.concat());
        let export = "call void @llvm.amdgcn.exp(i32 9, i32 0, float poison, float poison, float poison, float poison, i1 true, i1 true)";
        self.rig.draw(&(self.body + export), 0);
        for (index, (call, expected)) in (0..).zip(self.expected) {
            assert_eq!(
                self.rig.words(results + 16 * index, expected.len()),
                expected,
                "{target} {:?}: {call}",
                self.image.kind
            );
        }
    }
}

fn programs() -> impl Iterator<Item = Program> {
    use ImageType::*;
    targets().into_iter().flat_map(|target| [D1, D1Array, D2, D2Array, D3, Cube].map(|kind| Program::new(target, kind)))
}

#[test]
fn samples_and_gathers_read_the_right_texels() {
    for mut program in programs() {
        let kind = program.image.kind;
        for (mode, choice) in LEVEL_MODES.into_iter().flat_map(|mode| (0..8).map(move |choice| (mode, choice))) {
            let [is_gather, compares, has_offset] = [1, 2, 4].map(|bit| choice & bit != 0);
            let can_gather = matches!(kind, ImageType::D2 | ImageType::D2Array | ImageType::Cube) && mode.2.is_none();
            if (can_gather || !is_gather) && !(has_offset && kind == ImageType::Cube) {
                program.sample(is_gather, compares, has_offset, mode);
            }
        }
        let arguments =
            format!("i32 3, {}, <8 x i32> %image, <4 x i32> %sampler, i1 false", program.coordinates().join(", "));
        program.call("<2 x float>", "getlod", &arguments, &[2f32.to_bits(); 2]);
        program.run();
    }
}

#[test]
fn loads_stores_atomics_and_sizes_reach_the_right_texels() {
    for mut program in programs() {
        let (at, texel) = program.integer_coordinates();
        let [first, second] = [0, 1].map(|level| code(level, texel).to_bits());
        let (one, image) = (1f32.to_bits(), "<8 x i32> %image");
        program.call("<2 x float>", "load", &format!("i32 9, {at}, {image}"), &[first, one]);
        program.call("float", "load.mip", &format!("i32 1, {at}, i32 1, {image}"), &[second]);
        program.call("float", "load.mip", &format!("i32 1, {at}, i32 3, {image}"), &[0]);
        program.call("void", "store.mip", &format!("float 1.0, i32 1, {at}, i32 1, {image}"), &[]);
        program.call("float", "load.mip", &format!("i32 1, {at}, i32 1, {image}"), &[one]);
        program.call("i32", "atomic.cmpswap", &format!("i32 7, i32 {first}, {at}, {image}"), &[first]);
        program.call("i32", "atomic.add", &format!("i32 5, {at}, {image}"), &[7]);
        program.call("i32", "atomic.swap", &format!("i32 0, {at}, {image}"), &[12]);
        program.call("<2 x float>", "getresinfo", &format!("i32 9, i32 2, {image}"), &[4, LEVELS]);
        program.run();
    }
}

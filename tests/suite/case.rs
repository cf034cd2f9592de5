//! Runs a job for every chip, in every ABI, and compares what it leaves with what a model in Rust expects.

use crate::shaders;
use gcnc::simulator::{self, Job};
use gcnc::{Abi, Options, Target, WaveSize};
use serde_json::{Value, json};
use std::cell::Cell;
use std::path::{Path, PathBuf};

/// One chip of each generation.
pub fn generations() -> [Target; 8] {
    ["gfx600", "gfx700", "gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1201"]
        .map(|name| name.parse().unwrap())
}

/// The ABIs of a chip. HSA runtimes start at gfx7.
pub fn abis(target: Target) -> impl Iterator<Item = Abi> {
    [Abi::Mesa3d, Abi::AmdPal].into_iter().chain((!target.name().starts_with("gfx6")).then_some(Abi::AmdHsa))
}

/// The default options, but that gcnc checks its own work.
pub fn verified(target: Target) -> Options {
    let mut options = Options::new(target);
    options.verify = true;
    options
}

/// Edge values, then fixed noise.
pub fn noise(count: usize) -> Vec<u32> {
    let edges = [0, 1, u32::MAX, u32::MAX, 1 << 31, 1 << 31, 1, 0, i32::MAX as u32, 2, 0xFFFF, 0x1_0000];
    let next = |&x: &u32| Some((x ^ x >> 15).wrapping_mul(0x2C1B_3C6D).wrapping_add(0x9E37_79B9));
    edges.into_iter().chain(std::iter::successors(Some(0xC0FF_EE11), next)).take(count).collect()
}

pub fn bits(floats: impl IntoIterator<Item = f32>) -> Vec<u32> {
    floats.into_iter().map(f32::to_bits).collect()
}

/// Little-endian words.
pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

/// The width and height of what a draw fills.
pub const FRAME: u32 = 8;

/// What a pixel holds until it is drawn.
pub const UNDRAWN: [f32; 4] = [-7.0; 4];

/// A job of one step, and the results that it must give.
#[must_use]
pub struct Case {
    shaders: Vec<&'static str>,
    kind: &'static str,
    step: Value,
    job: Value,
    expected: Vec<(String, Vec<u32>)>,
    tolerance: Option<f32>,
    needs_robust_access: bool,
    needs_64_lanes: bool,
}

impl Case {
    fn new(shaders: Vec<&'static str>, kind: &'static str, step: Value) -> Self {
        let job = json!({"version": 1});
        Self {
            shaders,
            kind,
            step,
            job,
            expected: Vec::new(),
            tolerance: None,
            needs_robust_access: false,
            needs_64_lanes: false,
        }
    }

    pub fn dispatch(shader: &'static str, groups: [u32; 3]) -> Self {
        Self::new(vec![shader], "dispatch", json!({"shader": shader, "groups": groups, "bindings": []}))
    }

    /// Draws one triangle. `model` gives the colour outputs of the pixel at x and y.
    pub fn draw<const N: usize>(
        vertex: &'static str,
        fragment: &'static str,
        model: impl Fn(u32, u32) -> [[f32; 4]; N],
    ) -> Self {
        let names: Vec<String> = (0..N).map(|location| format!("output {location}")).collect();
        let step = json!({"vertex": vertex, "fragment": fragment, "vertex_count": 3, "color": names, "bindings": []});
        let attachment = json!({"format": "r32g32b32a32_sfloat", "size": [FRAME, FRAME], "clear": UNDRAWN});
        names.iter().enumerate().fold(Self::new(vec![vertex, fragment], "draw", step), |case, (location, name)| {
            let pixels = (0..FRAME * FRAME).flat_map(|index| model(index % FRAME, index / FRAME)[location]);
            case.resource("images", name, attachment.clone()).expect(name, bits(pixels))
        })
    }

    /// Fills the frame with two triangles, so that some quads have helpers.
    pub fn draw_split<const N: usize>(fragment: &'static str, model: impl Fn(u32, u32) -> [[f32; 4]; N]) -> Self {
        Self::draw("split_screen.vert", fragment, model).with("vertex_count", 6.into())
    }

    /// Sets a key of the step.
    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.step[key] = value;
        self
    }

    /// Adds one of the job's `buffers`, `images` or `samplers`.
    pub fn resource(mut self, kind: &str, name: &str, description: Value) -> Self {
        self.job[kind][name] = description;
        self
    }

    /// Adds a binding. Unless it has a number, it gets the next.
    pub fn bind(mut self, mut binding: Value) -> Self {
        let bindings = self.step["bindings"].as_array_mut().unwrap();
        binding.as_object_mut().unwrap().entry("binding").or_insert(bindings.len().into());
        bindings.push(binding);
        self
    }

    pub fn expect(mut self, resource: &str, contents: impl IntoIterator<Item = u32>) -> Self {
        self.expected.push((resource.to_owned(), contents.into_iter().collect()));
        self
    }

    /// Binds a storage buffer that must go from one content to another.
    pub fn buffer(self, before: &[u32], after: impl IntoIterator<Item = u32>) -> Self {
        let name = format!("binding {}", self.step["bindings"].as_array().unwrap().len());
        self.resource("buffers", &name, json!({"u32": before}))
            .bind(json!({"storage_buffer": name}))
            .expect(&name, after)
    }

    /// Binds a storage buffer that must not change.
    pub fn input(self, contents: &[u32]) -> Self {
        self.buffer(contents, contents.to_vec())
    }

    /// Binds a storage buffer that starts as zeros.
    pub fn output(self, after: impl IntoIterator<Item = u32>) -> Self {
        let after: Vec<u32> = after.into_iter().collect();
        self.buffer(&vec![0; after.len()], after)
    }

    /// Lets results, as floats, be off by this much; those above 1 by this fraction.
    pub fn within(self, tolerance: f32) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    pub fn only_with_robust_access(self) -> Self {
        Self { needs_robust_access: true, ..self }
    }

    /// For a model that takes subgroups to have 64 lanes.
    pub fn only_in_waves_of_64(self) -> Self {
        Self { needs_64_lanes: true, ..self }
    }

    /// The job's JSON. It saves all that is expected.
    fn description(&self) -> Value {
        let (mut description, mut steps) = (self.job.clone(), vec![json!({self.kind: self.step})]);
        steps.extend(self.expected.iter().map(|(name, _)| json!({"save": {"resource": name, "as": name}})));
        description["steps"] = steps.into();
        description
    }

    #[track_caller]
    pub fn check(self) {
        if let Some(folder) = std::env::var_os("GCNC_JOBS") {
            self.write_job(folder.as_ref());
        }
        let job = Job::parse(self.description().to_string().as_bytes()).unwrap().strict();
        let job = self.shaders.iter().fold(job, |job, name| job.with_file(name, shaders::spirv(name)));
        for options in self.configurations() {
            let files = simulator::run(&job, &options).map(|outputs| outputs.files);
            let outcome = files.map_err(|error| error.to_string()).and_then(|files| {
                self.expected.iter().try_for_each(|(name, expected)| self.compare(name, &words(&files[name]), expected))
            });
            if let Err(message) = outcome {
                panic!("{message}\nwith {options:?}");
            }
        }
    }

    /// Writes the job and its shaders into `folder`. It is named for the test, and numbered within that.
    pub fn write_job(&self, folder: &Path) -> PathBuf {
        thread_local!(static WRITTEN: Cell<u32> = const { Cell::new(0) });
        let test = std::thread::current().name().unwrap().replace("::", "-");
        let path = folder.join(format!("{test}-{}.json", WRITTEN.replace(WRITTEN.get() + 1)));
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(&path, self.description().to_string()).unwrap();
        for shader in &self.shaders {
            std::fs::write(folder.join(shader), shaders::spirv(shader)).unwrap();
        }
        path
    }

    /// Every chip, and one of each generation in every ABI that can run the case. The other chips take the ABIs in turn.
    /// Robust access and the wave size alternate. Each generation also runs without the optional passes, and with few
    /// registers.
    fn configurations(&self) -> Vec<Options> {
        let suits_hsa = self.kind == "dispatch" && self.job.get("images").is_none();
        let mut all = Vec::new();
        let mut add = |target: Target, is_narrow: bool, change: &dyn Fn(&mut Options)| {
            let mut options = verified(target);
            let is_narrow = is_narrow && !self.needs_64_lanes && target.with_wave(WaveSize::Wave32).is_some();
            options.wave_size = Some(if is_narrow { WaveSize::Wave32 } else { WaveSize::Wave64 });
            change(&mut options);
            options.robust_buffer_access |= self.needs_robust_access;
            all.push(options);
        };
        for (row, target) in Target::all().enumerate() {
            let abis: Vec<Abi> = abis(target).filter(|&abi| suits_hsa || abi != Abi::AmdHsa).collect();
            for (column, &abi) in abis.iter().enumerate() {
                if generations().contains(&target) || column == row % abis.len() {
                    let is_robust = (row / 2 + column) % 2 == 1;
                    let is_narrow = (row + column + row / 4) % 2 == 1;
                    add(target, is_narrow, &|options| (options.abi, options.robust_buffer_access) = (abi, is_robust));
                }
            }
        }
        for (row, target) in generations().into_iter().enumerate() {
            add(target, row % 2 == 1, &|options| options.optimize = false);
            add(target, row % 2 == 0, &|options| options.tiny_register_budget = true);
        }
        all
    }

    fn compare(&self, name: &str, found: &[u32], expected: &[u32]) -> Result<(), String> {
        assert_eq!(found.len(), expected.len(), "the size of {name}");
        let is_near = |found: f32, expected: f32| {
            self.tolerance.is_some_and(|tolerance| (found - expected).abs() <= tolerance * expected.abs().max(1.0))
        };
        for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
            let (found_float, expected_float) = (f32::from_bits(found), f32::from_bits(expected));
            if found != expected && !is_near(found_float, expected_float) {
                return Err(format!(
                    "word {index} of {name} is {found:#x} ({found_float:?}), not {expected:#x} ({expected_float:?})"
                ));
            }
        }
        Ok(())
    }
}

/// Two waves, in which lane `id` reads a pair of [`pair`] and writes what `model` gives for them.
pub fn per_lane<const N: usize>(shader: &'static str, model: impl Fn(u32, u32, u32) -> [u32; N]) -> Case {
    let outputs = (0..128).flat_map(|id| model(id, pair(id)[0], pair(id)[1]));
    Case::dispatch(shader, [2, 1, 1]).input(&noise(256)).output(outputs)
}

/// The input of a lane of [`per_lane`].
pub fn pair(id: u32) -> [u32; 2] {
    *noise(2 * id as usize + 2).last_chunk().unwrap()
}

#[test]
#[should_panic(expected = "word 0 of binding 1 is 0x0")]
fn a_wrong_result_fails_a_case() {
    per_lane("collatz.comp", |_, _, _| [1, 1]).check();
}

//! Builds a shader without SPIR-V.
//!
//! A [`Builder`] takes typed scalars, vectors and matrices, variables and structured control flow, and makes a
//! [`Module`] that compiles like any other [`Source`](crate::Source). It folds constants and merges equal values as it
//! goes, so a front end need not.
//!
//! ```
//! use gcnc::builder::{Builder, Interpolation, Op, Output, Type};
//!
//! let mut b = Builder::fragment();
//! let color = b.varying(0, Type::VEC4, Interpolation::Perspective)?;
//! let half = b.f32(0.5);
//! let dimmed = b.apply(Op::Mul, &[color, half])?;
//! b.output(Output::Location(0), dimmed)?;
//!
//! let shader = gcnc::compile(&b.finish()?, &gcnc::Options::new("gfx900".parse()?))?;
//! assert_eq!(shader.info().pixel.as_ref().map(|pixel| pixel.interpolants.len()), Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A call that is misused returns an error and changes nothing, so building can go on. The message starts with the
//! place from [`Builder::set_location`]. Only an error of the kind [`ErrorKind::Limit`] may spoil the whole shader, and
//! then [`Builder::finish`] returns it too.
//!
//! A value, a variable, an array or a memory can be used until the `if` side, block or loop in which it was made ends.
//! Constants can be used anywhere. There are no functions: build the body at each call, in a block that a return leaves.

mod control;
mod geometry;
mod images;
mod interface;
mod kernel;
mod memory;
mod operations;
mod regions;
mod tessellation;
mod types;
mod variables;
mod vectors;

pub use control::Label;
pub use gcnc_ir::{InputPrimitive, OutputPrimitive, Spacing, TessDomain, Winding};
pub use images::{Image, Sampler, Sampling, Shape};
pub use interface::{Builtin, Interpolation, Output};
pub use memory::{Atomic, Memory, Slot};
pub use operations::Op;
pub use types::{Scalar, Type};
pub use variables::{Array, Variable};

use crate::{Error, ErrorKind, FloatMode};
use gcnc_ir::{self as ir, BuildError, expand::Components};
use regions::Regions;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns an error of misuse unless the condition holds. The rest are the arguments of `format!`.
macro_rules! require {
    ($builder:expr, $condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($builder.misuse(format_args!($($message)*)));
        }
    };
}
use require;

/// A finished shader, which can be compiled for any target. It displays as IR text.
#[derive(Clone, Debug)]
pub struct Module(pub(crate) ir::Module);

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&ir::text::print(&self.0))
    }
}

/// The builder and the region that something belongs to.
#[derive(Clone, Copy, Debug)]
struct Owner {
    builder: u32,
    region: usize,
}

/// A scalar, a vector or a matrix that has been computed. It never changes; a [`Variable`] does.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    owner: Owner,
    ty: Type,
    /// Where its components start in [`Builder::components`].
    first: usize,
}

impl Value {
    /// Its type.
    pub fn ty(self) -> Type {
        self.ty
    }
}

const LOCATIONS: usize = 32;

#[derive(Default)]
struct UsedInterface {
    /// The type of each output that has been set.
    output_types: BTreeMap<ir::IoSlot, Type>,
    /// Outputs are variables until the shader's end, or until a vertex is emitted.
    output_words: BTreeMap<ir::IoSlot, ir::Variable>,
    /// A geometry shader's outputs are of stream 0 unless they are listed here.
    streams: BTreeMap<ir::IoSlot, u8>,
    has_emitted: bool,
    /// For each input that has been read: the hardware fetches or interpolates a location in only one way.
    inputs: [Option<(Scalar, bool)>; LOCATIONS],
}

/// The set, the binding, the kind and the count.
type ResourceKey = (u32, u32, u8, u32);

/// Builds one shader. See [the module's description](self).
pub struct Builder {
    /// Tells its handles from those of other builders.
    id: u32,
    inner: Box<ir::Builder>,
    module: ir::Module,
    entry: String,
    components: Vec<ir::Value>,
    regions: Regions,
    interface: UsedInterface,
    resources: BTreeMap<ResourceKey, ir::ResourceId>,
    files: BTreeMap<String, u32>,
    location: Option<ir::Location>,
    /// Whether the float mode can still change.
    is_fresh: bool,
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("stage", &self.module.stage).finish_non_exhaustive()
    }
}

impl Builder {
    /// Starts a vertex shader.
    pub fn vertex() -> Self {
        Self::new(ir::Module { stage: ir::Stage::Vertex, ..Default::default() })
    }

    /// Starts a fragment shader.
    pub fn fragment() -> Self {
        Self::new(ir::Module { stage: ir::Stage::Fragment, ..Default::default() })
    }

    /// Starts a compute shader whose work groups have this size, of 1 to 1,024 invocations.
    pub fn compute(workgroup_size: [u32; 3]) -> Result<Self> {
        let builder = Self::new(ir::Module { stage: ir::Stage::Compute, workgroup_size, ..Default::default() });
        require!(builder, !workgroup_size.contains(&0), "the work group is empty");
        let invocations = workgroup_size.iter().fold(1u64, |all, &extent| all.saturating_mul(extent.into()));
        builder.check_limit(
            invocations,
            gcnc_spirv::limits::MAX_WORKGROUP_INVOCATIONS,
            "invocations in a work group",
        )?;
        Ok(builder)
    }

    /// Starts a shader, unless what it declares is out of range.
    fn declared(module: ir::Module) -> Result<Self> {
        match module.problem_of_declarations() {
            Some(problem) => Err(Error::new(ErrorKind::Invalid, problem)),
            None => Ok(Self::new(module)),
        }
    }

    fn new(module: ir::Module) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        let mut inner = Box::<ir::Builder>::default();
        inner.start(ir::Function::default(), module.float_controls);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            regions: Regions::new(&mut inner),
            inner,
            module,
            entry: "main".to_owned(),
            components: Vec::new(),
            interface: Default::default(),
            resources: BTreeMap::new(),
            files: BTreeMap::new(),
            location: None,
            is_fresh: true,
        }
    }

    /// Says how floats are computed. Folding depends on that, so this must be the first call, and
    /// [`Options::float_mode`](crate::Options::float_mode) cannot overrule it later.
    pub fn set_float_mode(&mut self, mode: FloatMode) -> Result<()> {
        require!(self, self.is_fresh && self.location.is_none(), "the float mode must be set before all else");
        self.module.float_controls = mode.applied_to(ir::FloatControls::empty());
        self.inner.start(ir::Function::default(), self.module.float_controls);
        self.regions = Regions::new(&mut self.inner);
        Ok(())
    }

    /// Says whether the arithmetic that follows must be computed as written, as with GLSL's `precise`.
    pub fn set_precise(&mut self, precise: bool) {
        self.is_fresh = false;
        self.inner.set_precise(precise);
    }

    /// Says where in the source the calls that follow come from, for error messages and for
    /// [`Options::debug_info`](crate::Options::debug_info). Lines and columns count from 1; column 0 is unknown.
    pub fn set_location(&mut self, file: &str, line: u32, column: u32) {
        let file = self.files.get(file).copied().unwrap_or_else(|| {
            let number = self.module.files.len() as u32;
            self.module.files.push(file.to_owned());
            self.files.insert(file.to_owned(), number);
            number
        });
        let location = *self.location.insert(ir::Location { file, line, column });
        self.inner.set_location(self.module.add_location(location));
    }

    /// Names a value in the IR text. A constant, or a value that has a name already, stays as it is.
    pub fn set_name(&mut self, value: Value, name: &str) -> Result<()> {
        for component in self.parts(value)? {
            self.inner.set_name(component, name);
        }
        self.check()
    }

    /// Ends the shader. Each `if`, block and loop must have been ended.
    pub fn finish(mut self) -> Result<Module> {
        self.end_body()?;
        self.write_outputs();
        self.inner.instruction(ir::Op::Return, ir::Type::VOID, &[]);
        let mut function = self.inner.finish().map_err(Error::of_rebuilding)?;
        function.name = self.entry;
        function.parameters.extend(self.module.parameters.iter().map(|parameter| parameter.ty));
        gcnc_opt::DeadCode::default().run(&mut function);
        self.module.functions.push(function);
        Ok(Module(self.module))
    }

    /// An `f32` constant.
    pub fn f32(&mut self, number: f32) -> Value {
        self.constant(Scalar::F32, number.to_bits().into())
    }

    /// An `i32` constant.
    pub fn i32(&mut self, number: i32) -> Value {
        self.constant(Scalar::I32, number.cast_unsigned().into())
    }

    /// A `u32` constant.
    pub fn u32(&mut self, number: u32) -> Value {
        self.constant(Scalar::U32, number.into())
    }

    /// A `bool` constant.
    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Scalar::Bool, truth.into())
    }

    /// The constant of any scalar type that has the low bits of `bits`.
    pub fn constant(&mut self, scalar: Scalar, bits: u64) -> Value {
        let constant = self.inner.constant(scalar.stored(), bits);
        let value = self.store_components(scalar.into(), &[constant]);
        Value { owner: Owner { region: 0, ..value.owner }, ..value }
    }

    fn store_components(&mut self, ty: Type, components: &[ir::Value]) -> Value {
        let first = self.components.len();
        self.components.extend_from_slice(components);
        Value { owner: self.here(), ty, first }
    }

    /// The value with these components, unless making them went past a limit.
    fn value(&mut self, ty: Type, components: &[ir::Value]) -> Result<Value> {
        self.check().map(|()| self.store_components(ty, components))
    }

    fn here(&mut self) -> Owner {
        self.is_fresh = false;
        Owner { builder: self.id, region: self.regions.current() }
    }

    fn check_owner(&self, owner: Owner, what: &str) -> Result<()> {
        self.check()?;
        require!(self, owner.builder == self.id, "{what} belongs to another builder");
        require!(
            self,
            self.regions.is_open(owner.region),
            "{what} is used after its `if` side, block or loop has ended"
        );
        Ok(())
    }

    fn parts(&self, value: Value) -> Result<Components> {
        self.check_owner(value.owner, "a value")?;
        let components = self.components.get(value.first..value.first + value.ty.components());
        components.map(Components::from_slice).ok_or_else(|| self.misuse(format_args!("a value is unknown")))
    }

    /// The components of `value`, which must have the type `ty` to serve as `role`.
    fn typed_parts(&self, value: Value, ty: Type, role: &str) -> Result<Components> {
        require!(self, value.ty == ty, "{role} must be {ty}, not {}", value.ty);
        self.parts(value)
    }

    /// The components of `count` 32-bit integers of either sign.
    fn integers(&self, value: Value, count: u8, role: &str) -> Result<Components> {
        let scalar = if value.ty.scalar() == Scalar::U32 { Scalar::U32 } else { Scalar::I32 };
        self.typed_parts(value, Type::of(scalar, count), role)
    }

    fn require_stage(&self, stage: ir::Stage, what: impl fmt::Display) -> Result<()> {
        let name = stage.name();
        require!(self, self.module.stage == stage, "only a {name} shader has {what}");
        self.check()
    }

    /// Calls are checked before they reach the inner builder, so that can fail only at a limit.
    fn check(&self) -> Result<()> {
        match self.inner.error() {
            None => Ok(()),
            Some(error @ BuildError::Limit(..)) => Err(self.error(ErrorKind::Limit, format_args!("{error}"))),
            Some(error) => Err(Error::internal(error)),
        }
    }

    fn check_limit(&self, needed: u64, limit: usize, what: &str) -> Result<()> {
        if needed <= limit as u64 {
            return Ok(());
        }
        Err(self.error(ErrorKind::Limit, format_args!("{needed} {what} are past the limit of {limit}")))
    }

    #[cold]
    fn misuse(&self, problem: fmt::Arguments<'_>) -> Error {
        self.error(ErrorKind::Invalid, problem)
    }

    fn error(&self, kind: ErrorKind, problem: fmt::Arguments<'_>) -> Error {
        let Some(ir::Location { file, line, column }) = self.location else { return Error::new(kind, problem) };
        let column = if column == 0 { String::new() } else { format!(":{column}") };
        Error::new(kind, format_args!("{}:{line}{column}: {problem}", self.module.files[file as usize]))
    }
}

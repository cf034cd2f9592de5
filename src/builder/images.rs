//! Images and samplers.

use super::{Builder, Owner, Result, Scalar, Slot, Type, Value, require};
use gcnc_ir::expand::Components;
use gcnc_ir::{self as ir, Dim, ResourceKind, Texture, TextureFlags, TextureMode, TextureOperands};

/// The shape of an image. The coordinates of an array have the layer last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// A row.
    D1,
    /// A rectangle.
    D2,
    /// A box.
    D3,
    /// Six faces, sampled by a direction.
    Cube,
    /// Layers of rows.
    D1Array,
    /// Layers of rectangles.
    D2Array,
    /// Layers of cubes.
    CubeArray,
}

/// A sampled image or a storage image.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    owner: Owner,
    handle: ir::Value,
    texel: Scalar,
    dim: Dim,
    flags: TextureFlags,
}

impl Image {
    fn axes(self) -> u8 {
        self.operation(TextureMode::Size).axes() as u8
    }

    fn layers(self) -> u8 {
        self.flags.contains(TextureFlags::ARRAYED).into()
    }

    fn is_storage(self) -> bool {
        self.flags.contains(TextureFlags::STORAGE)
    }

    fn operation(self, mode: TextureMode) -> Texture {
        Texture { mode, dim: self.dim, flags: self.flags }
    }
}

/// A sampler.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    owner: Owner,
    handle: ir::Value,
}

/// How [`Builder::sample`] chooses its texels.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    method: Method,
    reference: Option<Value>,
    offset: Option<Value>,
}

#[derive(Clone, Copy, Debug)]
enum Method {
    Implicit,
    Bias(Value),
    Level(Value),
    Gradients([Value; 2]),
    Gather(u8),
}

impl Sampling {
    fn by(method: Method) -> Self {
        Self { method, reference: None, offset: None }
    }

    /// At the level that follows from the coordinates of the pixels around. Only in a fragment shader.
    pub fn implicit() -> Self {
        Self::by(Method::Implicit)
    }

    /// As [`Self::implicit`], with an `f32` added to the level.
    pub fn bias(bias: Value) -> Self {
        Self::by(Method::Bias(bias))
    }

    /// At this level, an `f32`.
    pub fn level(level: Value) -> Self {
        Self::by(Method::Level(level))
    }

    /// At the level that follows from these changes of the coordinates, without the layer.
    pub fn gradients(along_x: Value, along_y: Value) -> Self {
        Self::by(Method::Gradients([along_x, along_y]))
    }

    /// One channel of each of the four texels of level 0 that a linear filter would take. Only for rectangles and cubes.
    pub fn gather(channel: u8) -> Self {
        Self::by(Method::Gather(channel))
    }

    /// Compares each texel with an `f32`, as the sampler says. The result is one `f32`, or four for a gather.
    #[must_use]
    pub fn compare(self, reference: Value) -> Self {
        Self { reference: Some(reference), ..self }
    }

    /// Moves by whole texels: an integer from -32 to 31 for each axis. Not for cubes.
    #[must_use]
    pub fn offset(self, texels: Value) -> Self {
        Self { offset: Some(texels), ..self }
    }
}

impl Builder {
    /// An image that is sampled or fetched, and whose texels are four `f32`, `i32` or `u32`.
    pub fn sampled_image(&mut self, slot: Slot, shape: Shape, texel: Scalar) -> Result<Image> {
        self.image(slot, shape, texel, ResourceKind::SampledImage)
    }

    /// An image that is read and written texel by texel. For a cube, use an array of rectangles.
    pub fn storage_image(&mut self, slot: Slot, shape: Shape, texel: Scalar) -> Result<Image> {
        require!(self, !matches!(shape, Shape::Cube | Shape::CubeArray), "a storage image cannot be a cube");
        self.image(slot, shape, texel, ResourceKind::StorageImage)
    }

    fn image(&mut self, slot: Slot, shape: Shape, texel: Scalar, kind: ResourceKind) -> Result<Image> {
        require!(self, texel.bits() == 32, "a texel is made of f32, i32 or u32, not {texel}");
        let dim = match shape {
            Shape::D1 | Shape::D1Array => Dim::D1,
            Shape::D2 | Shape::D2Array => Dim::D2,
            Shape::D3 => Dim::D3,
            Shape::Cube | Shape::CubeArray => Dim::Cube,
        };
        let mut flags = TextureFlags::empty();
        flags.set(TextureFlags::ARRAYED, matches!(shape, Shape::D1Array | Shape::D2Array | Shape::CubeArray));
        flags.set(TextureFlags::INTEGER, texel.is_integer());
        flags.set(TextureFlags::STORAGE, kind == ResourceKind::StorageImage);
        Ok(Image { handle: self.descriptor(slot, kind)?, owner: self.here(), texel, dim, flags })
    }

    /// A sampler. In the slot of a sampled image, the two are a combined image and sampler.
    pub fn sampler(&mut self, slot: Slot) -> Result<Sampler> {
        Ok(Sampler { handle: self.descriptor(slot, ResourceKind::Sampler)?, owner: self.here() })
    }

    /// Samples an image at `f32` coordinates, and gives four channels.
    pub fn sample(&mut self, image: Image, sampler: Sampler, coordinates: Value, how: Sampling) -> Result<Value> {
        let mut operands = self.image_operands(image)?;
        self.check_owner(sampler.owner, "a sampler")?;
        require!(self, !image.is_storage(), "a storage image cannot be sampled");
        let floats = |value, count, role| self.typed_parts(value, Type::of(Scalar::F32, count), role);
        operands.sampler = Some(sampler.handle);
        operands.coordinates.extend(floats(coordinates, image.axes() + image.layers(), "the coordinates")?);
        let mut texture = image.operation(match how.method {
            Method::Implicit => TextureMode::Plain,
            Method::Bias(bias) => {
                operands.level = floats(bias, 1, "a bias")?.pop();
                TextureMode::Bias
            }
            Method::Level(level) => {
                operands.level = floats(level, 1, "a level")?.pop();
                TextureMode::Lod
            }
            Method::Gradients(gradients) => {
                for gradient in gradients {
                    operands.gradients.extend(floats(gradient, image.axes(), "a gradient")?);
                }
                TextureMode::Gradients
            }
            Method::Gather(channel) => {
                require!(self, channel < 4, "a texel has no channel {channel}");
                require!(self, matches!(image.dim, Dim::D2 | Dim::Cube), "only rectangles and cubes can be gathered");
                TextureMode::Gather(if how.reference.is_some() { 0 } else { channel })
            }
        });
        if texture.has_implicit_derivatives() {
            self.require_stage(ir::Stage::Fragment, "an implicit level of detail")?;
        }
        if let Some(reference) = how.reference {
            require!(self, image.texel == Scalar::F32 && image.dim != Dim::D3, "this image cannot hold depths");
            operands.reference = floats(reference, 1, "a reference")?.pop();
            texture.flags |= TextureFlags::REFERENCE;
        }
        if let Some(offset) = how.offset {
            require!(self, image.dim != Dim::Cube, "a cube takes no offset");
            operands.offset.extend(self.integers(offset, image.axes(), "the offset")?);
            texture.flags |= TextureFlags::OFFSET;
        }
        let is_one_depth = how.reference.is_some() && !matches!(how.method, Method::Gather(_));
        self.ask(texture, &operands, Type::of(image.texel, if is_one_depth { 1 } else { 4 }))
    }

    /// The four channels of the texel at integer coordinates. A sampled image takes an integer level, or else 0.
    pub fn load_texel(&mut self, image: Image, coordinates: Value, level: Option<Value>) -> Result<Value> {
        require!(self, image.dim != Dim::Cube, "a cube can only be sampled");
        let mut operands = self.texel_operands(image, coordinates)?;
        let mode = if image.is_storage() {
            require!(self, level.is_none(), "a storage image has only one level");
            TextureMode::Load
        } else {
            operands.level = Some(self.level_number(level)?);
            TextureMode::Fetch
        };
        self.ask(image.operation(mode), &operands, Type::of(image.texel, 4))
    }

    /// Writes four channels to the texel of a storage image at integer coordinates.
    pub fn store_texel(&mut self, image: Image, coordinates: Value, texel: Value) -> Result<()> {
        require!(self, image.is_storage(), "a sampled image cannot be written");
        let mut operands = self.texel_operands(image, coordinates)?;
        let channels = self.typed_parts(texel, Type::of(image.texel, 4), "the texel")?;
        operands.data.extend(channels.into_iter().map(|channel| self.inner.bitcast(ir::Type::I32, channel)));
        let store = ir::Op::Texture(image.operation(TextureMode::Store));
        self.inner.instruction(store, ir::Type::VOID, &operands.to_list());
        self.check()
    }

    /// The extent along each axis (two for a cube) and then the number of layers, as `u32`. The level is as for
    /// [`Self::load_texel`].
    pub fn image_size(&mut self, image: Image, level: Option<Value>) -> Result<Value> {
        require!(self, level.is_none() || !image.is_storage(), "a storage image has only one level");
        let mut operands = self.image_operands(image)?;
        operands.level = Some(self.level_number(level)?);
        let extents = if image.dim == Dim::Cube { 2 } else { image.axes() };
        self.ask(image.operation(TextureMode::Size), &operands, Type::of(Scalar::U32, extents + image.layers()))
    }

    fn image_operands(&self, image: Image) -> Result<TextureOperands> {
        self.check_owner(image.owner, "an image")?;
        Ok(TextureOperands { image: image.handle, ..Default::default() })
    }

    fn texel_operands(&self, image: Image, coordinates: Value) -> Result<TextureOperands> {
        let mut operands = self.image_operands(image)?;
        operands.coordinates.extend(self.integers(coordinates, image.axes() + image.layers(), "the coordinates")?);
        Ok(operands)
    }

    fn level_number(&mut self, level: Option<Value>) -> Result<ir::Value> {
        match level {
            Some(level) => Ok(self.integers(level, 1, "a level")?[0]),
            None => Ok(self.inner.i32(0)),
        }
    }

    fn ask(&mut self, texture: Texture, operands: &TextureOperands, ty: Type) -> Result<Value> {
        let tuple = self.inner.instruction(ir::Op::Texture(texture), ir::Type::TUPLE, &operands.to_list());
        let word = |position| self.inner.instruction(ir::Op::Extract(position), ty.scalar().stored(), &[tuple]);
        let components: Components = (0..ty.rows()).map(word).collect();
        self.value(ty, &components)
    }
}

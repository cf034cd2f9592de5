//! Types.

mod table;

pub use table::{
    AddressSpace, Decorations, Dim, ImageType, MAX_CYCLE_DEPTH, Member, Qualifiers, Routing, TypeKind, TypeTable,
};

use gcnc_entity::entity;

entity! {
    /// An interned type. Those that stored values can have are the same in every module.
    pub struct Type
}

impl Type {
    /// No value.
    pub const VOID: Self = Self(0);
    /// True or false.
    pub const BOOL: Self = Self(1);
    /// An 8-bit integer. Integers have no sign; operations do.
    pub const I8: Self = Self(2);
    /// A 16-bit integer.
    pub const I16: Self = Self(3);
    /// A 32-bit integer.
    pub const I32: Self = Self(4);
    /// A 64-bit integer, or an address in device memory.
    pub const I64: Self = Self(5);
    /// A half float.
    pub const F16: Self = Self(6);
    /// A float.
    pub const F32: Self = Self(7);
    /// A double.
    pub const F64: Self = Self(8);
    /// The handle of a uniform, storage or texel buffer.
    pub const BUFFER: Self = Self(9);
    /// The handle of an image.
    pub const IMAGE: Self = Self(10);
    /// The handle of a sampler.
    pub const SAMPLER: Self = Self(11);
    /// A pointer to the start of the work group's shared memory.
    pub const SHARED: Self = Self(12);
    /// A pointer to memory that never changes: the push constants, or after the `abi` step any table of the driver's.
    pub const CONSTANT_MEMORY: Self = Self(13);
    /// A pointer to a private array.
    pub const ARRAY: Self = Self(14);
    /// Four 32-bit words, as a texture operation gives them.
    pub const TUPLE: Self = Self(15);

    /// How many types every module has.
    pub const FIXED: usize = 16;

    /// Whether this is an integer of any width.
    #[inline]
    pub fn is_int(self) -> bool {
        (Self::I8.0..=Self::I64.0).contains(&self.0)
    }

    /// Whether this is a float of any width.
    #[inline]
    pub fn is_float(self) -> bool {
        (Self::F16.0..=Self::F64.0).contains(&self.0)
    }

    /// Whether this is an integer or a float.
    #[inline]
    pub fn is_number(self) -> bool {
        (Self::I8.0..=Self::F64.0).contains(&self.0)
    }

    /// Whether this is the handle of a buffer, an image or a sampler.
    #[inline]
    pub fn is_handle(self) -> bool {
        (Self::BUFFER.0..=Self::SAMPLER.0).contains(&self.0)
    }

    /// Whether a variable, a phi or a select can hold this.
    #[inline]
    pub fn is_scalar(self) -> bool {
        (Self::BOOL.0..=Self::SAMPLER.0).contains(&self.0)
    }

    /// Whether an array can hold this.
    #[inline]
    pub fn is_element(self) -> bool {
        (Self::BOOL.0..=Self::F64.0).contains(&self.0)
    }

    /// How many words of an array one element of this type takes.
    #[inline]
    pub fn words(self) -> u32 {
        self.bits().div_ceil(32)
    }

    /// The width of a bool, a number or a handle; 0 for other types.
    #[inline]
    pub fn bits(self) -> u32 {
        const BITS: [u8; 12] = [0, 1, 8, 16, 32, 64, 16, 32, 64, 64, 64, 64];
        BITS.get(self.index()).map_or(0, |&bits| bits.into())
    }

    /// A one in each of [`Self::bits`].
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    /// The integer type of this width.
    pub fn int(bits: u32) -> Option<Self> {
        [Self::I32, Self::I64, Self::I16, Self::I8].into_iter().find(|ty| ty.bits() == bits)
    }

    /// The float type of this width.
    pub fn float(bits: u32) -> Option<Self> {
        [Self::F32, Self::F64, Self::F16].into_iter().find(|ty| ty.bits() == bits)
    }

    /// The name of a type that every module has.
    pub fn fixed_name(self) -> Option<&'static str> {
        const NAMES: [&str; Type::FIXED] = [
            "void",
            "bool",
            "i8",
            "i16",
            "i32",
            "i64",
            "f16",
            "f32",
            "f64",
            "buffer",
            "image",
            "sampler",
            "shared",
            "constant_memory",
            "array",
            "tuple",
        ];
        NAMES.get(self.index()).copied()
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.fixed_name() {
            Some(name) => f.write_str(name),
            None => write!(f, "type{}", self.0),
        }
    }
}

//! The formats within a code object, shared by its writer and its readers. The feature `load` adds the reader.

pub mod hsa;
#[cfg(feature = "load")]
mod lines;
#[cfg(feature = "load")]
mod load;
pub mod pal;
pub mod registers;

#[cfg(feature = "load")]
pub use {
    lines::{LineTable, SourceLine},
    load::{CodeObject, Function, Kernel, LoadError, Relocation, Segment},
};

/// The section that holds [`ShaderInfo`](crate::info::ShaderInfo).
pub const INFO_SECTION: &str = ".gcnc.info";
/// The section that holds the registers for Mesa.
pub const CONFIG_SECTION: &str = ".AMDGPU.config";
/// The owner of the MessagePack note.
pub const NOTE_OWNER: &str = "AMDGPU";
/// The type of the MessagePack note.
pub const NT_AMDGPU_METADATA: u32 = 32;
/// The relocation of a 64-bit address.
pub const R_AMDGPU_ABS64: u32 = 3;
/// The relocation of a 32-bit address or section offset.
pub const R_AMDGPU_ABS32: u32 = 6;

#[doc(hidden)]
impl crate::info::Abi {
    /// Its `EI_OSABI`.
    pub fn os_abi(self) -> u8 {
        match self {
            Self::AmdHsa => 64,
            Self::AmdPal => 65,
            Self::Mesa3d => 66,
        }
    }

    /// LLVM's target triple for it.
    pub fn triple(self) -> &'static str {
        match self {
            Self::AmdHsa => "amdgcn-amd-amdhsa",
            Self::AmdPal => "amdgcn-amd-amdpal",
            Self::Mesa3d => "amdgcn-mesa-mesa3d",
        }
    }
}

//! The formats within a code object, shared by its writer and its readers. The feature `load` adds the reader.

#[cfg(feature = "load")]
mod elf;
pub mod hsa;
#[cfg(feature = "load")]
mod lines;
#[cfg(feature = "load")]
mod load;
pub mod pal;
pub mod pipeline;
pub mod registers;
pub mod stages;
#[cfg(feature = "load")]
mod waves;

#[cfg(feature = "load")]
pub use {
    elf::{LoadError, Relocation},
    lines::{LineTable, SourceLine},
    load::{CodeObject, FunctionSymbol, Kernel, Segment},
};

use crate::info::Abi;
use crate::target::{Capabilities, Target};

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

/// The bit of `e_flags` that says that the code may run with xnack on.
const XNACK_ANY: u32 = 0x100;

#[doc(hidden)]
impl Abi {
    /// The `e_flags` of our objects: xnack either way where the chip has it on, else off; and ECC either way.
    pub fn e_flags(self, target: Target) -> u32 {
        // HSA objects have two bits for each setting, and the others one.
        let (xnack_off, ecc_any) = if self == Self::AmdHsa { (0x200, 0x400) } else { (0, 0x200) };
        let xnack = if target.has(Capabilities::XNACK_ON) { XNACK_ANY } else { xnack_off };
        let flag = |capability, bits| if target.has(capability) { bits } else { 0 };
        u32::from(target.elf_machine) | flag(Capabilities::XNACK, xnack) | flag(Capabilities::SRAMECC, ecc_any)
    }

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

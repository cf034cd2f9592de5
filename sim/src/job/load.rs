//! Loads one of our own objects for a dispatch or a draw.

use super::pal::UserDataMap;
use super::parts::{self, Joined};
use super::{JobError, invalid};
use crate::device::Device;
use crate::driver::{Program, kernel_resources, stage_resources};
use crate::registers::draw;
use crate::registers::program::ProgramRegisters;
use gcnc_machine::info::{Abi, PsInputs, ShaderInfo};
use gcnc_machine::object::CodeObject;
use gcnc_machine::object::registers::{SPI_PS_INPUT_ADDR, SPI_PS_INPUT_ENA};
use std::collections::BTreeSet;
use std::rc::Rc;

/// More user SGPRs, attributes, parameters or colours than any chip has.
const MAX_LIST_ENTRIES: usize = 64;

pub(super) struct Loaded {
    pub program: Program,
    pub info: ShaderInfo,
    pub spi_ps_input_addr: PsInputs,
    pub spi_ps_input_ena: PsInputs,
    /// How many bytes of arguments an HSA runtime maps, unless the object needs room after them.
    pub kernarg_bytes: Option<u32>,
    /// Where its first part goes on to, if it has two.
    pub next_part: Option<u64>,
    /// Present if PAL fills the user SGPRs.
    pub pal: Option<UserDataMap>,
    /// If it is part of a pipeline for PAL, all that the note sets but for user data. PAL derives none of it by itself.
    pub pipeline_registers: Option<Rc<[(u32, u32)]>>,
}

/// Reads an object, which must be for the device's chip.
pub(super) fn parse<'a>(bytes: &'a [u8], device: &Device<'_>) -> Result<CodeObject<'a>, JobError> {
    let object = CodeObject::parse(bytes).map_err(|error| invalid!("{error}"))?;
    if object.target.name() != device.target.name() {
        return Err(invalid!("the object is for {}, not for {}", object.target, device.target));
    }
    Ok(object)
}

/// Refuses lists that no compiler wrote, since each step searches one of them for the entries of another.
fn check_lists(info: &ShaderInfo) -> Result<(), JobError> {
    let vertex = info.vertex.iter().flat_map(|vertex| [vertex.attributes.len(), vertex.parameters.len()]);
    let pixel = info.pixel.iter().flat_map(|pixel| [pixel.interpolants.len(), pixel.colors.len()]);
    if vertex
        .chain(pixel)
        .chain([info.user_sgprs.len(), info.varying_names.len()])
        .any(|entries| entries > MAX_LIST_ENTRIES)
    {
        return Err(invalid!(".gcnc.info lists over {MAX_LIST_ENTRIES} user SGPRs, inputs or outputs"));
    }
    if info.user_table.len() > u8::MAX.into() {
        return Err(invalid!(".gcnc.info lists more entries than a user table has words"));
    }
    let mut seen = BTreeSet::new();
    match info.bindings.iter().find(|binding| !seen.insert((binding.set, binding.binding, binding.kind))) {
        Some(again) => Err(invalid!(".gcnc.info lists set {}, binding {} twice", again.set, again.binding)),
        None => Ok(()),
    }
}

impl Loaded {
    /// Loads the programs of some objects, each with the prolog or the epilog among them that it needs.
    pub fn all(objects: &[&[u8]], device: &mut Device<'_>) -> Result<Vec<Self>, JobError> {
        let objects: Vec<_> = objects.iter().map(|bytes| parse(bytes, device)).collect::<Result<_, _>>()?;
        let (parts, whole): (Vec<_>, Vec<_>) =
            objects.into_iter().partition(|object| object.info.as_ref().is_some_and(|info| info.is_part));
        let mut programs = Vec::new();
        for object in whole {
            programs.extend(Self::of_object(object, &parts, device)?);
        }
        Ok(programs)
    }

    /// Loads the program of an object, or all those of a pipeline's.
    fn of_object(
        mut object: CodeObject<'_>,
        parts: &[CodeObject<'_>],
        device: &mut Device<'_>,
    ) -> Result<Vec<Self>, JobError> {
        let programs = std::mem::take(&mut object.programs);
        if programs.is_empty() {
            return Ok(vec![Self::new(&object, object.text_address, parts, device)?]);
        }
        let is_user_data = |address: u32| {
            let mut all = programs.iter().map(|(_, info)| ProgramRegisters::of(info.hardware_stage(), object.target));
            all.any(|own| (own.user_data..own.user_data + 4 * own.user_data_count).contains(&address))
        };
        let registers: Rc<[_]> =
            object.registers.iter().copied().filter(|&(address, _)| !is_user_data(address)).collect();
        let load = |(entry, info)| {
            (object.target, object.info) = (object.target_at(entry), Some(info));
            Ok(Self { pipeline_registers: Some(Rc::clone(&registers)), ..Self::new(&object, entry, &[], device)? })
        };
        programs.into_iter().map(load).collect()
    }

    fn new(
        object: &CodeObject<'_>,
        entry: u64,
        parts: &[CodeObject<'_>],
        device: &mut Device<'_>,
    ) -> Result<Self, JobError> {
        let mut info = object
            .info
            .clone()
            .ok_or_else(|| invalid!("the object has no .gcnc.info; only a kernel step runs other compilers' code"))?;
        check_lists(&info)?;
        let (entry, mut resources) = match object.kernels.first() {
            Some(kernel) => (kernel.entry, kernel_resources(kernel, object.target)?),
            None => (entry, stage_resources(object, info.hardware_stage())),
        };
        let joined = parts::join(object, parts, &mut info, &mut resources)?;
        let program = match &joined {
            Some(Joined { text, entry, .. }) => {
                Program::load(&CodeObject { text, ..object.clone() }, *entry, resources, &mut device.memory)
            }
            None => Program::load(object, entry, resources, &mut device.memory),
        }?;
        let next_part = joined.map(|joined| program.address_of(joined.next_part));
        // Mesa's loader takes these two at their old addresses on any chip.
        let [addr, ena] = [(draw::SPI_PS_INPUT_ADDR, SPI_PS_INPUT_ADDR), (draw::SPI_PS_INPUT_ENA, SPI_PS_INPUT_ENA)]
            .map(|(register, old)| {
                let value = object.register(register.on(object.target)).or_else(|| object.register(old));
                PsInputs::from_bits_truncate(value.unwrap_or(0))
            });
        let kernarg_bytes =
            object.kernels.first().filter(|_| !program.is_outdated()).map(|it| it.descriptor.kernarg_bytes);
        let pal = (object.abi == Abi::AmdPal && !program.is_outdated())
            .then(|| UserDataMap::new(object, info.hardware_stage()));
        Ok(Self {
            program,
            info,
            kernarg_bytes,
            next_part,
            pal,
            pipeline_registers: None,
            spi_ps_input_addr: if addr.is_empty() { ena } else { addr },
            spi_ps_input_ena: ena,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gcnc_machine::info::{Binding, DescriptorKind, UserData, UserSgprs};

    #[test]
    fn a_binding_is_listed_once_for_each_kind() {
        let mut info = ShaderInfo::default();
        let [image, sampler] = [DescriptorKind::SampledImage, DescriptorKind::Sampler];
        info.bindings.extend([image, sampler].map(|kind| Binding::new(1, 2, kind, 1)));
        assert!(check_lists(&info).is_ok());
        info.bindings.push(Binding::new(1, 2, image, 4));
        assert!(check_lists(&info).unwrap_err().to_string().contains("set 1, binding 2 twice"));
    }

    #[test]
    fn a_list_that_no_chip_has_room_for_is_refused() {
        let mut info = ShaderInfo::default();
        info.user_sgprs = vec![UserSgprs::new(0, UserData::PushConstants); MAX_LIST_ENTRIES + 1];
        assert!(check_lists(&info).unwrap_err().to_string().contains("over 64 user SGPRs"));
    }
}

//! Decides which of a step's bindings serve each binding of its shaders.

use super::description::BoundResource;
use super::{JobError, invalid};
use gcnc_machine::info::{Binding, DescriptorKind, ShaderInfo};
use gcnc_machine::names::{HlslRegister, RegisterClass};
use std::collections::BTreeMap;
use std::fmt;

/// How a job names a binding within its set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Slot<'a> {
    Number(u32),
    Register(HlslRegister),
    Name(&'a str),
}

impl fmt::Display for Slot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "binding {number}"),
            Self::Register(register) => write!(f, "register {register}"),
            Self::Name(name) => write!(f, "{name:?}"),
        }
    }
}

impl BoundResource {
    fn slot(&self) -> Result<Slot<'_>, JobError> {
        match (self.binding, self.register, &self.name) {
            (Some(number), None, None) => Ok(Slot::Number(number)),
            (None, Some(register), None) => Ok(Slot::Register(register)),
            (None, None, Some(name)) => Ok(Slot::Name(name)),
            _ => Err(invalid!("a binding must have exactly one of `binding`, `register` and `name`")),
        }
    }

    /// The kinds of descriptor that it gives.
    fn kinds(&self) -> impl Iterator<Item = DescriptorKind> {
        let is_combined = self.combined_image_sampler.is_some();
        let kinds = [
            (DescriptorKind::UniformBuffer, self.uniform_buffer.is_some()),
            (DescriptorKind::StorageBuffer, self.storage_buffer.is_some()),
            (DescriptorKind::UniformTexelBuffer, self.uniform_texel_buffer.is_some()),
            (DescriptorKind::StorageTexelBuffer, self.storage_texel_buffer.is_some()),
            (
                DescriptorKind::SampledImage,
                self.sampled_image.is_some() || self.input_attachment.is_some() || is_combined,
            ),
            (DescriptorKind::StorageImage, self.storage_image.is_some()),
            (DescriptorKind::Sampler, self.sampler.is_some() || is_combined),
        ];
        kinds.into_iter().filter_map(|(kind, is_given)| is_given.then_some(kind))
    }

    fn resource_count(&self) -> usize {
        let names =
            [&self.uniform_buffer, &self.storage_buffer, &self.sampled_image, &self.storage_image, &self.sampler];
        names.into_iter().flatten().count()
            + self.uniform_texel_buffer.iter().chain(&self.storage_texel_buffer).count()
            + usize::from(self.combined_image_sampler.is_some())
            + usize::from(self.input_attachment.is_some())
    }
}

/// A set, how the job names a binding in it, and a kind of descriptor.
type Key<'a> = (u32, Slot<'a>, DescriptorKind);

/// A step's bindings: for each key, the elements of the array.
pub(super) struct Bindings<'a>(BTreeMap<Key<'a>, BTreeMap<u32, &'a BoundResource>>);

impl<'a> Bindings<'a> {
    /// Refuses what is given twice, and a number that stands for two resources.
    pub fn new(given: &'a [BoundResource], shaders: &[&'a ShaderInfo]) -> Result<Self, JobError> {
        let mut bindings = Self(BTreeMap::new());
        for binding in given {
            let (set, slot) = (binding.set, binding.slot()?);
            if binding.resource_count() != 1 {
                return Err(invalid!("set {set}, {slot} must name exactly one resource"));
            }
            for kind in binding.kinds() {
                if bindings.0.entry((set, slot, kind)).or_default().insert(binding.element, binding).is_some() {
                    return Err(invalid!("set {set}, {slot} is given twice"));
                }
            }
        }
        let wanted = || shaders.iter().flat_map(|shader| &shader.bindings);
        let mut served = BTreeMap::new();
        for wanted in wanted() {
            let Some(key @ (set, slot, _)) = bindings.keys_for(wanted).next() else { continue };
            let other = *served.entry(key).or_insert(wanted);
            if matches!(slot, Slot::Number(_)) && are_different(other, wanted) {
                let (first, second) = (describe(other), describe(wanted));
                return Err(invalid!(
                    "set {set}, {slot} stands for both {first} and {second}; bind them by `register` or by `name`"
                ));
            }
        }
        for wanted in wanted() {
            let keys: Vec<_> = bindings.keys_for(wanted).collect();
            if let Some((set, second, _)) = keys.iter().find(|key| !served.contains_key(key)) {
                return Err(invalid!("set {set}, {} is given twice: also as {second}", keys[0].1));
            }
        }
        // Registers of different classes share a number whether or not a shader uses them.
        let has_registers = wanted().any(|wanted| wanted.register.is_some());
        let mut keys = bindings.0.keys().zip(bindings.0.keys().skip(1));
        let repeat = keys.find(|&(a, b)| {
            (a.0, a.1) == (b.0, b.1)
                && (a.2, b.2) != (DescriptorKind::SampledImage, DescriptorKind::Sampler)
                && !(served.contains_key(a) && served.contains_key(b))
                && !(has_registers && matches!(a.1, Slot::Number(_)))
        });
        match repeat {
            Some(((set, slot, _), _)) => Err(invalid!("set {set}, {slot} is given twice")),
            None => Ok(bindings),
        }
    }

    /// What the job gives for the elements of `wanted`.
    pub fn elements<'b>(&'b self, wanted: &'b Binding) -> impl Iterator<Item = &'b BoundResource> {
        let all: &'b BTreeMap<Key<'b>, BTreeMap<u32, &'b BoundResource>> = &self.0;
        self.keys_for(wanted).take(1).flat_map(move |key| all[&key].values().copied())
    }

    /// The keys under which the job gives `wanted`, the most exact first.
    fn keys_for<'b>(&'b self, wanted: &'b Binding) -> impl Iterator<Item = Key<'b>> {
        // A combined image and sampler at `t0` also serves `s0`.
        let texture = wanted.register.filter(|register| register.class == RegisterClass::S);
        let texture = texture.map(|sampler| HlslRegister::new(RegisterClass::T, sampler.number));
        // One stage may have its registers shifted and the other not, so both numbers count.
        let others = numbering_register(wanted).into_iter().flat_map(|it| [it.shifted_binding(), it.number]);
        let numbers = std::iter::once(wanted.binding).chain(others);
        let slots = wanted.register.map(Slot::Register).into_iter().chain(wanted.name.as_deref().map(Slot::Name));
        let slots = slots.chain(texture.map(Slot::Register)).chain(numbers.map(Slot::Number));
        let all: &'b BTreeMap<Key<'b>, _> = &self.0;
        slots.map(|slot| (wanted.set, slot, wanted.kind)).filter(move |key| all.contains_key(key))
    }
}

/// The register from which a binding has its number, if any.
fn numbering_register(binding: &Binding) -> Option<HlslRegister> {
    binding.register.filter(|register| [register.number, register.shifted_binding()].contains(&binding.binding))
}

/// Whether the sources say that two bindings of one kind are different resources.
fn are_different(a: &Binding, b: &Binding) -> bool {
    match (numbering_register(a), numbering_register(b)) {
        (Some(first), Some(second)) => first.shifted_binding() != second.shifted_binding(),
        // A register is shifted away from a binding that its shader has too.
        _ => a.name != b.name || a.binding != b.binding,
    }
}

/// A binding in its source's terms.
pub(super) fn describe(binding: &Binding) -> String {
    let slot = binding.register.map(Slot::Register).or(binding.name.as_deref().map(Slot::Name));
    slot.unwrap_or(Slot::Number(binding.binding)).to_string()
}

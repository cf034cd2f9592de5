//! The caller's own binding model: where descriptors lie, and which user SGPR holds what.

use crate::error::Error;
use gcnc_machine::info::{Abi, Binding, DescriptorHome, DescriptorKind, MAX_USER_SGPRS, Stage, UserData, UserSgprs};
use gcnc_machine::object::pal;
use serde::Deserialize;

/// Where a driver keeps the descriptors of one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DescriptorPlace {
    /// The descriptor set.
    pub set: u32,
    /// The binding number within the set.
    pub binding: u32,
    /// Where the first element lies in its table, in bytes.
    pub offset: u32,
    /// The distance between elements, in bytes.
    #[serde(default)]
    pub stride: u32,
    /// Which table that is: by default its set's, or else the push constants' or a heap.
    #[serde(default)]
    pub home: DescriptorHome,
    /// Where the sampler lies in each element. By default it follows the image, if the shader uses that.
    pub sampler_offset: Option<u32>,
    /// For an inline uniform block, the size of the data that lies in the set in place of a descriptor.
    pub inline_bytes: Option<u32>,
    /// For a dynamic buffer whose offset the shader is to add, the number of its first element's
    /// [`UserData::DynamicOffset`].
    pub dynamic_offset: Option<u32>,
    /// The byte offset of a push constant that is added to the index of each element.
    pub index_push_constant: Option<u32>,
}

impl DescriptorPlace {
    /// Puts element `i` of a binding at `offset + i * stride` bytes. Both must be multiples of 4.
    pub fn new(set: u32, binding: u32, offset: u32, stride: u32) -> Self {
        Self {
            set,
            binding,
            offset,
            stride,
            home: DescriptorHome::Set,
            sampler_offset: None,
            inline_bytes: None,
            dynamic_offset: None,
            index_push_constant: None,
        }
    }
}

/// The samplers of a binding that never change. They become part of the code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ImmutableSamplers {
    /// The descriptor set.
    pub set: u32,
    /// The binding number within the set.
    pub binding: u32,
    /// The hardware's descriptor of each element.
    pub samplers: Vec<[u32; 4]>,
}

impl ImmutableSamplers {
    /// Gives each element of a binding its descriptor.
    pub fn new(set: u32, binding: u32, samplers: Vec<[u32; 4]>) -> Self {
        Self { set, binding, samplers }
    }
}

/// What all the shaders of a pipeline layout agree on with their driver. The default leaves all to gcnc.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Layout {
    /// The high half of every address but those of scratch, the rings and the feedback counters. With it, an address
    /// takes one register or word.
    pub address_high: Option<u32>,
    /// What the user data registers hold. Two entries may share a register if no stage has a use for both. If there are
    /// none, gcnc chooses for each shader.
    pub user_sgprs: Vec<UserSgprs>,
    /// What the words of the table at [`UserData::UserTable`] hold.
    pub user_table: Vec<UserSgprs>,
    /// The samplers that are not read from memory.
    pub immutable_samplers: Vec<ImmutableSamplers>,
}

/// The one stage that has a use for `content`, or `None` if several have.
fn only_stage(content: UserData) -> Option<Stage> {
    use UserData::*;
    match content {
        VertexBuffers | BaseVertex | BaseInstance | DrawIndex => Some(Stage::Vertex),
        SamplePositions | SampleShading => Some(Stage::Fragment),
        GroupCount(_) | ScratchWords => Some(Stage::Compute),
        _ => None,
    }
}

/// Whether one program may need both.
fn may_meet(first: UserData, second: UserData) -> bool {
    use UserData::*;
    let lacks_use = |content, stage: Option<Stage>| match content {
        FeedbackBuffers | FeedbackCounters => stage != Some(Stage::Vertex) && stage.is_some(),
        RingTable | ScratchPointer | ViewIndex | NextPart => stage == Some(Stage::Compute),
        _ => only_stage(content).zip(stage).is_some_and(|(own, other)| own != other),
    };
    !lacks_use(first, only_stage(second)) && !lacks_use(second, only_stage(first))
}

impl Layout {
    /// Whether it has a place for `content`.
    pub(crate) fn places(&self, content: UserData) -> bool {
        self.user_sgprs.iter().chain(&self.user_table).any(|place| place.content == content)
    }

    /// A binding's immutable samplers, if it has such.
    pub(crate) fn samplers_of(&self, wanted: &Binding) -> Option<&[[u32; 4]]> {
        let found = self.immutable_samplers.iter().find(|it| (it.set, it.binding) == (wanted.set, wanted.binding));
        found.filter(|_| wanted.kind == DescriptorKind::Sampler).map(|it| &it.samplers[..])
    }

    /// Refuses what no shader could be given.
    #[doc(hidden)]
    pub fn check(&self, abi: Abi) -> Result<(), Error> {
        const MAX_ENTRIES: u32 = 1024;
        Error::check_limit(
            "entries of user data",
            (self.user_sgprs.len() + self.user_table.len()) as u64,
            MAX_ENTRIES,
        )?;
        for (what, places) in [("user SGPR", &self.user_sgprs), ("word", &self.user_table)] {
            for (position, &place) in places.iter().enumerate() {
                let is_in_table = std::ptr::eq(places, &self.user_table);
                let problem = self.clash(place, &places[..position]).or_else(|| match is_in_table {
                    true => self.problem_in_table(place).map(str::to_owned),
                    false => self.problem_in_registers(place, abi).map(str::to_owned),
                });
                if let Some(problem) = problem {
                    let within = if is_in_table { " of the user table" } else { "" };
                    return Err(Error::Options(format!("{what} {}{within}: {} {problem}", place.first, place.content)));
                }
            }
        }
        Ok(())
    }

    fn span(&self, place: UserSgprs) -> std::ops::Range<u32> {
        place.first.into()..u32::from(place.first) + u32::from(place.content.dwords_with(self.address_high))
    }

    fn clash(&self, place: UserSgprs, earlier: &[UserSgprs]) -> Option<String> {
        let own = self.span(place);
        earlier.iter().find_map(|&other| match self.span(other) {
            _ if other.content == place.content => Some("is placed twice".to_owned()),
            theirs if theirs.start < own.end && own.start < theirs.end && may_meet(place.content, other.content) => {
                Some(format!("overlaps {}", other.content))
            }
            _ => None,
        })
    }

    fn problem_in_table(&self, UserSgprs { content, .. }: UserSgprs) -> Option<&'static str> {
        let is_in_registers = |wanted| self.user_sgprs.iter().any(|place| place.content == wanted);
        Some(match content {
            _ if content.describes_scratch() || content == UserData::UserTable => "must lie in registers",
            _ if is_in_registers(content) => "is placed twice",
            _ if !is_in_registers(UserData::UserTable) => "cannot be found, since no register holds user_table",
            _ => return problem_of(content),
        })
    }

    fn problem_in_registers(&self, place: UserSgprs, abi: Abi) -> Option<&'static str> {
        let (span, content) = (self.span(place), place.content);
        let is_of_client =
            |other: &&UserSgprs| pal::own_source(other.content).is_none() && may_meet(content, other.content);
        let mut of_client = self.user_sgprs.iter().filter(is_of_client).map(|other| other.first);
        let is_between =
            of_client.clone().any(|first| first < place.first) && of_client.any(|first| first > place.first);
        let follows_base = self.user_sgprs.contains(&UserSgprs::new(place.first.wrapping_sub(1), UserData::BaseVertex));
        Some(match (content, abi == Abi::AmdPal) {
            _ if span.end > 2 * u32::from(MAX_USER_SGPRS) => "lies past the last of 32 registers",
            _ if !span.start.is_multiple_of(span.len().min(4) as u32) => {
                "must start at a multiple of its size, or of 4"
            }
            (UserData::GlobalTable, false) => "is PAL's",
            (UserData::GlobalTable, true) if place.first != 0 => "lies in register 0 with PAL",
            (UserData::GlobalTable, true) => return None,
            (_, true) if content.describes_scratch() => "lies in the global table with PAL",
            (_, true) if place.first < pal::FIRST_CLIENT_SGPR => "takes one of PAL's own two registers",
            (UserData::BaseInstance, true) if !follows_base => "must follow base_vertex with PAL",
            (_, true) if pal::own_source(content).is_some() && is_between => "splits the run of the client's entries",
            _ => return problem_of(content),
        })
    }
}

fn problem_of(content: UserData) -> Option<&'static str> {
    match content {
        UserData::KernelArguments { .. } | UserData::ScratchDescriptor => Some("is for an HSA runtime to place"),
        UserData::PushConstant(offset) if !offset.is_multiple_of(4) => Some("must be at a multiple of 4 bytes"),
        UserData::GroupCount(3..) => Some("names no axis"),
        _ => None,
    }
}

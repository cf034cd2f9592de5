//! Decorations and names. The scan only chains them to their ids; they are read when the id is used.

use crate::error::{Result, check_limit, require, unsupported};
use crate::ids::{Id, Ids, Marks};
use crate::limits::MAX_ID_BOUND;
use crate::words::RawInst;
use gcnc_ir::types::{Decorations, Qualifiers};
use spirv::{BuiltIn, Decoration, FPRoundingMode, Op};

/// An instruction that says something about an id.
#[derive(Clone, Copy, Debug)]
struct Link {
    offset: u32,
    member: Option<u32>,
    /// One more than the index of the id's annotation before this one.
    previous: u32,
    /// How many of the id's annotations there are up to this one.
    count: u32,
}

/// The decorations of one id or one member.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decorated {
    /// Those that a type can have too.
    pub common: Decorations,
    pub set: Option<u32>,
    pub binding: Option<u32>,
    pub spec_id: Option<u32>,
    /// Which source of dual-source blending an output is.
    pub index: u32,
    pub rounding: Option<FPRoundingMode>,
}

/// The annotations of a module.
#[derive(Debug, Default)]
pub struct Annotations {
    links: Vec<Link>,
    /// The marks that any id has got.
    pub marks: Marks,
    /// Whether anything is coherent, volatile or aliased.
    pub memory_qualifiers: Qualifiers,
    /// The constant that sets the work group's size.
    pub workgroup_size: Option<Id>,
}

impl Annotations {
    pub fn clear(&mut self) {
        self.links.clear();
        self.marks = Marks::empty();
        self.memory_qualifiers = Qualifiers::empty();
        self.workgroup_size = None;
    }

    /// Notes an `OpName`, or any of the instructions that decorate one id or one member.
    #[inline]
    pub fn add(&mut self, ids: &mut Ids, inst: RawInst) -> Result<()> {
        let (target, operand) = (inst.id(0)?, inst.word(1)?);
        let decoration = Decoration::from_u32(if inst.op == Op::MemberDecorate { inst.word(2)? } else { operand });
        match decoration.filter(|_| inst.op != Op::Name) {
            Some(Decoration::Coherent) => self.memory_qualifiers |= Qualifiers::COHERENT,
            Some(Decoration::Volatile) => self.memory_qualifiers |= Qualifiers::VOLATILE,
            Some(Decoration::Aliased) => self.memory_qualifiers |= Qualifiers::ALIASED,
            _ => {}
        }
        let mark = match (inst.op, decoration) {
            (Op::MemberDecorate, _) => return self.link(ids, target, inst.offset, Some(operand)),
            (Op::Name, _) => return self.link(ids, target, inst.offset, None),
            (_, Some(Decoration::RelaxedPrecision)) => return Ok(()),
            (_, Some(Decoration::NoContraction | Decoration::FPFastMathMode)) => Marks::PRECISE,
            (_, Some(Decoration::NonUniform)) => Marks::NON_UNIFORM,
            (_, Some(Decoration::BuiltIn)) if inst.word(2)? == BuiltIn::WorkgroupSize as u32 => {
                self.workgroup_size = Some(target);
                return Ok(());
            }
            _ => return self.link(ids, target, inst.offset, None),
        };
        ids.record_mut(target)?.marks |= mark;
        self.marks |= mark;
        Ok(())
    }

    /// Gives each target of an `OpGroupDecorate` or an `OpGroupMemberDecorate` the group's decorations.
    pub fn add_group(&mut self, ids: &mut Ids, inst: RawInst) -> Result<()> {
        let group = *ids.record(inst.id(0)?)?;
        let has_targets = inst.operands.len() > 1;
        let links: Vec<Link> = self.chain(group.annotations).take_while(|_| has_targets).collect();
        for target in inst.rest(1).chunks(if inst.op == Op::GroupDecorate { 1 } else { 2 }) {
            ids.record_mut(target[0].into())?.marks |= group.marks & (Marks::PRECISE | Marks::NON_UNIFORM);
            for link in &links {
                self.link(ids, target[0].into(), link.offset, target.get(1).copied())?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn link(&mut self, ids: &mut Ids, target: Id, offset: u32, member: Option<u32>) -> Result<()> {
        check_limit(self.links.len() + 1, MAX_ID_BOUND, "decorations and names")?;
        let last = &mut ids.record_mut(target)?.annotations;
        let count = 1 + self.chain(*last).next().map_or(0, |link| link.count);
        self.links.push(Link { offset, member, previous: *last, count });
        *last = self.links.len() as u32;
        Ok(())
    }

    fn chain(&self, mut last: u32) -> impl Iterator<Item = Link> {
        std::iter::from_fn(move || {
            let link = self.links[(last as usize).checked_sub(1)?];
            last = link.previous;
            Some(link)
        })
    }

    /// How many annotations a look at an id passes.
    pub fn count(&self, ids: &Ids, id: Id) -> usize {
        let last = ids.record(id).ok().and_then(|record| self.chain(record.annotations).next());
        last.map_or(0, |link| link.count as usize)
    }

    /// An id's own decorations.
    #[inline(always)]
    pub fn of(&self, words: &[u32], ids: &Ids, id: Id) -> Result<Decorated> {
        let mut decorated = Decorated::default();
        for link in self.chain(ids.record(id)?.annotations).filter(|link| link.member.is_none()) {
            decorated.apply(RawInst::at(words, link.offset)?)?;
        }
        Ok(decorated)
    }

    /// Sets the decorations of a struct's members.
    pub fn of_members(&self, words: &[u32], ids: &Ids, id: Id, members: &mut [gcnc_ir::types::Member]) -> Result<()> {
        for link in self.chain(ids.record(id)?.annotations) {
            let Some(index) = link.member else { continue };
            require!((index as usize) < members.len(), "{id} has no member {index} to decorate");
            let mut decorated = Decorated { common: members[index as usize].decorations, ..Default::default() };
            decorated.apply(RawInst::at(words, link.offset)?)?;
            members[index as usize].decorations = decorated.common;
        }
        Ok(())
    }

    /// An id's name, if it has one.
    pub fn name(&self, words: &[u32], ids: &Ids, id: Id) -> Option<String> {
        let mut insts =
            self.chain(ids.record(id).ok()?.annotations).filter_map(|link| RawInst::at(words, link.offset).ok());
        let (name, _) = insts.find(|inst| inst.op == Op::Name)?.string(1).ok()?;
        Some(name).filter(|name| !name.is_empty())
    }
}

impl Decorated {
    fn apply(&mut self, inst: RawInst) -> Result<()> {
        use Decoration::*;
        let first = match inst.op {
            Op::Name => return Ok(()),
            Op::MemberDecorate => 2,
            _ => 1,
        };
        let value = || inst.word(first + 1);
        let common = &mut self.common;
        match inst.choice(first, Decoration::from_u32, "decoration")? {
            Offset => common.offset = Some(value()?),
            ArrayStride | MatrixStride => common.stride = Some(value()?),
            Location => common.location = Some(value()?),
            Component => {
                require!(value()? < 4, "a location has no component {}", value()?);
                common.component = value()? as u8;
            }
            BuiltIn => common.builtin = Some(value()?),
            DescriptorSet => self.set = Some(value()?),
            Binding => self.binding = Some(value()?),
            SpecId => self.spec_id = Some(value()?),
            Index => self.index = value()?,
            FPRoundingMode => {
                self.rounding = Some(inst.choice(first + 1, spirv::FPRoundingMode::from_u32, "rounding")?)
            }
            Block => common.qualifiers |= Qualifiers::BLOCK,
            BufferBlock => common.qualifiers |= Qualifiers::BUFFER_BLOCK,
            RowMajor => common.qualifiers |= Qualifiers::ROW_MAJOR,
            NonWritable => common.qualifiers |= Qualifiers::NON_WRITABLE,
            Coherent => common.qualifiers |= Qualifiers::COHERENT,
            Volatile => common.qualifiers |= Qualifiers::VOLATILE,
            Aliased => common.qualifiers |= Qualifiers::ALIASED,
            Restrict => common.qualifiers |= Qualifiers::RESTRICT,
            Flat | ExplicitInterpAMD => common.qualifiers |= Qualifiers::FLAT,
            PerVertexKHR => common.qualifiers |= Qualifiers::PER_VERTEX,
            NoPerspective => common.qualifiers |= Qualifiers::NO_PERSPECTIVE,
            Centroid => common.qualifiers |= Qualifiers::CENTROID,
            Sample => common.qualifiers |= Qualifiers::SAMPLE,
            Invariant => common.qualifiers |= Qualifiers::INVARIANT,
            Patch => common.qualifiers |= Qualifiers::PATCH,
            Stream => common.routing.stream = Some(value()?.try_into().unwrap_or(u8::MAX)),
            XfbBuffer => common.routing.buffer = Some(value()?.try_into().unwrap_or(u8::MAX)),
            XfbStride => common.routing.stride = Some(value()?.try_into().unwrap_or(u16::MAX)),
            // Hints, promises and defaults.
            RelaxedPrecision | ColMajor | GLSLShared | GLSLPacked | NonReadable | Uniform | UniformId
            | InputAttachmentIndex | Alignment | AlignmentId | MaxByteOffset | MaxByteOffsetId | NoSignedWrap
            | NoUnsignedWrap | RestrictPointer | AliasedPointer | CounterBuffer | UserSemantic | UserTypeGOOGLE
            | NoContraction => {}
            other => unsupported!("the decoration {other:?}"),
        }
        Ok(())
    }
}

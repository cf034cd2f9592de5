//! The inputs, outputs and resources of the SPIR-V that a tool has just made.

use super::spirv::{SpirvModule, string};
use super::stages;
use gcnc::{Options, RegisterClass};
use spirv::{Decoration, ExecutionModel, Op, StorageClass};
use std::collections::{HashMap, HashSet};

/// The compiler refuses more than this.
pub const MAX_LOCATIONS: u32 = 32;
/// The value of `OpTypeImage`'s Sampled operand for an image that is loaded and stored.
const STORAGE_IMAGE: u32 = 2;

/// An id of SPIR-V.
pub type SpirvId = u32;

/// A global variable.
pub struct GlobalVariable {
    pub id: SpirvId,
    pub class: StorageClass,
    /// The type that it points to.
    ty: SpirvId,
    pub name: String,
    pub location: Option<u32>,
    pub semantic: Option<String>,
}

/// One of the locations that an input or an output takes.
pub struct LocationUse {
    pub location: u32,
    /// The way there from the variable, such as `.colors[1]`.
    pub path: String,
}

/// The global variables of a module, and what is needed to describe them.
#[derive(Default)]
pub struct GlobalVariables {
    variables: Vec<GlobalVariable>,
    /// The chosen entry point's name and stage.
    pub entry: Option<(String, ExecutionModel)>,
    listed: HashSet<SpirvId>,
    used: HashSet<SpirvId>,
    /// The opcode of each type and constant, and its operands after its id.
    definitions: HashMap<SpirvId, (Op, Vec<u32>)>,
    /// By id and member.
    names: HashMap<(SpirvId, Option<u32>), String>,
    /// The first operand, or 0, by id, member and decoration.
    decorations: HashMap<(SpirvId, Option<u32>, u32), u32>,
}

impl GlobalVariables {
    pub fn new(module: &SpirvModule, options: &Options) -> Self {
        let (mut all, mut entries, mut semantics) = (Self::default(), Vec::new(), HashMap::new());
        let first = |operands: &[u32]| operands.first().copied().unwrap_or(0);
        for (op, operands) in module.instructions() {
            match (op, operands) {
                (Op::EntryPoint, &[model, _, ref rest @ ..]) => {
                    let name = string(rest);
                    let listed = rest.get(name.len() / 4 + 1..).unwrap_or_default();
                    entries.extend(ExecutionModel::from_u32(model).map(|model| (name, model, listed)));
                }
                (Op::Name, &[id, ref name @ ..]) => _ = all.names.insert((id, None), string(name)),
                (Op::MemberName, &[id, member, ref name @ ..]) => {
                    all.names.insert((id, Some(member)), string(name));
                }
                (Op::DecorateString, &[id, kind, ref text @ ..]) if kind == Decoration::UserSemantic as u32 => {
                    semantics.insert(id, string(text));
                }
                (Op::Decorate | Op::DecorateId, &[id, kind, ref rest @ ..]) => {
                    all.decorations.insert((id, None, kind), first(rest));
                }
                (Op::MemberDecorate, &[id, member, kind, ref rest @ ..]) => {
                    all.decorations.insert((id, Some(member), kind), first(rest));
                }
                (Op::Constant | Op::SpecConstant, &[_, id, ref rest @ ..]) => {
                    all.definitions.insert(id, (op, rest.to_vec()));
                }
                (Op::Variable, &[pointer, id, class, ..]) => {
                    let class = StorageClass::from_u32(class).filter(|&class| class != StorageClass::Function);
                    if let (Some(class), (Op::TypePointer, &[_, ty])) = (class, all.definition(pointer)) {
                        let (name, location) =
                            (all.name(id, None).to_owned(), all.decoration(id, Decoration::Location));
                        all.variables.push(GlobalVariable {
                            id,
                            class,
                            ty,
                            name,
                            location,
                            semantic: semantics.remove(&id),
                        });
                    }
                }
                (Op::FunctionCall, [_, _, _, arguments @ ..]) => all.used.extend(arguments),
                (_, &[_, _, pointer, ..]) if takes_pointer(op) => _ = all.used.insert(pointer),
                (_, &[id, ref rest @ ..]) if op.is_type() => _ = all.definitions.insert(id, (op, rest.to_vec())),
                _ => {}
            }
        }
        entries.retain(|(name, model, _)| {
            options.entry.as_ref().is_none_or(|wanted| wanted == name)
                && options.stage.is_none_or(|stage| stages::of_model(*model) == Some(stage))
        });
        if entries.len() > 1 {
            entries.retain(|(name, ..)| name == "main");
        }
        if let Some((name, model, listed)) = entries.pop() {
            (all.entry, all.listed) = (Some((name, model)), listed.iter().copied().collect());
        }
        all
    }

    pub fn decoration(&self, id: SpirvId, kind: Decoration) -> Option<u32> {
        self.decorations.get(&(id, None, kind as u32)).copied()
    }

    fn member_decoration(&self, id: SpirvId, member: u32, kind: Decoration) -> Option<u32> {
        self.decorations.get(&(id, Some(member), kind as u32)).copied()
    }

    fn name(&self, id: SpirvId, member: Option<u32>) -> &str {
        self.names.get(&(id, member)).map_or("", String::as_str)
    }

    fn definition(&self, id: SpirvId) -> (Op, &[u32]) {
        self.definitions.get(&id).map_or((Op::Nop, &[]), |(op, operands)| (*op, operands))
    }

    /// The variable's type without the arrays round it.
    fn element(&self, variable: &GlobalVariable) -> SpirvId {
        let inner = |&ty: &SpirvId| match self.definition(ty) {
            (Op::TypeArray | Op::TypeRuntimeArray, &[element, ..]) => Some(element),
            _ => None,
        };
        let nested = std::iter::successors(Some(variable.ty), inner);
        nested.take(self.definitions.len() + 1).last().unwrap_or(variable.ty)
    }

    /// The name of the variable's type, if that is a block.
    pub fn block_name(&self, variable: &GlobalVariable) -> Option<&str> {
        let ty = self.element(variable);
        self.decoration(ty, Decoration::Block).or(self.decoration(ty, Decoration::BufferBlock))?;
        Some(self.name(ty, None))
    }

    /// The entry point's inputs or outputs that are not built in.
    pub fn interface(&self, class: StorageClass) -> impl Iterator<Item = &GlobalVariable> {
        self.variables.iter().filter(move |variable| {
            variable.class == class
                && self.listed.contains(&variable.id)
                && self.decoration(variable.id, Decoration::BuiltIn).is_none()
                && self.member_decoration(self.element(variable), 0, Decoration::BuiltIn).is_none()
        })
    }

    /// The buffers, images and samplers that some function uses, each with the class of register that its type needs.
    pub fn resources(&self) -> impl Iterator<Item = (&GlobalVariable, RegisterClass)> {
        let used = self.variables.iter().filter(|variable| self.used.contains(&variable.id));
        used.filter_map(|variable| Some((variable, self.register_class(variable)?)))
    }

    /// For each counter of a structured buffer, that buffer.
    pub fn counter_owners(&self) -> HashMap<SpirvId, SpirvId> {
        let ids: HashMap<&str, SpirvId> =
            self.variables.iter().map(|variable| (&*variable.name, variable.id)).collect();
        let with_counter = |owner: &GlobalVariable| {
            // slangc tells them only by their names.
            let by_name = || ids.get(&*format!("{}.counter", owner.name.strip_suffix(".elements")?)).copied();
            Some((self.decoration(owner.id, Decoration::CounterBuffer).or_else(by_name)?, owner.id))
        };
        self.variables.iter().filter_map(with_counter).collect()
    }

    fn register_class(&self, variable: &GlobalVariable) -> Option<RegisterClass> {
        let ty = self.element(variable);
        let is_read_only = self.decoration(variable.id, Decoration::NonWritable).is_some()
            || self.member_decoration(ty, 0, Decoration::NonWritable).is_some();
        Some(match (variable.class, self.definition(ty)) {
            (StorageClass::Uniform, _) if self.decoration(ty, Decoration::BufferBlock).is_none() => RegisterClass::B,
            (StorageClass::Uniform | StorageClass::StorageBuffer, _) if is_read_only => RegisterClass::T,
            (StorageClass::Uniform | StorageClass::StorageBuffer, _) => RegisterClass::U,
            (StorageClass::UniformConstant, (Op::TypeSampler, _)) => RegisterClass::S,
            (StorageClass::UniformConstant, (Op::TypeImage, [_, _, _, _, _, STORAGE_IMAGE, ..])) => RegisterClass::U,
            (StorageClass::UniformConstant, _) => RegisterClass::T,
            _ => return None,
        })
    }

    /// A variable's type, without the array that has an element for each vertex of a patch or a primitive.
    fn of_one_vertex(&self, variable: &GlobalVariable) -> SpirvId {
        let is_of_patch = self.decoration(variable.id, Decoration::Patch).is_some()
            || self.member_decoration(self.element(variable), 0, Decoration::Patch).is_some();
        let is_for_each_vertex = match (self.entry.as_ref().map(|entry| entry.1), variable.class) {
            (Some(ExecutionModel::TessellationControl), _)
            | (Some(ExecutionModel::TessellationEvaluation | ExecutionModel::Geometry), StorageClass::Input) => {
                !is_of_patch
            }
            _ => self.decoration(variable.id, Decoration::PerVertexKHR).is_some(),
        };
        match self.definition(variable.ty) {
            (Op::TypeArray, &[element, _]) if is_for_each_vertex => element,
            _ => variable.ty,
        }
    }

    pub fn location_count(&self, variable: &GlobalVariable) -> u32 {
        self.parts(variable, 0).len() as u32
    }

    /// The locations that an input or an output takes if it starts at `next`. Members may have locations of their own.
    pub fn parts(&self, variable: &GlobalVariable, mut next: u32) -> Vec<LocationUse> {
        let (mut parts, mut pending) = (Vec::new(), vec![(self.of_one_vertex(variable), String::new(), None)]);
        // It bounds the work on arrays of empty structs, and is far more than 32 locations need.
        const MAX_STEPS: usize = 1 << 12;
        for _ in 0..MAX_STEPS {
            let Some((ty, path, location)) = pending.pop() else { break };
            next = location.unwrap_or(next);
            let elements = |element, count: u32| {
                let path = &path;
                (0..count.min(MAX_LOCATIONS)).rev().map(move |index| (element, format!("{path}[{index}]"), None))
            };
            match self.definition(ty) {
                (Op::TypeMatrix, &[column, count]) => pending.extend(elements(column, count)),
                (Op::TypeArray, &[element, length]) => {
                    pending.extend(elements(element, self.definition(length).1.first().copied().unwrap_or(1)));
                }
                (Op::TypeStruct, members) => pending.extend((0..members.len() as u32).rev().map(|member| {
                    let path = format!("{path}.{}", self.name(ty, Some(member)));
                    (members[member as usize], path, self.member_decoration(ty, member, Decoration::Location))
                })),
                definition => {
                    let is_wide = matches!(definition, (Op::TypeVector, &[scalar, 3 | 4]) if self.is_64_bits(scalar));
                    for half in ["", ".zw"].into_iter().take(1 + usize::from(is_wide)) {
                        parts.push(LocationUse { location: next, path: format!("{path}{half}") });
                        next = next.saturating_add(1);
                    }
                }
            }
        }
        parts
    }

    fn is_64_bits(&self, scalar: SpirvId) -> bool {
        matches!(self.definition(scalar), (Op::TypeFloat | Op::TypeInt, [64, ..]))
    }
}

/// Whether the first operand after the result is a pointer.
fn takes_pointer(op: Op) -> bool {
    use Op::*;
    matches!(op, Load | AccessChain | InBoundsAccessChain | ArrayLength | ImageTexelPointer | CopyObject)
}

//! Mends how naga's SPIR-V reaches into buffers and binding arrays.

use super::binary::{BinaryEditor, Instruction, ResultId};
use spirv::{Capability, Decoration, GlslStd450Op, Op, StorageClass};
use std::collections::HashMap;

const RESOURCE_CLASSES: [StorageClass; 3] =
    [StorageClass::StorageBuffer, StorageClass::Uniform, StorageClass::UniformConstant];

enum ResourceType {
    /// An array, a vector or a matrix.
    Sequence {
        element: ResultId,
        length: u32,
    },
    RuntimeArray {
        element: ResultId,
    },
    Struct {
        members: Vec<ResultId>,
    },
    /// An image or a sampler.
    Handle,
}

#[derive(Default)]
struct WgslResources {
    types: HashMap<ResultId, ResourceType>,
    constants: HashMap<ResultId, u32>,
    strides: HashMap<ResultId, u32>,
    offsets: HashMap<(ResultId, u32), u32>,
    /// What each pointer into a resource points to, and likewise each type of such a pointer.
    pointees: HashMap<ResultId, ResultId>,
    /// The variables that are binding arrays, sorted.
    binding_arrays: Vec<ResultId>,
    /// The pointer from which each image or sampler was loaded.
    loaded_from: HashMap<ResultId, ResultId>,
}

pub fn mend(editor: &mut BinaryEditor) {
    let mut resources = WgslResources::default();
    editor.declarations.iter().for_each(|declaration| resources.declare(declaration));
    resources.binding_arrays.sort_unstable();
    editor.rewrite(|editor, Instruction { op, operands }| match (*op, &mut operands[..]) {
        (Op::FunctionParameter, &mut [ty, result]) => resources.add_pointer(ty, result),
        (Op::AccessChain, [ty, result, base, indices @ ..]) => {
            resources.guard_indices(editor, *result, *base, indices);
            resources.add_pointer(*ty, *result);
        }
        (Op::Load, &mut [ty, result, pointer, ..])
            if matches!(resources.types.get(&ty), Some(ResourceType::Handle)) =>
        {
            resources.loaded_from.insert(result, pointer);
        }
        // A function takes a pointer to an image, but naga passes an element of a binding array by value.
        (Op::FunctionCall, [_, _, _, arguments @ ..]) => {
            for argument in arguments {
                *argument = resources.loaded_from.get(argument).copied().unwrap_or(*argument);
            }
        }
        _ => {}
    });
}

impl WgslResources {
    fn declare(&mut self, declaration: &Instruction) {
        let is_resource = |class| StorageClass::from_u32(class).is_some_and(|class| RESOURCE_CLASSES.contains(&class));
        match (declaration.op, &declaration.operands[..]) {
            (Op::Decorate, &[ty, kind, stride]) if kind == Decoration::ArrayStride as u32 => {
                _ = self.strides.insert(ty, stride)
            }
            (Op::MemberDecorate, &[ty, member, kind, offset]) if kind == Decoration::Offset as u32 => {
                self.offsets.insert((ty, member), offset);
            }
            (Op::Constant, &[_, result, value]) => _ = self.constants.insert(result, value),
            (Op::TypeVector | Op::TypeMatrix, &[ty, element, length]) => {
                _ = self.types.insert(ty, ResourceType::Sequence { element, length })
            }
            (Op::TypeArray, &[ty, element, length]) => {
                self.types.insert(ty, ResourceType::Sequence { element, length: self.constants[&length] });
            }
            (Op::TypeRuntimeArray, &[ty, element]) => _ = self.types.insert(ty, ResourceType::RuntimeArray { element }),
            (Op::TypeStruct, [ty, members @ ..]) => {
                _ = self.types.insert(*ty, ResourceType::Struct { members: members.to_vec() })
            }
            (Op::TypeImage | Op::TypeSampler, &[ty, ..]) => _ = self.types.insert(ty, ResourceType::Handle),
            (Op::TypePointer, &[ty, class, pointee]) if is_resource(class) => _ = self.pointees.insert(ty, pointee),
            (Op::Variable, &[ty, result, ..]) => {
                self.add_pointer(ty, result);
                // Any other buffer is a struct.
                let pointee = self.pointees.get(&result).and_then(|pointee| self.types.get(pointee));
                if matches!(pointee, Some(ResourceType::Sequence { .. } | ResourceType::RuntimeArray { .. })) {
                    self.binding_arrays.push(result);
                }
            }
            _ => {}
        }
    }

    fn add_pointer(&mut self, ty: ResultId, pointer: ResultId) {
        if let Some(&pointee) = self.pointees.get(&ty) {
            self.pointees.insert(pointer, pointee);
        }
    }

    /// Keeps each index of an access chain within what it indexes, and lets one into a binding array differ between lanes.
    fn guard_indices(&self, editor: &mut BinaryEditor, result: ResultId, base: ResultId, indices: &mut [ResultId]) {
        let Some(mut ty) = self.pointees.get(&base).copied() else { return };
        if self.is_binding_array(base, ty) && indices.first().is_some_and(|index| !self.constants.contains_key(index)) {
            editor.decorate(result, Decoration::NonUniform);
            editor.require(Capability::ShaderNonUniform, "SPV_EXT_descriptor_indexing");
        }
        let mut offset = 0;
        for index in indices {
            let constant = self.constants.get(index).copied();
            let last;
            (ty, last) = match &self.types[&ty] {
                ResourceType::Sequence { element, length } => (*element, Some(length - 1)),
                // The hardware checks the buffer's end. What is left is an offset that wraps into the members before.
                ResourceType::RuntimeArray { element } => {
                    (*element, (offset > 0).then(|| ((u32::MAX - offset) / self.strides[&ty]).saturating_sub(1)))
                }
                ResourceType::Struct { members } => {
                    let member = constant.expect("a member's index is constant");
                    offset = self.offsets.get(&(ty, member)).copied().unwrap_or(0);
                    (members[member as usize], None)
                }
                ResourceType::Handle => unreachable!("an image has no parts"),
            };
            if let Some(last) = last.filter(|&last| constant.is_none_or(|constant| constant > last)) {
                let (word, last) = (editor.u32_type(), editor.u32(last));
                *index = editor.glsl_value(GlslStd450Op::UMin, word, &[*index, last]);
            }
        }
    }

    fn is_binding_array(&self, pointer: ResultId, pointee: ResultId) -> bool {
        let holds_handles = match self.types.get(&pointee) {
            Some(ResourceType::Sequence { element, .. } | ResourceType::RuntimeArray { element }) => {
                matches!(self.types.get(element), Some(ResourceType::Handle))
            }
            _ => false,
        };
        holds_handles || self.binding_arrays.binary_search(&pointer).is_ok()
    }
}

//! Refuses a shader that uses a resource as one of another kind. Their handles have one type, but their descriptors
//! mean different things.

use crate::error::Error;
use gcnc_ir::{Dim, Module, Op, Resource, ResourceKind, TextureFlags, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// Checks all that the entry point, which calls nothing, may do with each resource.
pub fn check_resource_kinds(module: &Module) -> Result<(), Error> {
    let (function, mut seen) = (module.entry(), FxHashSet::default());
    let mut handles = SmallVec::<[_; 4]>::new();
    for (index, op) in function.all_ops().enumerate() {
        let Op::Resource(id) = op else { continue };
        let Resource { set, binding, kind, .. } = module.resources[id];
        handles.push(Value::new(index));
        while let Some(handle) = handles.pop() {
            for user in function.users(handle) {
                if let Some(problem) = misuse(kind, function.op(user)) {
                    return Err(Error::Misused { set, binding, problem });
                }
                if function.ty(user).is_handle() && seen.insert((user, kind)) {
                    handles.push(user);
                }
            }
        }
    }
    Ok(())
}

fn misuse(kind: ResourceKind, op: Op) -> Option<&'static str> {
    use ResourceKind::*;
    let is_storage = kind.is_storage();
    let has_texels = !matches!(kind, UniformBuffer | StorageBuffer);
    Some(match op {
        _ if kind == Sampler => return None,
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::BufferSize if has_texels => {
            "a texel buffer is used as a plain buffer"
        }
        Op::Store(_) | Op::Atomic(..) if !is_storage => "a uniform buffer is written",
        Op::Texture(texture) if texture.dim == Dim::Buffer && !has_texels => "a plain buffer is used as a texel buffer",
        Op::Texture(texture) if texture.writes() && !is_storage => "texels that can only be read are written",
        Op::Texture(texture) if texture.flags.contains(TextureFlags::STORAGE) != is_storage => {
            "an operation's `storage` flag does not fit the resource"
        }
        _ => return None,
    })
}

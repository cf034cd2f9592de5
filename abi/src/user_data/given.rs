//! Picks what a shader needs from the user data that the caller has laid out.

use super::{Needs, of_bindings, scratch_content};
use crate::caller::Layout;
use crate::error::Error;
use gcnc_entity::sort_by_key;
use gcnc_machine::info::{Abi, MachineFunctionInfo, UserData, UserSgprs};
use gcnc_machine::object::pal;

/// Fills the shader's lists of user data.
pub fn pick(info: &mut MachineFunctionInfo, needs: Needs, layout: &Layout) -> Result<(), Error> {
    let Needs { usage, placed, for_inputs, has_scratch } = needs;
    // The first of each of these that the layout has is taken.
    let first_of = |choices: &[UserData]| choices.iter().copied().find(|&it| layout.places(it)).unwrap_or(choices[0]);
    let mut wanted = of_bindings(&info.shader);
    wanted.extend(for_inputs);
    if has_scratch && !wanted.iter().any(|content| content.describes_scratch()) {
        wanted.push(first_of(&[scratch_content(info), UserData::ScratchPointer, UserData::RingTable]));
    }
    wanted
        .extend(placed.sets.iter().map(|&set| first_of(&[UserData::DescriptorSet(set), UserData::DescriptorSetTable])));
    let words = usage.push_dwords.iter().map(|word| UserData::PushConstant(4 * word));
    wanted.extend(words.map(|word| first_of(&[word, UserData::PushConstants])));
    wanted.extend(usage.indexes_push_constants.then_some(UserData::PushConstants));
    if let Some(missing) = wanted.iter().find(|&&content| !layout.places(content)) {
        return Err(Error::Options(format!("the shader needs {missing}, for which the layout has no place")));
    }

    let picked = |places: &[UserSgprs], wanted: &[UserData]| {
        let mut places: Vec<_> = places.iter().copied().filter(|place| wanted.contains(&place.content)).collect();
        sort_by_key(&mut places, |place| place.first);
        places
    };
    let shader = &mut info.shader;
    shader.user_table = picked(&layout.user_table, &wanted);
    wanted.extend((!shader.user_table.is_empty()).then_some(UserData::UserTable));
    shader.user_sgprs = picked(&layout.user_sgprs, &wanted);
    let from_pal = shader.user_table.iter().find(|it| info.abi == Abi::AmdPal && pal::own_source(it.content).is_some());
    if let Some(UserSgprs { first, content, .. }) = from_pal {
        return Err(Error::Options(format!("word {first} of the user table: PAL writes {content} only to a register")));
    }
    // A layout may let two entries share a register, which this shader would still be given both in.
    let end_of = |place: &UserSgprs| u32::from(place.first) + u32::from(shader.dwords_of(place.content));
    match shader.user_sgprs.windows(2).find(|pair| end_of(&pair[0]) > pair[1].first.into()) {
        Some([a, b]) => {
            Err(Error::Options(format!("user SGPR {}: the shader needs {} and {}", b.first, a.content, b.content)))
        }
        _ => Ok(()),
    }
}

//! Gives a struct the alignment of its most aligned member.
//!
//! naga heeds `@align` within a struct, and forgets it where that struct is a member of another. So such a member gets
//! an `@align` of its own. To learn the value of each attribute, naga is first given a variable that starts with it.

use super::edits::TextEdit;
use super::respell::argument_lists;
use super::tokens::WgslSource;
use naga::proc::Layouter;
use naga::{Expression, Literal, Module, TypeInner};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

struct AlignedMember {
    /// Where its name is in the text.
    offset: usize,
    /// The tokens of the argument of its `@align`, and the name of the variable that gets that value.
    attribute: Option<(Range<usize>, String)>,
}

/// The members of each struct.
pub struct Alignments<'a>(Vec<(&'a str, Vec<AlignedMember>)>);

impl<'a> Alignments<'a> {
    pub fn find(source: &WgslSource<'a>) -> Self {
        let words: HashSet<_> = source.tokens.iter().map(|token| token.text).collect();
        if !words.contains("align") {
            return Self(Vec::new());
        }
        let mut unused_names = (0..).map(|number| format!("align_{number}")).filter(|name| !words.contains(&**name));
        let (lists, mut structs) = (argument_lists(source), Vec::new());
        for declaration in source.declarations.iter().filter(|declaration| declaration.keyword == "struct") {
            let (mut members, mut attribute) = (Vec::new(), None);
            for index in declaration.body.clone() {
                if let ("@", "align", Some(list)) = (source.at(index), source.at(index + 1), lists.get(&(index + 2))) {
                    let end = list.close - usize::from(source.at(list.close - 1) == ",");
                    attribute = Some(index + 3..end).zip(unused_names.next());
                } else if source.at(index + 1) == ":" {
                    members.push(AlignedMember { offset: source.tokens[index].start, attribute: attribute.take() });
                }
            }
            structs.push((declaration.name, members));
        }
        Self(structs)
    }

    /// Declares a variable for each attribute.
    pub fn probes(&self, source: &WgslSource) -> impl Iterator<Item = TextEdit> {
        let attributes = self.0.iter().flat_map(|(_, members)| members).filter_map(|member| member.attribute.as_ref());
        attributes.map(|(argument, name)| {
            TextEdit::insert(source.text.len(), format!("\nvar<private> {name} = {};", source.joined(argument.clone())))
        })
    }

    /// The attributes that members need, going by the module that naga made of the text with the probes.
    pub fn missing_attributes(&self, module: &Module) -> Result<Vec<TextEdit>, String> {
        let structs: HashMap<_, _> = self.0.iter().map(|(name, members)| (*name, members)).collect();
        let values = module.global_variables.iter().filter_map(|(_, variable)| {
            let value = match module.global_expressions[variable.init?] {
                Expression::Literal(Literal::U32(value)) => value,
                Expression::Literal(Literal::I32(value)) => value.try_into().ok()?,
                _ => return None,
            };
            Some((variable.name.as_deref()?, value))
        });
        let values: HashMap<_, _> = values.collect();
        let mut layouter = Layouter::default();
        layouter.update(module.to_ctx()).map_err(|error| error.to_string())?;

        // A type comes after its parts.
        let (mut alignments, mut edits) = (Vec::<u32>::new(), Vec::new());
        for (handle, ty) in module.types.iter() {
            let mut alignment = layouter[handle].alignment.round_up(1);
            match (&ty.inner, ty.name.as_deref().and_then(|name| structs.get(name))) {
                (TypeInner::Array { base, .. }, _) => alignment = alignments[base.index()],
                (TypeInner::Struct { members, .. }, Some(written)) => {
                    for (member, written) in members.iter().zip(*written) {
                        let of_type = alignments[member.ty.index()];
                        alignment = alignment.max(match &written.attribute {
                            Some((_, name)) => *values.get(&**name).ok_or("naga did not evaluate an `@align`")?,
                            None => of_type,
                        });
                        if written.attribute.is_none() && of_type > layouter[member.ty].alignment.round_up(1) {
                            edits.push(TextEdit::insert(written.offset, format!("@align({of_type}u) ")));
                        }
                    }
                }
                _ => {}
            }
            alignments.push(alignment);
        }
        Ok(edits)
    }
}

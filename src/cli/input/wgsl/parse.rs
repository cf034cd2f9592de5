//! Parses WGSL with naga, after respelling what naga would misread or wrongly refuse.

use super::alignment::Alignments;
use super::edits::{self, Edit, Places};
use super::placed;
use super::respell::{self, Site};
use super::tokens::Source;
use naga::Module;

/// Each attempt reads the whole text again.
const MAX_RETRIES: usize = 64;

/// The module, with spans into a changed text, and the way back from those.
pub fn parse(source: &Source) -> Result<(Module, Places), String> {
    let (mut edits, mut sites) = respell::find(source);
    let alignments = Alignments::find(source);
    edits.extend(alignments.probes(source));
    let (module, places) = parse_with(source, &edits, &mut sites)?;
    let attributes = alignments.missing_attributes(&module)?;
    if attributes.is_empty() {
        return Ok((module, places));
    }
    edits.extend(attributes);
    parse_with(source, &edits, &mut sites)
}

/// Where an error is one that another spelling avoids, tries that spelling.
fn parse_with(source: &Source, edits: &[Edit], sites: &mut [Site]) -> Result<(Module, Places), String> {
    // The site that was changed last, and the error that it gave as it was.
    let (mut retried, mut retries): (Option<(usize, String)>, _) = (None, 0);
    loop {
        let (openings, closings) = (sites.iter().map(Site::opening), sites.iter().rev().map(Site::closing));
        let (text, places) = edits::apply(source.text, openings.chain(closings).chain(edits.to_vec()).collect());
        let error = match naga::front::wgsl::parse_str(&text) {
            Ok(module) => return Ok((module, places)),
            Err(error) => error,
        };
        let span = error.labels().next().map(|(span, _)| places.original(span)).unwrap_or_default();
        let cause = Vec::from_iter([error.message()].into_iter().chain(error.notes())).join("; ");
        let message = placed(source.text, span, &cause);
        let fresh = sites.iter().rposition(|site| site.contains(span) && site.explains(&cause));
        let again = retried.filter(|&(site, _)| sites[site].contains(span));
        let Some((site, message)) = fresh.map(|site| (site, message.clone())).or(again) else { return Err(message) };
        if retries == MAX_RETRIES || !sites[site].try_next_spelling() {
            return Err(message);
        }
        (retried, retries) = (Some((site, message)), retries + 1);
    }
}

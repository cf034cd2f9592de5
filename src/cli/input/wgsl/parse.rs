//! Has naga parse and validate WGSL, after respelling what it would misread or wrongly refuse.

use super::alignment::Alignments;
use super::edits::{self, Places, TextEdit};
use super::respell::{self, Site};
use super::tokens::WgslSource;
use super::{placed, statements, with_causes};
use naga::valid::{Capabilities, ModuleInfo, ShaderStages, SubgroupOperationSet, ValidationFlags, Validator};
use naga::{Module, Span};

/// Each attempt reads the whole text again.
const MAX_RETRIES: usize = 64;

/// Why naga refuses a shader, with the place in the text as it was written.
pub struct Refusal {
    span: Span,
    cause: String,
}

impl Refusal {
    pub fn message(&self, text: &str) -> String {
        placed(text, self.span, &self.cause)
    }
}

pub struct WgslParser<'a> {
    source: &'a WgslSource<'a>,
    edits: Vec<TextEdit>,
    sites: Vec<Site>,
    /// Kept until the text has parsed once.
    alignments: Option<Alignments<'a>>,
}

impl<'a> WgslParser<'a> {
    pub fn new(source: &'a WgslSource<'a>) -> Self {
        let ((mut edits, sites), alignments) = (respell::find(source), Alignments::find(source));
        edits.extend(alignments.probes(source));
        Self { source, edits, sites, alignments: Some(alignments) }
    }

    /// A valid module, with spans into a changed text, and the way back from those. Where an error is one that another
    /// spelling avoids, that spelling is tried.
    pub fn module(&mut self) -> Result<(Module, Places), String> {
        // The site that was changed last, and the error that it gave as it was.
        let (mut retried, mut retries): (Option<(usize, String)>, _) = (None, 0);
        loop {
            let refusal = match self.attempt() {
                Ok(parsed) => return Ok(parsed),
                Err(refusal) => refusal,
            };
            let message = refusal.message(self.source.text);
            let fresh =
                self.sites.iter().rposition(|site| site.contains(refusal.span) && site.explains(&refusal.cause));
            let again = retried.filter(|&(site, _)| self.sites[site].contains(refusal.span));
            let Some((site, message)) = fresh.map(|site| (site, message.clone())).or(again) else {
                return Err(message);
            };
            if retries == MAX_RETRIES || !self.sites[site].try_next_spelling() {
                return Err(message);
            }
            (retried, retries) = (Some((site, message)), retries + 1);
        }
    }

    /// Hides the values of `let` declarations from naga, and returns whether that may help. naga takes them for
    /// constants, and so refuses `let zero = 0; a / zero`.
    pub fn hide_let_values(&mut self) -> bool {
        // Only text that has parsed is known to assign to no `let`.
        let edits = if self.alignments.is_none() { respell::lets_as_variables(self.source) } else { Vec::new() };
        self.edits.extend_from_slice(&edits);
        !edits.is_empty()
    }

    fn attempt(&mut self) -> Result<(Module, Places), Refusal> {
        let (openings, closings) = (self.sites.iter().map(Site::opening), self.sites.iter().rev().map(Site::closing));
        let (text, places) =
            edits::apply(self.source.text, openings.chain(closings).chain(self.edits.clone()).collect());
        let mut module = naga::front::wgsl::parse_str(&text).map_err(|error| Refusal {
            span: error.labels().next().map(|(span, _)| places.original(span)).unwrap_or_default(),
            cause: Vec::from_iter([error.message()].into_iter().chain(error.notes())).join("; "),
        })?;
        if let Some(alignments) = self.alignments.take() {
            let attributes =
                alignments.missing_attributes(&module).map_err(|cause| Refusal { span: Span::UNDEFINED, cause })?;
            if !attributes.is_empty() {
                self.edits.extend(attributes);
                return self.attempt();
            }
        }
        statements::keep_code_after_discard(&mut module);
        validate(&module, &places)?;
        Ok((module, places))
    }
}

pub fn validate(module: &Module, places: &Places) -> Result<ModuleInfo, Refusal> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.subgroup_stages(ShaderStages::all()).subgroup_operations(SubgroupOperationSet::all());
    validator.validate(module).map_err(|error| Refusal {
        // The last span is the narrowest.
        span: error.spans().last().map(|&(span, _)| places.original(span)).unwrap_or_default(),
        cause: with_causes(error.as_inner()),
    })
}

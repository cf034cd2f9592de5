//! The declarations of the tessellation and geometry stages, and of transform feedback.

use super::operations::{Attributes, read_channel, spell_channel};
use super::scanner::{Parsed, Scanner};
use super::words::Word;
use crate::limits::MAX_FEEDBACK_BUFFERS;
use crate::{Feedback, FeedbackOutput, Geometry, Module, Stage, Tessellation};

pub(super) fn declare(module: &Module, lines: &mut Vec<String>) {
    let Tessellation { domain, spacing, winding, point_mode, output_vertices } = module.tessellation;
    lines.extend(output_vertices.map(|count| format!("output_vertices {count}")));
    lines.extend(domain.map(|domain| format!("domain {}", domain.word())));
    lines.extend(spacing.map(|spacing| format!("spacing {}", spacing.word())));
    lines.extend(winding.map(|winding| format!("winding {}", winding.word())));
    lines.extend(point_mode.then(|| "point_mode".to_owned()));
    if module.stage == Stage::Geometry {
        let Geometry { input, output, max_vertices, invocations } = module.geometry;
        lines.push(format!("input_primitive {}", input.word()));
        lines.push(format!("output_primitive {}", output.word()));
        lines.push(format!("max_vertices {max_vertices}"));
        lines.extend((invocations != 1).then(|| format!("invocations {invocations}")));
    }
    let Feedback { outputs, strides, streams } = &module.feedback;
    for (buffer, (stride, stream)) in strides.iter().zip(streams).enumerate().filter(|(_, (stride, _))| **stride > 0) {
        let stream = if *stream == 0 { String::new() } else { format!(", stream {stream}") };
        lines.push(format!("feedback_buffer {buffer} = stride {stride}{stream}"));
    }
    for &FeedbackOutput { channel, buffer, offset } in outputs {
        lines.push(format!("capture({}) = buffer {buffer}, offset {offset}", spell_channel(channel).join(", ")));
    }
}

/// The declarations that a geometry shader must have.
pub(super) const GEOMETRY_DECLARATIONS: [&str; 3] = ["input_primitive", "output_primitive", "max_vertices"];

/// Reads a declaration that is given once, if one of these follows.
pub(super) fn try_read(scanner: &mut Scanner<'_>, Module { tessellation, geometry, .. }: &mut Module) -> Parsed<bool> {
    if let Some(count) = scanner.keyed("output_vertices")? {
        tessellation.output_vertices = Some(count);
    } else if scanner.eat_word("domain") {
        tessellation.domain = Some(Word::read(scanner)?);
    } else if scanner.eat_word("spacing") {
        tessellation.spacing = Some(Word::read(scanner)?);
    } else if scanner.eat_word("winding") {
        tessellation.winding = Some(Word::read(scanner)?);
    } else if scanner.eat_word("point_mode") {
        tessellation.point_mode = true;
    } else if scanner.eat_word("input_primitive") {
        geometry.input = Word::read(scanner)?;
    } else if scanner.eat_word("output_primitive") {
        geometry.output = Word::read(scanner)?;
    } else if let Some(count) = scanner.keyed("max_vertices")? {
        geometry.max_vertices = count;
    } else if let Some(count) = scanner.keyed("invocations")? {
        geometry.invocations = count;
    } else {
        return Ok(false);
    }
    Ok(true)
}

pub(super) fn read_feedback_buffer(scanner: &mut Scanner<'_>, feedback: &mut Feedback) -> Parsed<()> {
    scanner.expect("feedback_buffer")?;
    let (start, buffer): (_, usize) = (scanner.position(), scanner.number()?);
    if feedback.strides.get(buffer) != Some(&0) {
        return Err(scanner.error_at(start, format!("each buffer below {MAX_FEEDBACK_BUFFERS} is declared once")));
    }
    scanner.expect("=")?;
    scanner.expect("stride")?;
    feedback.strides[buffer] = scanner.number()?;
    if scanner.eat_comma() {
        scanner.expect("stream")?;
        feedback.streams[buffer] = scanner.number()?;
    }
    Ok(())
}

pub(super) fn read_capture(scanner: &mut Scanner<'_>, feedback: &mut Feedback) -> Parsed<()> {
    scanner.expect("capture")?;
    let channel = Attributes::read(scanner, read_channel)?;
    scanner.expect("=")?;
    scanner.expect("buffer")?;
    let buffer = scanner.number()?;
    scanner.expect(",")?;
    scanner.expect("offset")?;
    feedback.outputs.push(FeedbackOutput { channel, buffer, offset: scanner.number()? });
    Ok(())
}

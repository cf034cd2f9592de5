//! Slang, and on request HLSL, through `slangc`.

use super::declarations::{Declarations, MatrixPacking};
use super::semantics::{Semantic, Signature};
use super::tools::{Diagnostic, NO_ENTRY_POINT, Tool, Translation, TranslationRequest};
use super::{Language, stage_in_name};
use crate::failure::Cause;
use crate::files;
use serde::Deserialize;
use serde_json::Value;
use std::ffi::OsString;

const SLANGC: Tool = Tool {
    names: &["slangc"],
    advice: "it is in the Vulkan SDK, and in the releases of Slang",
    output_flag: "-o",
    diagnostics,
};

const FLAGS: [&str; 9] = [
    "-target",
    "spirv",
    // gcnc optimises, and some releases of slangc come without their optimiser.
    "-O0",
    "-fvk-use-entrypoint-name",
    "-enable-machine-readable-diagnostics",
    // Without this, `discard` ends the invocation.
    "-capability",
    "spvDemoteToHelperInvocation",
    // Two warn that registers of different classes share a binding, which gcnc mends. The last says that a shader
    // needs more than the one capability above.
    "-warnings-disable",
    "39001,39029,41012",
];
const AS_DIRECT3D: [&str; 3] = ["-fvk-use-dx-layout", "-fvk-use-dx-position-w", "-zero-initialize"];

/// The code of the error for a missing entry point.
const NO_SUCH_FUNCTION: &str = "E38000";

/// The SPIR-V, and the name and the signature of each entry point.
pub fn translate(
    request: TranslationRequest<'_>,
    language: Language,
    declarations: &Declarations,
) -> Result<(Translation, Vec<(String, Signature)>), Cause> {
    let mut words = Vec::from(FLAGS);
    if language == Language::Hlsl {
        words.extend(AS_DIRECT3D);
        words.push(match declarations.matrix_packing {
            MatrixPacking::ColumnMajor => "-matrix-layout-column-major",
            MatrixPacking::RowMajor => "-matrix-layout-row-major",
            MatrixPacking::Varies => {
                return Err("slangc ignores `#pragma pack_matrix`, and this one may not hold for every matrix; \
                    write `row_major` on the matrices, or use `--hlsl dxc`"
                    .into());
            }
        });
    }
    words.extend(request.options.debug_info.then_some(["-g1", "-debug-info-include-source"]).into_iter().flatten());
    words.extend(request.flags.slangc.iter().map(String::as_str));
    words.extend(["-lang", if language == Language::Hlsl { "hlsl" } else { "slang" }]);
    let scratch = tempfile::tempdir()?;
    let mut arguments: Vec<_> = words.into_iter().map(OsString::from).chain(request.preprocessor_arguments()).collect();
    arguments.extend(request.file_or_copy(scratch.path())?);
    // Otherwise slangc takes every function with a `[shader]` attribute, and the compiler chooses among them.
    if !declarations.marks_entry_points || request.options.entry.is_some() {
        arguments.extend(["-entry".into(), request.entry().into()]);
        if !declarations.marks_entry_points || stage_in_name(request.path).is_some() || request.options.stage.is_some()
        {
            arguments.extend(["-stage".into(), stage_name(request.stage()?).into()]);
        }
    }
    let reflection = scratch.path().join("reflection.json");
    arguments.extend(["-reflection-json".into(), reflection.clone().into()]);
    let mut translation = SLANGC.translate(&arguments, "")?;
    if language == Language::Hlsl {
        translation.warnings.retain(|warning| !warning.ends_with("'#pragma pack_matrix'"));
    }
    let unreadable = |cause: Cause| format!("cannot read slangc's reflection: {cause}");
    let json = files::read(&reflection).map_err(unreadable)?;
    let reflection: SlangReflection = serde_json::from_slice(&json).map_err(|error| unreadable(error.into()))?;
    let is_by_columns = declarations.matrix_packing == MatrixPacking::ColumnMajor && !declarations.has_row_major;
    if language == Language::Hlsl && is_by_columns && has_integer_matrix(&reflection.parameters) {
        return Err("slangc stores a matrix of integers in a buffer by rows, and HLSL by columns; \
            write `row_major` on it, or use `--hlsl dxc`"
            .into());
    }
    Ok((
        translation,
        reflection.entry_points.into_iter().map(|entry| (entry.name.clone(), entry.signature())).collect(),
    ))
}

fn stage_name(extension: &str) -> &'static str {
    match extension {
        "vert" => "vertex",
        "frag" => "fragment",
        "geom" => "geometry",
        "tesc" => "hull",
        "tese" => "domain",
        "mesh" => "mesh",
        "task" => "amplification",
        _ => "compute",
    }
}

/// A line has, between tabs: a code, a severity, a file, the line and column of a start and of an end, and a text. A
/// `span` says in full what the line before it sums up.
fn diagnostics(log: &str) -> Vec<Diagnostic> {
    let (mut found, mut is_summary) = (Vec::<Diagnostic>::new(), false);
    for line in log.lines() {
        let [code, severity, file, row, _, _, _, text] = line.splitn(8, '\t').collect::<Vec<_>>()[..] else { continue };
        let placed = if file.is_empty() { text.to_owned() } else { format!("{file}:{row}: {text}") };
        match (severity, found.last_mut()) {
            _ if code == NO_SUCH_FUNCTION => return vec![Diagnostic { is_error: true, text: NO_ENTRY_POINT.into() }],
            ("span", Some(last)) if is_summary && !text.is_empty() => last.text = placed,
            _ if severity == "warning" || severity.ends_with("error") => {
                found.push(Diagnostic { is_error: severity != "warning", text: placed });
            }
            _ => {}
        }
        is_summary = severity == "warning" || severity.ends_with("error");
    }
    found
}

/// What `-reflection-json` says of the entry points. The SPIR-V itself has no semantics on its variables.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SlangReflection {
    #[serde(default)]
    entry_points: Vec<SlangEntryPoint>,
    /// The resources, with their types.
    #[serde(default)]
    parameters: Value,
}

/// serde_json bounds the depth of what it reads.
fn has_integer_matrix(value: &Value) -> bool {
    match value {
        Value::Object(_) if value["kind"] == "matrix" => {
            value["elementType"]["scalarType"].as_str().is_some_and(|scalar| !scalar.starts_with("float"))
        }
        Value::Object(members) => members.values().any(has_integer_matrix),
        Value::Array(elements) => elements.iter().any(has_integer_matrix),
        _ => false,
    }
}

#[derive(Deserialize)]
struct SlangEntryPoint {
    name: String,
    #[serde(default)]
    parameters: Vec<SlangField>,
    result: Option<SlangField>,
}

/// A parameter, a result, or a member of either.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SlangField {
    binding: Option<Slots>,
    /// In place of `binding`, for what is both an input and an output.
    #[serde(default)]
    bindings: Vec<Slots>,
    semantic_name: Option<String>,
    #[serde(default)]
    semantic_index: u32,
    #[serde(default, rename = "type")]
    ty: FieldType,
}

#[derive(Default, Deserialize)]
struct FieldType {
    #[serde(default)]
    fields: Vec<SlangField>,
}

/// The slots of one kind that a field takes, counted from its parent's first.
#[derive(Deserialize)]
struct Slots {
    kind: String,
    #[serde(default)]
    index: u32,
    /// A number, or "unbounded".
    #[serde(default)]
    count: Value,
}

impl SlangEntryPoint {
    fn signature(&self) -> Signature {
        let [inputs, outputs] = ["varyingInput", "varyingOutput"].map(|kind| {
            let mut pending: Vec<_> = self.parameters.iter().chain(&self.result).map(|field| (field, 0u32)).collect();
            let mut found = Vec::new();
            while let Some((field, base)) = pending.pop() {
                let Some(slots) = field.binding.iter().chain(&field.bindings).find(|it| it.kind == kind) else {
                    continue;
                };
                let first = base.saturating_add(slots.index);
                pending.extend(field.ty.fields.iter().map(|member| (member, first)));
                if let (Some(name), []) = (&field.semantic_name, &field.ty.fields[..]) {
                    let count = slots.count.as_u64().map_or(1, |count| count as u32);
                    found.extend(Semantic::new(name, field.semantic_index).spread(first, count));
                }
            }
            found.into_iter().collect()
        });
        Signature { inputs, outputs }
    }
}

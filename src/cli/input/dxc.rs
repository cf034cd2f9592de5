//! HLSL through `dxc`. The flags are from its documentation, and have not been tried on dxc itself.

use super::tools::{Diagnostic, NO_ENTRY_POINT, Tool, Translation, TranslationRequest};
use crate::failure::Cause;
use std::ffi::OsString;

const DXC: Tool = Tool {
    names: &["dxc"],
    advice: "it is in the Vulkan SDK. `--hlsl slangc` or `--hlsl glslang` names another compiler",
    output_flag: "-Fo",
    diagnostics,
};

const FLAGS: [&str; 7] = [
    "-spirv",
    // From this version on, `discard` can leave a helper without an extension.
    "-fspv-target-env=vulkan1.3",
    // It keeps the semantics, by which varyings are matched.
    "-fspv-reflect",
    "-fvk-use-dx-layout",
    "-fvk-use-dx-position-w",
    "-fvk-support-nonzero-base-vertex",
    "-fvk-support-nonzero-base-instance",
];

pub fn translate(request: TranslationRequest<'_>) -> Result<Translation, Cause> {
    let profile = match request.stage()? {
        "vert" => "vs_6_6",
        "frag" => "ps_6_6",
        "geom" => "gs_6_6",
        "tesc" => "hs_6_6",
        "tese" => "ds_6_6",
        "mesh" => "ms_6_6",
        "task" => "as_6_6",
        _ => "cs_6_6",
    };
    let mut words = [&FLAGS[..], &["-T", profile, "-E", request.entry()]].concat();
    words.extend(request.options.debug_info.then_some("-Zi"));
    words.extend(request.flags.dxc.iter().map(String::as_str));
    let scratch = tempfile::tempdir()?;
    let arguments = words.into_iter().map(OsString::from).chain(request.preprocessor_arguments());
    DXC.translate(&Vec::from_iter(arguments.chain(request.file_or_copy(scratch.path())?)), "")
}

/// Messages are Clang's: `FILE:LINE:COLUMN: SEVERITY: TEXT`, perhaps without the place, and then lines of the source.
fn diagnostics(log: &str) -> Vec<Diagnostic> {
    let diagnostic = |line: &str| {
        let parts: Vec<_> = line.trim_end().split(": ").collect();
        let severity = parts.iter().take(2).position(|part| ["error", "fatal error", "warning"].contains(part))?;
        let text = match line.contains("missing entry point definition") {
            true => NO_ENTRY_POINT.to_owned(),
            false => [&parts[..severity], &parts[severity + 1..]].concat().join(": "),
        };
        Some(Diagnostic { is_error: parts[severity] != "warning", text })
    };
    log.lines().filter_map(diagnostic).collect()
}

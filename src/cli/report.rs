//! `gcnc report`: one self-contained page about a shader. Its code is decoded from the object's bytes.

mod chart;
mod costs;
mod flow;
mod graph;
mod heat;
mod liveness;
mod page;
mod source;

use crate::arguments::Report;
use crate::batch::ShaderFile;
use crate::failure::{self, Cause, Failure};
use crate::files;
use crate::input::Input;
use crate::outputs::{Claims, Destination};
use crate::profile::ProfileFile;
use costs::Costs;
use flow::ListingGraph;
use gcnc::{Options, Shader};
use gcnc_machine::object::{CodeObject, FunctionSymbol};

const ELF_MAGIC: &[u8] = b"\x7fELF";

pub fn report(arguments: &Report) -> Result<(), Failure> {
    let source = ShaderFile::new(&arguments.input);
    let destination = Destination::of_one(&source, arguments.output.as_deref(), "html");
    destination.check(&source, false)?;
    let mut profile = None;
    if let Some(path) = &arguments.profile {
        if let Destination::File(page) = &destination {
            Claims::of_inputs([&**path]).check(page).map_err(Failure::about(path))?;
        }
        profile = Some(ProfileFile::read(path).map_err(Failure::about(path))?);
    }
    destination.write(render(arguments, profile.as_ref()).map_err(Failure::about(&source.path))?.as_bytes())
}

/// A shader that is compiled, and decoded again.
struct Compiled {
    input: Input,
    shader: Shader,
    flow: ListingGraph,
    text_address: u64,
}

impl Compiled {
    fn new(arguments: &Report, source: &[u8], options: Options) -> Result<Self, Cause> {
        let flags = &arguments.shader;
        let input = Input::new(&arguments.input, source.to_vec(), flags.language, &flags.common, options)?;
        let shader = gcnc::compile(&input.bytes, &input.options)?;
        let object = CodeObject::parse(shader.object())?;
        let flow = ListingGraph::decode(&object.words()[..shader.statistics().code_bytes as usize / 4], object.target)?;
        let text_address = object.text_address;
        Ok(Self { input, shader, flow, text_address })
    }
}

/// The shader in that state of the profile's job in which it took the most cycles.
fn find_in_profile(
    arguments: &Report,
    source: &[u8],
    options: Options,
    file: &ProfileFile,
) -> Result<(Compiled, Costs), Cause> {
    if file.profile.target != options.target.name() {
        return Err(format!("the profile is for {:?}, not for {}", file.profile.target, options.target).into());
    }
    let mut states: Vec<Options> = Vec::new();
    // The last is for a job that ran an object.
    for state in file.pipeline_states.iter().filter_map(|state| state.applied_to(&options)).chain([options.clone()]) {
        if !states.contains(&state) {
            states.push(state);
        }
    }
    // The state of another shader of the job need not fit this one.
    let (compiled, refused): (Vec<_>, Vec<_>) =
        states.into_iter().map(|state| Compiled::new(arguments, source, state)).partition(Result::is_ok);
    if compiled.is_empty() {
        refused.into_iter().next_back().transpose()?;
    }
    let found = compiled.into_iter().flatten().filter_map(|it| {
        let costs = Costs::find(&file.profile, &it.flow, it.text_address)?;
        Some((it, costs))
    });
    let missing = "its code is not in the profile; give a shader of that job, unchanged and with the same flags";
    found.min_by_key(|(_, costs)| std::cmp::Reverse(costs.total.cycles)).ok_or_else(|| missing.into())
}

fn render(arguments: &Report, profile: Option<&ProfileFile>) -> Result<String, Cause> {
    let (source, mut options) = (files::read(&arguments.input)?, arguments.shader.options());
    if source.starts_with(ELF_MAGIC) {
        return render_object(arguments, &source, options.entry.as_deref(), profile);
    }
    options.debug_info = true;
    let (Compiled { input, shader, flow, .. }, costs) = match profile {
        Some(file) => find_in_profile(arguments, &source, options, file).map(|(found, costs)| (found, Some(costs)))?,
        None => (Compiled::new(arguments, &source, options)?, None),
    };
    failure::warn(&arguments.input, &input.warnings);
    let page = page::Page {
        title: &files::shown(&arguments.input),
        subject: page::Subject::Shader(&shader),
        object: &CodeObject::parse(shader.object())?,
        live: &liveness::count(&flow),
        flow: &flow,
        text: &source::SourceText::new(&crate::input::spirv::SpirvModule::new(&input.bytes).source_files()),
        costs: costs.as_ref(),
    };
    Ok(page.to_string())
}

/// The page about one function of an object: the one named `entry`, or else the first.
fn render_object(
    arguments: &Report,
    bytes: &[u8],
    entry: Option<&str>,
    profile: Option<&ProfileFile>,
) -> Result<String, Cause> {
    let object = CodeObject::parse(bytes)?;
    let function = object.functions.iter().find(|function| entry.is_none_or(|name| name == function.name));
    let function = *function.ok_or("the object has no such function")?;
    let words = object.words();
    let start = function.address.checked_sub(object.text_address).map(|offset| offset as usize / 4);
    let rest = start.and_then(|start| words.get(start..)).filter(|rest| !rest.is_empty());
    let rest = rest.ok_or("the function lies outside the object's code")?;
    let code = rest.get(..function.size as usize / 4).filter(|code| !code.is_empty()).unwrap_or(rest);
    let flow = ListingGraph::decode(code, object.target_at(function.address))?;
    let costs = profile.map(|file| Costs::find(&file.profile, &flow, function.address));
    let page = page::Page {
        title: &files::shown(&arguments.input),
        subject: page::Subject::Function(FunctionSymbol { size: 4 * code.len() as u64, ..function }),
        object: &CodeObject { text_address: function.address, ..object.clone() },
        live: &liveness::count(&flow),
        flow: &flow,
        text: &source::SourceText::default(),
        costs: costs.map(|costs| costs.ok_or("its code is not in the profile")).transpose()?.as_ref(),
    }
    .to_string();
    Ok(page)
}

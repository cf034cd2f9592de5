//! `gcnc report`: one self-contained page about a shader. Its code is decoded from the object's bytes.

mod chart;
mod flow;
mod graph;
mod liveness;
mod page;
mod source;

use crate::arguments::Report;
use crate::batch::ShaderFile;
use crate::failure::{self, Cause, Failure};
use crate::files;
use crate::input::Input;
use crate::outputs::Destination;
use gcnc_machine::object::CodeObject;

pub fn report(arguments: &Report) -> Result<(), Failure> {
    let source = ShaderFile::new(&arguments.input);
    let destination = Destination::of_one(&source, arguments.output.as_deref(), "html");
    destination.check(&source, false)?;
    destination.write(render(arguments).map_err(Failure::about(&source.path))?.as_bytes())
}

fn render(arguments: &Report) -> Result<String, Cause> {
    let mut options = arguments.shader.options();
    options.debug_info = true;
    let input = Input::read(&arguments.input, &arguments.shader, options)?;
    failure::warn(&arguments.input, &input.warnings);
    let shader = gcnc::compile(&input.bytes, &input.options)?;
    let object = CodeObject::parse(shader.object())?;
    let flow =
        flow::ListingGraph::decode(&object.words()[..shader.statistics().code_bytes as usize / 4], object.target)?;
    let page = page::Page {
        title: &files::shown(&arguments.input),
        shader: &shader,
        object: &object,
        live: &liveness::count(&flow),
        flow: &flow,
        text: &source::SourceText::new(&crate::input::spirv::SpirvModule::new(&input.bytes).source_files()),
    };
    Ok(page.to_string())
}

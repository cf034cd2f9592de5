//! Compiles a Glow program and draws it in the simulator.

use gcnc::builder::{Builder, Module, Output, Type};
use gcnc::simulator::{self, Job};
use gcnc::{Compiler, Options, VertexAttribute, VertexFormat};
use std::error::Error;

/// Passes each corner on, to be both the position and the point.
fn vertex_shader() -> Result<Module, gcnc::Error> {
    let mut b = Builder::vertex();
    let corner = b.attribute(0, Type::VEC4)?;
    b.output(Output::Position, corner)?;
    b.output(Output::Location(0), corner)?;
    b.finish()
}

/// Draws a square picture, and saves it in the form that `name` calls for: PNG for `.png`, else plain RGBA.
pub fn render(fragment: &Module, size: u32, name: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut options = Options::new("gfx900".parse()?);
    options.vertex_attributes.push(VertexAttribute::new(0, VertexFormat::Rg32Float));
    let [vertex, fragment] = Compiler::new().compile_linked((&vertex_shader()?, &options), (fragment, &options))?;
    let json = format!(
        r#"{{
            "version": 1,
            "buffers": {{"corners": {{"f32": [-1, -1, 3, -1, -1, 3]}}}},
            "images": {{"frame": {{"format": "r8g8b8a8_unorm", "size": [{size}, {size}]}}}},
            "steps": [
                {{"draw": {{
                    "vertex": "vertex.o", "fragment": "fragment.o", "vertex_count": 3, "color": ["frame"],
                    "attributes": [{{"location": 0, "format": "r32g32_sfloat", "buffer": "corners"}}]
                }}}},
                {{"save": {{"resource": "frame", "as": {name:?}}}}}
            ]
        }}"#
    );
    let job = Job::parse(json.as_bytes())?.with_file("vertex.o", vertex.object());
    let mut outputs = simulator::run(&job.with_file("fragment.o", fragment.object()), &options)?;
    Ok(outputs.files.remove(name).ok_or("nothing was saved")?)
}

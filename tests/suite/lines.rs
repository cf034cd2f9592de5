//! Source lines, from `OpLine` and from NonSemantic.Shader.DebugInfo.

use crate::case::{abis, generations, verified};
use crate::{objects::instructions, shaders};
use gcnc::simulator::{self, Job};
use gcnc::{Options, Target, compile};
use gcnc_machine::isa::Opcode;
use gcnc_machine::object::CodeObject;
use serde_json::json;

const BOTH_KINDS: [&str; 2] = ["lines.comp", "lines_nonsemantic.comp"];

fn with_lines(target: Target) -> Options {
    let mut options = verified(target);
    options.debug_info = true;
    options
}

fn line_of(text: &str) -> u32 {
    include_str!("../shaders/lines.comp").lines().position(|line| line.contains(text)).unwrap() as u32 + 1
}

#[test]
fn lines_do_not_change_the_code() {
    for (name, spirv) in shaders::all() {
        for target in generations() {
            let [plain, debug] =
                [verified(target), with_lines(target)].map(|options| compile(&spirv, &options).unwrap());
            assert!(plain.code() == debug.code() && plain.registers() == debug.registers(), "{name} on {target}");
        }
    }
}

#[test]
fn an_instruction_has_the_line_that_it_came_from() {
    let sources = [(Opcode::v_sqrt_f32, "sqrt("), (Opcode::v_exp_f32, "exp2("), (Opcode::v_floor_f32, "floor(")];
    for (name, target) in BOTH_KINDS.into_iter().flat_map(|name| generations().map(|target| (name, target))) {
        for abi in abis(target) {
            let mut options = with_lines(target);
            options.abi = abi;
            let shader = compile(&shaders::spirv(name), &options).unwrap();
            let object = CodeObject::parse(shader.object()).unwrap();
            for (opcode, text) in sources {
                let (address, _) = instructions(&object).into_iter().find(|(_, inst)| inst.opcode == opcode).unwrap();
                let place = object.lines.at(address).map(|place| (place.file, place.line));
                assert_eq!(place, Some(("lines.comp", line_of(text))), "{opcode:?} of {name}, {target} {abi:?}");
            }
        }
    }
}

#[test]
fn a_fault_names_its_line() {
    let bindings = json!([{"binding": 0, "storage_buffer": "data"}]);
    let null_pointer =
        json!({"shader": "s", "groups": [1, 1, 1], "bindings": bindings, "push_constants": {"zeros": 8}});
    let job = json!({"version": 1, "buffers": {"data": {"zeros": 256}}, "steps": [{"dispatch": null_pointer}]});
    let place = format!("lines.comp:{}", line_of("atomicXor("));
    for (name, target) in BOTH_KINDS.into_iter().flat_map(|name| generations().map(|target| (name, target))) {
        let job = Job::parse(job.to_string().as_bytes()).unwrap().strict().with_file("s", shaders::spirv(name));
        let fault = |options| simulator::run(&job, &options).unwrap_err().to_string();
        let (with, without) = (fault(with_lines(target)), fault(verified(target)));
        assert!(with.contains(&place) && with.contains("not mapped"), "{with}");
        assert!(!without.contains("lines.comp"), "{without}");
    }
}

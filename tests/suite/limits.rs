//! A large shader needs no large stack, and one past a limit is refused by that limit's name.

use crate::case::{generations, verified};
use crate::shaders;
use crate::shapes::SHAPES;
use crate::writer::{Id, Writer};
use gcnc::{Abi, ErrorKind, Options, compile};
use spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};

#[test]
fn a_stack_of_256_kib_is_enough() {
    let mut inputs = shaders::all();
    inputs.extend(SHAPES.iter().map(|shape| (shape.name.to_owned(), shape.spirv(shape.large.min(4000)))));
    inputs.push(("nested calls".to_owned(), calls(4000, 1, |w| w.store(w.lane, w.lane))));
    let work = move || {
        for ((name, input), target) in inputs.iter().zip(generations().into_iter().cycle()) {
            compile(input, &Options::new(target)).unwrap_or_else(|error| panic!("{name}: {error}"));
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

fn gfx600() -> Options {
    Options::new(generations()[0])
}

#[track_caller]
fn assert_refused_with(input: &[u8], options: &Options, limit: u64, name: &str) {
    let error = compile(input, options).map(drop).expect_err(name);
    let message = error.to_string();
    assert!(message.contains(&limit.to_string()) && message.contains(name), "{message}");
    assert_eq!(error.kind(), ErrorKind::Limit, "{message}");
}

#[track_caller]
fn assert_refused(input: &[u8], limit: u64, name: &str) {
    assert_refused_with(input, &gfx600(), limit, name);
}

/// A shader of the size `limit` compiles, and one that is larger by one does not.
#[track_caller]
fn assert_limit(limit: u32, name: &str, of_size: impl Fn(u32) -> Vec<u8>) {
    compile(&of_size(limit), &gfx600()).unwrap_or_else(|error| panic!("at the limit on {name}: {error}"));
    assert_refused(&of_size(limit + 1), limit.into(), name);
}

fn shader(model: ExecutionModel, write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut writer = Writer::new(model);
    write(&mut writer);
    writer.finish()
}

fn compute(write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    shader(ExecutionModel::GLCompute, write)
}

/// A chain of `depth` functions, each of which calls the next `width` times.
fn calls(depth: u32, width: u32, last: impl FnOnce(&mut Writer)) -> Vec<u8> {
    compute(|w| {
        let index = w.variable(StorageClass::Private, w.uint);
        w.op(Op::Store, &[index, w.lane]);
        for _ in 0..depth {
            let callee = w.id();
            for _ in 0..width {
                w.value(Op::FunctionCall, w.void, &[callee]);
            }
            w.next_function(callee);
        }
        w.lane = w.value(Op::Load, w.uint, &[index]);
        last(w);
    })
}

fn array(w: &mut Writer, element: Id, length: u32) -> Id {
    let length = w.constant(length);
    w.ty(Op::TypeArray, &[element, length])
}

fn null(w: &mut Writer, ty: Id) -> Id {
    let id = w.id();
    w.declare(Op::ConstantNull, &[ty, id]);
    id
}

/// Declares an output that is an array of floats, and writes to it.
fn output(w: &mut Writer, length: u32, decoration: Decoration, operand: u32) {
    let float = w.ty(Op::TypeFloat, &[32]);
    let ty = array(w, float, length);
    let (variable, zeros) = (w.variable(StorageClass::Output, ty), null(w, ty));
    w.decorate(variable, decoration, &[operand]);
    w.op(Op::Store, &[variable, zeros]);
}

#[test]
fn size_of_a_module() {
    let small = compute(|_| ());
    let mut huge = vec![0; (256 << 20) + 4];
    huge[..small.len()].copy_from_slice(&small);
    assert_refused(&huge, 256 << 20, "bytes in a module");

    assert_limit(4_194_303, "ids", |bound| [&small[..12], &bound.to_le_bytes(), &small[16..]].concat());
    let decorated = compute(|w| (0..4_194_304).for_each(|_| w.decorate(w.buffer, Decoration::Binding, &[0])));
    assert_refused(&decorated, 4_194_303, "decorations and names");
}

#[test]
fn depth() {
    assert_refused(&calls(4100, 1, |_| ()), 4096, "nested calls and constructs");
    assert_refused(&SHAPES.iter().find(|shape| shape.name == "deep nesting").unwrap().spirv(4100), 4096, "nested");
    let types = compute(|w| {
        let (pointer, class) = (w.id(), StorageClass::PhysicalStorageBuffer as u32);
        w.declare(Op::TypeForwardPointer, &[pointer, class]);
        let outermost = (0..300).fold(pointer, |inner, _| w.ty(Op::TypeStruct, &[inner]));
        w.declare(Op::TypePointer, &[pointer, class, outermost]);
    });
    assert_refused(&types, 256, "levels of types");
}

#[test]
fn the_masks_of_deep_nesting_fill_idle_vgprs_before_scratch() {
    let spirv = SHAPES.iter().find(|shape| shape.name == "deep nesting").unwrap().spirv(1100);
    let shader = compile(&spirv, &verified(generations()[0])).unwrap();
    assert!(shader.statistics().spilled_sgprs > 64 * 32, "more than an eighth of the VGPRs is needed");
    assert_eq!(shader.statistics().scratch_bytes, 0);
}

#[test]
fn work_after_inlining() {
    assert_refused(&calls(40, 2, |_| ()), 24_000_000, "instructions and scalars, after inlining");
}

#[test]
fn values_after_inlining() {
    let squares = |w: &mut Writer| {
        let loaded = w.load(w.lane);
        let result = (0..100).fold(loaded, |x, _| w.value(Op::IMul, w.uint, &[x, x]));
        w.store(w.lane, result);
    };
    assert_refused(&calls(40, 2, squares), 4_000_000, "values in a function");
}

#[test]
fn variables() {
    let fill = |w: &mut Writer, length| {
        let ty = array(w, w.uint, length);
        let (variable, zeros) = (w.variable(StorageClass::Private, ty), null(w, ty));
        w.op(Op::Store, &[variable, zeros]);
    };
    assert_limit(65_536, "scalars in one value or variable", |length| compute(|w| fill(w, length)));
    assert_refused(&compute(|w| (0..62).for_each(|_| fill(w, 65_536))), 4_000_000, "scalar variables");
}

#[test]
fn words_of_an_indexed_array() {
    let spirv = compute(|w| {
        let long = w.ty(Op::TypeInt, &[64, 0]);
        let (ty, pointer) = (array(w, long, 32_769), w.ty(Op::TypePointer, &[StorageClass::Private as u32, long]));
        let variable = w.variable(StorageClass::Private, ty);
        w.value(Op::AccessChain, pointer, &[variable, w.lane]);
    });
    assert_refused(&spirv, 65_536, "words in a private array");
}

#[test]
fn variables_times_exits() {
    let spirv = compute(|w| {
        let ty = array(w, w.uint, 60_000);
        let (variable, zeros, callee) = (w.variable(StorageClass::Private, ty), null(w, ty), w.id());
        let ones = w.value(Op::CompositeConstruct, ty, &vec![w.lane; 60_000]);
        w.op(Op::Store, &[variable, ones]);
        w.value(Op::FunctionCall, w.void, &[callee]);
        w.next_function(callee);
        for index in 0..600 {
            let index = w.constant(index);
            let word = w.load(index);
            let is_done = w.value(Op::IEqual, w.bool, &[word, index]);
            let merge = w.begin_if(is_done);
            w.op(Op::Return, &[]);
            w.op(Op::Label, &[merge]);
        }
        w.op(Op::Store, &[variable, zeros]);
    });
    assert_refused(&spirv, 32_000_000, "ways out of regions");
}

#[test]
fn inputs_and_outputs() {
    let outputs = |model, decoration, operand| move |length| shader(model, |w| output(w, length, decoration, operand));
    assert_limit(32, "locations", outputs(ExecutionModel::Vertex, Decoration::Location, 0));
    assert_limit(8, "colour outputs", outputs(ExecutionModel::Fragment, Decoration::Location, 0));
    let distances = outputs(ExecutionModel::Vertex, Decoration::BuiltIn, BuiltIn::ClipDistance as u32);
    assert_limit(8, "clip and cull distances", distances);
}

#[test]
fn work_groups_lds_and_scratch() {
    let [invocations, shared_words, private_words] = [0, 1, 2];
    let spirv = shaders::spirv("sizes.comp");
    for (generation, constant, most, limit, name) in [
        (0, invocations, 1024, 1024, "invocations in a work group"),
        (0, shared_words, 8192, 32_768, "bytes of shared memory"),
        (1, shared_words, 16_384, 65_536, "bytes of shared memory"),
        (0, private_words, 32_764, 131_056, "bytes of private arrays"),
    ] {
        let mut options = verified(generations()[generation]);
        options.specialization = vec![(constant, most)];
        compile(&spirv, &options).unwrap_or_else(|error| panic!("at the limit on {name}: {error}"));
        options.specialization = vec![(constant, most + 1)];
        assert_refused_with(&spirv, &options, limit, name);
    }
}

#[test]
fn descriptors_and_push_constants() {
    let ir = |declarations: String| {
        let body = "%index: i32 = load push_constants, 0\n%data = resource($data) %index\nstore %data, 0, 1";
        format!("gcnc-ir 1\n{declarations}\nfn @main() {{\n{body}\n}}\n").into_bytes()
    };
    let with = |push_bytes: u32, set: u32, count: u32| {
        let resource = format!("resource $data = storage_buffer(set {set}, binding 0, count {count})");
        ir(format!("push_constant_bytes {push_bytes}\n{resource}"))
    };
    assert_limit(65_536, "bytes of push constants", |bytes| with(bytes, 0, 2));
    assert_limit(256, "descriptor sets", |sets| with(4, sets - 1, 2));
    assert_refused(&with(4, 0, (1 << 26) + 1), 1 << 30, "bytes of descriptors in a set");
    let mut hsa = Options::new(generations()[1]);
    hsa.abi = Abi::AmdHsa;
    assert_refused_with(&with(4, 0, 1 << 17), &hsa, 1 << 20, "bytes of kernel arguments");
}

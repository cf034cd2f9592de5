//! Kernels: their arguments, what their IR has that a shader's seldom needs, and the device that runs them.

use crate::case::{noise, verified, words};
use gcnc::builder::{Builder, Scalar, Type};
use gcnc::simulator::{self, Device, Job, Launch};
use gcnc::{Abi, ErrorKind, Options, Source, Target, compile};
use gcnc_machine::object::CodeObject;
use serde_json::json;

/// One chip of each way to reach an address.
fn chips() -> [Target; 6] {
    ["gfx701", "gfx803", "gfx900", "gfx1030", "gfx1100", "gfx1201"].map(|name| name.parse().unwrap())
}

fn hsa(target: Target) -> Options {
    let mut options = verified(target);
    options.abi = Abi::AmdHsa;
    options
}

fn kernel(declarations: &str, parameters: &str, body: &str) -> String {
    format!("gcnc-ir 1\nsubgroup_size any\n{declarations}\nfn @main({parameters}) {{\n{body}\n}}")
}

/// Runs one group, whose first argument is the address of `data`, and returns what it leaves there.
fn run<'a>(source: impl Into<Source<'a>>, target: Target, data: &[u8], numbers: &[u8]) -> Vec<u8> {
    let (shader, mut device) = (compile(source, &hsa(target)).unwrap(), Device::new(target));
    device.set_strict(true);
    let address = device.allocate(data.len() as u64).unwrap();
    device.write(address, data).unwrap();
    let arguments = [&address.to_le_bytes(), numbers].concat();
    device.launch(Launch::new(shader.object(), [1; 3], &arguments)).unwrap_or_else(|error| panic!("{target}: {error}"));
    device.read(address, data.len()).unwrap().to_vec()
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Each argument that the metadata lists, as `name kind type offset+size`.
fn listed<'a>(source: impl Into<Source<'a>>, options: &Options) -> Vec<String> {
    let shader = compile(source, options).unwrap();
    let object = CodeObject::parse(shader.object()).unwrap();
    let arguments = object.kernels[0].metadata.args.iter().map(|it| {
        let [name, ty] = [&it.name, &it.type_name].map(|word| word.as_deref().unwrap_or("-"));
        format!("{name} {} {ty} {}+{}", it.value_kind, it.offset, it.size)
    });
    arguments.collect()
}

const MIXED: &str = "%out: address, %byte: i8, %half: f16, %unused: address, %word: i32, %double: f64";

#[test]
fn parameters_are_listed_and_laid_out_as_a_c_struct() {
    let body = "store %out, 0, %double\nstore %out, 8, %word\nstore %out, 12, %half\nstore %out, 14, %byte";
    let source = kernel("", MIXED, body);
    let expected = [
        "out global_buffer - 0+8",
        "byte by_value i8 8+1",
        "half by_value f16 10+2",
        "unused global_buffer - 16+8",
        "word by_value i32 24+4",
        "double by_value f64 32+8",
    ];
    let numbers: Vec<u8> = (8..40).collect();
    for target in chips() {
        assert_eq!(listed(source.as_bytes(), &hsa(target)), expected);
        let stored = [32, 33, 34, 35, 36, 37, 38, 39, 24, 25, 26, 27, 10, 11, 8];
        assert_eq!(run(source.as_bytes(), target, &[0; 15], &numbers), stored);
    }
}

#[test]
fn only_a_compute_shader_has_parameters_and_only_numbers() {
    for (source, cause) in [
        (kernel("stage vertex", "%x: f32", ""), "only a compute shader has parameters"),
        (kernel("", "%x: bool", ""), "a number or an address"),
        (kernel("max_group_count 4, 0", "", ""), "at least 1"),
        (kernel("", "", "%x: i32 = load(signed) shared, 0"), "Only an address takes a signed or an i64 offset"),
        (kernel("", "", "%a = array(f64, 2)\nstore_element %a, 0, 1.0"), "type of element, which is f64"),
        (kernel("", "", "%a = array(f64, 32769)"), "1 to 65,536 words"),
    ] {
        let error = compile(source.as_bytes(), &hsa(chips()[2])).unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_built_kernel_has_the_parameters_of_its_text() {
    let mut b = Builder::compute([1; 3]).unwrap();
    b.set_entry_name("back");
    b.set_max_group_count([1; 3]).unwrap();
    let (address, offset) = (b.address_parameter("end").unwrap(), b.parameter("offset", Scalar::I32).unwrap());
    let (array, index) = (b.array(Scalar::U64.into(), 3).unwrap(), b.parameter("index", Scalar::U32).unwrap());
    for position in 0..3 {
        let (at, value) = (b.u32(position), b.constant(Scalar::U64, (u64::from(position) << 32) + 7));
        b.set_element(array, at, value).unwrap();
    }
    let (sixteen, chosen) = (b.constant(Scalar::U64, 16), b.get_element(array, index).unwrap());
    let end = b.apply(gcnc::builder::Op::Add, &[address, sixteen]).unwrap();
    let (memory, constant) = (b.memory_at(end).unwrap(), b.read_only_memory_at(end).unwrap());
    b.store(memory, offset, chosen).unwrap();
    assert!(b.store(constant, offset, chosen).is_err() && b.size(memory).is_err());
    let float = b.f32(1.0);
    assert!(b.load(memory, float, Type::F32).is_err() && b.parameter("flag", Scalar::Bool).is_err());
    assert!(Builder::vertex().address_parameter("data").is_err());
    let module = b.finish().unwrap();
    let text = module.to_string();
    assert!(text.contains("fn @back(%end: address, %offset: i32, %index: i32)"), "{text}");
    for target in chips() {
        for source in [Source::from(&module), text.as_bytes().into()] {
            assert_eq!(words(&run(source, target, &[0; 16], &bytes_of(&[-8i32 as u32, 2]))), [0, 0, 7, 2]);
        }
    }
}

#[test]
fn the_arguments_of_spirv_follow_its_declarations() {
    let spirv = crate::shaders::spirv("optional_bias.comp");
    let mut options = hsa(chips()[2]);
    let expected = [
        "set0_binding0_0 global_buffer - 0+8",
        "set0_binding0_0_bytes by_value - 8+4",
        "set0_binding1_0 global_buffer - 16+8",
        "set0_binding1_0_bytes by_value - 24+4",
        "set0_binding2_0 global_buffer - 32+8",
        "set0_binding2_0_bytes by_value - 40+4",
        "push_constants by_value - 48+4",
    ];
    for has_bias in [0, 1] {
        options.specialization = vec![(0, has_bias)];
        assert_eq!(listed(&spirv, &options), expected);
    }
    // A job need not bind what the code never reads.
    options.specialization = vec![(0, 0)];
    let dispatch = json!({"shader": "s", "groups": [1, 1, 1], "bindings": [{"binding": 1, "storage_buffer": "data"}],
        "push_constants": {"u32": [5]}});
    let job = json!({"version": 1, "buffers": {"data": {"u32": [3, 4]}},
        "steps": [{"dispatch": dispatch}, {"save": {"resource": "data", "as": "data"}}]});
    let job = Job::parse(job.to_string().as_bytes()).unwrap().with_file("s", spirv);
    assert_eq!(words(&simulator::run(&job, &options).unwrap().files["data"]), [6, 8]);
}

#[test]
fn arrays_hold_every_type_in_registers_and_in_scratch() {
    let data: Vec<u8> = (1..=32).collect();
    for (ty, size) in [("i8", 1), ("i16", 2), ("f16", 2), ("f32", 4), ("i64", 8), ("f64", 8)] {
        for len in [3, 300] {
            let body = format!(
                "%array = array({ty}, {len})
                %first: {ty} = load %data, 8
                %second: {ty} = load %data, 16
                store_element %array, %i, %first
                store_element(first 1) %array, %i, %second
                %found = load_element %array, %j
                store %data, 0, %found"
            );
            let source = kernel("", "%data: address, %i: i32, %j: i32", &body);
            for target in chips() {
                for (j, from) in [(1, 8), (2, 16)] {
                    let expected = [&data[from..from + size], &data[size..]].concat();
                    assert_eq!(
                        run(source.as_bytes(), target, &data, &bytes_of(&[1, j])),
                        expected,
                        "{ty} {len} {target}"
                    );
                }
            }
        }
    }
}

#[test]
fn an_offset_is_unsigned_or_signed_or_wide() {
    let data = noise(64);
    // Each reads word 5 + lane, through a base that lies `distance` away.
    let cases: [(i64, &str, &str); 7] = [
        (128, "%offset = iadd %bytes, -108", "signed"),
        (1 << 30, "%near = iadd %bytes, %zero\n%offset = iadd %near, -1073741804", "signed"),
        (-0xF000_0000, "%offset = iadd %bytes, 0xF0000014", ""),
        (0, "%below = iadd %bytes, %minus_four\n%offset = iadd %below, 24", ""),
        (-0x7000_0000, "%offset = iadd %bytes, 16", "signed, offset 0x70000004"),
        (1 << 40, "%wide: i64 = zext %bytes\n%offset = iadd %wide, -1099511627756:i64", ""),
        (128, "%near = iadd %bytes, -112\n%wide: i64 = sext %near\n%offset = iadd %wide, 4:i64", ""),
    ];
    for (distance, offset, flags) in cases {
        for (lanes, read_only) in [(1, "read_only"), (4, "read_only"), (4, "coherent")] {
            let attributes = [read_only, flags].join(", ");
            let body = format!(
                "%lane = builtin(local_id, x)
                %index = iadd %lane, {}
                %bytes = shl %index, 2
                %base = iadd %data, {distance}:i64
                {offset}
                %word: i32 = load({}) %base, %offset
                store(offset 128) %data, %bytes, %word",
                if lanes == 1 { "%zero" } else { "0" },
                attributes.trim_end_matches(", ")
            );
            let source =
                kernel(&format!("workgroup_size {lanes}"), "%data: address, %zero: i32, %minus_four: i32", &body);
            for target in chips() {
                let found = words(&run(source.as_bytes(), target, &bytes_of(&data), &bytes_of(&[0, -4i32 as u32])));
                assert_eq!(found[32..32 + lanes], data[5..5 + lanes], "{target}\n{source}");
            }
        }
    }
}

#[test]
fn fuse_only_fuses_and_keeps_nan_infinity_and_signs() {
    let body = "%times_zero = fmul %inf, 0.0
        %negative = fneg %inf
        %difference = fadd %inf, %negative
        %is_less = flt 1.0, %nan
        %chosen = select %is_less, 1.0, %nan
        %zero = fadd %minus_zero, 0.0
        %square = fmul %x, %x
        %fused = fadd %square, -1.0
        store %out, 0, %times_zero
        store %out, 4, %difference
        store %out, 8, %chosen
        store %out, 12, %zero
        store %out, 16, %fused";
    let source = kernel("floats fuse_only", "%out: address, %inf: f32, %nan: f32, %minus_zero: f32, %x: f32", body);
    let x = 1.0 + 0.5f32.powi(12);
    assert_ne!(x * x - 1.0, x.mul_add(x, -1.0));
    let numbers = bytes_of(&[f32::INFINITY, f32::NAN, -0.0, x].map(f32::to_bits));
    for target in &chips()[3..] {
        let found = words(&run(source.as_bytes(), *target, &[1; 20], &numbers));
        assert!(found[..3].iter().all(|&bits| f32::from_bits(bits).is_nan()), "{target}: {found:x?}");
        assert_eq!(found[3..], [0, x.mul_add(x, -1.0).to_bits()], "{target}");
    }
}

#[test]
fn wide_division_by_a_constant_is_exact() {
    let divisors =
        [3, 7, 10, 14, 641, 1 << 40, (1 << 32) + 1, i64::MAX, -1, -3, -7, -(1 << 20), i64::MIN, i64::MIN + 1];
    let noise = noise(128);
    for divisor in divisors {
        let mut dividends: Vec<i64> = noise.chunks(2).map(|it| i64::from(it[0]) << 32 | i64::from(it[1])).collect();
        let multiples =
            [i64::MAX / divisor.saturating_abs() * divisor, (u64::MAX / divisor as u64 * divisor as u64) as i64];
        let edges =
            [divisor, i64::MIN, multiples[0], multiples[1]].map(|it| [it.wrapping_sub(1), it, it.wrapping_add(1)]);
        dividends[52..].copy_from_slice(edges.as_flattened());
        let operations = ["udiv", "urem", "sdiv", "srem", "smod"].into_iter().enumerate().map(|(index, name)| {
            format!("%{name} = {name} %x, {divisor}:i64\nstore(offset {}) %data, %at, %{name}\n", 8 * index)
        });
        let start = "%lane = builtin(local_id, x)\n%at = imul %lane, 40\n%x: i64 = load %data, %at\n";
        let source =
            kernel("workgroup_size 64", "%data: address", &(start.to_owned() + &String::from_iter(operations)));
        let results = |&x: &i64| {
            let (unsigned, remainder) =
                ([x as u64 / divisor as u64, x as u64 % divisor as u64], x.wrapping_rem(divisor));
            let modulus = if remainder != 0 && (remainder ^ divisor) < 0 { remainder + divisor } else { remainder };
            [unsigned[0] as i64, unsigned[1] as i64, x.wrapping_div(divisor), remainder, modulus]
        };
        let data: Vec<u8> = dividends.iter().flat_map(|x| x.to_le_bytes().repeat(5)).collect();
        let expected: Vec<u8> = dividends.iter().flat_map(results).flat_map(i64::to_le_bytes).collect();
        for target in [chips()[0], chips()[4]] {
            assert!(run(source.as_bytes(), target, &data, &[]) == expected, "by {divisor} on {target}");
        }
    }
}

#[test]
fn division_of_an_index_is_exact_up_to_its_bound() {
    for (bits, divisor) in [(2, 5), (6, 3), (10, 7), (12, 641), (16, 7), (16, 8), (20, 6), (31, 3), (31, 14)] {
        let mask = u32::MAX >> (32 - bits);
        let last_multiple = mask / divisor * divisor;
        let edges = [mask, last_multiple, last_multiple.saturating_sub(1), divisor, divisor - 1];
        let dividends: Vec<u32> = edges.into_iter().chain(noise(59)).map(|x| x & mask).collect();
        // The minimum goes if the remainder is thought too small.
        let body = format!(
            "%lane = builtin(local_id, x)
            %at = shl %lane, 3
            %word: i32 = load %data, %at
            %x = and %word, {mask}
            %quotient = sdiv %x, {divisor}
            %remainder = srem %x, {divisor}
            %cut = umin %remainder, {}
            store %data, %at, %quotient
            store(offset 4) %data, %at, %cut",
            divisor - 2
        );
        let data: Vec<u32> = dividends.iter().flat_map(|&x| [x, 0]).collect();
        let found =
            run(kernel("workgroup_size 64", "%data: address", &body).as_bytes(), chips()[2], &bytes_of(&data), &[]);
        let expected = dividends.iter().flat_map(|x| [x / divisor, (x % divisor).min(divisor - 2)]);
        assert_eq!(words(&found), Vec::from_iter(expected), "{bits} bits by {divisor}");
    }
}

#[test]
fn freed_memory_faults_and_is_used_again() {
    let (target, source) = (chips()[2], kernel("", "%out: address", "store %out, 0, 7"));
    let (shader, mut device) = (compile(source.as_bytes(), &hsa(target)).unwrap(), Device::new(target));
    let [freed, kept] = [4, 4].map(|bytes| device.allocate(bytes).unwrap());
    let launch =
        |device: &mut Device, address: u64| device.launch(Launch::new(shader.object(), [1; 3], &address.to_le_bytes()));
    launch(&mut device, freed).unwrap();
    device.free(freed).unwrap();
    assert!(launch(&mut device, freed).is_err() && device.read(freed, 1).is_err());
    assert!(launch(&mut device, kept).unwrap().instructions > 0);
    // Far more regions and bytes than a device holds at once.
    for _ in 0..20_000 {
        let address = device.allocate(1 << 16).unwrap();
        assert_eq!(device.read(address, 1).unwrap(), [0]);
        device.write(address, &[1]).unwrap();
        device.free(address).unwrap();
    }
    assert_eq!(device.read(kept, 4).unwrap(), [7, 0, 0, 0]);
    let mesa = compile(source.as_bytes(), &verified(target)).unwrap();
    assert!(device.launch(Launch::new(mesa.object(), [1; 3], &[0; 8])).unwrap_err().to_string().contains("amdhsa"));
}

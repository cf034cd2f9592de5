//! How many wave instructions the simulator runs in a second, with all its checks.
//!
//! With `--callgrind` it counts host instructions instead, which other load on the machine does not change.

#[path = "../tests/support/mod.rs"]
mod support;

use criterion::{Criterion, Throughput};
use gcnc_machine::object::registers as reg;
use gcnc_sim::descriptor::BufferDescriptor;
use gcnc_sim::driver::{self, BoundProgram, Grid, Program};
use gcnc_sim::memory::CodeInfo;
use gcnc_sim::{Device, Limits, Origin, ProgramResources};
use std::process::Command;

const ARITHMETIC: [&str; 8] = [
    "v_mul_f32 v2, 0.5, v1",
    "v_add_f32 v3, v2, v1",
    "v_mad_f32 v4, v2, v3, 1.0",
    "v_add_u32 v5, s4, v0",
    "v_xor_b32 v6, v5, v0",
    "v_cmp_lt_f32 vcc, v3, v4",
    "v_cndmask_b32 v7, v3, v4, vcc",
    "v_lshlrev_b32 v6, 3, v6",
];

const MEMORY: [&str; 6] = [
    "buffer_load_dword v2, s[0:3], v0, 0 offen",
    "s_waitcnt vmcnt=0",
    "ds_write_b32 v0, v2",
    "ds_read_b32 v3, v0",
    "s_waitcnt lgkmcnt=0",
    "buffer_store_dword s[0:3], v0, 0, v3 offen",
];

const BENCHMARKS: [(&str, &[&str]); 2] = [("arithmetic", &ARITHMETIC), ("memory", &MEMORY)];

/// Gives `measure` a function that dispatches a loop round `body`, and the wave instructions of one dispatch.
fn with_dispatch(body: &[&str], measure: impl FnOnce(&mut dyn FnMut(), u64)) {
    let target = "gfx900".parse().unwrap();
    let start = support::assemble(["v_cvt_f32_u32 v1, v0", "v_lshlrev_b32 v0, 2, v0", "s_movk_i32 s4 imm=100"], target);
    let body = support::assemble(body.repeat(4).into_iter().chain(["s_sub_u32 s4, s4, 1"]), target);
    let end = support::assemble([&format!("s_cbranch_scc0 imm=-{}", body.len() + 1), "s_endpgm"], target);
    let resources = ProgramResources {
        rsrc1: reg::VGPRS.put(1) | reg::FLOAT_MODE.put(0xC0),
        rsrc2: reg::USER_SGPR.put(4) | reg::LDS_SIZE.put(1),
        tmpring_size: 0,
    };
    let mut device = Device::new(target, Limits::default());
    let info = CodeInfo { origin: Origin::Gcnc, ..Default::default() };
    let program = Program::new(target, &[start, body, end].concat(), resources, info, &mut device.memory).unwrap();
    let user_sgprs = BufferDescriptor::raw(device.target, device.memory.map_zeros(256).unwrap(), 256).0.map(Some);
    let (launch, grid) =
        (BoundProgram { program: &program, user_sgprs: &user_sgprs }, Grid::of_groups([16, 1, 1], [64, 1, 1]));
    driver::dispatch(&mut device, launch, grid).unwrap();
    let instructions = device.instructions;
    measure(&mut || driver::dispatch(&mut device, launch, grid).unwrap(), instructions);
}

fn time() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("wave instructions");
    for (name, body) in BENCHMARKS {
        with_dispatch(body, |dispatch, instructions| {
            group.throughput(Throughput::Elements(instructions));
            group.bench_function(name, |bencher| bencher.iter(&mut *dispatch));
        });
    }
    group.finish();
    criterion.final_summary();
}

/// Callgrind counts only what runs within this function.
#[inline(never)]
fn counted(dispatch: &mut dyn FnMut(), instructions: u64) {
    dispatch();
    print!("{instructions}");
}

/// Runs this program under callgrind, once for each benchmark.
fn count() {
    for (name, _) in BENCHMARKS {
        let path = format!("{}/{name}.callgrind", env!("CARGO_TARGET_TMPDIR"));
        let output = Command::new("valgrind")
            .args(["--tool=callgrind", "--toggle-collect=waves::counted", &format!("--callgrind-out-file={path}")])
            .arg(std::env::current_exe().unwrap())
            .args(["--once", name])
            .output()
            .expect("valgrind should be installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let wave: f64 = String::from_utf8_lossy(&output.stdout).parse().unwrap();
        let profile = std::fs::read_to_string(&path).unwrap();
        let host: f64 = profile.lines().find_map(|line| line.strip_prefix("totals: ")).unwrap().parse().unwrap();
        assert!(host > 0.0, "callgrind did not find waves::counted; are the symbols stripped?");
        println!("{name}: {:.1} host instructions for each wave instruction ({path})", host / wave);
    }
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [flag, ..] if flag == "--callgrind" => count(),
        [flag, name] if flag == "--once" => {
            let (_, body) = BENCHMARKS.iter().find(|(known, _)| known == name).expect("no such benchmark");
            with_dispatch(body, counted);
        }
        _ => time(),
    }
}

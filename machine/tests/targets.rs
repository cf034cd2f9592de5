//! The names and limits of the targets.

use gcnc_machine::isa::Flags;
use gcnc_machine::target::{CacheAccess, OccupancyLimit, Target};

fn target(name: &str) -> Target {
    name.parse().unwrap()
}

#[test]
fn every_name_leads_to_its_own_target_in_any_case() {
    for expected in Target::all() {
        for name in expected.code_names().iter().chain([&expected.name()]) {
            assert_eq!(target(name), expected);
            assert_eq!(target(&name.to_uppercase()), expected);
        }
    }
    assert_eq!(target("Polaris10").name(), "gfx803");
}

#[test]
fn an_unknown_name_suggests_the_nearest() {
    let message = |name: &str| name.parse::<Target>().unwrap_err().to_string();
    assert_eq!(message("Tahitti"), r#"unknown target "Tahitti"; the nearest is tahiti"#);
    assert!(message(&"é".repeat(100_000)).len() < 200);
}

#[test]
fn occupancy_names_what_runs_out() {
    for (name, (vgprs, sgprs, lds, lanes), expected) in [
        ("gfx600", (24, 48, 0, 64), (10, OccupancyLimit::None)),
        ("gfx600", (25, 48, 0, 64), (9, OccupancyLimit::Vgprs)),
        ("gfx600", (24, 49, 0, 64), (9, OccupancyLimit::Sgprs)),
        ("gfx900", (24, 81, 0, 64), (8, OccupancyLimit::Sgprs)),
        ("gfx802", (24, 8, 0, 64), (8, OccupancyLimit::Sgprs)),
        ("gfx900", (24, 8, 32 << 10, 256), (2, OccupancyLimit::Lds)),
    ] {
        let occupancy = target(name).occupancy(vgprs, sgprs, lds, lanes);
        assert_eq!((occupancy.waves, occupancy.limit), expected, "{name}");
    }
}

#[test]
fn a_large_work_group_limits_the_registers() {
    let target = target("gfx600");
    let waves = target.min_waves(1024);
    assert_eq!((waves, target.max_vgprs(waves), target.max_sgprs(waves)), (4, 64, 104));
}

#[test]
fn the_scratch_descriptor_ends_as_llvm_s_does() {
    let words = ["gfx600", "gfx700", "gfx803", "gfx900"].map(|name| target(name).scratch_word());
    assert_eq!(words, [0xE8_F000, 0xE8_F000, 0xE8_0000, 0xE0_0000]);
}

#[test]
fn only_gfx6_sends_narrow_stores_past_its_cache() {
    let narrow = CacheAccess::Store { is_coherent: false, is_subdword: true };
    assert_eq!(["gfx600", "gfx700"].map(|name| target(name).cache_flags(narrow)), [Flags::GLC, Flags::empty()]);
}

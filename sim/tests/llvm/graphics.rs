//! Pixel inputs, interpolation and exports.

use crate::rig::{ATTRIBUTE, DEPTH, Rig, W};
use crate::targets;
use gcnc_machine::info::{DbShaderControl, ExportFormat};
use gcnc_sim::descriptor::Compare;
use gcnc_sim::format::{DataFormat, NumberFormat};
use gcnc_sim::state::DepthTarget;

fn interpolate(weights: &str) -> String {
    format!(
        "%{weights}.i = extractelement <2 x float> %{weights}, i32 0
        %{weights}.j = extractelement <2 x float> %{weights}, i32 1
        %{weights}.p = call float @llvm.amdgcn.interp.p1(float %{weights}.i, i32 1, i32 0, i32 %mask)
        %{weights}.a = call float @llvm.amdgcn.interp.p2(float %{weights}.p, float %{weights}.j, i32 1, i32 0, i32 %mask)\n"
    )
}

#[test]
fn inputs_arrive_where_each_addr_mask_puts_them() {
    const SIZE: u32 = 10;
    let body = interpolate("persp")
        + &interpolate("linear_centroid")
        + "%flat = call float @llvm.amdgcn.interp.mov(i32 2, i32 1, i32 1, i32 %mask)
        %place = uitofp i32 %fixed to float
        call void @llvm.amdgcn.exp(i32 0, i32 15, float %persp.a, float %linear_centroid.a, float %flat, float %w, i1 false, i1 false)
        call void @llvm.amdgcn.exp(i32 1, i32 15, float %y, float %z, float %front, float %place, i1 true, i1 true)";
    for (target, forced) in
        targets().into_iter().flat_map(|target| [0, 0x9, 0x21B4, 0xFFFF].map(|forced| (target, forced)))
    {
        let mut rig = Rig::new(target, SIZE);
        rig.colors = (0..2).map(|_| rig.attachment(DataFormat::D32_32_32_32, NumberFormat::Float)).collect();
        rig.state.spi_shader_col_format = 0x99;
        rig.draw(&body, forced);
        assert_eq!((rig.state.spi_ps_input_addr.bits(), rig.state.spi_ps_input_ena.bits()), (0x9E42 | forced, 0x9E42));

        for (x, y) in (0..SIZE * SIZE).map(|pixel| (pixel % SIZE, pixel / SIZE)) {
            let [across, down] = [x, y].map(|pixel| (f64::from(pixel) + 0.5) / f64::from(2 * SIZE));
            let linear = [1.0 - across - down, down, across];
            let sum = |value: &dyn Fn(usize) -> f64| (0..3).map(|vertex| linear[vertex] * value(vertex)).sum::<f64>();
            let w = 1.0 / sum(&|vertex| 1.0 / W[vertex]);
            let attributes =
                [w * sum(&|vertex| ATTRIBUTE[vertex] / W[vertex]), sum(&|vertex| ATTRIBUTE[vertex]), ATTRIBUTE[0], w];
            let expected = [attributes, [f64::from(y) + 0.5, DEPTH, 1.0, f64::from(y << 16 | x)]];
            for (image, expected) in rig.colors.iter().zip(expected) {
                let found =
                    rig.words(image.address + u64::from(16 * (y * SIZE + x)), 4).into_iter().map(f32::from_bits);
                for (found, expected) in found.zip(expected) {
                    assert!(
                        (f64::from(found) - expected).abs() <= 1e-6 * expected,
                        "{target} {forced:#x} ({x}, {y}): {found} for {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn packed_exports_reach_their_attachments() {
    use NumberFormat::{Float, Sint, Uint};
    let floats = |values: [f32; 4]| values.map(f32::to_bits);
    let signed = |values: [i32; 4]| values.map(i32::cast_unsigned);
    // Each packs (x, second) and then (third, x), where x is 0.5 as a float and 1 as an integer.
    let cases = [
        (ExportFormat::Fp16, "pkrtz", "half", "float", ["-3.0", "2049.0"], Float, floats([0.5, -3.0, 2048.0, 0.5])),
        (
            ExportFormat::Unorm16,
            "pknorm.u16",
            "i16",
            "float",
            ["-3.0", "2.0"],
            Float,
            floats([32768.0 / 65535.0, 0.0, 1.0, 32768.0 / 65535.0]),
        ),
        (
            ExportFormat::Snorm16,
            "pknorm.i16",
            "i16",
            "float",
            ["-3.0", "2.0"],
            Float,
            floats([16384.0 / 32767.0, -1.0, 1.0, 16384.0 / 32767.0]),
        ),
        (ExportFormat::Uint16, "pk.u16", "i16", "i32", ["70000", "40000"], Uint, [1, 65535, 40000, 1]),
        (ExportFormat::Sint16, "pk.i16", "i16", "i32", ["-70000", "-7"], Sint, signed([1, -32768, -7, 1])),
    ];
    for target in targets() {
        let (mut rig, mut body) = (Rig::new(target, 1), String::new());
        for (mrt, (format, pack, part, whole, [second, third], number, _)) in cases.into_iter().enumerate() {
            let (x, is_last) = (if whole == "float" { "%x" } else { "%coverage" }, mrt + 1 == cases.len());
            body += &format!(
                "%low{mrt} = call <2 x {part}> @llvm.amdgcn.cvt.{pack}({whole} {x}, {whole} {second})
                %high{mrt} = call <2 x {part}> @llvm.amdgcn.cvt.{pack}({whole} {third}, {whole} {x})
                call void @llvm.amdgcn.exp.compr(i32 {mrt}, i32 15, <2 x {part}> %low{mrt}, <2 x {part}> %high{mrt}, i1 {is_last}, i1 {is_last})\n"
            );
            rig.state.spi_shader_col_format |= (format as u32) << (4 * mrt);
            let image = rig.attachment(DataFormat::D32_32_32_32, number);
            rig.colors.push(image);
        }
        rig.draw(&body, 0);
        for (image, (format, .., expected)) in rig.colors.iter().zip(cases) {
            assert_eq!(rig.words(image.address, 4), expected, "{target} {format:?}");
        }
    }
}

#[test]
fn depth_is_exported_for_the_pixels_that_survive() {
    let body = "%is_kept = fcmp one float %x, %y
        call void @llvm.amdgcn.kill(i1 %is_kept)
        %depth = fmul float %x, 0.5
        call void @llvm.amdgcn.exp(i32 8, i32 1, float %depth, float poison, float poison, float poison, i1 true, i1 true)";
    for (target, size) in targets().into_iter().flat_map(|target| [(target, 1), (target, 2)]) {
        let mut rig = Rig::new(target, size);
        let image = rig.attachment(DataFormat::D32, NumberFormat::Float);
        rig.depth = Some(DepthTarget { image, compare: Compare::Greater, write: true });
        rig.state.spi_shader_z_format = ExportFormat::R32;
        rig.state.db_shader_control = DbShaderControl::Z_EXPORT | DbShaderControl::KILL_ENABLE;
        rig.draw(body, 0);
        let count = (size * size) as usize;
        assert_eq!(rig.words(image.address, count), [0.0, 0.75, 0.25, 0.0f32].map(f32::to_bits)[..count], "{target}");
    }
}

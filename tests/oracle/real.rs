//! The interpreter's exact floats.

use gcnc_ir::Type;
use gcnc_oracle::Random;
use gcnc_oracle::real::{Real, RoundingDirection};

#[test]
fn agrees_with_the_host_processor() {
    let mut random = Random::new(1);
    let same = |ours: Real, ty: Type, host: f64| {
        let ours = Real::decode(ty, ours.encode(ty, RoundingDirection::NearestEven).0).to_host();
        assert!(ours.to_bits() == host.to_bits() || ours.is_nan() && host.is_nan(), "{ours:e} is not {host:e}");
    };
    for _ in 0..50_000 {
        let near = random.bits();
        let mut operand = |ty: Type| match random.below(3) {
            0 => random.edge(ty),
            1 => random.bits() & ty.mask(),
            _ => (near ^ random.bits() >> random.below(64)) >> (64 - ty.bits()),
        };
        let [x, y, z] = [(); 3].map(|()| f64::from_bits(operand(Type::F64)));
        let [a, b, c] = [x, y, z].map(Real::from_host);
        same(a.plus(b), Type::F64, x + y);
        same(a.times(b), Type::F64, x * y);
        same(a.times(b).plus(c), Type::F64, x.mul_add(y, z));
        same(a.times(b).plus(Real::from_host(-x * y)), Type::F64, x.mul_add(y, -x * y));
        same(a.whole(RoundingDirection::Down), Type::F64, x.floor());
        same(a.whole(RoundingDirection::NearestEven), Type::F64, x.round_ties_even());
        same(a, Type::F32, (x as f32).into());
        assert_eq!(a.compare(b), x.partial_cmp(&y));

        let [x, y, z] = [(); 3].map(|()| f32::from_bits(operand(Type::F32) as u32));
        let [a, b, c] = [x, y, z].map(|number| Real::decode(Type::F32, number.to_bits().into()));
        same(a.times(b).plus(c), Type::F32, x.mul_add(y, z).into());
    }
}

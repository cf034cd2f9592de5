//! Reads the value of a `--constant` as the type that the shader gives it.

use crate::failure::Cause;
use crate::pipeline::Constant;
use half::f16;
use std::collections::HashSet;

/// A constant's type, with its width in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantType {
    Bool,
    Signed(u32),
    Unsigned(u32),
    Float(u32),
}

/// A constant that a shader leaves to the pipeline.
#[derive(Debug)]
pub struct Declared {
    pub id: Option<u32>,
    pub name: Option<String>,
    pub scalar: ConstantType,
}

/// The bits for each constant that is set, in the order of the flags. As in Vulkan, an id that the shader lacks is
/// ignored. A name that it lacks is more likely a slip.
pub fn assign<'a>(given: &[Constant], declared: &'a [Declared]) -> Result<Vec<(&'a Declared, u64)>, Cause> {
    let (mut assigned, mut seen) = (Vec::new(), HashSet::new());
    for Constant { key, value } in given {
        let id = key.parse().ok();
        let is_meant = |constant: &&Declared| id.is_some() && constant.id == id || constant.name.as_ref() == Some(key);
        let meant = declared.iter().find(is_meant);
        if !seen.insert(meant.map_or((id, None), |constant| (constant.id, constant.name.as_ref()))) {
            return Err(format!("constant {key} is given twice").into());
        }
        match meant {
            Some(constant) => {
                let scalar = constant.scalar;
                let bits = scalar.parse(value).ok_or_else(|| format!("constant {key}: {value:?} is not {scalar}"))?;
                assigned.push((constant, bits));
            }
            None if id.is_none() => return Err(format!("the shader has no constant named {key:?}").into()),
            None => {}
        }
    }
    Ok(assigned)
}

impl ConstantType {
    fn mask(self) -> u64 {
        match self {
            Self::Bool => 1,
            Self::Signed(width) | Self::Unsigned(width) | Self::Float(width) => u64::MAX >> (64 - width.clamp(1, 64)),
        }
    }

    /// The bits of a value. Hexadecimal gives them as they are.
    fn parse(self, text: &str) -> Option<u64> {
        let fits = |bits: &u64| *bits <= self.mask();
        if let Some(digits) = text.strip_prefix("0x") {
            return u64::from_str_radix(digits, 16).ok().filter(fits);
        }
        match self {
            Self::Bool => text.parse::<bool>().map(u64::from).or_else(|_| text.parse()).ok().filter(fits),
            Self::Unsigned(_) => text.parse().ok().filter(fits),
            Self::Signed(_) => {
                let most = (self.mask() >> 1) as i64;
                text.parse().ok().filter(|value| (!most..=most).contains(value)).map(|value| value as u64 & self.mask())
            }
            Self::Float(16) => text.parse().ok().map(|value| f16::from_f64(value).to_bits().into()),
            Self::Float(32) => text.parse().ok().map(|value: f32| value.to_bits().into()),
            Self::Float(_) => text.parse().ok().map(f64::to_bits),
        }
    }

    /// The number that `bits` stand for.
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Bool => f64::from(bits != 0),
            Self::Unsigned(_) => (bits & self.mask()) as f64,
            Self::Signed(_) => {
                let unused = self.mask().leading_zeros();
                ((bits << unused) as i64 >> unused) as f64
            }
            Self::Float(16) => f16::from_bits(bits as u16).to_f64(),
            Self::Float(32) => f32::from_bits(bits as u32).into(),
            Self::Float(_) => f64::from_bits(bits),
        }
    }
}

impl std::fmt::Display for ConstantType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bool => write!(f, "true or false"),
            Self::Signed(width) => write!(f, "a signed integer of {width} bits"),
            Self::Unsigned(width) => write!(f, "an unsigned integer of {width} bits"),
            Self::Float(width) => write!(f, "a float of {width} bits"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::ConstantType::*;

    #[test]
    fn a_value_takes_the_type_of_its_constant() {
        let cases = [
            (Float(32), "2", Some(0x4000_0000)),
            (Float(16), "-1.5", Some(0xBE00)),
            (Float(64), "0.5", Some(0x3FE0 << 48)),
            (Float(32), "0x7fc00000", Some(0x7FC0_0000)),
            (Signed(8), "-128", Some(0x80)),
            (Signed(8), "128", None),
            (Signed(64), "-1", Some(u64::MAX)),
            (Signed(32), "1.5", None),
            (Unsigned(32), "4294967295", Some(0xFFFF_FFFF)),
            (Unsigned(32), "0x100000000", None),
            (Unsigned(32), "-1", None),
            (Bool, "true", Some(1)),
            (Bool, "0", Some(0)),
            (Bool, "2", None),
        ];
        for (scalar, text, bits) in cases {
            assert_eq!(scalar.parse(text), bits, "{text} as {scalar}");
        }
        assert_eq!([Signed(32).value(0xFFFF_FFFE), Float(16).value(0xBE00), Bool.value(7)], [-2.0, -1.5, 1.0]);
    }
}

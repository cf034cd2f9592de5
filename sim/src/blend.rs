//! Blending: its state, the register that holds that, and its arithmetic.

use crate::fault::LaunchError;
use crate::format::{Format, NumberFormat, Texel};
use crate::registers::draw as reg;
use gcnc_machine::target::{Generation, Target};
use serde::Deserialize;

/// Declares an enum whose variants have Vulkan's names, and `ALL`, which lists them.
macro_rules! vulkan_enum {
    ($(#[$doc:meta])* pub enum $name:ident { $($variant:ident $(= $code:literal)?,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[allow(missing_docs, reason = "they are Vulkan's")]
        pub enum $name {
            $($variant $(= $code)?,)*
        }

        impl $name {
            const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}

vulkan_enum! {
    /// What a colour is multiplied by. The discriminants are the hardware's, up to gfx10.
    pub enum BlendFactor {
        Zero,
        One,
        SrcColor,
        OneMinusSrcColor,
        SrcAlpha,
        OneMinusSrcAlpha,
        DstAlpha,
        OneMinusDstAlpha,
        DstColor,
        OneMinusDstColor,
        Src1Color = 15,
        OneMinusSrc1Color,
        Src1Alpha,
        OneMinusSrc1Alpha,
    }
}

impl BlendFactor {
    fn reads_second_source(self) -> bool {
        self as u32 >= Self::Src1Color as u32
    }

    /// gfx11 lacks two factors that come before those of the second source.
    fn code(self, target: Target) -> u32 {
        self as u32 - if self.reads_second_source() && target.generation >= Generation::Gfx11 { 2 } else { 0 }
    }

    fn value(self, channel: usize, [source, second, stored]: [[f32; 4]; 3]) -> f32 {
        use BlendFactor::*;
        let plain = match self {
            Zero | One => 0.0,
            SrcColor | OneMinusSrcColor => source[channel],
            SrcAlpha | OneMinusSrcAlpha => source[3],
            DstAlpha | OneMinusDstAlpha => stored[3],
            DstColor | OneMinusDstColor => stored[channel],
            Src1Color | OneMinusSrc1Color => second[channel],
            Src1Alpha | OneMinusSrc1Alpha => second[3],
        };
        let is_plain = matches!(self, Zero | SrcColor | SrcAlpha | DstAlpha | DstColor | Src1Color | Src1Alpha);
        if is_plain { plain } else { 1.0 - plain }
    }
}

vulkan_enum! {
    /// How the two products are combined. The discriminants are the hardware's.
    pub enum BlendOp {
        Add,
        Subtract,
        Min,
        Max,
        ReverseSubtract,
    }
}

/// How a fragment's colour is mixed with the one that is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "they are Vulkan's")]
pub struct Blend {
    pub src_color: BlendFactor,
    pub dst_color: BlendFactor,
    pub color_op: BlendOp,
    pub src_alpha: BlendFactor,
    pub dst_alpha: BlendFactor,
    pub alpha_op: BlendOp,
}

type Equation = (BlendFactor, BlendOp, BlendFactor);

impl Default for Blend {
    fn default() -> Self {
        Self::of([(BlendFactor::One, BlendOp::Add, BlendFactor::Zero); 2])
    }
}

impl Blend {
    fn of([(src_color, color_op, dst_color), (src_alpha, alpha_op, dst_alpha)]: [Equation; 2]) -> Self {
        Self { src_color, dst_color, color_op, src_alpha, dst_alpha, alpha_op }
    }

    fn equations(self) -> [Equation; 2] {
        [(self.src_color, self.color_op, self.dst_color), (self.src_alpha, self.alpha_op, self.dst_alpha)]
    }

    /// Whether a factor is taken from the fragment's second colour.
    pub fn reads_second_source(self) -> bool {
        [self.src_color, self.dst_color, self.src_alpha, self.dst_alpha]
            .into_iter()
            .any(BlendFactor::reads_second_source)
    }

    /// The value of CB_BLENDn_CONTROL.
    pub(crate) fn encode(self, target: Target) -> u32 {
        let [color, alpha] = self.equations().map(|(source, op, stored)| {
            reg::SRCBLEND.put(source.code(target))
                | reg::COMB_FCN.put(op as u32)
                | reg::DESTBLEND.put(stored.code(target))
        });
        reg::COLOR_BLEND.put(color)
            | reg::ALPHA_BLEND.put(alpha)
            | reg::SEPARATE_ALPHA_BLEND.put(1)
            | reg::BLEND_ENABLE.put(1)
    }

    /// Reads CB_BLENDn_CONTROL.
    pub(crate) fn decode(control: u32, target: Target) -> Result<Option<Self>, LaunchError> {
        if reg::BLEND_ENABLE.get(control) == 0 {
            return Ok(None);
        }
        let equation = |bits: u32| {
            let factor = |code| BlendFactor::ALL.iter().copied().find(|factor| factor.code(target) == code);
            let op = *BlendOp::ALL.get(reg::COMB_FCN.get(bits) as usize)?;
            Some((factor(reg::SRCBLEND.get(bits))?, op, factor(reg::DESTBLEND.get(bits))?))
        };
        let alpha = if reg::SEPARATE_ALPHA_BLEND.get(control) != 0 { reg::ALPHA_BLEND } else { reg::COLOR_BLEND };
        let equations = equation(reg::COLOR_BLEND.get(control)).zip(equation(alpha.get(control)));
        let equations = equations.ok_or(LaunchError::Unsupported("blend constants, and a saturated alpha"))?;
        Ok(Some(Self::of(equations.into())))
    }

    /// Mixes a fragment's two colours with what an attachment of `format` holds.
    pub(crate) fn apply(self, format: Format, [source, second]: [Texel; 2], stored: Texel) -> Texel {
        let clamped = |value: f32| match format.number {
            NumberFormat::Unorm | NumberFormat::Srgb => value.clamp(0.0, 1.0),
            NumberFormat::Snorm => value.clamp(-1.0, 1.0),
            _ => value,
        };
        let colors @ [source, _, stored] =
            [source, second, stored].map(|it| it.map(|bits| clamped(f32::from_bits(bits))));
        [0, 1, 2, 3].map(|channel| {
            let (source_factor, op, stored_factor) = self.equations()[channel / 3];
            let (source, stored) = (source[channel], stored[channel]);
            // What is multiplied by zero is left out, even if it is not finite.
            let product = |value: f32, factor: BlendFactor| match factor {
                BlendFactor::Zero => 0.0,
                _ => value * clamped(factor.value(channel, colors)),
            };
            let (new, old) = (product(source, source_factor), product(stored, stored_factor));
            let mixed = match op {
                BlendOp::Add => new + old,
                BlendOp::Subtract => new - old,
                BlendOp::ReverseSubtract => old - new,
                BlendOp::Min => source.min(stored),
                BlendOp::Max => source.max(stored),
            };
            mixed.to_bits()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::DataFormat;
    use BlendFactor::*;

    fn mix(equations: [Equation; 2], number: NumberFormat) -> [f32; 4] {
        let [source, second, stored] =
            [[2.0, 0.5, 0.0, 0.25], [0.5, 1.0, 0.0, 0.75], [1.0, 0.25, 0.5, 0.5f32]].map(|it| it.map(f32::to_bits));
        Blend::of(equations)
            .apply(Format { data: DataFormat::D16_16_16_16, number }, [source, second], stored)
            .map(f32::from_bits)
    }

    #[test]
    fn a_normalised_attachment_clamps_the_source_first() {
        let over = [(SrcAlpha, BlendOp::Add, OneMinusSrcAlpha), (Zero, BlendOp::Max, Zero)];
        assert_eq!(mix(over, NumberFormat::Float), [1.25, 0.3125, 0.375, 0.5]);
        assert_eq!(mix(over, NumberFormat::Unorm), [1.0, 0.3125, 0.375, 0.5]);
    }

    #[test]
    fn the_second_source_gives_factors() {
        let equations = [(Src1Color, BlendOp::Subtract, OneMinusSrc1Alpha), (DstAlpha, BlendOp::ReverseSubtract, One)];
        assert_eq!(mix(equations, NumberFormat::Float), [0.75, 0.4375, -0.125, 0.375]);
    }

    #[test]
    fn gfx11_numbers_the_second_source_anew() {
        let blend =
            Blend::of([(Src1Color, BlendOp::Add, OneMinusSrc1Color), (Src1Alpha, BlendOp::ReverseSubtract, SrcAlpha)]);
        for (name, control) in [("gfx803", 0x6491_100F), ("gfx1100", 0x648F_0E0D)] {
            let target = name.parse().unwrap();
            assert_eq!((blend.encode(target), Blend::decode(control, target)), (control, Ok(Some(blend))));
        }
    }
}

//! Denormals, rounding, and signed zeros, infinities and NaNs.

use spirv::{Capability, ExecutionMode as Mode, FPFastMathMode};

use super::collector::{Collector, Why, mode_of, part_of, placed};
use super::survey::{Survey, scalar_of};
use crate::binary::{Id, TypeId};
use crate::reflect::{EntryPoint, ExecutionMode, Type};
use crate::requirements::table::{INDEPENDENT_32_BIT, INDEPENDENT_ALL, Member, named};

/// The property and its rule, for an execution mode whose operand is a width in bits.
fn for_mode(mode: Mode, bits: u32) -> Option<(Member, u32)> {
    use Mode::SignedZeroInfNanPreserve as PreserveSpecials;
    Some(match (mode, bits) {
        (PreserveSpecials, 16) => (named::shaderSignedZeroInfNanPreserveFloat16, 6293),
        (PreserveSpecials, 32) => (named::shaderSignedZeroInfNanPreserveFloat32, 6294),
        (PreserveSpecials, 64) => (named::shaderSignedZeroInfNanPreserveFloat64, 6295),
        (Mode::DenormPreserve, 16) => (named::shaderDenormPreserveFloat16, 6296),
        (Mode::DenormPreserve, 32) => (named::shaderDenormPreserveFloat32, 6297),
        (Mode::DenormPreserve, 64) => (named::shaderDenormPreserveFloat64, 6298),
        (Mode::DenormFlushToZero, 16) => (named::shaderDenormFlushToZeroFloat16, 6299),
        (Mode::DenormFlushToZero, 32) => (named::shaderDenormFlushToZeroFloat32, 6300),
        (Mode::DenormFlushToZero, 64) => (named::shaderDenormFlushToZeroFloat64, 6301),
        (Mode::RoundingModeRTE, 16) => (named::shaderRoundingModeRTEFloat16, 6302),
        (Mode::RoundingModeRTE, 32) => (named::shaderRoundingModeRTEFloat32, 6303),
        (Mode::RoundingModeRTE, 64) => (named::shaderRoundingModeRTEFloat64, 6304),
        (Mode::RoundingModeRTZ, 16) => (named::shaderRoundingModeRTZFloat16, 6305),
        (Mode::RoundingModeRTZ, 32) => (named::shaderRoundingModeRTZFloat32, 6306),
        (Mode::RoundingModeRTZ, 64) => (named::shaderRoundingModeRTZFloat64, 6307),
        _ => return None,
    })
}

/// What it takes to preserve the special values of one floating-point type: signed zeros, infinities
/// and NaNs.
struct Preserving {
    property: Member,
    /// The rule where the mode `FPFastMathDefault` asks for it.
    rule_for_default: u32,
    /// The rule where the decoration `FPFastMathMode` does.
    rule_for_decoration: u32,
}

impl Preserving {
    /// `None` unless the type is made of floats.
    fn of(ty: Type<'_>) -> Option<Self> {
        let scalar = scalar_of(ty).filter(|scalar| scalar.is_float())?;
        let (property, rule_for_default, rule_for_decoration) = match scalar.bits() {
            16 => (named::shaderSignedZeroInfNanPreserveFloat16, 9559, 9560),
            32 => (named::shaderSignedZeroInfNanPreserveFloat32, 9561, 9562),
            64 => (named::shaderSignedZeroInfNanPreserveFloat64, 9563, 9564),
            _ => return None,
        };
        Some(Self { property, rule_for_default, rule_for_decoration })
    }
}

/// Whether a mask of fast-math flags lets the driver ignore all three kinds of special values.
fn ignores_special_values(mask: u32) -> bool {
    let all = FPFastMathMode::NSZ | FPFastMathMode::NOT_INF | FPFastMathMode::NOT_NAN;
    FPFastMathMode::from_bits_retain(mask).contains(all)
}

/// Which mode an entry point chooses for each width, either for denormals or for rounding.
#[derive(Default)]
struct ByWidth {
    half: Option<Mode>,
    single: Option<Mode>,
    double: Option<Mode>,
}

impl ByWidth {
    fn set(&mut self, bits: u32, mode: Mode) {
        match bits {
            16 => self.half = Some(mode),
            32 => self.single = Some(mode),
            _ => self.double = Some(mode),
        }
    }

    /// A device may tie the modes of all widths together, or those of 16 and 64 bits. `rules` are the
    /// one against differing 16-bit and 64-bit modes, and the one against any difference.
    fn add_independence(
        &self,
        needs: &mut Collector,
        property: Member,
        rules: [u32; 2],
        why: Why<'_>,
    ) {
        if differ(self.half, self.double) {
            needs.add(property.at(INDEPENDENT_ALL), rules[0], why);
        } else if differ(self.single, self.half) || differ(self.single, self.double) {
            needs.add(property.at(INDEPENDENT_32_BIT), rules[1], why);
        }
    }
}

/// A width without a mode differs from no other.
fn differ(one: Option<Mode>, other: Option<Mode>) -> bool {
    one.is_some() && other.is_some() && one != other
}

/// Takes all the execution modes of an entry point.
pub(super) fn add_modes(
    needs: &mut Collector,
    survey: &Survey<'_>,
    entry: EntryPoint<'_>,
    modes: &[ExecutionMode<'_>],
) {
    let mut denormals = ByWidth::default();
    let mut rounding = ByWidth::default();
    for &mode in modes {
        let Some(kind) = mode.kind().known() else { continue };
        if kind == Mode::FPFastMathDefault {
            add_fast_math_default(needs, survey, entry, mode);
            continue;
        }
        let Some(&bits) = mode.parameters().first() else { continue };
        let Some((property, rule)) = for_mode(kind, bits) else { continue };
        needs.add(property, rule, &|| mode_of(mode, entry));
        match kind {
            Mode::DenormPreserve | Mode::DenormFlushToZero => denormals.set(bits, kind),
            Mode::RoundingModeRTE | Mode::RoundingModeRTZ => rounding.set(bits, kind),
            _ => {}
        }
    }
    let reason = || part_of("differing denormal modes", entry);
    denormals.add_independence(needs, named::denormBehaviorIndependence, [6289, 6290], &reason);
    let reason = || part_of("differing rounding modes", entry);
    rounding.add_independence(needs, named::roundingModeIndependence, [6291, 6292], &reason);
}

/// The mode's operands are a type and a mask. A mask that cannot be evaluated counts as preserving.
fn add_fast_math_default(
    needs: &mut Collector,
    survey: &Survey<'_>,
    entry: EntryPoint<'_>,
    mode: ExecutionMode<'_>,
) {
    if mode.value(1).is_some_and(ignores_special_values) {
        return;
    }
    let ty = mode.parameters().first().and_then(|&id| survey.module.ty(TypeId(id)));
    if let Some(preserving) = ty.and_then(Preserving::of) {
        needs.add(preserving.property, preserving.rule_for_default, &|| mode_of(mode, entry));
    }
}

/// For the decoration `FPFastMathMode` with this mask, on the instruction whose result is `target`.
/// The types of its result and of its operands all count.
pub(super) fn add_fast_math(needs: &mut Collector, survey: &Survey<'_>, target: Id, mask: &[u32]) {
    // No floating-point operation has more. Without the bound, many decorations of one long
    // instruction would take quadratic time.
    const MOST_OPERANDS: usize = 5;

    let ignores_all = mask.first().is_some_and(|&mask| ignores_special_values(mask));
    if ignores_all || !survey.has_capability(Capability::FloatControls2) {
        return;
    }
    let Some(operation) = survey.module.definition(target) else { return };
    let operand_types = operation.inputs().take(MOST_OPERANDS).filter_map(|id| survey.type_of(id));
    let result_type = survey.result_type(operation);
    let reason = || format!("{} preserves signed zeros, infinities or NaNs", placed(operation));
    for preserving in operand_types.chain(result_type).filter_map(Preserving::of) {
        needs.add(preserving.property, preserving.rule_for_decoration, &reason);
    }
}

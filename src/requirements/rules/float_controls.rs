//! Denormals, rounding, and signed zeros, infinities and NaNs.

use spirv::{Capability, ExecutionMode as Mode, FPFastMathMode};

use super::collector::{Collector, mode_of, part_of, placed};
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

/// The property that preserves the signed zeros, infinities and NaNs of a type that is made of floats. With
/// it come the rules where the mode `FPFastMathDefault` asks for that, and where `FPFastMathMode` does.
fn preserving(ty: Type<'_>) -> Option<(Member, u32, u32)> {
    match scalar_of(ty).filter(|scalar| scalar.is_float())?.bits() {
        16 => Some((named::shaderSignedZeroInfNanPreserveFloat16, 9559, 9560)),
        32 => Some((named::shaderSignedZeroInfNanPreserveFloat32, 9561, 9562)),
        64 => Some((named::shaderSignedZeroInfNanPreserveFloat64, 9563, 9564)),
        _ => None,
    }
}

/// Whether a mask of fast-math flags lets the driver ignore all three kinds of special values.
fn ignores_special_values(mask: u32) -> bool {
    let all = FPFastMathMode::NSZ | FPFastMathMode::NOT_INF | FPFastMathMode::NOT_NAN;
    FPFastMathMode::from_bits_retain(mask).contains(all)
}

/// The modes that an entry point chooses for 16, 32 and 64 bits, either for denormals or for rounding.
type ByWidth = [Option<Mode>; 3];

/// A device may tie the modes of all widths together, or those of 16 and 64 bits. This gives the
/// independence that they need, and its rule. `rules` are the one against differing 16-bit and 64-bit
/// modes, and the one against any difference.
fn independence([half, single, double]: ByWidth, rules: [u32; 2]) -> Option<(i64, u32)> {
    // A width without a mode differs from no other.
    let differ = |one: Option<Mode>, other| one.zip(other).is_some_and(|(a, b)| a != b);
    if differ(half, double) {
        return Some((INDEPENDENT_ALL, rules[0]));
    }
    (differ(single, half) || differ(single, double)).then_some((INDEPENDENT_32_BIT, rules[1]))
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
            Mode::DenormPreserve | Mode::DenormFlushToZero => {
                denormals[bits as usize / 32] = Some(kind)
            }
            Mode::RoundingModeRTE | Mode::RoundingModeRTZ => {
                rounding[bits as usize / 32] = Some(kind)
            }
            _ => {}
        }
    }
    if let Some((value, rule)) = independence(denormals, [6289, 6290]) {
        let reason = || part_of("differing denormal modes", entry);
        needs.add(named::denormBehaviorIndependence.at(value), rule, &reason);
    }
    if let Some((value, rule)) = independence(rounding, [6291, 6292]) {
        let reason = || part_of("differing rounding modes", entry);
        needs.add(named::roundingModeIndependence.at(value), rule, &reason);
    }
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
    if let Some((property, rule, _)) = ty.and_then(preserving) {
        needs.add(property, rule, &|| mode_of(mode, entry));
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
    for (property, _, rule) in operand_types.chain(result_type).filter_map(preserving) {
        needs.add(property, rule, &reason);
    }
}

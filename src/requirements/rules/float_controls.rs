//! Denormals, rounding, and signed zeros, infinities and NaNs.

use spirv::{Decoration, ExecutionMode, FPFastMathMode};

use super::collector::Collector;
use super::subject::{Subject, mode_of, part_of, placed, scalar_of};
use crate::EntryPoint;
use crate::binary::{Id, Instruction};
use crate::reflect::{self, Type};
use crate::requirements::table::{INDEPENDENT_32_BIT, INDEPENDENT_ALL, Member, named};

/// For 16, 32 and 64 bits.
const PRESERVE: [Member; 3] = [
    named::shaderSignedZeroInfNanPreserveFloat16,
    named::shaderSignedZeroInfNanPreserveFloat32,
    named::shaderSignedZeroInfNanPreserveFloat64,
];

/// Each mode with its properties and the first of its three rules.
const MODES: [(ExecutionMode, [Member; 3], u32); 5] = [
    (
        ExecutionMode::DenormPreserve,
        [
            named::shaderDenormPreserveFloat16,
            named::shaderDenormPreserveFloat32,
            named::shaderDenormPreserveFloat64,
        ],
        6296,
    ),
    (
        ExecutionMode::DenormFlushToZero,
        [
            named::shaderDenormFlushToZeroFloat16,
            named::shaderDenormFlushToZeroFloat32,
            named::shaderDenormFlushToZeroFloat64,
        ],
        6299,
    ),
    (
        ExecutionMode::RoundingModeRTE,
        [
            named::shaderRoundingModeRTEFloat16,
            named::shaderRoundingModeRTEFloat32,
            named::shaderRoundingModeRTEFloat64,
        ],
        6302,
    ),
    (
        ExecutionMode::RoundingModeRTZ,
        [
            named::shaderRoundingModeRTZFloat16,
            named::shaderRoundingModeRTZFloat32,
            named::shaderRoundingModeRTZFloat64,
        ],
        6305,
    ),
    (ExecutionMode::SignedZeroInfNanPreserve, PRESERVE, 6293),
];

fn width_of(bits: u32) -> Option<usize> {
    [16, 32, 64].iter().position(|&it| it == bits)
}

fn float_width(ty: Type<'_>) -> Option<usize> {
    width_of(scalar_of(ty).filter(|scalar| scalar.is_float())?.bits())
}

fn preserves(fast_math: u32) -> bool {
    let all = FPFastMathMode::NSZ | FPFastMathMode::NOT_INF | FPFastMathMode::NOT_NAN;
    !FPFastMathMode::from_bits_retain(fast_math).contains(all)
}

pub(super) fn add_modes(
    needs: &mut Collector,
    subject: &Subject<'_>,
    entry: EntryPoint<'_>,
    modes: &[reflect::ExecutionMode<'_>],
) {
    // For denormals and for rounding: the row in `MODES` that each width has.
    let mut chosen = [[None; 3]; 2];
    for mode in modes {
        let reason = || mode_of(*mode, entry);
        let first = mode.parameters().first().copied().unwrap_or(0);
        if let Some((row, width)) =
            MODES.iter().position(|it| mode.kind() == it.0).zip(width_of(first))
        {
            needs.add(MODES[row].1[width], MODES[row].2 + width as u32, &reason);
            if let Some(group) = chosen.get_mut(row / 2) {
                group[width] = Some(row);
            }
        } else if mode.kind() == ExecutionMode::FPFastMathDefault {
            let width = subject.ty(first).and_then(float_width);
            if let Some(width) = width.filter(|_| mode.value(1).is_none_or(preserves)) {
                needs.add(PRESERVE[width], 9559 + 2 * width as u32, &reason);
            }
        }
    }
    let rules = [
        (named::denormBehaviorIndependence, 6289, "differing denormal modes"),
        (named::roundingModeIndependence, 6291, "differing rounding modes"),
    ];
    for ([half, single, double], (property, rule, what)) in chosen.into_iter().zip(rules) {
        let differ = |a: Option<usize>, b: Option<usize>| a.zip(b).is_some_and(|(a, b)| a != b);
        if differ(half, double) {
            needs.add(property.at(INDEPENDENT_ALL), rule, &|| part_of(what, entry));
        } else if differ(single, half) || differ(single, double) {
            needs.add(property.at(INDEPENDENT_32_BIT), rule + 1, &|| part_of(what, entry));
        }
    }
}

/// Takes any `OpDecorate`.
pub(super) fn add_decoration(
    needs: &mut Collector,
    subject: &Subject<'_>,
    decoration: Instruction<'_>,
) {
    if decoration.word(2) != Decoration::FPFastMathMode as u32 || !preserves(decoration.word(3)) {
        return;
    }
    let Some(target) = subject.module.definition(Id::from_raw(decoration.word(1))) else { return };
    // No floating-point operation has more operands, and one target may be decorated many times.
    let operands = target
        .words_from(3)
        .iter()
        .skip(2 * usize::from(target.opcode() == crate::grammar::Opcode::ExtInst))
        .take(4);
    let types = operands.map(|&id| subject.type_of(id)).chain([subject.ty(target.word(1))]);
    for width in types.flatten().filter_map(float_width) {
        let reason = || format!("{} preserves signed zeros, infinities or NaNs", placed(target));
        needs.add(PRESERVE[width], 9560 + 2 * width as u32, &reason);
    }
}

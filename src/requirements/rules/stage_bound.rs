//! Instructions that a device may support in some stages only, and the entry points that reach them.

use super::collector::Collector;
use super::subject::{Subject, part_of};
use crate::binary::{Id, instructions};
use crate::grammar::Opcode;
use crate::requirements::table::named;
use crate::sort::Sort;
use crate::{EntryPoint, Stage};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq)]
    pub(super) struct Bound: u8 {
        const SUBGROUP = 1;
        const QUAD = 1 << 1;
        const MATRIX = 1 << 2;
        const MATRIX_NV = 1 << 3;
        const VECTOR = 1 << 4;
        const TENSOR = 1 << 5;
    }
}

pub(super) fn of(opcode: Opcode) -> Bound {
    match opcode {
        Opcode::GroupNonUniformQuadBroadcast
        | Opcode::GroupNonUniformQuadSwap
        | Opcode::GroupNonUniformQuadAllKHR
        | Opcode::GroupNonUniformQuadAnyKHR => Bound::SUBGROUP | Bound::QUAD,
        Opcode::CooperativeMatrixLoadNV
        | Opcode::CooperativeMatrixStoreNV
        | Opcode::CooperativeMatrixMulAddNV
        | Opcode::CooperativeMatrixLengthNV => Bound::MATRIX_NV,
        _ if opcode < Opcode::GroupNonUniformElect => Bound::empty(),
        _ => match opcode.name().unwrap_or_default() {
            name if name.starts_with("OpGroupNonUniform") => Bound::SUBGROUP,
            name if name.starts_with("OpCooperativeMatrix") => Bound::MATRIX,
            name if name.starts_with("OpCooperativeVector") => Bound::VECTOR,
            name if name.starts_with("OpTensor") && name.ends_with("ARM") => Bound::TENSOR,
            _ => Bound::empty(),
        },
    }
}

/// What each function has, itself or through its calls, by its row. Empty if no function has any.
#[derive(Default)]
pub(super) struct ByFunction(Vec<Bound>);

impl ByFunction {
    pub(super) fn new(subject: &Subject<'_>) -> Self {
        let declarations = subject.module.declarations();
        let (mut bound, mut calls) = (Vec::<Bound>::new(), Vec::new());
        for instruction in instructions(subject.module.words(), declarations.end as u32) {
            let mut call = |at| {
                let callee = declarations.index.function_row(Id::from_raw(instruction.word(at)));
                calls.extend(callee.map(|it| it as usize).zip(bound.len().checked_sub(1)));
            };
            match instruction.opcode() {
                Opcode::Function => bound.push(Bound::empty()),
                Opcode::FunctionCall => call(3),
                opcode => bound.last_mut().into_iter().for_each(|own| *own |= of(opcode)),
            }
        }
        // A function is taken up again only when it gains a flag, so at most once for each.
        calls.order_by(Ord::cmp);
        let mut changed: Vec<usize> =
            (0..bound.len()).filter(|&row| !bound[row].is_empty()).collect();
        while let Some(callee) = changed.pop() {
            let (flags, first) = (bound[callee], calls.partition_point(|call| call.0 < callee));
            for &(_, caller) in calls[first..].iter().take_while(|call| call.0 == callee) {
                if !bound[caller].contains(flags) {
                    bound[caller] |= flags;
                    changed.push(caller);
                }
            }
        }
        Self(bound)
    }

    pub(super) fn add_needs(&self, needs: &mut Collector, entry: EntryPoint<'_>, stage: Stage) {
        let row = entry.module().declarations().index.function_row(entry.function());
        let Some(&bound) = row.and_then(|row| self.0.get(row as usize)) else { return };
        let rules = [
            (Bound::SUBGROUP, named::subgroupSupportedStages, 6343, "subgroup operations"),
            (
                Bound::MATRIX,
                named::cooperativeMatrixSupportedStages_KHR,
                8985,
                "cooperative matrices",
            ),
            (
                Bound::MATRIX_NV,
                named::cooperativeMatrixSupportedStages_NV,
                6322,
                "cooperative matrices",
            ),
            (Bound::VECTOR, named::cooperativeVectorSupportedStages, 10091, "cooperative vectors"),
            (Bound::TENSOR, named::shaderTensorSupportedStages, 9901, "tensor operations"),
        ];
        for (_, stages, rule, what) in rules.into_iter().filter(|rule| bound.contains(rule.0)) {
            needs.add(stages.at(stage.as_raw().into()), rule, &|| part_of(what, entry));
        }
        if bound.contains(Bound::QUAD) && !matches!(stage, Stage::Fragment | Stage::Compute) {
            needs.add(named::subgroupQuadOperationsInAllStages, 6342, &|| {
                part_of("quad operations", entry)
            });
        }
    }
}

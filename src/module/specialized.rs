//! What depends on the values of the specialization constants.

use std::sync::OnceLock;

use crate::binary::{TypeId, instruction_at};
use crate::error::Result;
use crate::hash::FastMap;
use crate::resource::Declarations;
use crate::types::{Constants, Footprint, Scalar, Scope, Types};
use crate::usage::{Reach, Recent};

/// Takes the place of the types and constants in the [`Declarations`], row for row.
pub(super) struct Specialized {
    pub(super) types: Types,
    pub(super) constants: Constants,
    pub(super) derived: Derived,
}

/// What follows from one set of values, each worked out on first request.
#[derive(Default)]
pub(crate) struct Derived {
    /// By packing.
    pub(super) footprints: [OnceLock<Vec<Option<Footprint>>>; 2],
    /// By id, the integers that code computes from constants.
    pub(super) folded: OnceLock<FastMap<u32, Scalar>>,
    /// By entry point and variable.
    pub(crate) reaches: Recent<(u32, u32), Reach>,
}

impl Specialized {
    /// Goes over just the declarations that can change. `overrides` are sorted by `SpecId`.
    pub(super) fn new(
        words: &[u32],
        declarations: &Declarations,
        overrides: Vec<(u32, Scalar)>,
    ) -> Result<Self> {
        let Declarations { index, variables, .. } = declarations;
        let mut types = declarations.types.clone();
        let mut constants = Constants::new(words.len(), overrides);
        for &offset in &declarations.specialized {
            let Some(instruction) = instruction_at(words, offset) else { continue };
            // Each is a type or a constant, and only a constant has a result type.
            if !instruction.opcode().has_result_type() {
                types.update(words, index, &constants, instruction)?;
            } else if let Some(ty) = Types::find(index, TypeId(instruction.word(1))) {
                constants.add(Scope { words, index, types: &types }, ty, instruction);
            }
        }
        for &row in declarations.bindings.iter() {
            let variable = &variables[row as usize];
            if !types[variable.ty].is_specialized {
                continue;
            }
            if let Some(definition) = index.definition(words, variable.id) {
                variable.check_count(&types, definition)?;
            }
        }
        Ok(Self { types, constants, derived: Derived::default() })
    }
}

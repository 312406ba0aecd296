//! What depends on the values of the specialization constants.

use std::sync::OnceLock;

use crate::binary::{TypeId, instruction_at};
use crate::error::Result;
use crate::hash::FastMap;
use crate::reflect::usage::overlap::Reach;
use crate::resource::Declarations;
use crate::types::{Constants, Footprint, Scalar, Scope, Types};
use crate::usage::Recent;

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
        for instruction in
            declarations.specialized.iter().filter_map(|&at| instruction_at(words, at))
        {
            if !instruction.opcode().has_result_type() {
                types.update(words, index, &constants, instruction)?;
            } else if let Some(ty) = Types::find(index, TypeId(instruction.word(1))) {
                constants.add(Scope { words, index, types: &types }, ty, instruction);
            }
        }
        for variable in declarations.bindings.iter().map(|&row| &variables[row as usize]) {
            let definition =
                types[variable.ty].is_specialized.then(|| index.definition(words, variable.id));
            definition.flatten().map_or(Ok(()), |found| variable.check_count(&types, found))?;
        }
        Ok(Self { types, constants, derived: Derived::default() })
    }
}

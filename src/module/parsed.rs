//! What is read from a module once and shared by its clones, and what depends on the values of its
//! specialization constants.

use std::sync::OnceLock;

use super::names::{BindingNames, DebugNames, NameIndex};
use crate::binary::instruction_at;
use crate::error::Result;
use crate::hash::{FastMap, FastSet, fingerprint};
use crate::resource::{Declarations, check_whole};
use crate::types::{Constants, Footprint, Scalar, Scope, TypeIndex, Types};
use crate::usage::{self, Code, Dependence, Findings, ListCache, Reach, Resolution, Subject};

/// Offsets and rows: nothing here borrows the words.
pub(crate) struct Parsed {
    pub(crate) declarations: Declarations,
    pub(crate) code: Code,
    /// What each entry point does with whole resources.
    pub(crate) resource_usage: Findings,
    /// Boxed, so that a module that is only reflected has less to allocate and to drop.
    on_request: OnceLock<Box<OnRequest>>,
}

/// What few callers need. Each part is worked out when it is first asked for.
#[derive(Default)]
pub(crate) struct OnRequest {
    pub(super) path_usage: OnceLock<Box<Findings>>,
    pub(super) all_usage: OnceLock<Box<Findings>>,
    pub(super) dependence: OnceLock<Box<Dependence>>,
    /// What follows from the defaults of the specialization constants.
    pub(super) defaults: Derived,
    /// From the row of a buffer's variable to that of its counter.
    pub(crate) counters_by_name: OnceLock<FastMap<u32, u32>>,
    pub(crate) pointer_strides: OnceLock<FastMap<TypeIndex, Option<u32>>>,
    pub(crate) boolean_members: OnceLock<Vec<(u32, u32)>>,
    /// Whether a matrix's first index counts columns in the source; `None` if its language is unknown.
    pub(crate) has_columns_first: OnceLock<Option<bool>>,
    /// The type row and index of each member that is named like padding, but that code loads.
    pub(crate) loaded_padding: OnceLock<FastSet<(TypeIndex, u32)>>,
    pub(crate) binding_names: OnceLock<BindingNames>,
    pub(super) debug_names: OnceLock<DebugNames>,
    pub(crate) names: Names,
    fingerprint: OnceLock<[u64; 2]>,
    /// The same without source text and debug information.
    pub(crate) code_digest: OnceLock<[u64; 2]>,
}

/// For each kind of thing that is looked up by name.
#[derive(Default)]
pub(crate) struct Names {
    pub(crate) entry_points: NameIndex,
    pub(crate) spec_constants: NameIndex,
    pub(crate) members: NameIndex,
}

impl Parsed {
    /// The words have a checked header, and may end in zero padding.
    pub(super) fn read(words: &[u32]) -> Result<Self> {
        let mut declarations = Declarations::read(words)?;
        let mut code = usage::scan(words, &mut declarations)?;
        let words = &words[..code.end];
        code.graph.link(words, &declarations)?;
        check_whole(words, &declarations)?;
        let subject = Subject { words, declarations: &declarations, code: &code };
        let resource_usage = Findings::new(subject, Resolution::Resources);
        Ok(Self { declarations, code, resource_usage, on_request: OnceLock::new() })
    }

    pub(crate) fn on_request(&self) -> &OnRequest {
        self.on_request.get_or_init(Box::default)
    }

    pub(super) fn fingerprint(&self, words: &[u32]) -> [u64; 2] {
        *self.on_request().fingerprint.get_or_init(|| fingerprint(words))
    }
}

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
    pub(crate) reaches: ListCache<(u32, u32), Reach>,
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
            let Some(result_type) = instruction.result_type() else {
                types.update(words, index, &constants, instruction)?;
                continue;
            };
            if let Some(ty) = Types::find(index, result_type) {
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

//! Ray payloads and callable data by their `Location`. The NV ray-tracing instructions name them
//! by that number, where the KHR ones have a pointer.

use spirv::{Decoration, StorageClass};

use crate::grammar::Opcode;
use crate::resource::Declarations;
use crate::sort::Sort;

/// Each of these has locations of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum RayData {
    Payload,
    Callable,
}

impl RayData {
    /// What the last operand of an NV instruction is the location of; `None` for other opcodes.
    #[inline]
    pub(super) fn located_by(opcode: Opcode) -> Option<Self> {
        match opcode {
            Opcode::TraceNV | Opcode::TraceMotionNV => Some(Self::Payload),
            Opcode::ExecuteCallableNV => Some(Self::Callable),
            _ => None,
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Located {
    kind: RayData,
    location: u32,
    variable_row: u32,
}

/// Sorted by kind and location.
pub(super) struct LocatedVariables(Vec<Located>);

impl LocatedVariables {
    pub(super) fn new(declarations: &Declarations) -> Self {
        use StorageClass::{
            CallableDataKHR, IncomingCallableDataKHR, IncomingRayPayloadKHR, RayPayloadKHR,
        };
        let mut all = Vec::new();
        for (variable, variable_row) in declarations.variables.iter().zip(0..) {
            let kind = match variable.class.known() {
                Some(RayPayloadKHR | IncomingRayPayloadKHR) => RayData::Payload,
                Some(CallableDataKHR | IncomingCallableDataKHR) => RayData::Callable,
                _ => continue,
            };
            let location = declarations.index.value(variable.annotations, Decoration::Location);
            if let Some(location) = location {
                all.push(Located { kind, location, variable_row });
            }
        }
        all.order();
        Self(all)
    }

    /// The rows of the variables at a location; if that is not known, of all of their kind.
    pub(super) fn rows(&self, kind: RayData, location: Option<u32>) -> impl Iterator<Item = u32> {
        let lowest = (kind, location.unwrap_or(0));
        let highest = (kind, location.unwrap_or(u32::MAX));
        let start = self.0.partition_point(|it| (it.kind, it.location) < lowest);
        let end = self.0.partition_point(|it| (it.kind, it.location) <= highest);
        self.0[start..end].iter().map(|it| it.variable_row)
    }
}

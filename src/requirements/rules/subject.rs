//! The module that the rules are about, with what several of them ask of it.

use spirv::Capability;

use crate::binary::{Id, Instruction, TypeId, ValueId};
use crate::error::quoted;
use crate::limits::Budget;
use crate::reflect::{ExecutionMode, ScalarType, Type, TypeKind, Variable};
use crate::requirements::reason::Reason;
use crate::{EntryPoint, Module};

bitflags::bitflags! {
    /// What a module declares. Most rules are skipped at the sight of these.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Declared: u16 {
        /// An integer type that is not 32 bits wide.
        const OTHER_INTEGERS = 1;
        const HALF = 1 << 1;
        const DESCRIPTOR_ARRAYS = 1 << 2;
        const WORKGROUP_MEMORY = 1 << 3;
        const TASK_PAYLOAD = 1 << 4;
        const HIT_ATTRIBUTES = 1 << 5;
        const CLIP_DISTANCE = 1 << 6;
        const CULL_DISTANCE = 1 << 7;
        const DESCRIPTOR_HEAP = 1 << 8;
        const TILE_SHADING = 1 << 9;
        const COOPERATIVE_VECTOR = 1 << 10;
        const LONG_VECTOR = 1 << 11;
        const FLOAT_CONTROLS_2 = 1 << 12;
        const RAY_TRACING_NV = 1 << 13;
    }
}

impl Declared {
    pub(super) fn by_capability(number: u32) -> Self {
        let flags = [
            (Capability::ClipDistance, Self::CLIP_DISTANCE),
            (Capability::CullDistance, Self::CULL_DISTANCE),
            (Capability::DescriptorHeapEXT, Self::DESCRIPTOR_HEAP),
            (Capability::TileShadingQCOM, Self::TILE_SHADING),
            (Capability::CooperativeVectorNV, Self::COOPERATIVE_VECTOR),
            (Capability::LongVectorEXT, Self::LONG_VECTOR),
            (Capability::RayTracingNV, Self::RAY_TRACING_NV),
            (Capability::FloatControls2, Self::FLOAT_CONTROLS_2),
        ];
        flags.iter().find(|it| it.0 as u32 == number).map_or(Self::empty(), |it| it.1)
    }
}

pub(super) struct Subject<'m> {
    pub(super) module: &'m Module<'m>,
    pub(super) declared: Declared,
    /// Sorted: the ids marked `NonUniform`, and the access chains that marked handles come from.
    pub(super) non_uniform: Vec<u32>,
    /// Entry points may share large types, each of which is then walked again.
    pub(super) budget: Budget,
}

impl<'m> Subject<'m> {
    pub(super) fn new(module: &'m Module<'m>) -> Self {
        let budget = Budget::for_analysis(module.words().len());
        Self { module, declared: Declared::empty(), non_uniform: Vec::new(), budget }
    }

    pub(super) fn has(&self, any: Declared) -> bool {
        self.declared.intersects(any)
    }

    pub(super) fn ty(&self, id: u32) -> Option<Type<'m>> {
        self.module.ty(TypeId::from_raw(id))
    }

    /// The first use for a value in code takes a pass over the module.
    pub(super) fn type_of(&self, value: u32) -> Option<Type<'m>> {
        self.module.ty(self.module.definition(Id::from_raw(value))?.result_type()?)
    }

    /// The definition of what is declared before the functions.
    pub(super) fn declaration(&self, id: u32) -> Option<Instruction<'m>> {
        self.module.declarations().index.definition(self.module.words(), Id::from_raw(id))
    }

    pub(super) fn is_constant(&self, id: u32) -> bool {
        self.declaration(id).is_some_and(|it| it.opcode().is_constant())
    }

    /// The value of an integer constant, as it is specialized.
    pub(super) fn unsigned(&self, id: u32) -> Option<u32> {
        self.module.constants().unsigned(self.module.scope(), ValueId::from_raw(id))
    }

    /// One component of a 32-bit constant, scalar or not, taken as signed.
    pub(super) fn signed(&self, id: u32, component: Option<u32>) -> Option<i64> {
        let (scope, id) = (self.module.scope(), ValueId::from_raw(id));
        let value = match component {
            Some(at) => self.module.constants().component(scope, id, at),
            None => self.module.constants().scalar(scope, id),
        }?;
        let unused = 64 - value.ty().bits();
        Some((value.to_bits() << unused) as i64 >> unused)
    }
}

/// The scalar type of a scalar, a vector or a matrix.
pub(super) fn scalar_of(mut ty: Type<'_>) -> Option<ScalarType> {
    loop {
        ty = match ty.kind() {
            TypeKind::Scalar(scalar) => return Some(scalar),
            TypeKind::Vector { element, .. } | TypeKind::Matrix { column: element, .. } => element,
            _ => return None,
        };
    }
}

/// An instruction and its place, for a reason.
pub(super) fn placed(instruction: Instruction<'_>) -> String {
    format!("{} at word {}", instruction.opcode(), instruction.word_offset())
}

/// A variable by its name, its block's name or its id.
pub(super) fn called(variable: Variable<'_>) -> String {
    let name = variable.name().or_else(|| variable.ty().without_arrays().name());
    name.map_or_else(|| variable.id().to_string(), quoted)
}

/// Such as "the inputs of the vertex stage `main`".
pub(super) fn part_of(part: &'static str, entry: EntryPoint<'_>) -> Reason {
    Reason::of_entry([part, ""], entry)
}

/// For a mode that has a name.
pub(super) fn mode_of(mode: ExecutionMode<'_>, entry: EntryPoint<'_>) -> Reason {
    Reason::of_entry(["execution mode", mode.kind().name().unwrap_or_default()], entry)
}

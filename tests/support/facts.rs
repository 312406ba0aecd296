//! A module's facts as sorted lines, so that two modules can be compared apart from some of them.

use spirv_lens::reflect::{InterfaceVariable, TypeKind, Variable};
use spirv_lens::{Access, EntryPoint, Module};

/// Which facts to compare.
#[derive(Clone, Copy)]
pub struct Facts<'f> {
    pub names: bool,
    /// Sets, bindings and locations.
    pub numbers: bool,
    pub id: &'f dyn Fn(u32) -> u32,
}

pub const ALL: Facts<'static> = Facts { names: true, numbers: true, id: &|id| id };

impl Facts<'_> {
    #[track_caller]
    pub fn assert_same(self, a: &Module<'_>, b: &Module<'_>, context: &str) {
        let (a, b) = (self.of(a), Facts { id: &|id| id, ..self }.of(b));
        let first = a.iter().zip(&b).find(|(a, b)| a != b);
        assert!(
            a == b,
            "{context}: {} and {} facts, first difference {first:#?}",
            a.len(),
            b.len()
        );
    }

    pub fn of(self, module: &Module<'_>) -> Vec<String> {
        let mut lines = vec![format!(
            "{:?} {:?}",
            Vec::from_iter(module.capabilities()),
            Vec::from_iter(module.extensions())
        )];
        for ty in module.types() {
            let id = |ty: spirv_lens::reflect::Type<'_>| (self.id)(ty.id().as_raw());
            let kind = match ty.kind() {
                TypeKind::Vector { element, length, .. } => {
                    format!("vector {} {length}", id(element))
                }
                TypeKind::Matrix { column, columns, .. } => {
                    format!("matrix {} {columns}", id(column))
                }
                TypeKind::Array { element, length, stride, .. } => {
                    format!("array {} {length:?} {stride:?}", id(element))
                }
                TypeKind::Pointer { storage_class, pointee, .. } => {
                    format!("pointer {storage_class} {:?}", pointee.map(id))
                }
                TypeKind::Tensor { element, rank, .. } => {
                    format!("tensor {} {rank:?}", id(element))
                }
                other => format!("{other:?}"),
            };
            let members = ty.members().map(|it| {
                (
                    self.name(it.name()),
                    id(it.ty()),
                    it.offset(),
                    it.size(),
                    it.matrix_stride(),
                    it.is_row_major(),
                )
            });
            lines.push(format!(
                "type {} {kind} {:?} {:?} {:?}",
                id(ty),
                self.name(ty.name()),
                ty.size(),
                Vec::from_iter(members)
            ));
        }
        for it in module.variables() {
            let ty = (self.id)(it.ty().id().as_raw());
            lines.push(format!(
                "variable {} {:?} {ty} {} {}",
                self.variable(it),
                self.name(it.name()),
                it.storage_class(),
                it.qualifiers()
            ));
        }
        for it in module.bindings() {
            let number = self.numbers.then(|| (it.set(), it.binding()));
            let counter = it.counter().filter(|_| self.names).map(|counter| self.variable(counter));
            let details = (
                it.descriptor_type(),
                it.count(),
                it.input_attachment_index(),
                it.user_type(),
                it.register_class(),
            );
            lines.push(format!("binding {} {number:?} {details:?} {counter:?}", self.variable(it)));
        }
        lines.extend(
            module
                .push_constants()
                .map(|it| format!("push {} {:?} {:?}", self.variable(it), it.offset(), it.size())),
        );
        lines.extend(module.spec_constants().map(|it| {
            format!("spec {} {:?} {:?}", it.spec_id(), self.name(it.name()), it.value())
        }));
        for (index, entry) in module.entry_points().enumerate() {
            lines.extend(
                self.entry_point(entry).into_iter().map(|line| format!("entry {index} {line}")),
            );
        }
        lines.sort();
        lines
    }

    fn name(self, name: Option<&str>) -> Option<&str> {
        name.filter(|_| self.names)
    }

    fn variable<'m>(self, variable: impl Into<Variable<'m>>) -> u32 {
        (self.id)(variable.into().id().as_raw())
    }

    fn entry_point(self, entry: EntryPoint<'_>) -> Vec<String> {
        let modes =
            Vec::from_iter(entry.execution_modes().map(|mode| (mode.kind(), mode.value(0))));
        let constants = Vec::from_iter(entry.used_spec_constants().iter().map(|it| it.spec_id()));
        let mut lines = vec![
            format!(
                "{} {:?} {modes:?} {:?} {:?}",
                entry.name(),
                entry.stage(),
                entry.workgroup_size(),
                entry.workgroup_memory_size()
            ),
            format!(
                "{:?} {constants:?} {:?}",
                entry.used_built_ins(),
                entry.device_address_access()
            ),
        ];
        lines.extend(entry.inputs().chain(entry.outputs()).map(|it| self.interface(it)));
        lines.extend(entry.bindings().map(|it| format!("binds {}", self.variable(it))));
        lines.extend(entry.sampler_pairs().iter().map(|it| {
            format!("pair {} {}", self.variable(it.image()), self.variable(it.sampler()))
        }));
        lines.extend(
            entry
                .heap_accesses()
                .iter()
                .map(|it| format!("heap {:?} {}", it.descriptor_type(), it.access())),
        );
        for variable in entry.variables() {
            let it = entry.usage(variable);
            let details = (
                it.access(),
                it.is_named(),
                it.is_listed(),
                it.is_exact(),
                Vec::from_iter(it.member_indices()),
                it.byte_ranges(Access::all()),
                it.indexing(),
            );
            lines.push(format!("uses {} {details:?}", self.variable(variable)));
        }
        lines
    }

    fn interface(self, it: InterfaceVariable<'_>) -> String {
        let locations = it.locations();
        let count: usize = locations.iter().map(ExactSizeIterator::len).sum();
        let details = (
            it.component(),
            it.index(),
            it.built_in(),
            it.semantic(),
            it.interpolation(),
            it.format(),
        );
        format!(
            "interface {} {count} {:?} {details:?}",
            self.variable(it),
            self.numbers.then_some(locations)
        )
    }
}

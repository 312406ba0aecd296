//! Finds what a module has to generate: its blocks, its pointees, its vertices and its constants.

mod blocks;
mod lower;
mod vertex;

use std::collections::{HashMap, HashSet};

use spirv::Decoration;

use self::lower::{Lowered, Lowering};
use super::model::{ConstantValue, Element, Model, Named, Shader, SpecDefault};
use super::names::{clipped, type_case};
use super::omission::Omission;
use crate::binary::{ValueId, text};
use crate::hash::FastMap;
use crate::limits::{Budget, GENERATED_DEPTH};
use crate::module::Module;
use crate::op;
use crate::reflect::compilers::source_names;
use crate::reflect::{EntryPoint, Field, Type, TypeKind};
use crate::types::{Scalar, ScalarType, TypeIndex};
use crate::vulkan::Stage;

/// Adds the records of a module to the model, and a [`Shader`] for the module itself.
pub(super) fn add_module<'m>(model: &mut Model, name: &str, module: &'m Module<'m>) {
    let mut collector = Reader {
        module,
        lowering: Lowering::new(model),
        shader: Shader { name: name.to_owned(), ..Shader::default() },
        values: FastMap::default(),
        pointees: FastMap::default(),
    };
    collector.add_blocks();
    collector.follow_addresses();
    collector.add_other_addresses();
    collector.add_vertices();
    collector.add_workgroup_sizes();
    collector.add_spec_constants();
    collector.add_named_constants();
    let shader = collector.shader;
    model.shaders.push(shader);
}

/// The state of reading one module. The other files here have more of its methods.
struct Reader<'m, 'a> {
    module: &'m Module<'m>,
    lowering: Lowering<'m, 'a>,
    shader: Shader,
    /// What a block's struct is made from, by the block's type and whether it is a push block.
    /// Remembered because many variables may share a deeply wrapped type.
    values: FastMap<(TypeIndex, bool), Field<'m>>,
    /// By the type of the device address. `None` for a pointee that is left out.
    pointees: FastMap<TypeIndex, Option<Element>>,
}

impl<'m> Reader<'m, '_> {
    /// The value of a result. A refusal is noted as the omission of `name`.
    fn ok_or_omit<T>(&mut self, name: &str, result: Lowered<T>) -> Option<T> {
        let omit = |refusal| {
            let omission =
                Omission { module: self.shader.name.clone(), name: name.to_owned(), refusal };
            self.lowering.model.omissions.push(omission);
        };
        result.map_err(omit).ok()
    }

    fn add_vertices(&mut self) {
        // Entry points may share their inputs, so one budget serves them all.
        let mut budget = Budget::for_analysis(self.module.words().len());
        for entry in self.module.entry_points().filter(|it| it.stage() == Some(Stage::Vertex)) {
            let name = clipped(entry.name()).to_owned();
            let result = vertex::record(self.lowering.model, &self.shader.name, entry, &mut budget);
            if let Some(record) = self.ok_or_omit(&name, result).flatten() {
                let id = self.lowering.model.intern(record, &name);
                self.shader.vertices.push(Named { name, value: id });
            }
        }
    }

    fn add_workgroup_sizes(&mut self) {
        let mut entries = Vec::from_iter(self.module.entry_points());
        entries.retain(|it| it.stage() != Some(Stage::Vertex) && it.workgroup_size().is_some());
        let names = distinct(&entries);
        let sizes = entries.iter().filter_map(|entry| entry.workgroup_size());
        for (name, size) in names.into_iter().zip(sizes) {
            self.shader.workgroup_sizes.push(Named { name, value: size });
        }
    }

    fn add_spec_constants(&mut self) {
        for constant in self.module.spec_constants() {
            let id = constant.spec_id();
            let name = name_or(constant.name(), &format!("constant {id}"));
            // A constant that is data, or a number of an unknown type, has no value to write.
            let is_number = constant.scalar_type().is_some();
            let default = is_number.then_some(constant.default_value());
            self.shader.spec_constants.push(Named { name, value: SpecDefault { id, default } });
        }
    }

    /// Adds the other constants that have a name, and are made of numbers alone.
    fn add_named_constants(&mut self) {
        let module = self.module;
        // A few words can declare a constant of any size, so the numbers of all are bounded together.
        let mut budget = Budget::for_expansion(module.words().len());
        // A compiler declares equal constants once, so one id may have several names.
        for op::Name { target, name } in module.declared::<op::Name<'_>>() {
            let Some(name) = text(name) else { continue };
            let Some(definition) = module.definition(target) else { continue };
            let has_id = module.decorations_of(target).has(Decoration::SpecId);
            if has_id || !definition.opcode().is_constant() {
                continue;
            }
            let is_specialized = definition.opcode().is_spec_constant();
            let Some(ty) = definition.result_type().and_then(|id| module.ty(id)) else { continue };
            let Some((lengths, numbers)) = numbers_of(ValueId(target.0), ty, &mut budget) else {
                continue;
            };
            let value = ConstantValue { lengths, numbers, is_specialized };
            self.shader.constants.push(Named { name: clipped(name).to_owned(), value });
        }
    }
}

/// The part of a name that counts, or `made_up` if there is no name.
fn name_or(name: Option<&str>, made_up: &str) -> String {
    name.map_or(made_up, clipped).to_owned()
}

/// The lengths and numbers of a constant; `None` if it holds a struct or an unknown number, or is too large.
fn numbers_of(
    constant: ValueId,
    ty: Type<'_>,
    budget: &mut Budget,
) -> Option<(Vec<u64>, Vec<Scalar>)> {
    let (lengths, scalar) = shape_of(ty)?;
    let count = lengths.iter().try_fold(1_u64, |count, &length| count.checked_mul(length))?;
    // Each number costs a step for each of its indices.
    let steps = count.checked_mul(1 + lengths.len() as u64)?;
    budget.spend(usize::try_from(steps).ok()?).ok()?;
    let mut numbers = Vec::new();
    for position in 0..count {
        let indices = indices_of(position, &lengths);
        let number = ty.module.constants().scalar_at(ty.module.scope(), constant, &indices)?;
        // In a damaged module, a part may have another type than the whole says.
        if number.ty() != scalar {
            return None;
        }
        numbers.push(number);
    }
    Some((lengths, numbers))
}

/// The lengths of the arrays, matrices and vectors around a type's numbers, and the type of those.
fn shape_of(mut ty: Type<'_>) -> Option<(Vec<u64>, ScalarType)> {
    let mut lengths = Vec::new();
    while lengths.len() <= GENERATED_DEPTH.into() {
        let (part, length) = match ty.kind() {
            TypeKind::Scalar(scalar) => return Some((lengths, scalar)),
            TypeKind::Vector { element, length } => (element, length.into()),
            TypeKind::Matrix { column, columns } => (column, columns.into()),
            TypeKind::Array { element, length, .. } => (element, length.fixed()?),
            _ => return None,
        };
        if length == 0 {
            return None;
        }
        lengths.push(length);
        ty = part;
    }
    None
}

/// The indices of the number at a position, where the last index changes fastest.
fn indices_of(mut position: u64, lengths: &[u64]) -> Vec<u32> {
    let mut indices = vec![0; lengths.len()];
    for (index, &length) in indices.iter_mut().zip(lengths).rev() {
        *index = (position % length) as u32;
        position /= length;
    }
    indices
}

/// The name of each of these entry points. Where several have one, their stages tell them apart.
fn distinct(entries: &[EntryPoint<'_>]) -> Vec<String> {
    let mut counts = HashMap::<&str, usize>::new();
    for entry in entries {
        *counts.entry(clipped(entry.name())).or_default() += 1;
    }
    let mut names = Vec::new();
    for entry in entries {
        let name = clipped(entry.name());
        names.push(match entry.stage() {
            Some(stage) if counts[name] > 1 => format!("{name} {}", stage.name().to_lowercase()),
            _ => name.to_owned(),
        });
    }
    names
}

/// New names for the variables in which Slang passes the `uniform` parameters of entry points.
///
/// Slang calls them all `entryPointParams`, so only their order would tell them apart. Here the
/// block of the entry point `blur` is `blur params`, and its texture `source` is `blur params.source`.
fn of_parameters<'m>(module: &'m Module<'m>) -> FastMap<ValueId, String> {
    let mut names = FastMap::<ValueId, String>::default();
    if !module.variables().any(|it| source_names::within_entry_parameters(it).is_some()) {
        return names;
    }
    let authors_types: HashSet<String> =
        module.types().filter_map(source_names::of_struct).map(type_case).collect();
    let entries: Vec<EntryPoint<'m>> = module.entry_points().collect();
    // Many entry points may share many variables. Past the budget, the rest keep Slang's names.
    let mut budget = Budget::for_analysis(module.words().len());
    for (entry, entry_name) in entries.iter().zip(distinct(&entries)) {
        let mut block = format!("{entry_name} params");
        // An author often has a `BlurParams` for the kernel `blur`, and that keeps its name.
        if authors_types.contains(&type_case(&block)) {
            block = format!("{entry_name} entry params");
        }
        for variable in entry.variables() {
            if budget.spend(1).is_err() {
                return names;
            }
            let Some(rest) = source_names::within_entry_parameters(variable) else { continue };
            let name = format!("{block}{}", clipped(rest));
            // Of several entry points that share a variable, the first in the alphabet names it.
            if names.get(&variable.id()).is_none_or(|known| name < *known) {
                names.insert(variable.id(), name);
            }
        }
    }
    names
}

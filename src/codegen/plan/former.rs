//! Keeps the names that release 0.2.0 generated, where today's rules give others.
//!
//! The modules are read and planned a second time, by the former rules. Both readings meet the same
//! types, blocks and vertices, which pairs each former struct with today's. A former name is kept if
//! it is free today, and if it meant one thing reliably: one that was numbered among its namesakes,
//! or that won over them, followed from the order of declaration and is dropped.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Plan;
use super::literal::Literal;
use super::modules::{Item, ShaderModule};
use super::rust_type::{Helper, HelperKind, RustType};
use crate::codegen::model::{Model, RecordId};

/// The deprecated items of the file.
pub(crate) struct FormerNames {
    /// From the former name of a type to today's.
    pub(crate) types: BTreeMap<String, String>,
    /// One for each shader. It has only the former items, whose aliases lead to today's records.
    pub(crate) modules: Vec<ShaderModule>,
}

/// A model with its plan.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub(crate) model: &'a Model,
    pub(crate) plan: &'a Plan,
}

impl FormerNames {
    pub(crate) fn new(former: Reading<'_>, current: Reading<'_>) -> Self {
        let successors = successors(former.model, current);
        let mut types = TypePairs::new(former.plan, current.plan);
        for (&former_id, &current_id) in &successors {
            types.add_struct(former_id, current_id);
        }
        let mut types = types.pairs;
        types.retain(|former_name, _| !current.plan.type_names.contains(former_name));

        let module_pairs = former.plan.modules.iter().zip(&current.plan.modules);
        let modules =
            module_pairs.map(|(former, current)| lost_items(former, current, &successors));
        Self { types, modules: modules.collect() }
    }
}

/// Today's record for each former one. Where one has become several, it is the first by name.
fn successors(former: &Model, current: Reading<'_>) -> BTreeMap<RecordId, RecordId> {
    let mut pairs = Vec::new();
    for (before, now) in former.shaders.iter().zip(&current.model.shaders) {
        for (ty, &id) in &before.structs {
            pairs.extend(now.structs.get(ty).map(|&successor| (id, successor)));
        }
        for (block, successor) in before.blocks.iter().zip(&now.blocks) {
            pairs.extend(block.value.zip(successor.value));
        }
        for (vertex, successor) in before.vertices.iter().zip(&now.vertices) {
            pairs.push((vertex.value, successor.value));
        }
    }
    pairs.sort_by_key(|&(_, successor)| &current.plan.structs[successor].ty.text);
    let mut successors = BTreeMap::new();
    for (id, successor) in pairs {
        successors.entry(id).or_insert(successor);
    }
    successors
}

/// The items that a shader's module had, and whose names it lacks today.
fn lost_items(
    former: &ShaderModule,
    current: &ShaderModule,
    successors: &BTreeMap<RecordId, RecordId>,
) -> ShaderModule {
    let mut aliases = Vec::new();
    for alias in lost(&former.aliases, &current.aliases) {
        if let Some(&successor) = successors.get(&alias.value) {
            aliases.push(Item { value: successor, ..alias });
        }
    }
    let constants: Vec<Item<Literal>> = lost(&former.constants, &current.constants);
    ShaderModule { name: current.name.clone(), aliases, constants }
}

fn lost<T: Clone>(former: &[Item<T>], current: &[Item<T>]) -> Vec<Item<T>> {
    let taken: HashSet<&str> = current.iter().map(|item| item.name.as_str()).collect();
    let is_lost = |item: &&Item<T>| !item.is_tied && !taken.contains(item.name.as_str());
    former.iter().filter(is_lost).cloned().collect()
}

/// Pairs the names of former types with today's: those of structs, and of all that is named after them.
struct TypePairs<'a> {
    former: &'a Plan,
    current: &'a Plan,
    former_helpers: HashMap<&'a str, &'a Helper>,
    current_helpers: HashMap<&'a str, &'a Helper>,
    pairs: BTreeMap<String, String>,
}

impl<'a> TypePairs<'a> {
    fn new(former: &'a Plan, current: &'a Plan) -> Self {
        let former_helpers = helpers_by_name(former);
        let current_helpers = helpers_by_name(current);
        Self { former, current, former_helpers, current_helpers, pairs: BTreeMap::new() }
    }

    fn add_struct(&mut self, former_id: RecordId, current_id: RecordId) {
        let former = &self.former.structs[former_id];
        let current = &self.current.structs[current_id];
        for (former_field, current_field) in former.fields.iter().zip(&current.fields) {
            self.add_helpers(&former_field.ty, &current_field.ty);
        }
        if let (Some(former_element), Some(current_element)) = (&former.element, &current.element) {
            self.add_helpers(&former_element.ty, &current_element.ty);
            if !former.is_tied {
                self.add(&former_element.name, &current_element.name);
            }
        }
        if !former.is_tied {
            self.add(&former.ty.text, &current.ty.text);
            for (former_padded, current_padded) in former.padded.iter().zip(&current.padded) {
                self.add_helpers(former_padded, current_padded);
            }
        }
    }

    /// Pairs the helpers in two types that store the same value. It recurses once for each array.
    fn add_helpers(&mut self, former: &RustType, current: &RustType) {
        let Some(&former) = self.former_helpers.get(former.without_arrays()) else { return };
        let Some(&current) = self.current_helpers.get(current.without_arrays()) else { return };
        self.add(&former.ty.text, &current.ty.text);
        match (&former.kind, &current.kind) {
            (HelperKind::Padded { value: before, .. }, HelperKind::Padded { value: now, .. })
            | (
                HelperKind::ShortArray { padded: before, .. },
                HelperKind::ShortArray { padded: now, .. },
            ) => {
                self.add_helpers(before, now);
            }
            _ => {}
        }
    }

    fn add(&mut self, former: &str, current: &str) {
        self.pairs.entry(former.to_owned()).or_insert_with(|| current.to_owned());
    }
}

fn helpers_by_name(plan: &Plan) -> HashMap<&str, &Helper> {
    plan.helpers.iter().map(|helper| (helper.ty.text.as_str(), helper)).collect()
}

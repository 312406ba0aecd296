//! The items of each shader's Rust module, with their names.

use std::collections::HashSet;
use std::hash::Hash;

use super::storage::{RustType, is_held_as_bits};
use crate::codegen::model::{Model, Named, RecordId, Shader};
use crate::codegen::names::{Namespace, code_span, constant_case, module_case, type_case};
use crate::types::{Scalar, ScalarType};

const AS_SPECIALIZED: &str = "with the specialization that the code was generated with";

pub(crate) struct ShaderModule {
    pub(crate) name: String,
    /// Names for the structs of its blocks and vertices.
    pub(crate) aliases: Vec<Item<RecordId>>,
    pub(crate) constants: Vec<Item<Literal>>,
}

#[derive(Clone)]
pub(crate) struct Item<T> {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) value: T,
}

/// One for each shader. `struct_names` has the name of each record.
pub(super) fn of_shaders(model: &Model, struct_names: &[String]) -> Vec<ShaderModule> {
    let wanted_names = model.shaders.iter().map(|shader| module_case(&shader.name));
    let names = Namespace::for_snake_case().claim_all(wanted_names);
    let mut modules = Vec::new();
    for (shader, name) in model.shaders.iter().zip(names) {
        let aliases = aliases_of(shader, struct_names);
        modules.push(ShaderModule { name, aliases, constants: constants_of(shader) });
    }
    modules
}

fn aliases_of(shader: &Shader, struct_names: &[String]) -> Vec<Item<RecordId>> {
    let mut aliases = Vec::new();
    for block in distinct(&shader.blocks) {
        let Some(id) = block.value else { continue };
        let doc = format!("The block of {}.", code_span(&block.name));
        aliases.push(Item::new(type_case(&block.name), doc, id));
    }
    for vertex in distinct(&shader.vertices) {
        let doc = format!("The vertex of {}.", code_span(&vertex.name));
        aliases.push(Item::new(type_case(&format!("{} vertex", vertex.name)), doc, vertex.value));
    }
    // Aliases that want one name are numbered by their structs, and not by the order of declaration.
    aliases.sort_by_key(|alias| &struct_names[alias.value]);
    make_distinct(&mut aliases, &mut Namespace::for_types());
    aliases
}

fn constants_of(shader: &Shader) -> Vec<Item<Literal>> {
    // Each of these kinds has suffixes of its own, so a stem need only differ from those of its kind.
    let mut constants = Vec::new();
    for stem in stems(&shader.resources) {
        let name = &stem.doc;
        let [set, binding] = [stem.value.0, stem.value.1].map(Literal::of_u32);
        constants.push(stem.with_suffix("SET", format!("The descriptor set of {name}."), set));
        constants.push(stem.with_suffix("BINDING", format!("The binding of {name}."), binding));
    }
    for stem in stems(&shader.spec_constants) {
        let doc = format!("The id of the specialization constant {}.", stem.doc);
        constants.push(stem.with_suffix("ID", doc, Literal::of_u32(stem.value.id)));
        if let Some(default) = stem.value.default {
            let doc = format!("The default of the specialization constant {}.", stem.doc);
            constants.push(stem.with_suffix("DEFAULT", doc, Literal::of(&[], &[default])));
        }
    }
    for stem in stems(&shader.workgroup_sizes) {
        let doc = format!("The workgroup size of {}, {AS_SPECIALIZED}.", stem.doc);
        let size = Literal::of(&[3], &stem.value.map(Scalar::from));
        constants.push(stem.with_suffix("WORKGROUP_SIZE", doc, size));
    }

    // The shader's own constants may be called anything, so they take what names are left.
    let mut scope = Namespace::for_snake_case();
    for constant in &constants {
        scope.try_claim(&constant.name);
    }
    let mut own = named_constants(shader);
    make_distinct(&mut own, &mut scope);
    constants.extend(own);
    constants
}

/// By name, and then by value. Their names are not yet distinct.
fn named_constants(shader: &Shader) -> Vec<Item<Literal>> {
    let mut constants = Vec::new();
    for Named { name, value: constant } in distinct(&shader.constants) {
        let doc = if constant.is_specialized {
            format!("The shader's {}, {AS_SPECIALIZED}.", code_span(name))
        } else {
            format!("The shader's {}.", code_span(name))
        };
        let literal = Literal::of(&constant.lengths, &constant.numbers);
        constants.push(Item::new(constant_case(name), doc, literal));
    }
    constants.sort_by(|one, other| (&one.doc, &one.value).cmp(&(&other.doc, &other.value)));
    constants
}

/// For each distinct thing, what the names of its constants start with. The doc is only its name.
fn stems<T: Copy + Eq + Hash>(things: &[Named<T>]) -> Vec<Item<T>> {
    let mut stems = Vec::new();
    for thing in distinct(things) {
        stems.push(Item::new(constant_case(&thing.name), code_span(&thing.name), thing.value));
    }
    make_distinct(&mut stems, &mut Namespace::for_snake_case());
    stems
}

/// Claims the name of each item, and numbers those that are taken in the order given.
fn make_distinct<T>(items: &mut [Item<T>], scope: &mut Namespace) {
    let names = scope.claim_all(items.iter().map(|item| item.name.clone()));
    for (item, name) in items.iter_mut().zip(names) {
        item.name = name;
    }
}

/// The items without repeats. Slang declares some resources several times under one name.
fn distinct<T: Eq + Hash>(items: &[T]) -> Vec<&T> {
    let mut seen = HashSet::new();
    items.iter().filter(|&item| seen.insert(item)).collect()
}

impl<T> Item<T> {
    fn new(name: String, doc: String, value: T) -> Self {
        Self { name, doc, value }
    }

    /// A constant that is named after this stem.
    fn with_suffix(&self, suffix: &str, doc: String, value: Literal) -> Item<Literal> {
        Item { name: format!("{}_{suffix}", self.name), doc, value }
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Literal {
    /// The type of its numbers in the shader.
    pub(crate) scalar: ScalarType,
    /// Such as `[f32; 2]`.
    pub(crate) ty: String,
    /// Such as `[0.5, -1.0]`.
    pub(crate) expression: String,
}

impl Literal {
    fn of(lengths: &[u64], numbers: &[Scalar]) -> Self {
        let scalar = numbers[0].ty();
        let mut ty = RustType::primitive(scalar);
        let mut parts: Vec<String> = numbers.iter().copied().map(expression_of).collect();
        // From the innermost array, each run of parts becomes one part of the next.
        for &length in lengths.iter().rev() {
            ty = ty.array(length);
            parts =
                parts.chunks(length as usize).map(|run| format!("[{}]", run.join(", "))).collect();
        }
        debug_assert_eq!(parts.len(), 1);
        Self { scalar, ty: ty.text, expression: parts.concat() }
    }

    fn of_u32(number: u32) -> Self {
        Self::of(&[], &[number.into()])
    }
}

fn expression_of(number: Scalar) -> String {
    let ty = number.ty();
    if is_held_as_bits(ty) {
        return format!("{:#x}", number.to_bits());
    }
    // Rust has no literal for infinity, nor for any NaN.
    if number.as_float().is_some_and(|float| !float.is_finite()) {
        return format!("{ty}::from_bits({:#x})", number.to_bits());
    }
    // A float prints with the fewest digits that give it back exactly.
    number.to_string()
}

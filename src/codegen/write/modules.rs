//! A Rust module for each shader, with its constants and the types of its variables.

use std::collections::HashSet;
use std::hash::Hash;

use super::declaration::ALLOW_UNUSED;
use crate::codegen::model::Model;
use crate::codegen::model::shader::{Named, Shader};
use crate::codegen::names::case::{commented, constant_case, module_case, type_case};
use crate::codegen::names::scope::Scope;
use crate::codegen::plan::Plan;

pub(super) fn write(out: &mut String, model: &Model, plan: &Plan) {
    let wanted_names = model.shaders.iter().map(|shader| module_case(&shader.name));
    let names = Scope::for_snake_case().claim_all(wanted_names);
    for (shader, name) in model.shaders.iter().zip(names) {
        let mut body = String::new();
        write_aliases(&mut body, shader, plan);
        write_constants(&mut body, shader);

        put!(out);
        put!(out, "/// The variables and constants of {}.", commented(&shader.name));
        put!(out, "{ALLOW_UNUSED}");
        if body.is_empty() {
            put!(out, "pub mod {name} {{}}");
        } else {
            put!(out, "pub mod {name} {{\n{body}}}");
        }
    }
}

/// A name in the shader's module for the struct of a block or a vertex.
struct Alias<'a> {
    /// Not yet unique.
    wanted_name: String,
    doc: String,
    target: &'a str,
}

fn write_aliases(out: &mut String, shader: &Shader, plan: &Plan) {
    let mut aliases = Vec::new();
    for block in distinct(&shader.blocks) {
        aliases.push(Alias {
            wanted_name: type_case(&block.name),
            doc: format!("The block of {}.", commented(&block.name)),
            target: &plan.structs[block.value].ty.text,
        });
    }
    for vertex in distinct(&shader.vertices) {
        aliases.push(Alias {
            wanted_name: type_case(&format!("{} vertex", vertex.name)),
            doc: format!("The vertex of {}.", commented(&vertex.name)),
            target: &plan.structs[vertex.value].ty.text,
        });
    }
    let names = Scope::for_types().claim_all(aliases.iter().map(|alias| alias.wanted_name.clone()));
    for (alias, name) in aliases.iter().zip(names) {
        put!(out, "    /// {}", alias.doc);
        put!(out, "    pub type {name} = super::{};", alias.target);
    }
}

/// Each kind of constant has a suffix of its own, so names can clash only within a kind.
fn write_constants(out: &mut String, shader: &Shader) {
    for (stem, resource) in with_stems(&shader.resources) {
        let name = commented(&resource.name);
        put!(out, "    /// The descriptor set of {name}.");
        put!(out, "    pub const {stem}_SET: u32 = {};", resource.value.set);
        put!(out, "    /// The binding of {name}.");
        put!(out, "    pub const {stem}_BINDING: u32 = {};", resource.value.binding);
    }
    for (stem, id) in with_stems(&shader.spec_ids) {
        put!(out, "    /// The id of the specialization constant {}.", commented(&id.name));
        put!(out, "    pub const {stem}_ID: u32 = {};", id.value);
    }
    for (stem, size) in with_stems(&shader.workgroup_sizes) {
        let name = commented(&size.name);
        put!(
            out,
            "    /// The workgroup size of {name}, with the specialization that the code was generated with."
        );
        put!(out, "    pub const {stem}_WORKGROUP_SIZE: [u32; 3] = {:?};", size.value);
    }
}

/// Each distinct item, with what the names of its constants start with. No two have the same stem.
fn with_stems<T: Eq + Hash>(items: &[Named<T>]) -> impl Iterator<Item = (String, &Named<T>)> {
    let items = distinct(items);
    let wanted_stems = items.iter().map(|item| constant_case(&item.name));
    Scope::for_snake_case().claim_all(wanted_stems).into_iter().zip(items)
}

/// The items without repeats. Slang declares some resources several times under one name.
fn distinct<T: Eq + Hash>(items: &[T]) -> Vec<&T> {
    let mut seen = HashSet::new();
    items.iter().filter(|&item| seen.insert(item)).collect()
}

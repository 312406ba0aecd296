//! A Rust module for each shader, with its constants and the types of its variables.

use std::collections::HashSet;

use super::declaration::ALLOW;
use crate::codegen::model::{Model, Shader};
use crate::codegen::names::{Scope, commented, constant_case, module_case, type_case};
use crate::codegen::plan::Plan;

pub(super) fn write(out: &mut String, model: &Model, plan: &Plan) {
    let names =
        Scope::new("_").claim_all(model.shaders.iter().map(|shader| module_case(&shader.name)));
    for (shader, name) in model.shaders.iter().zip(names) {
        let mut body = String::new();
        aliases(&mut body, shader, plan);
        constants(&mut body, shader);
        put!(out, "\n/// The variables and constants of {}.\n{ALLOW}", commented(&shader.name));
        put!(out, "pub mod {name} {{{}{body}}}", if body.is_empty() { "" } else { "\n" });
    }
}

/// Each distinct item once, with a name that no other has.
fn distinct<'a, T: Eq + std::hash::Hash + 'a>(
    items: impl IntoIterator<Item = &'a T>,
    separator: &'static str,
    name_of: impl Fn(&T) -> String,
) -> impl Iterator<Item = (&'a T, String)> {
    let mut seen = HashSet::new();
    let items = Vec::from_iter(items.into_iter().filter(|&item| seen.insert(item)));
    let names = Scope::new(separator).claim_all(items.iter().map(|item| name_of(item)));
    items.into_iter().zip(names)
}

fn aliases(out: &mut String, shader: &Shader, plan: &Plan) {
    let blocks = shader.blocks.iter().map(|(name, id)| (name, "block", "", *id));
    let vertices = shader.vertices.iter().map(|(name, id)| (name, "vertex", " vertex", *id));
    let all = Vec::from_iter(blocks.chain(vertices));
    for (&(name, kind, _, id), alias) in
        distinct(&all, "", |(name, _, suffix, _)| type_case(&format!("{name}{suffix}")))
    {
        put!(out, "    /// The {kind} of {}.", commented(name));
        put!(out, "    pub type {alias} = super::{};", plan.structs[id].ty.text);
    }
}

/// The suffixes keep the kinds of constants apart.
fn constants(out: &mut String, shader: &Shader) {
    for ((name, set, binding), stem) in distinct(&shader.resources, "_", |it| constant_case(&it.0))
    {
        put!(out, "    /// The descriptor set of {}.", commented(name));
        put!(out, "    pub const {stem}_SET: u32 = {set};");
        put!(out, "    /// The binding of {}.", commented(name));
        put!(out, "    pub const {stem}_BINDING: u32 = {binding};");
    }
    for ((name, id), stem) in distinct(&shader.spec_ids, "_", |it| constant_case(&it.0)) {
        put!(out, "    /// The id of the specialization constant {}.", commented(name));
        put!(out, "    pub const {stem}_ID: u32 = {id};");
    }
    for ((name, size), stem) in distinct(&shader.workgroup_sizes, "_", |it| constant_case(&it.0)) {
        put!(
            out,
            "    /// The workgroup size of {}, with the specialization that the code was generated with.",
            commented(name)
        );
        put!(out, "    pub const {stem}_WORKGROUP_SIZE: [u32; 3] = {size:?};");
    }
}

//! The Rust module of a shader, with its constants and the types of its variables.

use super::declaration::ALLOW_UNUSED;
use crate::codegen::model::RecordId;
use crate::codegen::names::case::commented;
use crate::codegen::plan::Plan;
use crate::codegen::plan::literal::Literal;
use crate::codegen::plan::modules::{Item, ShaderModule};
use crate::codegen::plan::rust_type::is_held_as_bits;

pub(super) fn write(out: &mut String, shader: &str, module: &ShaderModule, plan: &Plan) {
    let mut body = String::new();
    for alias in &module.aliases {
        put!(body, "    /// {}", alias.doc);
        write_alias(&mut body, alias, plan);
    }
    for constant in &module.constants {
        write_constant_doc(&mut body, constant);
        write_constant(&mut body, constant);
    }

    put!(out);
    put!(out, "/// The variables and constants of {}.", commented(shader));
    // rustfmt would spread a long list of numbers over several lines.
    if module.constants.iter().any(|constant| is_long_list(&constant.value)) {
        put!(out, "#[rustfmt::skip]");
    }
    put!(out, "{ALLOW_UNUSED}");
    if body.is_empty() {
        put!(out, "pub mod {} {{}}", module.name);
    } else {
        put!(out, "pub mod {} {{\n{body}}}", module.name);
    }
}

fn is_long_list(literal: &Literal) -> bool {
    /// The setting `array_width`, by default.
    const WIDEST: usize = 60;
    literal.expression.len() > WIDEST
}

fn write_alias(out: &mut String, alias: &Item<RecordId>, plan: &Plan) {
    put!(out, "    pub type {} = super::{};", alias.name, plan.structs[alias.value].ty.text);
}

fn write_constant_doc(out: &mut String, constant: &Item<Literal>) {
    let scalar = constant.value.scalar;
    if is_held_as_bits(scalar) {
        put!(out, "    /// {} Each number has the bits of `{scalar}`.", constant.doc);
    } else {
        put!(out, "    /// {}", constant.doc);
    }
}

fn write_constant(out: &mut String, constant: &Item<Literal>) {
    let Literal { scalar, ty, expression } = &constant.value;
    // The value is the shader's, though Clippy would rather see the standard library's π, or a `static`.
    if scalar.is_float() || is_long_list(&constant.value) {
        put!(out, "    #[allow(clippy::all)]");
    }
    put!(out, "    pub const {}: {ty} = {expression};", constant.name);
}

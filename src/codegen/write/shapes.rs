//! The implementations of `HostType`, for checks at run time.
//!
//! Each function that returns a `String` gives a Rust expression that builds a `HostShape`.

use crate::codegen::model::form::{Axis, Core, Form};
use crate::codegen::model::record::Record;
use crate::codegen::plan::Plan;
use crate::codegen::plan::rust_type::{Helper, HelperKind, RustType, is_held_as_bits};
use crate::types::ScalarType;

pub(super) fn write_for_struct(out: &mut String, plan: &Plan, record: &Record, ty: &RustType) {
    let mut shape = "_Shape::structure()".to_owned();
    for member in &record.members {
        let member_shape = shape_of_form(plan, &member.form);
        shape = with_field(shape, member.name.as_deref(), member.offset, &member_shape);
    }
    // A nested runtime array is in the shape of the last member already.
    if let Some(tail) = record.tail.as_ref().filter(|tail| !tail.is_nested) {
        let element = shape_of_form(plan, &tail.element.form);
        let stride = tail.element.stride.unwrap_or(0);
        // An array of any length stands for a runtime array.
        let array = format!("{element}.array(0, {stride})");
        shape = with_field(shape, tail.name.as_deref(), tail.offset, &array);
    }
    write_impl(out, ty, &shape);
}

pub(super) fn write_for_helper(out: &mut String, plan: &Plan, helper: &Helper) {
    let shape = match &helper.kind {
        HelperKind::Padded { form, .. } | HelperKind::ShortArray { form, .. } => {
            shape_of_form(plan, form)
        }
        HelperKind::Matrix(matrix) => shape_of_core(plan, Core::Matrix(*matrix)),
    };
    write_impl(out, &helper.ty, &shape);
}

fn write_impl(out: &mut String, ty: &RustType, shape: &str) {
    put!(
        out,
        "
#[rustfmt::skip]
impl ::spirv_lens::reflect::HostType for {name} {{
    fn shape() -> ::spirv_lens::reflect::HostShape {{
        use ::spirv_lens::reflect::HostShape as _Shape;
        {shape}
    }}
}}",
        name = ty.text
    );
}

fn with_field(structure: String, name: Option<&str>, offset: u64, field: &str) -> String {
    // The name comes from the shader, and must stay within its string literal.
    let name = name.unwrap_or_default().escape_default();
    structure + &format!("\n            .field(\"{name}\", {offset}, {field})")
}

fn shape_of_form(plan: &Plan, form: &Form) -> String {
    let mut shape = shape_of_core(plan, form.core);
    for &axis in form.axes.iter().rev() {
        shape = array_of(&shape, axis);
    }
    shape
}

fn shape_of_core(plan: &Plan, core: Core) -> String {
    match core {
        Core::Scalar(scalar) => shape_of_scalar(scalar),
        Core::Vector(scalar, length) => {
            array_of(&shape_of_scalar(scalar), Axis::of_vector(scalar, length))
        }
        Core::Matrix(matrix) => {
            let vector = array_of(&shape_of_scalar(matrix.scalar), matrix.inner);
            array_of(&vector, matrix.outer)
        }
        Core::Address => shape_of_scalar(ScalarType::U64),
        Core::Record(id) => format!("_Shape::of::<{}>()", plan.structs[id].ty.text),
    }
}

fn shape_of_scalar(scalar: ScalarType) -> String {
    if is_held_as_bits(scalar) {
        format!("_Shape::scalar(::spirv_lens::reflect::ScalarType::{scalar:?})")
    } else {
        format!("_Shape::of::<{scalar}>()")
    }
}

fn array_of(element: &str, axis: Axis) -> String {
    format!("{element}.array({}, {})", axis.length, axis.stride)
}

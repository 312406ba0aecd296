//! The record of a vertex, with the offsets of [`EntryPoint::vertex_input`].
//!
//! A stage's inputs come flattened to *leaves*: the scalars and vectors in its locations. Each leaf
//! gets its offset from the attribute that feeds it. The leaves of one input, such as the columns of
//! a matrix, are then joined into one member again.

use spirv::StorageClass;

use super::lower::{Lowered, Parts, array_levels, assemble};
use crate::codegen::model::{Axis, Core, Form, Matrix, Member, Model, Record, size_of_scalar};
use crate::codegen::names::{clipped, type_case};
use crate::codegen::omission::OmissionCause;
use crate::error::{Error, ErrorKind};
use crate::limits::Budget;
use crate::pipeline::StreamAttribute;
use crate::reflect::compilers::{slang, source_names};
use crate::reflect::interface::leaves::{Leaf, leaves_within};
use crate::reflect::{EntryPoint, Field, FieldKind};

/// A leaf with its offset in the vertex.
struct PlacedLeaf<'m> {
    leaf: Leaf<'m>,
    offset: u64,
}

/// `None` for a stage without attributes.
pub(super) fn record(
    model: &Model,
    shader: &str,
    entry: EntryPoint<'_>,
    budget: &mut Budget,
) -> Lowered<Option<Record>> {
    let leaves = leaves_within(entry, StorageClass::Input, budget).map_err(cause_of)?;
    if leaves.is_empty() {
        return Ok(None);
    }
    let input = entry.vertex_input().map_err(cause_of)?;
    let mut placed = Vec::new();
    for leaf in leaves {
        let offset = offset_of(&leaf, input.attributes()).ok_or(OmissionCause::UnknownLayout)?;
        placed.push(PlacedLeaf { leaf, offset });
    }
    let mut members: Vec<Member> = placed.chunk_by(is_continued_by).map(member_of).collect();
    drop_shared_parameter(&mut members);

    let parts = Parts { members, tails: Vec::new() };
    let record = assemble(model, record_name(shader, entry), parts)?;
    Ok(Some(Record { vertex_stride: Some(input.stride().into()), ..record }))
}

fn record_name(shader: &str, entry: EntryPoint<'_>) -> String {
    let entry_name = if entry.name() == "main" { "" } else { clipped(entry.name()) };
    type_case(&format!("{} {entry_name} input", clipped(shader)))
}

/// Where a leaf lies in the vertex. Several leaves may share the components of one attribute.
fn offset_of(leaf: &Leaf<'_>, attributes: &[StreamAttribute]) -> Option<u64> {
    debug_assert!(attributes.is_sorted_by_key(|attribute| attribute.location()));
    // An attribute of three or four 64-bit components takes two locations. So the leaf's attribute is
    // the last one that starts at or before the leaf's location.
    let started = attributes.partition_point(|attribute| attribute.location() <= leaf.location);
    let attribute = attributes[..started].last()?;
    // A *cell* is 32 bits of a location, which has four. A leaf's width is the number of cells that one
    // of its components takes: two for a 64-bit scalar, and one for any other.
    let attributes_first_cell = 4 * u64::from(attribute.location());
    let cells_before = leaf.cells().start - attributes_first_cell;
    let components_before = cells_before / u64::from(leaf.width());
    Some(u64::from(attribute.offset()) + components_before * size_of_scalar(leaf.scalar))
}

/// Whether `next` is a further column or element of the same input, and lies right after `one`.
fn is_continued_by(one: &PlacedLeaf<'_>, next: &PlacedLeaf<'_>) -> bool {
    let is_same_input =
        one.leaf.variable == next.leaf.variable && one.leaf.member == next.leaf.member;
    let is_same_type = one.leaf.scalar == next.leaf.scalar && one.leaf.length == next.leaf.length;
    is_same_input && is_same_type && one.offset + size_of_leaf(&one.leaf) == next.offset
}

/// One member for a run of leaves that continue one another.
fn member_of(run: &[PlacedLeaf<'_>]) -> Member {
    let PlacedLeaf { leaf, offset } = &run[0];
    let (core, elements) = element_and_axis(leaf, run.len() as u64);
    let mut form = Form::from(core);
    if elements.length > 1 {
        form.axes.push(elements);
    }
    Member { name: name_of(leaf), index: leaf.location, offset: *offset, form }
}

/// A run of `count` leaves like this one, seen as an array. Its elements are matrices if the leaves
/// make up a whole number of Slang's wrapped matrices, and else the leaves themselves.
fn element_and_axis(leaf: &Leaf<'_>, count: u64) -> (Core, Axis) {
    if let Some(matrix) = wrapped_matrix(leaf) {
        let stored = matrix.stored_axis();
        if count % stored.length == 0 {
            let matrices = Axis { length: count / stored.length, stride: stored.span() };
            return (Core::Matrix(matrix), matrices);
        }
    }
    let core = match leaf.length {
        1 => Core::Scalar(leaf.scalar),
        length => Core::Vector(leaf.scalar, length.into()),
    };
    (core, Axis { length: count, stride: size_of_leaf(leaf) })
}

/// The matrix that a leaf is a vector of, if Slang stores it as an array of vectors in a struct.
/// Slang may store it transposed, so that the source's `m[i][j]` is component `i` of stored vector `j`;
/// that counts as row-major here. In a vertex the stored vectors have no padding between them.
fn wrapped_matrix(leaf: &Leaf<'_>) -> Option<Matrix> {
    if !is_in_wrapper(leaf) {
        return None;
    }
    let ty = leaf.variable.ty().without_arrays();
    let field = array_levels(Field::of_type(ty).unwrapped()).last()?;
    let FieldKind::Matrix { scalar, vectors, length } = field.kind() else { return None };
    let is_row_major = field.is_row_major();
    let components = if is_row_major { vectors } else { length };
    let stored_vectors = if is_row_major { length } else { vectors };
    if scalar != leaf.scalar || components != leaf.length || stored_vectors == 0 {
        return None;
    }
    let within_vector = Axis::of_vector(scalar, components.into());
    let between_vectors = Axis { length: stored_vectors.into(), stride: within_vector.span() };
    let mut axes = [between_vectors, within_vector];
    if is_row_major {
        axes.reverse();
    }
    let [outer, inner] = axes;
    Some(Matrix { scalar, outer, inner, is_row_major, is_mapped_transposed: false })
}

/// Whether a leaf's variable is a struct that Slang put around a matrix or an array.
fn is_in_wrapper(leaf: &Leaf<'_>) -> bool {
    slang::wrapped(leaf.variable.ty().without_arrays()).is_some()
}

/// The name of the block member that a leaf is in, or else of its variable.
fn name_of(leaf: &Leaf<'_>) -> Option<String> {
    // Slang calls a wrapper's one member `data`. The name from the source is then the variable's.
    let member = if is_in_wrapper(leaf) { None } else { leaf.declared_member() };
    let name = member.and_then(|member| member.name()).or(leaf.variable.name())?;
    Some(clipped(source_names::of_input(name)).to_owned())
}

fn size_of_leaf(leaf: &Leaf<'_>) -> u64 {
    u64::from(leaf.length) * size_of_scalar(leaf.scalar)
}

/// Turns `input.position` into `position`, if all inputs are fields of that one parameter.
fn drop_shared_parameter(members: &mut [Member]) {
    let mut shared: Option<&str> = None;
    let mut fields = Vec::new();
    for member in members.iter() {
        let Some((parameter, field)) = member.name.as_deref().and_then(source_names::split_input)
        else {
            return;
        };
        if shared.is_some_and(|earlier| earlier != parameter) {
            return;
        }
        shared = Some(parameter);
        fields.push(field.to_owned());
    }
    for (member, field) in members.iter_mut().zip(fields) {
        member.name = Some(field);
    }
}

fn cause_of(error: Error) -> OmissionCause {
    match error.kind() {
        ErrorKind::Conflict => OmissionCause::Overlap,
        ErrorKind::LimitExceeded => OmissionCause::LimitExceeded,
        _ => OmissionCause::UnknownLayout,
    }
}

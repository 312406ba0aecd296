//! What the modules declare, without the modules: each distinct struct once, and who uses it.
//!
//! A *record* is a struct with its layout. Equal records are stored once, whichever modules they
//! come from, and become one Rust type. What may differ between the uses of a record, and so must
//! not take part in that comparison, is in its [`Notes`].

pub(super) mod constant;
pub(super) mod form;
pub(super) mod record;
pub(super) mod shader;

use std::collections::HashMap;

use self::form::{ADDRESS_BYTES, Core, Form, size_of_scalar};
use self::record::{Notes, Record, Tail};
use self::shader::Shader;
use super::omission::Omission;

/// A position in [`Model::records`].
pub(super) type RecordId = usize;

#[derive(Default)]
pub(super) struct Model {
    /// Whether the user has a type for some matrix.
    pub(super) maps_matrices: bool,
    /// A record comes after all records that it holds by value.
    pub(super) records: Vec<Record>,
    /// One for each record.
    pub(super) notes: Vec<Notes>,
    /// By name. A shader is added once all its records are.
    pub(super) shaders: Vec<Shader>,
    pub(super) omissions: Vec<Omission>,
    ids: HashMap<Record, RecordId>,
}

impl Model {
    /// The id of a record, which is added if it is new. `place` is what led to it.
    pub(super) fn intern(&mut self, record: Record, place: &str) -> RecordId {
        if let Some(&id) = self.ids.get(&record) {
            return id;
        }
        let id = self.records.len();
        let shader_being_read = self.shaders.len();
        self.notes.push(Notes::new(shader_being_read, place));
        self.records.push(record.clone());
        self.ids.insert(record, id);
        id
    }

    /// The bytes from the start of a value to the end of its last number.
    pub(super) fn data_size_of(&self, form: &Form) -> u64 {
        let mut size = match form.core {
            Core::Scalar(scalar) => size_of_scalar(scalar),
            Core::Vector(scalar, length) => size_of_scalar(scalar) * length,
            Core::Matrix(matrix) => matrix.data_size(),
            Core::Address => ADDRESS_BYTES,
            Core::Record(id) => self.records[id].data_size,
        };
        for axis in &form.axes {
            size = size.saturating_add(axis.last_offset());
        }
        size
    }

    /// The size as Vulkan counts it: with the padding of a last element, or of a matrix's last vector.
    pub(super) fn declared_size_of(&self, form: &Form) -> u64 {
        if let Some(outermost) = form.axes.first() {
            return outermost.span();
        }
        match form.core {
            Core::Matrix(matrix) => matrix.stored_axis().span(),
            Core::Record(id) => self.records[id].declared_size,
            Core::Scalar(_) | Core::Vector(..) | Core::Address => self.data_size_of(form),
        }
    }

    /// The runtime array that a value ends in.
    pub(super) fn tail_of(&self, form: &Form) -> Option<&Tail> {
        let Core::Record(id) = form.core else { return None };
        self.records[id].tail.as_ref()
    }
}

//! What the modules declare, without the modules: each distinct struct once, and who uses it.

use std::collections::{BTreeSet, HashMap};

use super::Omission;
use crate::types::ScalarType;

/// A position in [`Model::records`]. A record holds only earlier ones by value.
pub(super) type RecordId = usize;

#[derive(Default)]
pub(super) struct Model {
    pub(super) records: Vec<Record>,
    /// One for each record.
    pub(super) notes: Vec<Notes>,
    pub(super) shaders: Vec<Shader>,
    pub(super) omissions: Vec<Omission>,
    ids: HashMap<Record, RecordId>,
}

/// A struct. Equal records become one Rust type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Record {
    /// In Rust's letter case, but not yet unique.
    pub(super) name: String,
    /// By offset, and without overlap.
    pub(super) members: Vec<Member>,
    pub(super) tail: Option<Tail>,
    /// For a vertex, the size that the struct must have.
    pub(super) vertex_stride: Option<u64>,
    /// Where the last byte of data ends, or where the tail starts.
    pub(super) end: u64,
    /// The same with the padding of a last array or matrix, as Vulkan counts it.
    pub(super) declared_end: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Member {
    /// The source's.
    pub(super) name: Option<String>,
    /// The position in the declaration, or for a vertex the location.
    pub(super) index: u32,
    pub(super) offset: u64,
    pub(super) form: Form,
}

/// The runtime array at a record's end.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Tail {
    pub(super) name: Option<String>,
    /// The member that is the array, or that holds it.
    pub(super) index: u32,
    pub(super) offset: u64,
    pub(super) element: Element,
    /// Whether the array belongs to the last member, and not to the record itself.
    pub(super) is_nested: bool,
}

/// What a runtime array holds, or a device address points to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Element {
    pub(super) form: Form,
    pub(super) stride: Option<u64>,
}

/// A type with its layout.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Form {
    pub(super) core: Core,
    /// The arrays around the core, from the outermost.
    pub(super) axes: Vec<Axis>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Axis {
    /// Never 0.
    pub(super) length: u64,
    /// At least the bytes of an element's data.
    pub(super) stride: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Core {
    Scalar(ScalarType),
    Vector(ScalarType, u64),
    Matrix(Matrix),
    Address,
    Record(RecordId),
}

/// The source's `m[i][j]` lies at `i * outer.stride + j * inner.stride`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Matrix {
    pub(super) scalar: ScalarType,
    pub(super) outer: Axis,
    pub(super) inner: Axis,
    pub(super) is_row_major: bool,
}

/// What is known of a record beyond its layout, from all modules together.
pub(super) struct Notes {
    /// The first shader that has it.
    pub(super) shader: usize,
    /// The variable or device address that first led to it there.
    pub(super) place: String,
    /// The bytes of its range, if it is a push block.
    pub(super) push_range: Option<std::ops::Range<u64>>,
    /// The strides of the device addresses that point to it.
    pub(super) pointer_strides: BTreeSet<u64>,
    /// By the member's index.
    pub(super) members: HashMap<u32, MemberNotes>,
}

#[derive(Default)]
pub(super) struct MemberNotes {
    pub(super) is_bool: bool,
    pub(super) is_specialized: bool,
    pub(super) pointees: BTreeSet<Element>,
}

/// The constants of one module. Names are the source's, or made up where it has none.
#[derive(Default)]
pub(super) struct Shader {
    pub(super) name: String,
    /// The name, set and binding.
    pub(super) resources: Vec<(String, u32, u32)>,
    pub(super) blocks: Vec<(String, RecordId)>,
    pub(super) vertices: Vec<(String, RecordId)>,
    pub(super) workgroup_sizes: Vec<(String, [u32; 3])>,
    pub(super) spec_ids: Vec<(String, u32)>,
}

pub(super) fn size_of_scalar(scalar: ScalarType) -> u64 {
    u64::from(scalar.bits() / 8)
}

impl Axis {
    /// The offset of the last element.
    pub(super) fn last(self) -> u64 {
        (self.length - 1).saturating_mul(self.stride)
    }

    /// The bytes of all elements, each with its padding.
    pub(super) fn span(self) -> u64 {
        self.length.saturating_mul(self.stride)
    }
}

impl Matrix {
    /// The axis that steps from one stored vector to the next.
    pub(super) fn stored(self) -> Axis {
        if self.is_row_major { self.inner } else { self.outer }
    }

    pub(super) fn end(self) -> u64 {
        self.outer
            .last()
            .saturating_add(self.inner.last())
            .saturating_add(size_of_scalar(self.scalar))
    }
}

impl From<Core> for Form {
    fn from(core: Core) -> Self {
        Self { core, axes: Vec::new() }
    }
}

impl Model {
    /// The id of a record, which is added if it is new.
    pub(super) fn intern(&mut self, record: Record, place: &str) -> RecordId {
        *self.ids.entry(record).or_insert_with_key(|record| {
            self.records.push(record.clone());
            self.notes.push(Notes {
                shader: self.shaders.len(),
                place: place.to_owned(),
                push_range: None,
                pointer_strides: BTreeSet::new(),
                members: HashMap::new(),
            });
            self.records.len() - 1
        })
    }

    /// Where a form's last byte of data ends.
    pub(super) fn end_of(&self, form: &Form) -> u64 {
        let core = match form.core {
            Core::Scalar(scalar) => size_of_scalar(scalar),
            Core::Vector(scalar, length) => size_of_scalar(scalar) * length,
            Core::Matrix(matrix) => matrix.end(),
            Core::Address => 8,
            Core::Record(id) => self.records[id].end,
        };
        form.axes.iter().fold(core, |end, axis| end.saturating_add(axis.last()))
    }

    /// The same with the padding of its last element or vector.
    pub(super) fn declared_end_of(&self, form: &Form) -> u64 {
        match (form.axes.first(), form.core) {
            (Some(axis), _) => axis.span(),
            (_, Core::Matrix(matrix)) => matrix.stored().span(),
            (_, Core::Record(id)) => self.records[id].declared_end,
            _ => self.end_of(form),
        }
    }

    /// The runtime array that a form ends in.
    pub(super) fn tail_of(&self, form: &Form) -> Option<&Tail> {
        let Core::Record(id) = form.core else { return None };
        self.records[id].tail.as_ref()
    }
}

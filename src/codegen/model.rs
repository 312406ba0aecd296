//! What the modules declare, without the modules: each distinct struct once, and who uses it.
//!
//! A *record* is a struct with its layout. Equal records are stored once, whichever modules they
//! come from, and become one Rust type. What may differ between the uses of a record, and so must
//! not take part in that comparison, is in its [`Notes`].

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::omission::Omission;
use crate::types::{Scalar, ScalarType};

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
        let shader = self.shaders.len();
        self.notes.push(Notes { shader, place: place.to_owned(), ..Notes::default() });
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

/// The size of a device address.
const ADDRESS_BYTES: u64 = 8;

/// A type with its layout: any number of arrays around something that is no array.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Form {
    pub(crate) core: Core,
    /// The arrays around the core, from the outermost.
    pub(crate) axes: Vec<Axis>,
}

/// What is left of a type without the arrays around it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Core {
    Scalar(ScalarType),
    /// With the number of its components.
    Vector(ScalarType, u64),
    Matrix(Matrix),
    Address,
    Record(RecordId),
}

/// What one index steps through: the elements of an array, or the vectors or numbers of a matrix.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Axis {
    /// Never 0.
    pub(crate) length: u64,
    /// The bytes from one element to the next.
    pub(crate) stride: u64,
}

/// The source's `m[i][j]` lies at `i * outer.stride + j * inner.stride`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Matrix {
    pub(crate) scalar: ScalarType,
    pub(crate) outer: Axis,
    pub(crate) inner: Axis,
    /// Whether neighbours in memory differ in `i`, and not in `j`.
    pub(crate) is_row_major: bool,
    /// Whether it is row-major in a language of rows, and so stores columns as a mapped type does. It
    /// is set only if the user maps matrices, since it keeps equal structs of two languages apart.
    pub(crate) is_mapped_transposed: bool,
}

/// What a runtime array holds, or a device address points to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Element {
    pub(crate) form: Form,
    /// `None` behind an address that the shader never indexes.
    pub(crate) stride: Option<u64>,
}

pub(crate) fn size_of_scalar(scalar: ScalarType) -> u64 {
    u64::from(scalar.bits() / 8)
}

impl Form {
    /// The outermost array and the form of its elements, if this is an array.
    pub(crate) fn split_array(&self) -> Option<(Axis, Self)> {
        let (&outermost, inner) = self.axes.split_first()?;
        Some((outermost, Self { core: self.core, axes: inner.to_vec() }))
    }

    /// The record that it is, if it is no array.
    pub(crate) fn as_record(&self) -> Option<RecordId> {
        match self.core {
            Core::Record(id) if self.axes.is_empty() => Some(id),
            _ => None,
        }
    }
}

impl Core {
    /// The type of its numbers, if it is a scalar, a vector or a matrix.
    pub(crate) fn scalar(self) -> Option<ScalarType> {
        match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) => Some(scalar),
            Self::Matrix(matrix) => Some(matrix.scalar),
            Self::Address | Self::Record(_) => None,
        }
    }
}

impl From<Core> for Form {
    fn from(core: Core) -> Self {
        Self { core, axes: Vec::new() }
    }
}

impl Axis {
    /// The components of a vector, which have no padding between them.
    pub(crate) fn of_vector(scalar: ScalarType, length: u64) -> Self {
        Self { length, stride: size_of_scalar(scalar) }
    }

    /// Where the last element starts.
    pub(crate) fn last_offset(self) -> u64 {
        (self.length - 1).saturating_mul(self.stride)
    }

    /// The bytes of all elements, each with its padding.
    pub(crate) fn span(self) -> u64 {
        self.length.saturating_mul(self.stride)
    }
}

impl Matrix {
    /// The axis that steps from one stored vector to the next.
    pub(crate) fn stored_axis(self) -> Axis {
        if self.is_row_major { self.inner } else { self.outer }
    }

    /// The axis that steps through the numbers of one stored vector.
    pub(crate) fn component_axis(self) -> Axis {
        if self.is_row_major { self.outer } else { self.inner }
    }

    /// Whether there is padding between the stored vectors.
    pub(crate) fn is_padded(self) -> bool {
        self.stored_axis().stride > self.component_axis().span()
    }

    /// The bytes from its start to the end of its last number.
    pub(crate) fn data_size(self) -> u64 {
        let last_number = self.outer.last_offset().saturating_add(self.inner.last_offset());
        last_number.saturating_add(size_of_scalar(self.scalar))
    }
}

/// A struct. Equal records become one Rust type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Record {
    /// In Rust's letter case, but not yet unique.
    pub(crate) name: String,
    /// By offset, and without overlap. A runtime array is not among them, but in `tail`.
    pub(crate) members: Vec<Member>,
    pub(crate) tail: Option<Tail>,
    /// For a vertex, the size that the struct must have.
    pub(crate) vertex_stride: Option<u64>,
    /// Where the last number ends, or where the tail starts.
    pub(crate) data_size: u64,
    /// The same with the padding of a last array or matrix, as Vulkan counts it.
    pub(crate) declared_size: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Member {
    /// As the source spells it.
    pub(crate) name: Option<String>,
    /// The position in the declaration, or for a vertex the location.
    pub(crate) index: u32,
    pub(crate) offset: u64,
    pub(crate) form: Form,
}

/// The runtime array at a record's end.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Tail {
    pub(crate) name: Option<String>,
    /// The index of the member that is the array, or that holds it.
    pub(crate) index: u32,
    pub(crate) offset: u64,
    pub(crate) element: Element,
    /// Whether the array belongs to the last member, and not to the record itself.
    pub(crate) is_nested: bool,
}

/// What is known of a record beyond its layout, from all modules together.
#[derive(Default)]
pub(crate) struct Notes {
    /// The position of the first shader that has it.
    pub(crate) shader: usize,
    /// The name of the variable or device address that first led to it in that shader.
    pub(crate) place: String,
    /// The bytes of its push range, if it is a push block.
    pub(crate) push_range: Option<Range<u64>>,
    /// The strides of the device addresses that point to it.
    pub(crate) pointer_strides: BTreeSet<u64>,
    /// By [`Member::index`] or [`Tail::index`].
    pub(crate) members: HashMap<u32, MemberNotes>,
}

#[derive(Default)]
pub(crate) struct MemberNotes {
    /// Whether the source has booleans where the module has integers.
    pub(crate) is_bool: bool,
    /// Whether a specialization constant decides the length of one of its arrays.
    pub(crate) is_specialized: bool,
    /// What it points to, if it holds device addresses. Modules may disagree about that.
    pub(crate) pointees: BTreeSet<Element>,
}

impl Record {
    pub(crate) fn is_vertex(&self) -> bool {
        self.vertex_stride.is_some()
    }

    /// The range that Vulkan wants for it as a push block: whole words, from its first member.
    pub(crate) fn push_range(&self) -> Option<Range<u64>> {
        let first = self.members.first()?;
        if self.declared_size == 0 {
            return None;
        }
        Some(first.offset / 4 * 4..self.declared_size.next_multiple_of(4))
    }
}

impl Notes {
    pub(crate) fn member_mut(&mut self, index: u32) -> &mut MemberNotes {
        self.members.entry(index).or_default()
    }
}

/// A number, or the numbers of a vector, a matrix or an array.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ConstantValue {
    /// The lengths of the arrays around the numbers, from the outermost. None is 0.
    pub(crate) lengths: Vec<u64>,
    /// As many as the product of the lengths, all of one type, with the last index changing fastest.
    pub(crate) numbers: Vec<Scalar>,
    /// Whether it is computed from specialization constants.
    pub(crate) is_specialized: bool,
}

#[derive(Default)]
pub(crate) struct Shader {
    /// The name that the user gave the module.
    pub(crate) name: String,
    /// The set and binding of each descriptor variable.
    pub(crate) resources: Vec<Named<(u32, u32)>>,
    /// The struct of each block; `None` for one that is left out.
    pub(crate) blocks: Vec<Named<Option<RecordId>>>,
    /// The vertex of each entry point that takes one.
    pub(crate) vertices: Vec<Named<RecordId>>,
    /// The workgroup size of each entry point that has one.
    pub(crate) workgroup_sizes: Vec<Named<[u32; 3]>>,
    pub(crate) spec_constants: Vec<Named<SpecDefault>>,
    /// The other constants that have names.
    pub(crate) constants: Vec<Named<ConstantValue>>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Named<T> {
    /// The source's name, or one that is made up where the module has none.
    pub(crate) name: String,
    pub(crate) value: T,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SpecDefault {
    pub(crate) id: u32,
    /// `None` if it is not a number of a known type.
    pub(crate) default: Option<Scalar>,
}

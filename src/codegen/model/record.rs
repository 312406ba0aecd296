//! A struct with its layout, and what is known of its uses.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::form::{Element, Form};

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
    pub(super) fn new(shader: usize, place: &str) -> Self {
        Self {
            shader,
            place: place.to_owned(),
            push_range: None,
            pointer_strides: BTreeSet::new(),
            members: HashMap::new(),
        }
    }

    pub(crate) fn member_mut(&mut self, index: u32) -> &mut MemberNotes {
        self.members.entry(index).or_default()
    }
}

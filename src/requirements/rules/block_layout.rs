//! What it takes to keep a type in a storage class: features for narrow scalars, and for offsets and
//! strides that Vulkan 1.0 does not allow.
//!
//! Vulkan gives each type a *base* alignment, as std430 does, and an *extended* one for uniform
//! buffers, as std140 does. With either, the *strict* rules put every member on its alignment. The
//! *relaxed* rules let a vector sit on the alignment of its scalar, as long as it does not straddle
//! a multiple of 16 bytes.
//!
//! Whether a vector straddles depends on where the struct around it starts. So a type's [`Fit`]
//! answers for all 16 possible starts at once, with one bit for each. A type refers only to earlier
//! types, so one sweep in their order measures them all, each from the results for its parts.

use spirv::StorageClass;

use super::collector::{Collector, UNNUMBERED, Why};
use crate::requirements::condition::Condition;
use crate::requirements::table::{Member, named};
use crate::types::{MemberRow, Shape, TypeIndex, Types};

/// `name` gives the words for the variable or the type that is measured.
pub(super) fn add(needs: &mut Collector, measure: Measure, class: StorageClass, name: Why<'_>) {
    if measure.has_8_bits {
        if let Some((feature, rule)) = feature_for_8_bits(class) {
            needs.add(feature, rule, &|| format!("{} holds 8-bit values", name()));
        } else if matches!(class, StorageClass::Input | StorageClass::Output) {
            let reason = "holds 8-bit values, which no device takes in an input or an output";
            needs.unchecked(10980, format!("{} {reason}", name()));
        }
    }
    if measure.has_16_bits {
        if let Some((feature, rule)) = feature_for_16_bits(class) {
            needs.add(feature, rule, &|| format!("{} holds 16-bit values", name()));
        }
    }
    if has_offsets(class) {
        add_layout(needs, measure, class, name);
    }
}

fn is_storage_buffer(class: StorageClass) -> bool {
    use StorageClass::{PhysicalStorageBuffer, ShaderRecordBufferKHR, StorageBuffer};
    matches!(class, StorageBuffer | ShaderRecordBufferKHR | PhysicalStorageBuffer)
}

/// Whether the blocks of a storage class are laid out by their decorations.
fn has_offsets(class: StorageClass) -> bool {
    use StorageClass::{PushConstant, Uniform, Workgroup};
    is_storage_buffer(class) || matches!(class, Uniform | PushConstant | Workgroup)
}

fn feature_for_8_bits(class: StorageClass) -> Option<(Member, u32)> {
    match class {
        _ if is_storage_buffer(class) => Some((named::storageBuffer8BitAccess, 6328)),
        StorageClass::Uniform => Some((named::uniformAndStorageBuffer8BitAccess, 6329)),
        StorageClass::PushConstant => Some((named::storagePushConstant8, 6330)),
        StorageClass::Workgroup => Some((named::workgroupMemoryExplicitLayout8BitAccess, 10756)),
        _ => None,
    }
}

fn feature_for_16_bits(class: StorageClass) -> Option<(Member, u32)> {
    match class {
        _ if is_storage_buffer(class) => Some((named::storageBuffer16BitAccess, 11161)),
        StorageClass::Uniform => Some((named::uniformAndStorageBuffer16BitAccess, 6332)),
        StorageClass::PushConstant => Some((named::storagePushConstant16, 6333)),
        StorageClass::Workgroup => Some((named::workgroupMemoryExplicitLayout16BitAccess, 10757)),
        StorageClass::Input | StorageClass::Output => Some((named::storageInputOutput16, 11162)),
        _ => None,
    }
}

/// Vulkan 1.0 wants the strict rules, with the extended alignment in a uniform buffer and the base
/// alignment elsewhere. One feature lets a uniform buffer use the base alignment, another allows the
/// relaxed rules, and the scalar layout allows all that those two do and more.
fn add_layout(needs: &mut Collector, block: Measure, class: StorageClass, name: Why<'_>) {
    let is_uniform = class == StorageClass::Uniform;
    let by_default = if is_uniform { block.extended } else { block.base };
    if by_default.is_strict {
        return;
    }
    let scalar_layout = match class {
        StorageClass::Workgroup => named::workgroupMemoryExplicitLayoutScalarBlockLayout.is_true(),
        _ => named::scalarBlockLayout.is_true(),
    };
    let relaxed_layout =
        [Condition::version(1), named::VK_KHR_relaxed_block_layout.enabled(), scalar_layout];
    let advice = if is_uniform { "lay it out as std140" } else { "lay it out as std430" };
    let mut add = |alternatives: &[Condition], what: &str| {
        needs.avoidable(alternatives, UNNUMBERED, advice, &|| format!("{} has {what}", name()));
    };

    let loose_vector = "a vector at an offset that only the relaxed layout allows";
    if by_default.is_relaxed() {
        add(&relaxed_layout, loose_vector);
    } else if block.base.is_relaxed() {
        debug_assert!(is_uniform);
        let standard_layout = [named::uniformBufferStandardLayout.is_true(), scalar_layout];
        add(&standard_layout, "offsets or strides that a uniform buffer does not allow by default");
        if !block.base.is_strict {
            add(&relaxed_layout, loose_vector);
        }
    } else {
        add(&[scalar_layout], "offsets or strides that only the scalar layout allows");
    }
}

/// How a type fits one kind of alignment.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// The type's own alignment, a power of two.
    alignment: u32,
    /// Whether everything in the type obeys the strict rules.
    is_strict: bool,
    /// Bit `n` is set if everything in the type obeys the relaxed rules when the type starts `n`
    /// bytes past a multiple of 16.
    relaxed_starts: u16,
}

impl Fit {
    /// For a type with nothing in it that could be misplaced.
    const fn flawless(alignment: u32) -> Self {
        Self { alignment, is_strict: true, relaxed_starts: u16::MAX }
    }

    /// For a type that breaks both the strict and the relaxed rules, wherever it starts.
    const fn broken(alignment: u32) -> Self {
        Self { alignment, is_strict: false, relaxed_starts: 0 }
    }

    /// Whether a block of this type, which starts at 0, obeys the relaxed rules.
    fn is_relaxed(self) -> bool {
        self.relaxed_starts & 1 != 0
    }

    /// The starts of an outer type at which this one, `offset` bytes into it, obeys the relaxed rules.
    fn relaxed_starts_from(self, offset: u32) -> u16 {
        self.relaxed_starts.rotate_right(offset % 16)
    }

    /// The extended alignment of an array, a matrix or a struct is a multiple of 16.
    fn rounded_to_16(self) -> Self {
        Self { alignment: self.alignment.max(16), ..self }
    }

    /// The fit of an array of this type. `length` is `None` if it is not known.
    fn repeated(self, stride: u32, length: Option<u64>) -> Self {
        if !is_multiple(stride, self.alignment) {
            return Self::broken(self.alignment);
        }
        // After 16 elements at the latest, the starts past a multiple of 16 repeat.
        let distinct = if stride % 16 == 0 { 1 } else { length.unwrap_or(16).min(16) as u32 };
        let mut relaxed_starts = u16::MAX;
        for index in 0..distinct {
            relaxed_starts &= self.relaxed_starts_from(stride % 16 * index);
        }
        Self { relaxed_starts, ..self }
    }

    /// Takes a struct's member into the struct's fit.
    fn include(&mut self, member: Self, place: MemberPlace) {
        let placed = place.judge(member);
        self.alignment = self.alignment.max(member.alignment);
        self.is_strict &= placed.is_strict;
        self.relaxed_starts &= placed.relaxed_starts_from(place.offset);
    }
}

/// Where a member lies in its struct.
#[derive(Clone, Copy)]
struct MemberPlace {
    offset: u32,
    size: u64,
    /// The offset of the member that follows in memory.
    next_offset: Option<u32>,
    form: TypeLayout,
}

/// The kinds of members that Vulkan has different rules for.
#[derive(Clone, Copy, PartialEq)]
enum TypeLayout {
    Vector {
        scalar_alignment: u32,
    },
    /// A struct, an array or a matrix.
    Aggregate,
    Scalar,
}

impl MemberPlace {
    /// The member's fit, less what this place spoils.
    fn judge(self, member: Fit) -> Fit {
        let is_aligned = is_multiple(self.offset, member.alignment);
        if let TypeLayout::Vector { scalar_alignment } = self.form {
            let is_on_scalar = is_multiple(self.offset, scalar_alignment);
            let relaxed_starts = if is_on_scalar { starts_without_straddle(self.size) } else { 0 };
            return Fit { alignment: member.alignment, is_strict: is_aligned, relaxed_starts };
        }
        // No other member may lie in the padding between an aggregate and its next alignment.
        let is_padding_used =
            self.form == TypeLayout::Aggregate && self.is_next_within(member.alignment);
        if is_aligned && !is_padding_used { member } else { Fit::broken(member.alignment) }
    }

    /// Whether the next member starts before this one's end, rounded up to an alignment.
    fn is_next_within(self, alignment: u32) -> bool {
        match (self.next_offset, self.end().checked_next_multiple_of(alignment.into())) {
            (Some(next), Some(padded_end)) => u64::from(next) < padded_end,
            _ => false,
        }
    }

    fn end(self) -> u64 {
        self.size.saturating_add(self.offset.into())
    }
}

/// What is known of one type.
///
/// A matrix's stride and order are decorations of the member that has it. So the measure of a matrix,
/// or of an array of matrices, is incomplete until [`Measures::of_member`] finishes it.
#[derive(Clone, Copy)]
pub(super) struct Measure {
    pub(super) base: Fit,
    extended: Fit,
    /// Where its last byte ends; for an array of matrices, where the last matrix starts.
    extent: u64,
    /// The type without its arrays.
    innermost: TypeIndex,
    /// The strides of those arrays, or-ed together: a multiple of an alignment only if each one is.
    strides: u32,
    /// Whether it holds 8-bit scalars by value, and not only behind pointers.
    pub(super) has_8_bits: bool,
    pub(super) has_16_bits: bool,
}

impl Measure {
    /// For a type that has no bytes in a block.
    fn empty(ty: TypeIndex) -> Self {
        Self {
            base: Fit::flawless(1),
            extended: Fit::flawless(1),
            extent: 0,
            innermost: ty,
            strides: 0,
            has_8_bits: false,
            has_16_bits: false,
        }
    }

    /// For a scalar, a pointer or a vector, whose two alignments are the same.
    fn with_bytes(self, alignment: u32, extent: u64) -> Self {
        Self { base: Fit::flawless(alignment), extended: Fit::flawless(alignment), extent, ..self }
    }

    fn include_widths_of(&mut self, part: Self) {
        self.has_8_bits |= part.has_8_bits;
        self.has_16_bits |= part.has_16_bits;
    }
}

/// The measure of every type of a module, by its index.
pub(super) struct Measures<'m> {
    types: &'m Types,
    rows: Vec<Measure>,
}

impl<'m> Measures<'m> {
    pub(super) fn new(types: &'m Types) -> Self {
        let mut measures = Self { types, rows: Vec::with_capacity(types.rows.len()) };
        for (index, row) in (0..).zip(&types.rows) {
            let measure = measures.measure(TypeIndex(index), row.shape);
            measures.rows.push(measure);
        }
        measures
    }

    pub(super) fn of(&self, ty: TypeIndex) -> Measure {
        self.rows.get(ty.0 as usize).copied().unwrap_or(Measure::empty(ty))
    }

    fn measure(&self, ty: TypeIndex, shape: Shape) -> Measure {
        let mut own = Measure::empty(ty);
        match shape {
            Shape::Scalar(scalar) => {
                let bytes = scalar.bits() / 8;
                own.has_8_bits = scalar.bits() == 8;
                own.has_16_bits = scalar.bits() == 16;
                own.with_bytes(bytes, bytes.into())
            }
            Shape::Pointer { .. } => own.with_bytes(8, 8),
            Shape::Vector { element, length } => {
                let element = self.of(element);
                own.include_widths_of(element);
                let alignment = vector_alignment(element.base.alignment, length);
                own.with_bytes(alignment, element.extent.saturating_mul(length.into()))
            }
            Shape::Matrix { column, .. } => {
                own.include_widths_of(self.of(column));
                own
            }
            Shape::Array { element, length, stride } => {
                array_of(self.of(element), length.fixed(), stride.unwrap_or(0))
            }
            Shape::Struct(members) => {
                for member in members.of(&self.types.members) {
                    self.add_member(&mut own, member);
                }
                own.extended = own.extended.rounded_to_16();
                own
            }
            _ => own,
        }
    }

    fn add_member(&self, whole: &mut Measure, member: &MemberRow) {
        let part = self.of_member(member);
        whole.include_widths_of(part);
        let Some(offset) = member.offset else { return };
        let form = match self.types[member.ty].shape {
            Shape::Vector { element, .. } => {
                TypeLayout::Vector { scalar_alignment: self.of(element).base.alignment }
            }
            Shape::Struct(_) | Shape::Array { .. } | Shape::Matrix { .. } => TypeLayout::Aggregate,
            _ => TypeLayout::Scalar,
        };
        let place =
            MemberPlace { offset, size: part.extent, next_offset: member.next_offset, form };
        whole.extent = whole.extent.max(place.end());
        whole.base.include(part.base, place);
        whole.extended.include(part.extended, place);
    }

    /// The measure of a member's type, with any matrix in it laid out as the member says.
    fn of_member(&self, member: &MemberRow) -> Measure {
        let part = self.of(member.ty);
        let Shape::Matrix { column, columns } = self.types[part.innermost].shape else {
            return part;
        };
        let Some((scalar, rows)) = self.types.components(column) else {
            return Measure { extent: 0, ..part };
        };

        // In memory a matrix is an array of vectors, which are its rows or its columns.
        let vector_count = if member.row_major { rows } else { columns };
        let vector_length = if member.row_major { columns } else { rows };
        let stride = member.matrix_stride.unwrap_or(0);
        let scalar_bytes = scalar.bits() / 8;
        let last_vector_start = u64::from(vector_count.saturating_sub(1)) * u64::from(stride);
        let vector_bytes = u64::from(vector_length) * u64::from(scalar_bytes);

        let alignment = vector_alignment(scalar_bytes, vector_length);
        let all_strides = stride | part.strides;
        Measure {
            base: matrix_fit(alignment, all_strides),
            extended: matrix_fit(alignment.max(16), all_strides),
            extent: part.extent.saturating_add(last_vector_start).saturating_add(vector_bytes),
            ..part
        }
    }
}

/// An array whose length is not known counts as ending with its first element.
fn array_of(element: Measure, length: Option<u64>, stride: u32) -> Measure {
    let last_start = length.unwrap_or(1).saturating_sub(1).saturating_mul(stride.into());
    Measure {
        base: element.base.repeated(stride, length),
        extended: element.extended.rounded_to_16().repeated(stride, length),
        extent: element.extent.saturating_add(last_start),
        strides: element.strides | stride,
        ..element
    }
}

/// The relaxed rules make no exception for matrices, so only their strides decide.
fn matrix_fit(alignment: u32, strides: u32) -> Fit {
    if is_multiple(strides, alignment) { Fit::flawless(alignment) } else { Fit::broken(alignment) }
}

/// A mask does for the remainder, because alignments are powers of two.
fn is_multiple(bytes: u32, alignment: u32) -> bool {
    bytes & (alignment - 1) == 0
}

/// A vector of three is aligned like one of four. No scalar has more than 8 bytes, and the bound keeps
/// the alignment small where a faulty module has a vector of something else.
fn vector_alignment(scalar_alignment: u32, length: u32) -> u32 {
    let scalars = if length > 2 { 4 } else { length.max(1) };
    scalar_alignment.min(8) * scalars
}

/// A vector of up to 16 bytes must end within the 16 bytes that it starts in, and a larger one must
/// start on a multiple of 16. This has a bit for each start that is allowed.
fn starts_without_straddle(size: u64) -> u16 {
    u16::MAX >> (size.clamp(1, 16) - 1)
}

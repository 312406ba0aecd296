//! Which layout rules a block obeys, from its offsets and strides alone. See
//! <https://docs.vulkan.org/spec/latest/chapters/interfaces.html#interfaces-resources-layout>.

use spirv::StorageClass;

use super::collector::{Collector, UNNUMBERED};
use crate::Module;
use crate::reflect::{Type, Variable};
use crate::requirements::condition::Condition;
use crate::requirements::table::{named, v};
use crate::types::{MemberRow, Shape, TypeIndex, TypeRow, Types};

bitflags::bitflags! {
    /// The narrow scalars that a type holds by value.
    #[derive(Clone, Copy, Default)]
    pub(super) struct Small: u8 {
        const BITS_8 = 1;
        const BITS_16 = 2;
    }
}

/// How a type fits one kind of alignment.
#[derive(Clone, Copy)]
struct Fit {
    alignment: u32,
    /// Whether every member is on its alignment.
    is_strict: bool,
    /// Bit `n` is set if the relaxed rules hold when it starts `n` bytes past a multiple of 16.
    relaxed_at: u16,
}

const ANYWHERE: Fit = Fit { alignment: 1, is_strict: true, relaxed_at: u16::MAX };
const NOWHERE: Fit = Fit { alignment: 1, is_strict: false, relaxed_at: 0 };

/// Positions in [`Row::fits`].
const BASE: usize = 0;
const EXTENDED: usize = 1;

/// A matrix, and an array of them, is finished by the member that has it.
#[derive(Clone, Copy)]
struct Row {
    fits: [Fit; 2],
    /// Where its last byte ends; for an array of matrices, where the last one starts.
    extent: u64,
    /// The type without its arrays, and all their strides or-ed together.
    core: TypeIndex,
    strides: u32,
    small: Small,
}

/// Every type of a module, measured in one sweep.
pub(super) struct Layouts<'m> {
    module: &'m Module<'m>,
    rows: Vec<Row>,
}

impl<'m> Layouts<'m> {
    pub(super) fn new(module: &'m Module<'m>) -> Self {
        let types = module.type_table();
        let is_16_bits = |row: &TypeRow| matches!(row.shape, Shape::Scalar(it) if it.bits() == 16);
        let is_interface = |it: Variable<'_>| {
            it.storage_class() == StorageClass::Input || it.storage_class() == StorageClass::Output
        };
        // Of inputs and outputs, only 16-bit values need anything.
        if !types.has_addresses
            && module.variables().all(is_interface)
            && !types.rows.iter().any(is_16_bits)
        {
            return Self { module, rows: Vec::new() };
        }
        let mut layouts = Self { module, rows: Vec::with_capacity(types.rows.len()) };
        for row in &types.rows {
            layouts.rows.push(layouts.measure(types, row.shape));
        }
        layouts
    }

    pub(super) fn small(&self, ty: Type<'_>) -> Small {
        self.row(ty.index).small
    }

    /// The types that lie behind device addresses.
    pub(super) fn reached_by_address(&self) -> impl Iterator<Item = (Type<'m>, StorageClass)> {
        let (module, address) = (self.module, StorageClass::PhysicalStorageBuffer);
        module.type_table().rows.iter().filter_map(move |row| match row.shape {
            Shape::Pointer { class, pointee: Some(pointee) } if class == address => {
                Some((module.type_at(pointee), address))
            }
            _ => None,
        })
    }

    pub(super) fn add_needs(
        &self,
        needs: &mut Collector,
        block: Type<'_>,
        class: StorageClass,
        name: &dyn Fn() -> String,
    ) {
        let fits = self.row(block.index).fits;
        let own = fits[if class == StorageClass::Uniform { EXTENDED } else { BASE }];
        let is_relaxed = |fit: Fit| fit.relaxed_at & 1 != 0;
        if own.is_strict {
            return;
        }
        let scalar: Condition = match class {
            StorageClass::Workgroup => named::workgroupMemoryExplicitLayoutScalarBlockLayout.into(),
            _ => named::scalarBlockLayout.into(),
        };
        let advice = Some(match class {
            StorageClass::Uniform => "lay it out as std140",
            _ => "lay it out as std430",
        });
        let mut add = |alternatives: &[Condition], layout: &str| {
            needs.any_of(alternatives, UNNUMBERED, advice, &|| format!("{} has {layout}", name()));
        };
        if !is_relaxed(fits[BASE]) && !is_relaxed(own) {
            return add(&[scalar], "offsets or strides that only the scalar layout allows");
        }
        if !is_relaxed(own) {
            let alternatives = [named::uniformBufferStandardLayout.into(), scalar];
            add(
                &alternatives,
                "offsets or strides that a uniform buffer does not allow by default",
            );
        }
        if is_relaxed(own) || !fits[BASE].is_strict {
            let alternatives = [v(1), named::VK_KHR_relaxed_block_layout.into(), scalar];
            add(&alternatives, "a vector at an offset that only the relaxed layout allows");
        }
    }

    fn row(&self, ty: TypeIndex) -> Row {
        let plain =
            Row { fits: [ANYWHERE; 2], extent: 0, core: ty, strides: 0, small: Small::empty() };
        self.rows.get(ty.0 as usize).copied().unwrap_or(plain)
    }

    fn measure(&self, types: &Types, shape: Shape) -> Row {
        let mut row = self.row(TypeIndex(self.rows.len() as u32));
        let aligned = |alignment| [Fit { alignment, ..ANYWHERE }; 2];
        match shape {
            Shape::Scalar(scalar) => {
                (row.fits, row.extent) = (aligned(scalar.bits() / 8), (scalar.bits() / 8).into());
                row.small.set(Small::BITS_8, scalar.bits() == 8);
                row.small.set(Small::BITS_16, scalar.bits() == 16);
            }
            Shape::Pointer { .. } => (row.fits, row.extent) = (aligned(8), 8),
            Shape::Vector { element, length } => {
                let element = self.row(element);
                row.fits = aligned(vector_alignment(element.fits[BASE].alignment, length));
                row.extent = element.extent.saturating_mul(length.into());
                row.small = element.small;
            }
            Shape::Matrix { column, .. } => row.small = self.row(column).small,
            Shape::Array { element, length, stride } => {
                let (stride, last) = (stride.unwrap_or(0), length.fixed().map(|it| it - 1));
                row = self.row(element);
                row.extent =
                    row.extent.saturating_add(last.unwrap_or(0).saturating_mul(stride.into()));
                row.strides |= stride;
                for (kind, fit) in row.fits.iter_mut().enumerate() {
                    *fit = repeated(rounded(*fit, kind), stride, last);
                }
            }
            Shape::Struct(members) => {
                self.measure_struct(types, members.of(&types.members), &mut row)
            }
            _ => {}
        }
        row
    }

    fn measure_struct(&self, types: &Types, members: &[MemberRow], row: &mut Row) {
        for member in members {
            let part = self.row(member.ty);
            row.small |= part.small;
            let Some(offset) = member.offset else { continue };
            let (fits, size) = self.as_member(types, member, part);
            let end = size.saturating_add(offset.into());
            row.extent = row.extent.max(end);
            for (whole, fit) in row.fits.iter_mut().zip(fits) {
                let mut placed =
                    Fit { relaxed_at: fit.relaxed_at.rotate_right(offset % 16), ..fit };
                let is_aligned = is_multiple(offset, fit.alignment);
                match types[member.ty].shape {
                    Shape::Vector { element, .. } => {
                        let scalar = self.row(element).fits[BASE].alignment;
                        let starts =
                            if is_multiple(offset, scalar) { unstraddled(size) } else { 0 };
                        placed.relaxed_at = starts.rotate_right(offset % 16);
                        placed.is_strict = is_aligned;
                    }
                    _ if !is_aligned => placed = NOWHERE,
                    // The padding after these is closed to other members.
                    Shape::Struct(_) | Shape::Array { .. } | Shape::Matrix { .. } => {
                        let padded = end.checked_next_multiple_of(fit.alignment.into());
                        if member.next_offset.is_some_and(|next| Some(next.into()) < padded) {
                            placed = NOWHERE;
                        }
                    }
                    _ => {}
                }
                whole.alignment = whole.alignment.max(fit.alignment);
                whole.is_strict &= placed.is_strict;
                whole.relaxed_at &= placed.relaxed_at;
            }
        }
        row.fits[EXTENDED] = rounded(row.fits[EXTENDED], EXTENDED);
    }

    /// A member's fits and size, which for matrices depend on its decorations.
    fn as_member(&self, types: &Types, member: &MemberRow, part: Row) -> ([Fit; 2], u64) {
        let Shape::Matrix { column, columns } = types[part.core].shape else {
            return (part.fits, part.extent);
        };
        let Some((scalar, rows)) = types.components(column) else { return (part.fits, 0) };
        let (vectors, length) = if member.row_major { (rows, columns) } else { (columns, rows) };
        let (stride, bytes) = (member.matrix_stride.unwrap_or(0), scalar.bits() / 8);
        let fits = [BASE, EXTENDED].map(|kind| {
            let fit = rounded(Fit { alignment: vector_alignment(bytes, length), ..ANYWHERE }, kind);
            let is_fit = is_multiple(stride | part.strides, fit.alignment);
            if is_fit { fit } else { Fit { alignment: fit.alignment, ..NOWHERE } }
        });
        let last = u64::from(vectors.saturating_sub(1)) * u64::from(stride);
        (
            fits,
            part.extent.saturating_add(last).saturating_add(u64::from(length) * u64::from(bytes)),
        )
    }
}

/// Alignments are powers of two.
fn is_multiple(bytes: u32, alignment: u32) -> bool {
    bytes & (alignment - 1) == 0
}

fn vector_alignment(scalar: u32, length: u32) -> u32 {
    scalar.min(8) * if length > 2 { 4 } else { length.max(1) }
}

/// The extended alignment of an array, a matrix or a struct is a multiple of 16.
fn rounded(fit: Fit, kind: usize) -> Fit {
    Fit { alignment: fit.alignment.max(if kind == EXTENDED { 16 } else { 1 }), ..fit }
}

/// An array whose last element has this index, or which has no known end.
fn repeated(element: Fit, stride: u32, last: Option<u64>) -> Fit {
    if !is_multiple(stride, element.alignment) {
        return Fit { alignment: element.alignment, ..NOWHERE };
    }
    let distinct = if stride % 16 == 0 { 0 } else { last.unwrap_or(15).min(15) as u32 };
    let each = (0..=distinct).map(|index| element.relaxed_at.rotate_right(stride % 16 * index));
    Fit { relaxed_at: each.fold(u16::MAX, |all, one| all & one), ..element }
}

/// The starts at which a vector of this size does not improperly straddle 16 bytes.
fn unstraddled(size: u64) -> u16 {
    u16::MAX >> (size.clamp(1, 16) - 1)
}

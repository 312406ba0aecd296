//! The layout of a block: where each of its fields lies.

mod host;
mod path;

pub use self::host::HostLayout;
use super::ty::{Member, Type, TypeKind};
use super::view_traits;
use crate::error::{Error, ErrorKind, Result};
use crate::types::Length;

/// The layout of a uniform buffer, a storage buffer, push constants or a shader record.
///
/// ```
/// # let bytes = std::fs::read("fixtures/particles.comp.spv")?;
/// # let module = spirv_lens::Module::from_bytes(&bytes)?;
/// let swarm = module.binding("swarm")?.block()?;
/// assert_eq!(swarm.field("particles[3].velocity")?.bytes()?, 128..140);
/// assert_eq!(swarm.size_with(100)?, 16 + 100 * 32);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Block<'m> {
    pub(super) root: Field<'m>,
    /// HLSL and Slang name a structured buffer's array only through its variable.
    pub(super) variable_name: Option<&'m str>,
    pub(super) is_push_constants: bool,
}

view_traits!(Block, identity: |block| block.root, debug: ty size);

impl<'m> Block<'m> {
    pub(super) fn new(ty: Type<'m>, variable_name: Option<&'m str>) -> Self {
        let root = Field {
            ty,
            member: None,
            offset: Some(0),
            room: ty.size(),
            matrix_stride: None,
            row_major: false,
            step: None,
            barrier: None,
        };
        Self { root, variable_name, is_push_constants: false }
    }

    /// Its struct type.
    pub fn ty(self) -> Type<'m> {
        self.root.ty
    }

    /// Where its furthest member ends, not rounded up. A runtime array adds nothing to it.
    pub fn size(self) -> Option<u64> {
        self.root.size()
    }

    /// Its top-level fields, in the order of declaration.
    pub fn fields(self) -> impl ExactSizeIterator<Item = Field<'m>> + Clone + use<'m> {
        self.root.fields()
    }

    /// The runtime array at its end.
    pub fn runtime_array(self) -> Option<Field<'m>> {
        let mut field = self.root;
        while let Some(last) = field.fields().max_by_key(|field| field.offset) {
            field = last;
        }
        (field.length() == Some(Length::Runtime)).then_some(field)
    }

    /// The access-chain indices of one of its fields, found again by the field's offset.
    pub(super) fn indices_of(self, wanted: Field<'_>) -> Option<Vec<u32>> {
        let (offset, mut field, mut indices) = (wanted.offset?, self.root, Vec::new());
        while (field.ty.id(), field.offset) != (wanted.ty.id(), wanted.offset) {
            let starting_before =
                field.ty.members().filter(|&member| field.enter(member).offset <= Some(offset));
            let index = match starting_before.max_by_key(|member| member.offset()) {
                Some(member) => member.index(),
                None => {
                    let within = offset.checked_sub(field.offset?)?;
                    let stride = field.raw_element(1).map_or(Some(u64::MAX), |second| {
                        second.offset?.checked_sub(field.offset?)
                    })?;
                    let row_stride =
                        field.matrix_stride.filter(|_| field.row_major && field.length().is_none());
                    let within = row_stride
                        .map_or(Some(within), |stride| within.checked_rem(stride.into()))?;
                    within.checked_div(stride)?.try_into().ok()?
                }
            };
            indices.push(index);
            field = field.raw_part(index)?;
        }
        Some(indices)
    }

    /// The bytes that a buffer needs for its runtime array to have `elements` elements.
    ///
    /// # Errors
    ///
    /// If it has no runtime array, if the device decides its layout, or on overflow.
    pub fn size_with(self, elements: u64) -> Result<u64> {
        let error = |kind, cause: &str| Error::new(kind, format!("block `{}` {cause}", self.ty()));
        let array = self.runtime_array().ok_or_else(|| {
            error(ErrorKind::InvalidArgument, "has no runtime array: use its size")
        })?;
        let (Some(offset), Some(stride), Some(fixed)) =
            (array.offset, array.array_stride(), self.size())
        else {
            return Err(error(ErrorKind::Indeterminate, "has a layout that depends on the device"));
        };
        let end = elements.checked_mul(stride.into()).and_then(|bytes| bytes.checked_add(offset));
        end.map(|end| end.max(fixed))
            .ok_or_else(|| error(ErrorKind::Overflow, "would be larger than 64 bits can say"))
    }
}

/// A part of a [`Block`], at any depth, with its place in that block.
///
/// Slang's `_Array…` and `_MatrixStorage…` wrappers are skipped: the field is what they wrap.
#[derive(Clone, Copy)]
pub struct Field<'m> {
    ty: Type<'m>,
    member: Option<Member<'m>>,
    offset: Option<u64>,
    /// The bytes from its offset to whatever comes next.
    room: Option<u64>,
    matrix_stride: Option<u32>,
    row_major: bool,
    /// For a column of a row-major matrix, the bytes from one component to the next.
    step: Option<u32>,
    /// The offset of the nearest member that follows it, or follows what holds it.
    barrier: Option<u64>,
}

view_traits!(Field, identity: |field| (field.ty, field.member, field.offset), debug: name ty offset size);

impl<'m> Field<'m> {
    /// Its member's name; `None` for an element of an array.
    pub fn name(self) -> Option<&'m str> {
        self.member?.name()
    }

    /// The struct member that it is, which has the offset within that struct.
    pub fn member(self) -> Option<Member<'m>> {
        self.member
    }

    /// Its type.
    pub fn ty(self) -> Type<'m> {
        self.ty
    }

    /// Bytes from the start of the block; `None` if the device decides.
    pub fn offset(self) -> Option<u64> {
        self.offset
    }

    /// Its declared size in bytes; 0 for a runtime array. A column of a row-major matrix is
    /// scattered, and its size runs from its first component to the end of its last.
    pub fn size(self) -> Option<u64> {
        let types = self.ty.table();
        let (Some(step), Some((scalar, length))) = (self.step, types.components(self.ty.index))
        else {
            return types.size_in(self.ty.index, self.matrix_stride, self.row_major);
        };
        Some(u64::from(length.checked_sub(1)?) * u64::from(step) + u64::from(scalar.bits() / 8))
    }

    /// Its size with the padding after it: up to the next field, or to the end of what holds it.
    pub fn padded_size(self) -> Option<u64> {
        let size = self.size()?;
        Some(self.room.map_or(size, |room| room.max(size)))
    }

    /// Its bytes within the block, to index a mapped buffer with.
    ///
    /// # Errors
    ///
    /// If the device decides its offset or size, or they do not fit in `usize`. Also if it lies on
    /// top of a later member: offsets stay as they are when specialization makes an array longer.
    pub fn bytes(self) -> Result<std::ops::Range<usize>> {
        let error = |kind, cause: &str| Error::new(kind, format!("this `{}` {cause}", self.ty));
        let (offset, size) = self
            .offset
            .zip(self.size())
            .ok_or_else(|| error(ErrorKind::Indeterminate, "has no known offset and size"))?;
        if size > 0 && self.barrier.is_some_and(|barrier| offset >= barrier) {
            let cause = "lies on top of a later member: declare an array with a specialized length last in its block";
            return Err(error(ErrorKind::Conflict, cause));
        }
        let range = || Some(offset.try_into().ok()?..offset.checked_add(size)?.try_into().ok()?);
        range().ok_or_else(|| error(ErrorKind::Overflow, "lies beyond the address space"))
    }

    /// For an array, its length.
    pub fn length(self) -> Option<Length> {
        match self.ty.kind() {
            TypeKind::Array { length, .. } => Some(length),
            _ => None,
        }
    }

    /// For an array, the bytes from one element to the next.
    pub fn array_stride(self) -> Option<u32> {
        match self.ty.kind() {
            TypeKind::Array { stride, .. } => stride,
            _ => None,
        }
    }

    /// For a matrix or an array of them, the bytes from one column (or row) to the next.
    pub fn matrix_stride(self) -> Option<u32> {
        self.matrix_stride
    }

    /// Whether its matrices are stored row by row, in SPIR-V's terms.
    pub fn is_row_major(self) -> bool {
        self.row_major
    }

    /// A struct's fields in the order of declaration; nothing for another type.
    pub fn fields(self) -> impl ExactSizeIterator<Item = Self> + Clone + use<'m> {
        self.ty.members().map(move |member| self.enter(member).unwrapped())
    }

    /// An element of an array, a column of a matrix or a component of a vector, if it exists.
    pub fn element(self, index: u64) -> Option<Self> {
        self.raw_element(index).map(Self::unwrapped)
    }

    /// As SPIR-V indexes it, wrappers included.
    pub(super) fn raw_part(self, index: u32) -> Option<Self> {
        match self.ty.member(index) {
            Some(member) => Some(self.enter(member)),
            None => self.raw_element(index.into()),
        }
    }

    fn enter(self, member: Member<'m>) -> Self {
        let row = member.row();
        let next =
            self.offset.zip(row.next_offset).map(|(base, next)| base.saturating_add(next.into()));
        let limit = row.next_offset.map(u64::from).or(self.room);
        Self {
            ty: member.ty(),
            member: Some(member),
            offset: self.offset.zip(member.offset()).and_then(|(base, own)| base.checked_add(own)),
            room: limit.zip(member.offset()).and_then(|(limit, own)| limit.checked_sub(own)),
            matrix_stride: row.matrix_stride,
            row_major: row.row_major,
            step: None,
            barrier: next.into_iter().chain(self.barrier).min(),
        }
    }

    fn raw_element(self, index: u64) -> Option<Self> {
        let scalar_size = |ty: Type<'m>| Some(ty.table().components(ty.index)?.0.bits() / 8);
        let plain =
            Self { member: None, matrix_stride: None, row_major: false, step: None, ..self };
        let (part, count, stride) = match self.ty.kind() {
            TypeKind::Array { element, length, stride } => {
                let room = stride.map(u64::from);
                let holds_matrices =
                    matches!(element.without_arrays().kind(), TypeKind::Matrix { .. });
                let inherited = if holds_matrices { Self { member: None, ..self } } else { plain };
                (Self { ty: element, room, ..inherited }, length.fixed(), stride)
            }
            TypeKind::Matrix { column, columns } if self.row_major => {
                let part = Self { ty: column, room: None, step: self.matrix_stride, ..plain };
                (part, Some(columns.into()), scalar_size(column))
            }
            TypeKind::Matrix { column, columns } => {
                let room = self.matrix_stride.map(u64::from);
                (Self { ty: column, room, ..plain }, Some(columns.into()), self.matrix_stride)
            }
            TypeKind::Vector { element, length } => {
                let stride = self.step.or_else(|| scalar_size(element));
                (Self { ty: element, room: None, ..plain }, Some(length.into()), stride)
            }
            _ => return None,
        };
        if count.is_some_and(|count| index >= count) {
            return None;
        }
        let offset = match self.offset.zip(stride) {
            Some((base, stride)) => Some(base.checked_add(index.checked_mul(stride.into())?)?),
            None => None,
        };
        Some(Self { offset, ..part })
    }

    fn unwrapped(mut self) -> Self {
        while let (Some(name), 1, Some(data)) =
            (self.ty.name(), self.ty.members().len(), self.ty.member(0))
        {
            let is_matrix = name.starts_with("_MatrixStorage");
            if !(is_matrix || name.starts_with("_Array")) || data.name() != Some("data") {
                break;
            }
            self = Self { member: self.member, ..self.enter(data) };
            if is_matrix {
                self.matrix_stride = self.matrix_stride.or(self.array_stride());
            }
        }
        self
    }
}

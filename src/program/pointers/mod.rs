//! [`Pointer`]: memory behind a device address, with what a descriptor's buffer has.

mod flow;
mod reach;

use std::collections::HashSet;
use std::fmt;

pub(super) use self::reach::{Reach, Traced, Way, trace};
use super::names::{self, listed_elements};
use super::{BarrierScope, Parameter, Program, reload};
use crate::error::{Result, bail, quoted};
use crate::reflect::block::leaf::Axis;
use crate::reflect::block::position::TypeKey;
use crate::reflect::{Access, Block, FieldKind};
use crate::types::Length;
use crate::vulkan::{DescriptorType, Stages};

/// A device address in a [`Program`]'s memory, and what lies behind it. It borrows nothing.
///
/// Its *rows* are those of a `T*`, or the elements of the runtime array that a GLSL block ends in.
///
/// ```
/// # use spirv_lens::{Access, Module, Program};
/// # let bytes = std::fs::read("fixtures/pointers/cull.slang.spv")?;
/// # let program = Program::builder(Module::from_bytes(&bytes)?.entry_points()).link()?;
/// let instances = program.pointer("pc.instances")?;
/// let mut table = vec![0; instances.size_with(10)? as usize];
/// instances.parameter("[3].radius")?.write(&mut table, 2.5_f32)?;
/// assert_eq!((table.len(), instances.access()), (240, Access::READ));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[doc(alias("buffer_reference", "PhysicalStorageBuffer", "bufferDeviceAddress"))]
pub struct Pointer {
    /// With the declarations of the stages that follow it.
    address: Parameter,
}

impl Pointer {
    pub(super) fn new(address: &Parameter) -> Result<Self> {
        let field = address.as_field();
        if field.kind() != FieldKind::Address {
            let advice = if field.without_arrays().kind() == FieldKind::Address {
                ": add an index"
            } else {
                ""
            };
            bail!(
                InvalidArgument,
                "{} is not a device address{advice}",
                field.describe_as(Some(address.path()))
            );
        }
        Ok(Self { address: address.as_followed() })
    }

    /// The path that leads to it.
    pub fn path(&self) -> &str {
        self.address.path()
    }

    /// The address itself, to write as a `u64`.
    pub fn address(&self) -> &Parameter {
        &self.address
    }

    /// The bytes from one row to the next; `None` if it has no rows.
    pub fn stride(&self) -> Option<u32> {
        self.blocks()
            .into_iter()
            .filter_map(|it| it.runtime_array().map_or(it.stride(), |it| it.array_stride()))
            .max()
    }

    /// The bytes that all stages need of a buffer with this many rows. Without rows, give 1.
    ///
    /// # Errors
    ///
    /// For more than one row where it has none, if its layout is unknown, or on overflow.
    pub fn size_with(&self, rows: u64) -> Result<u64> {
        let path = quoted(self.path());
        if rows > 1 && self.stride().is_none() {
            bail!(
                InvalidArgument,
                "{path} points to one value, since it has no stride and no runtime array"
            );
        }
        let mut most = None;
        for block in self.blocks() {
            let size = match (block.runtime_array(), block.stride()) {
                (Some(_), _) => Some(block.size_with(rows)?),
                (None, Some(stride)) => rows.checked_mul(stride.into()),
                (None, None) => block.size(),
            };
            let Some(size) = size else {
                bail!(Overflow, "the size behind {path} is unknown, or beyond 64 bits")
            };
            most = most.max(Some(size));
        }
        let Some(size) = most else { bail!(Indeterminate, "{path} has no type") };
        Ok(size)
    }

    /// What the code assumes the address to be a multiple of; 1 if no code follows it.
    #[doc(alias = "buffer_reference_align")]
    pub fn alignment(&self) -> u32 {
        self.address.with_reach(|_, alignment| alignment)
    }

    /// What the code of all stages does with the memory. Where tracing is unsure, it says more.
    pub fn access(&self) -> Access {
        self.address
            .with_reach(|reach, _| reach.accesses.iter().map(|&(_, access)| access).collect())
    }

    /// The stages that access the memory.
    pub fn stages(&self) -> Stages {
        self.address.with_reach(|reach, _| {
            reach
                .accesses
                .iter()
                .filter(|(_, access)| !access.is_empty())
                .map(|&(stage, _)| stage.into())
                .collect()
        })
    }

    /// The program's side of a barrier, with only the stages and accesses through this pointer.
    pub fn barrier_scope(&self) -> BarrierScope {
        self.address.with_reach(|reach, _| {
            BarrierScope::of(DescriptorType::StorageBuffer, reach.accesses.into_iter())
        })
    }

    /// The value at a path that starts behind it, such as `[3].tint` or `count`. Its offsets count
    /// from the address.
    ///
    /// # Errors
    ///
    /// As [`Parameter::parameter`].
    pub fn parameter(&self, path: &str) -> Result<Parameter> {
        self.address.parameter(path)
    }

    /// Writes a list with an item for each row from the first, as [`Parameter::write_serde`] writes one:
    /// a file of materials, say. `buffer` has the bytes from the address on.
    ///
    /// # Errors
    ///
    /// As there. Nothing is written then.
    #[cfg(feature = "serde")]
    pub fn write_rows<Row: serde::Serialize>(
        &self,
        buffer: &mut [u8],
        rows: impl IntoIterator<Item = Row>,
    ) -> Result<()> {
        let mut copy = buffer.to_vec();
        for (index, row) in rows.into_iter().enumerate() {
            self.parameter(&format!("[{index}]"))?.write_serde(&mut copy, &row)?;
        }
        buffer.copy_from_slice(&copy);
        Ok(())
    }

    /// The values behind it, as [`Program::parameters`] lists those of a buffer. Of its rows, the first
    /// stands for all. They are made as they are read.
    pub fn parameters(&self) -> impl Iterator<Item = Parameter> + Clone + use<> {
        Values { pending: Vec::from_iter(self.contents()), only_addresses: false }
    }

    /// After a reload, copies every row behind the `old` pointer, as [`Parameter::carry_over`] does.
    /// Each buffer has the bytes from its address on.
    ///
    /// # Errors
    ///
    /// As there. The new buffer must hold as many rows as the old one.
    pub fn carry_over(
        &self,
        buffer: &mut [u8],
        old: &Self,
        old_buffer: &[u8],
    ) -> Result<Vec<String>> {
        let [from, to] = [old.address.pointee(0)?, self.address.pointee(0)?];
        let own_stride = |it: &Self| {
            it.stride().filter(|_| it.blocks().iter().all(|it| it.runtime_array().is_none()))
        };
        let mut rows = None;
        if let (Some(old_stride @ 1..), Some(stride)) = (own_stride(old), own_stride(self)) {
            // The last row needs no padding after it.
            let after_first = old_buffer.len().checked_sub(from.as_field().bytes()?.end);
            let count = after_first.map_or(0, |bytes| 1 + (bytes / old_stride as usize) as u64);
            let Some(further) = count.checked_sub(1) else { return Ok(Vec::new()) };
            let needed = further
                .saturating_mul(stride.into())
                .saturating_add(to.as_field().bytes()?.end as u64);
            if needed > buffer.len() as u64 {
                bail!(
                    InvalidArgument,
                    "{} had {count} rows, which the new buffer cannot hold: give it {} bytes, or pass only the part of the old buffer that is to stay",
                    quoted(self.path()),
                    self.size_with(count)?
                );
            }
            rows = Some(
                [old_stride, stride]
                    .map(|it| Axis { length: Length::Fixed(count), stride: Some(it) }),
            );
        }
        reload::carry_over(self.path(), [&from.value(), &to.value()], rows, buffer, old_buffer)
    }

    /// What each stage declares behind it.
    pub(super) fn blocks(&self) -> Vec<Block<'_>> {
        self.address.value().declared().filter_map(|it| it.field.pointee()).collect()
    }

    /// What it points to, under the path that the source would write.
    fn contents(&self) -> Option<Parameter> {
        let first = self.address.pointee(0).ok()?;
        let has_stride = self.blocks().iter().any(|it| it.stride().is_some());
        let is_indexed = has_stride && self.address.with_reach(|reach, _| reach.is_indexed());
        let needs_index = is_indexed
            || (has_stride || !first.as_field().is_array()) && !first.as_field().is_struct();
        Some(if needs_index { first } else { first.with_path(self.path()) })
    }
}

impl fmt::Debug for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pointer")
            .field("path", &self.path())
            .field("stride", &self.stride())
            .finish_non_exhaustive()
    }
}

/// The values within some parameters, depth first.
#[derive(Clone)]
struct Values {
    /// The next is last.
    pending: Vec<Parameter>,
    /// Whether it gives only addresses, and those of an array one by one.
    only_addresses: bool,
}

impl Iterator for Values {
    type Item = Parameter;

    fn next(&mut self) -> Option<Parameter> {
        loop {
            let whole = self.pending.pop()?;
            let value = whole.value();
            let holds_addresses =
                value.declared().any(|it| whole.program.holds_addresses(it.owner, it.field));
            if self.only_addresses && !holds_addresses {
                continue;
            }
            let parts = match value.field().kind() {
                FieldKind::Struct => value.keys(),
                FieldKind::Array { length, .. }
                    if self.only_addresses || value.field().holds_structs() =>
                {
                    (0..listed_elements(length)).map(|index| format!("[{index}]")).collect()
                }
                _ => return Some(whole.clone()),
            };
            self.pending.extend(parts.iter().rev().filter_map(|part| whole.parameter(part).ok()));
        }
    }
}

/// Every pointer of a program, each before those behind it.
pub(super) fn all(program: &Program) -> impl Iterator<Item = Pointer> + Clone + use<'_> {
    names::addresses(program).flat_map(|parameter| Pointers {
        levels: vec![(Values { pending: vec![parameter], only_addresses: true }, Vec::new())],
        on_way: HashSet::new(),
    })
}

#[derive(Clone)]
struct Pointers {
    /// For each pointer on the way, the addresses behind it that are still to come, and the types that
    /// it has added to those on the way.
    levels: Vec<(Values, Vec<TypeKey>)>,
    on_way: HashSet<TypeKey>,
}

impl Iterator for Pointers {
    type Item = Pointer;

    fn next(&mut self) -> Option<Pointer> {
        loop {
            let Some(address) = self.levels.last_mut()?.0.next() else {
                self.levels.pop()?.1.iter().for_each(|ty| _ = self.on_way.remove(ty));
                continue;
            };
            let Ok(pointer) = Pointer::new(&address) else { continue };
            let mut types = Vec::from_iter(pointer.blocks().iter().map(|it| it.root().type_key()));
            types.retain(|&ty| self.on_way.insert(ty));
            if !types.is_empty() {
                let leads_on = pointer.address.value().declared().any(|it| {
                    it.field.pointee().is_some_and(|behind| {
                        address.program.holds_addresses(it.owner, behind.root())
                    })
                });
                let pending = Vec::from_iter(leads_on.then(|| pointer.contents()).flatten());
                self.levels.push((Values { pending, only_addresses: true }, types));
            }
            return Some(pointer);
        }
    }
}

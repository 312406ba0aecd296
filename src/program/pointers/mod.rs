//! [`Pointer`]: memory behind a device address, with what a descriptor's buffer has.
//!
//! Stages may declare that memory differently, so an address is known by its bytes: in its block, and
//! behind each address on the way to it. Each stage is asked what it has on those bytes.

mod flow;

use std::collections::{BTreeMap, HashSet};

use self::flow::{Fate, Flow, Handling, Node, Slots};
use super::names::{self, listed_elements};
use super::{BarrierScope, LinkedStage, Parameter, Program, reload};
use crate::error::{Result, bail, quoted};
use crate::limits::{Budget, Exhausted, total};
use crate::reflect::usage::coverage::{flags_in, reaches};
use crate::reflect::{Access, Axis, Block, Field, FieldKind, Type, TypeKey, TypeKind, Variable};
use crate::types::{Length, TypeIndex};
use crate::usage::{Flags, Region};
use crate::vulkan::{DescriptorType, Stage, Stages};

/// A device address in a [`Program`]'s memory, and what lies behind it. It borrows nothing.
///
/// Its *rows* are those of a `T*`, or the elements of the runtime array that a GLSL block ends in.
///
/// ```
/// # use spirv_lens::Access;
#[doc = given!(program of "pointers/cull.slang")]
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
            let is_array = field.without_arrays().kind() == FieldKind::Address;
            let advice = if is_array { ": add an index" } else { "" };
            let name = field.describe_as(Some(address.path()));
            bail!(InvalidArgument, "{name} is not a device address{advice}");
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
        let stride = |it: Block<'_>| it.runtime_array().map_or(it.stride(), Field::array_stride);
        self.blocks().into_iter().filter_map(stride).max()
    }

    /// The bytes that all stages need of a buffer with this many rows. Without rows, give 1.
    ///
    /// # Errors
    ///
    /// For more than one row where it has none, if its layout is unknown, or on overflow.
    pub fn size_with(&self, rows: u64) -> Result<u64> {
        let path = quoted(self.path());
        if rows > 1 && self.stride().is_none() {
            let cause = "it has no stride and no runtime array";
            bail!(InvalidArgument, "{path} points to one value, since {cause}");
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
        self.address.reach().alignment
    }

    /// What the code of all stages does with the memory. Where tracing is unsure, it says more.
    pub fn access(&self) -> Access {
        self.address.reach().accesses.iter().map(|&(_, access)| access).collect()
    }

    /// The stages that access the memory.
    pub fn stages(&self) -> Stages {
        let accesses = self.address.reach().accesses.into_iter();
        accesses.filter(|(_, access)| !access.is_empty()).map(|(stage, _)| stage.into()).collect()
    }

    /// The program's side of a barrier, with only the stages and accesses through this pointer.
    pub fn barrier_scope(&self) -> BarrierScope {
        BarrierScope::of(DescriptorType::StorageBuffer, self.address.reach().accesses.into_iter())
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
            let row = to.as_field().bytes()?.end as u64;
            let needed = further.saturating_mul(stride.into()).saturating_add(row);
            if needed > buffer.len() as u64 {
                bail!(
                    InvalidArgument,
                    "{} had {count} rows, which the new buffer cannot hold: give it {} bytes, or pass only the part of the old buffer that is to stay",
                    quoted(self.path()),
                    self.size_with(count)?
                );
            }
            let axis = |stride| Axis { length: Length::Fixed(count), stride: Some(stride) };
            rows = Some([old_stride, stride].map(axis));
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
        let is_indexed = has_stride && self.address.reach().is_indexed();
        let needs_index = is_indexed
            || (has_stride || !first.as_field().is_array()) && !first.as_field().is_struct();
        Some(if needs_index { first } else { first.with_path(self.path()) })
    }
}

debug_by_accessors!(Pointer: path stride);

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

/// The graphs of one module.
pub(super) struct Traced {
    slots: Slots,
    /// Its stages, by their positions. `None` for one without code, and where tracing gave up.
    flows: Vec<(usize, Option<Flow>)>,
}

/// For each of a program's modules.
pub(super) fn trace(program: &Program) -> Vec<Traced> {
    let modules = &program.0.modules;
    let mut budget = Budget::for_analysis(total(modules.iter().map(|it| it.words().len())));
    let mut all =
        Vec::from_iter(modules.iter().map(|it| Traced { slots: Slots::of(it), flows: Vec::new() }));
    for (position, stage) in program.users().iter().enumerate() {
        let Traced { slots, flows } = &mut all[stage.module_index()];
        let flow = stage.entry().and_then(|entry| match entry.module.type_table().has_addresses {
            true => Flow::of(entry, slots, &mut budget).ok(),
            false => Some(Flow::default()),
        });
        flows.push((position, flow));
    }
    all
}

/// What is done through an address.
#[derive(Default)]
pub(super) struct PointerUse {
    /// A stage may be listed several times.
    pub(super) accesses: Vec<(Stage, Access)>,
    /// What the code assumes the address to be a multiple of.
    pub(super) alignment: u32,
    fate: Fate,
    /// Whether it may have become any address of unknown origin.
    escapes: bool,
    /// Whether a stage has no graph, or it took too much work to follow one.
    is_unsure: bool,
}

impl PointerUse {
    fn is_followed(&self) -> bool {
        self.is_unsure || self.fate.handling.contains(Handling::FOLLOWED)
    }

    fn is_indexed(&self) -> bool {
        self.is_unsure || self.fate.handling.contains(Handling::INDEXED)
    }
}

/// Picks declarations.
type Counts<'c> = &'c dyn Fn(usize) -> bool;

/// An address is given by a declaration and a *way*: a list of addresses, of which the first is in that
/// declaration's block, and each further one behind the one before it.
impl Program {
    /// Whether a stage that declares an address as this root does goes to its pointee.
    pub(super) fn follows(&self, owner: usize, way: &[Field<'_>]) -> bool {
        let root = self.root_of(owner);
        self.own_reach(owner, way, &|declaration| self.root_of(declaration) == root).is_followed()
    }

    /// What the declarations that `counts` picks at the address's site do through it.
    pub(super) fn reach(&self, owner: usize, way: &[Field<'_>], counts: Counts<'_>) -> PointerUse {
        let mut reach = self.own_reach(owner, way, counts);
        reach.alignment = reach.fate.alignment();
        if !reach.escapes && !reach.is_unsure {
            return reach;
        }
        let name = way.last().map(|it| pointee_name(it.ty())).unwrap_or_default();
        for (module, traced) in self.traced().iter().enumerate() {
            for (position, flow) in &traced.flows {
                let stage = &self.users()[*position];
                let wild = flow.as_ref().map(|it| it.wild_access);
                let access = wild.unwrap_or_else(|| stage.device_address_access());
                reach.accesses.push((stage.stage(), access));
            }
            let assumed = self.assumed_alignments(module).remove(&name);
            reach.alignment = reach.alignment.max(assumed.unwrap_or(1));
        }
        reach
    }

    /// By the name of their pointee, the alignments that a module assumes of addresses that it makes
    /// from numbers. For a program without code, those of all its addresses.
    pub(super) fn assumed_alignments(&self, module: usize) -> BTreeMap<String, u32> {
        let mut all = BTreeMap::<String, u32>::new();
        let mut add = |name: String, bytes: u32| {
            let known = all.entry(name).or_default();
            *known = bytes.max(*known);
        };
        for (name, bytes) in self.0.stored_alignments.get(module).into_iter().flatten() {
            add(name.clone(), *bytes);
        }
        for flow in self.traced()[module].flows.iter().filter_map(|(_, flow)| flow.as_ref()) {
            for (&ty, fate) in &flow.from_numbers {
                add(pointee_name(self.0.modules[module].type_at(ty)), fate.alignment());
            }
        }
        all
    }

    /// Without what an address that escapes may be used for elsewhere.
    fn own_reach(&self, owner: usize, way: &[Field<'_>], counts: Counts<'_>) -> PointerUse {
        let targets = self.targets(owner, way);
        let mut reach = PointerUse::default();
        let declared = self.declared_at(self.declaration(owner).site);
        for declaration in declared.filter(|&it| self.declaration(it).is_used() && counts(it)) {
            let variable = self.variable(declaration);
            let traced = &self.traced()[self.declaration(declaration).module as usize];
            let mut budget = Budget::for_analysis(variable.module.words().len());
            for (position, flow) in &traced.flows {
                let stage = &self.users()[*position];
                let outcome = flow.as_ref().and_then(|flow| {
                    let walk =
                        Walk { flow, slots: &traced.slots, budget: &mut budget, escapes: false };
                    walk.to(stage, variable, &targets).ok()
                });
                let Some((fate, escapes)) = outcome else {
                    reach.is_unsure = true;
                    reach.accesses.push((stage.stage(), stage.device_address_access()));
                    continue;
                };
                reach.accesses.push((stage.stage(), fate.access));
                reach.fate = reach.fate.join(fate);
                reach.escapes |= escapes;
            }
        }
        reach
    }

    /// The bytes of each address on a way, in every element and row that holds it.
    fn targets(&self, declaration: usize, way: &[Field<'_>]) -> Vec<Region> {
        let slots = &self.traced()[self.declaration(declaration).module as usize].slots;
        let mut memory = self.variable(declaration).block();
        let mut targets = Vec::new();
        for address in way {
            let own = address.region(&[]).unwrap_or(Region::WHOLE);
            let mut budget = Budget::for_analysis(address.module.words().len());
            let found = memory.and_then(|it| addresses_on(it, &own, slots, &mut budget).ok());
            targets.push(found.and_then(|mut it| it.pop()).map_or(Region::WHOLE, |it| it.region));
            memory = address.pointee();
        }
        targets
    }

    /// Whether a value holds device addresses, by value.
    pub(super) fn holds_addresses(&self, declaration: usize, value: Field<'_>) -> bool {
        let module = self.declaration(declaration).module as usize;
        value.module.type_table().has_addresses && self.traced()[module].slots.count(value.ty()) > 0
    }
}

/// Follows a way through the graph of one stage.
struct Walk<'w> {
    flow: &'w Flow,
    slots: &'w Slots,
    budget: &'w mut Budget,
    escapes: bool,
}

impl Walk<'_> {
    /// The fate of the last address, and whether it escapes.
    fn to(
        mut self,
        stage: &LinkedStage,
        variable: Variable<'_>,
        targets: &[Region],
    ) -> Result<(Fate, bool), Exhausted> {
        let (Some(entry), [first, further @ ..]) = (stage.entry(), targets) else {
            return Err(Exhausted);
        };
        let Some(block) = variable.block() else { return Ok(Default::default()) };
        // By pointer type, the nodes that may hold the address at hand.
        let mut holders = BTreeMap::new();
        let own = Vec::from_iter(self.flow.variables.get(&variable.id().into()).copied());
        if !self.step(block, &own, first, &mut holders)? {
            self.escapes |= flags_in(&reaches(entry, variable), first).contains(Flags::READ);
        }
        for target in further {
            for (ty, mut nodes) in std::mem::take(&mut holders) {
                let is_read = self.flow.fate_of(&nodes).access.contains(Access::READ);
                let Some(pointee) = variable.module.type_at(TypeIndex(ty)).block() else {
                    self.escapes |= is_read || self.flow.fate_of(&nodes).exposes_pointee();
                    continue;
                };
                self.escapes |=
                    self.flow.add_recurrences(&mut nodes, pointee.ty(), self.slots, self.budget)?;
                if !self.step(pointee, &nodes, target, &mut holders)? {
                    let declared =
                        pointee.root().region(&rows_of(pointee)).unwrap_or(Region::WHOLE);
                    self.escapes |= is_read && declared.meets(target);
                }
            }
        }
        let fate = self.flow.fate_of(&Vec::from_iter(holders.into_values().flatten()));
        Ok((fate, self.escapes || fate.handling.contains(Handling::ESCAPES)))
    }

    /// Adds the addresses that are loaded from the `target` bytes of some memory. False if the stage
    /// has anything else on those bytes, as which it may read them.
    fn step(
        &mut self,
        memory: Block<'_>,
        pointers: &[Node],
        target: &Region,
        holders: &mut BTreeMap<u32, Vec<Node>>,
    ) -> Result<bool, Exhausted> {
        self.escapes |= self.flow.fate_of(pointers).exposes_pointee();
        let found = addresses_on(memory, target, self.slots, self.budget)?;
        for address in &found {
            let loaded = self.flow.loaded(pointers, address.slot, self.budget)?;
            holders.entry(address.ty.0).or_default().extend(loaded);
        }
        Ok(matches!(&found[..], [only] if only.region == *target))
    }
}

struct Address {
    slot: u32,
    ty: TypeIndex,
    region: Region,
}

/// The axis of the rows behind a pointer, if it has any.
fn rows_of(memory: Block<'_>) -> Vec<Axis> {
    let axis = Axis { length: Length::Runtime, stride: memory.stride() };
    Vec::from_iter(memory.stride().map(|_| axis))
}

/// The addresses in some memory that have any of the `target` bytes.
fn addresses_on(
    memory: Block<'_>,
    target: &Region,
    slots: &Slots,
    budget: &mut Budget,
) -> Result<Vec<Address>, Exhausted> {
    let mut found = Vec::new();
    let start = memory.root().offset().unwrap_or(0) as u32;
    let mut pending =
        vec![(Field::of_type(memory.ty()).starting_at(start), rows_of(memory), 0_u32)];
    while let Some((field, mut around, slot)) = pending.pop() {
        budget.spend(1 + around.len())?;
        let region = field.region(&around).unwrap_or(Region::WHOLE);
        if slots.count(field.ty()) == 0 || !region.meets(target) {
            continue;
        }
        if let Some(axis) = field.axis() {
            around.push(axis);
            pending.extend(field.chain_step(0).map(|element| (element, around, slot)));
        } else if field.ty().is_address() {
            found.push(Address { slot, ty: field.ty().index, region });
        } else {
            budget.spend(field.ty().members().len())?;
            for member in field.ty().members().filter(|it| slots.count(it.ty()) > 0) {
                let first = slot.saturating_add(slots.first(field.ty(), member.index()));
                pending
                    .extend(field.chain_step(member.index()).map(|it| (it, around.clone(), first)));
            }
        }
    }
    Ok(found)
}

/// The type that an address points to, in words that two versions of a shader share. A struct
/// without a name has none.
fn pointee_name(address: Type<'_>) -> String {
    let TypeKind::Pointer { pointee: Some(pointee), .. } = address.kind() else {
        return String::new();
    };
    let core = pointee.without_arrays();
    let is_plain = matches!(core.kind(), TypeKind::Scalar(_) | TypeKind::Vector { .. });
    if is_plain || core.name().is_some() { core.to_string() } else { String::new() }
}

//! What the stages of a program do through one address in its memory.
//!
//! Stages may declare that memory differently, so an address is known by its bytes: in its block, and
//! behind each address on the way to it. Each stage is asked what it has on those bytes.

use std::collections::BTreeMap;

use super::flow::{Fate, Flow, Handling, Node, Slots};
use crate::limits::{Budget, Exhausted, total};
use crate::program::{LinkedStage, Program};
use crate::reflect::block::leaf::Axis;
use crate::reflect::usage::coverage::{flags_in, reaches};
use crate::reflect::{Access, Block, Field, Type, TypeKind, Variable};
use crate::types::{Length, TypeIndex};
use crate::usage::{Flags, Region};
use crate::vulkan::Stage;

/// The graphs of one module.
pub(in crate::program) struct Traced {
    slots: Slots,
    /// Its stages, by their positions. `None` for one without code, and where tracing gave up.
    flows: Vec<(usize, Option<Flow>)>,
}

/// For each of a program's modules.
pub(in crate::program) fn trace(program: &Program) -> Vec<Traced> {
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
pub(in crate::program) struct Reach {
    /// A stage may be listed several times.
    pub(in crate::program) accesses: Vec<(Stage, Access)>,
    fate: Fate,
    /// Whether it may have become any address of unknown origin.
    escapes: bool,
    /// Whether a stage has no graph, or it took too much work to follow one.
    is_unsure: bool,
}

impl Reach {
    pub(in crate::program) fn is_followed(&self) -> bool {
        self.is_unsure || self.fate.handling.contains(Handling::FOLLOWED)
    }

    pub(in crate::program) fn is_indexed(&self) -> bool {
        self.is_unsure || self.fate.handling.contains(Handling::INDEXED)
    }
}

/// An address as one declaration has it.
#[derive(Clone, Copy)]
pub(in crate::program) struct Way<'w, 'p> {
    pub(in crate::program) declaration: usize,
    /// The first is in the declaration's block, and each further one behind the one before it.
    pub(in crate::program) addresses: &'w [Field<'p>],
}

impl Program {
    /// Whether a stage that declares an address as this root does goes to its pointee.
    pub(in crate::program) fn follows(&self, way: Way<'_, '_>) -> bool {
        let root = self.root_of(way.declaration);
        self.own_reach(way, &|declaration| self.root_of(declaration) == root).is_followed()
    }

    /// What the declarations that `counts` picks at the address's site do through it, and the
    /// alignment that they assume.
    pub(in crate::program) fn reach(
        &self,
        way: Way<'_, '_>,
        counts: &dyn Fn(usize) -> bool,
    ) -> (Reach, u32) {
        let mut reach = self.own_reach(way, counts);
        let mut alignment = reach.fate.alignment();
        let name = way.addresses.last().map(|it| pointee_name(it.ty())).unwrap_or_default();
        for (module, traced) in
            self.traced().iter().enumerate().filter(|_| reach.escapes || reach.is_unsure)
        {
            for (position, flow) in &traced.flows {
                let stage = &self.users()[*position];
                let access = flow
                    .as_ref()
                    .map_or_else(|| stage.device_address_access(), |it| it.wild_access);
                reach.accesses.push((stage.stage(), access));
            }
            let assumed = self.assumed_alignments(module);
            alignment = assumed.get(&name).map_or(alignment, |&bytes| bytes.max(alignment));
        }
        (reach, alignment)
    }

    /// By the name of their pointee, the alignments that a module assumes of addresses that it makes
    /// from numbers. For a program without code, those of all its addresses.
    pub(in crate::program) fn assumed_alignments(&self, module: usize) -> BTreeMap<String, u32> {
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
    fn own_reach(&self, way: Way<'_, '_>, counts: &dyn Fn(usize) -> bool) -> Reach {
        let targets = self.targets(way);
        let mut reach = Reach::default();
        let declared = self.declared_at(self.declaration(way.declaration).site);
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
    fn targets(&self, Way { declaration, addresses }: Way<'_, '_>) -> Vec<Region> {
        let slots = &self.traced()[self.declaration(declaration).module as usize].slots;
        let mut memory = self.variable(declaration).block();
        let mut targets = Vec::new();
        for address in addresses {
            let own = address.region(&[]).unwrap_or(Region::WHOLE);
            let mut budget = Budget::for_analysis(address.module.words().len());
            let found = memory.and_then(|it| addresses_on(it, &own, slots, &mut budget).ok());
            targets.push(found.and_then(|mut it| it.pop()).map_or(Region::WHOLE, |it| it.region));
            memory = address.pointee();
        }
        targets
    }

    /// Whether a value holds device addresses, by value.
    pub(in crate::program) fn holds_addresses(&self, declaration: usize, value: Field<'_>) -> bool {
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
    Vec::from_iter(
        memory.stride().map(|stride| Axis { length: Length::Runtime, stride: Some(stride) }),
    )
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
        if let Some((length, stride)) = field.axis() {
            around.push(Axis { length, stride });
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

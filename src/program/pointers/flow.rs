//! Where the device addresses of one entry point go, and what is done through them.
//!
//! Every address that a value or a local variable holds is a *node* of a graph, and so is a pointer
//! into a block that holds addresses. The addresses in a type are numbered, and those are its *slots*:
//! a struct with two has two nodes, and the elements of an array share theirs. An edge leads from a
//! node to one that is made of it. Control flow is not followed, and all calls of a function share its nodes.
//!
//! What is done with a node is passed back along the edges, so each knows its whole [`Fate`]. Whatever
//! this file does not understand makes its operands *escape* and its result *wild*, of unknown origin.

use spirv::{MemoryAccess, StorageClass};

use crate::binary::{Id, Instruction, ValueId, instructions};
use crate::grammar::{Opcode, OpcodeClass};
use crate::hash::{FastMap, FastSet};
use crate::limits::{Budget, Exhausted};
use crate::module::Module;
use crate::op;
use crate::reflect::{Access, EntryPoint, Type, TypeKind};
use crate::resource::Role;
use crate::sort::{Sort, equal_range};
use crate::types::{Shape, TypeIndex};
use crate::usage::{Flags, effect_of};
use crate::vulkan::DescriptorType;

pub(super) type Node = u32;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(super) struct Handling: u8 {
        /// Code goes to its pointee, as the type that it is declared with.
        const FOLLOWED = 1;
        /// Code goes on to further rows, as in `pointer[i]`.
        const INDEXED = 1 << 1;
        /// Its value goes where the graph does not follow.
        const ESCAPES = 1 << 2;
        /// Its pointee is taken as another type, so the addresses in there escape.
        const REINTERPRETED = 1 << 3;
    }
}

/// All that is done with an address, and with those that are made of it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Fate {
    pub(super) access: Access,
    pub(super) handling: Handling,
    /// Each alignment that an access assumes is one bit.
    alignments: u32,
}

impl Fate {
    pub(super) fn join(self, other: Self) -> Self {
        Self {
            access: self.access | other.access,
            handling: self.handling | other.handling,
            alignments: self.alignments | other.alignments,
        }
    }

    pub(super) fn alignment(self) -> u32 {
        1 << self.alignments.checked_ilog2().unwrap_or(0)
    }

    pub(super) fn exposes_pointee(self) -> bool {
        self.handling.intersects(Handling::ESCAPES | Handling::REINTERPRETED)
    }
}

#[derive(Clone, Copy)]
enum Via {
    Same,
    /// To a pointer of another type.
    Cast,
    /// To a pointer to a part of the pointee, which has `count` of its slots from the `first`.
    Part {
        first: u32,
        count: u32,
    },
    /// To the address that is in a slot of the pointee, and has this type.
    Load {
        slot: u32,
        ty: TypeIndex,
    },
}

#[derive(Clone, Copy)]
struct Edge {
    from: Node,
    to: Node,
    step: Via,
}

/// The slots of a module's types.
pub(super) struct Slots {
    /// By type.
    counts: Vec<u32>,
    /// By member row, its first slot within its struct.
    firsts: Vec<u32>,
    /// By type, whether pointers lead from it into a cycle of types.
    is_endless: Vec<bool>,
}

impl Slots {
    pub(super) fn of(module: &Module<'_>) -> Self {
        let types = module.type_table();
        let mut counts = Vec::<u32>::with_capacity(types.rows.len());
        let mut firsts = vec![0; types.members.len()];
        // Each type with one that it holds or points to.
        let mut uses = Vec::new();
        for ty in module.types() {
            let mut count = u32::from(ty.is_address());
            match ty.row().shape {
                Shape::Pointer { pointee: Some(pointee), .. } => uses.push((pointee, ty.index)),
                Shape::Array { element, .. } => {
                    count = counts[element.0 as usize];
                    uses.push((element, ty.index));
                }
                Shape::Struct(members) => {
                    for row in members.range() {
                        firsts[row] = count;
                        count = count.saturating_add(counts[types.members[row].ty.0 as usize]);
                        uses.push((types.members[row].ty, ty.index));
                    }
                }
                _ => {}
            }
            counts.push(count);
        }
        Self { is_endless: endless_types(counts.len(), uses), counts, firsts }
    }

    pub(super) fn count(&self, ty: Type<'_>) -> u32 {
        self.counts[ty.index.0 as usize]
    }

    /// The first slot of a member within its struct; 0 for an element.
    pub(super) fn first(&self, whole: Type<'_>, index: u32) -> u32 {
        let Shape::Struct(members) = whole.row().shape else { return 0 };
        self.firsts[members.range()].get(index as usize).copied().unwrap_or(0)
    }

    /// The type of the address in a slot.
    fn type_in<'m>(&self, mut ty: Type<'m>, mut slot: u32) -> Type<'m> {
        loop {
            ty = ty.without_arrays();
            let Shape::Struct(members) = ty.row().shape else { return ty };
            let firsts = &self.firsts[members.range()];
            let index = firsts.partition_point(|&first| first <= slot).saturating_sub(1);
            let Some(member) = ty.member(index as u32) else { return ty };
            slot -= firsts[index];
            ty = member.ty();
        }
    }
}

/// A type ends if all that it uses do. `uses` has each used type with its user.
fn endless_types(count: usize, mut uses: Vec<(TypeIndex, TypeIndex)>) -> Vec<bool> {
    uses.order_by_key(|&(used, _)| used.0);
    let mut open = vec![0_usize; count];
    uses.iter().for_each(|&(_, user)| open[user.0 as usize] += 1);
    let mut ended = Vec::from_iter((0..count as u32).filter(|&ty| open[ty as usize] == 0));
    while let Some(ty) = ended.pop() {
        for &(_, user) in equal_range(&uses, ty, |&(used, _)| used.0) {
            open[user.0 as usize] -= 1;
            if open[user.0 as usize] == 0 {
                ended.push(user.0);
            }
        }
    }
    open.into_iter().map(|uses| uses > 0).collect()
}

/// The graph of one entry point.
#[derive(Default)]
pub(super) struct Flow {
    fates: Vec<Fate>,
    /// Sorted by where they start.
    edges: Vec<Edge>,
    /// The nodes of the block variables.
    pub(super) variables: FastMap<Id, Node>,
    /// What is done through addresses of unknown origin, and those from memory that can be written.
    pub(super) wild_access: Access,
    /// By pointer type, what is done with the addresses that are made from numbers.
    pub(super) from_numbers: FastMap<TypeIndex, Fate>,
}

impl Flow {
    pub(super) fn of(
        entry: EntryPoint<'_>,
        slots: &Slots,
        budget: &mut Budget,
    ) -> Result<Self, Exhausted> {
        let mut tracer = FlowTracer {
            module: entry.module,
            slots,
            budget,
            flow: Self::default(),
            values: FastMap::default(),
            parameters: FastMap::default(),
            wild: Vec::new(),
            conversions: Vec::new(),
            has_fixed_blocks: has_fixed_blocks(entry),
        };
        let code = tracer.declare_all(entry.function())?;
        let mut function = entry.function();
        for instruction in code {
            if let Some(op::Function { result, .. }) = instruction.decode() {
                function = result;
            } else if tracer.trace(instruction, function).is_none() {
                tracer.trace_other(instruction);
            }
            tracer.budget.spend(1)?;
        }
        let FlowTracer { mut flow, wild, conversions, .. } = tracer;
        flow.pass_back();
        flow.wild_access = flow.fate_of(&wild).access;
        for (ty, node) in conversions {
            let known = flow.from_numbers.entry(ty).or_default();
            *known = known.join(flow.fates[node as usize]);
        }
        Ok(flow)
    }

    /// A fate only grows, and has few bits, so each edge is taken a bounded number of times.
    fn pass_back(&mut self) {
        self.edges.order_by_key(|edge| edge.to);
        let mut pending = Vec::from_iter(0..self.fates.len() as Node);
        while let Some(node) = pending.pop() {
            for &Edge { from, step, .. } in equal_range(&self.edges, node, |edge| edge.to) {
                let mut passed = self.fates[node as usize];
                match step {
                    Via::Same => {}
                    Via::Load { .. } => continue,
                    Via::Cast => passed.handling -= Handling::FOLLOWED | Handling::INDEXED,
                    // Indexing a pointer to a member leads over the other members.
                    Via::Part { .. } if passed.handling.contains(Handling::INDEXED) => {
                        passed.handling =
                            (passed.handling - Handling::INDEXED) | Handling::REINTERPRETED;
                    }
                    Via::Part { .. } => {}
                }
                let known = &mut self.fates[from as usize];
                if known.join(passed) != *known {
                    *known = known.join(passed);
                    pending.push(from);
                }
            }
        }
        self.edges.order_by_key(|edge| edge.from);
    }

    pub(super) fn fate_of(&self, nodes: &[Node]) -> Fate {
        nodes.iter().map(|&node| self.fates[node as usize]).fold(Fate::default(), Fate::join)
    }

    fn edges_from(&self, node: Node) -> &[Edge] {
        equal_range(&self.edges, node, |edge| edge.from)
    }

    /// The addresses that are loaded from a slot of what some pointers point to.
    pub(super) fn loaded(
        &self,
        pointers: &[Node],
        slot: u32,
        budget: &mut Budget,
    ) -> Result<Vec<Node>, Exhausted> {
        let mut pending = Vec::from_iter(pointers.iter().map(|&node| (node, slot)));
        let mut seen = FastSet::from_iter(pending.iter().copied());
        let mut loaded = Vec::new();
        while let Some((node, wanted)) = pending.pop() {
            budget.spend(1 + self.edges_from(node).len())?;
            for &Edge { to, step, .. } in self.edges_from(node) {
                let within = match step {
                    Via::Same => Some(wanted),
                    Via::Part { first, count } => {
                        wanted.checked_sub(first).filter(|&it| it < count)
                    }
                    Via::Load { slot, .. } if slot == wanted => {
                        loaded.push(to);
                        None
                    }
                    Via::Load { .. } | Via::Cast => None,
                };
                pending.extend(within.map(|slot| (to, slot)).filter(|&it| seen.insert(it)));
            }
        }
        Ok(loaded)
    }

    /// Adds to some pointers of a recursive type all others to that pointee which are reached from
    /// them, as the later nodes of a list are. True if anything on the way there exposes its pointee.
    pub(super) fn add_recurrences(
        &self,
        pointers: &mut Vec<Node>,
        pointee: Type<'_>,
        slots: &Slots,
        budget: &mut Budget,
    ) -> Result<bool, Exhausted> {
        if !slots.is_endless[pointee.index.0 as usize] {
            return Ok(false);
        }
        let mut pending = pointers.clone();
        let mut seen = FastSet::from_iter(pending.iter().copied());
        let mut is_exposed = false;
        while let Some(node) = pending.pop() {
            budget.spend(1 + self.edges_from(node).len())?;
            for &Edge { to, step, .. } in self.edges_from(node) {
                if let Via::Load { ty, .. } = step {
                    let ty = pointee.module.type_at(ty);
                    if pointee_of(ty) == Some(pointee) {
                        pointers.push(to);
                    }
                    is_exposed |= slots.is_endless[ty.index.0 as usize]
                        && self.fate_of(&[to]).exposes_pointee();
                }
                pending.extend(Some(to).filter(|&it| seen.insert(it)));
            }
        }
        Ok(is_exposed)
    }
}

/// Whether a typed pointer to push constants, a shader record or a uniform buffer is sure to be one
/// into such a variable. Old modules have storage buffers in the class `Uniform`.
fn has_fixed_blocks(entry: EntryPoint<'_>) -> bool {
    let is_doubtful = entry.resources().any(|(variable, _)| {
        let is_storage = variable.row().descriptor_type == Some(DescriptorType::StorageBuffer);
        variable.row().role == Role::Heap
            || is_storage && variable.storage_class() == StorageClass::Uniform
    });
    !is_doubtful && !entry.module.type_table().has_untyped_pointers
}

fn pointee_of(ty: Type<'_>) -> Option<Type<'_>> {
    let TypeKind::Pointer { pointee, .. } = ty.kind() else { return None };
    pointee
}

fn class_of(ty: Type<'_>) -> Option<StorageClass> {
    let TypeKind::Pointer { storage_class, .. } = ty.kind() else { return None };
    storage_class.known()
}

/// The nodes of one id, which follow each other.
#[derive(Clone, Copy)]
struct Nodes {
    first: Node,
    count: u32,
    /// For a pointer to a local or private variable, whose nodes are what can be loaded from there:
    /// the first of as many for what is stored through it. Only that flows back to a caller's variable.
    stored: Option<Node>,
}

impl Nodes {
    /// `count` of its slots from the `first`; `None` if that is none, or more than it has.
    fn part(self, first: u32, count: u32) -> Option<Self> {
        let fits = count > 0 && first.checked_add(count)? <= self.count;
        fits.then(|| Self {
            first: self.first + first,
            count,
            stored: self.stored.map(|it| it + first),
        })
    }

    /// What can be loaded through a pointer to a local variable.
    fn held(self) -> Self {
        Self { stored: None, ..self }
    }

    /// What is stored through a pointer to a local variable.
    fn stored(self) -> Option<Self> {
        Some(Self { first: self.stored?, count: self.count, stored: None })
    }
}

struct FlowTracer<'t, 'm> {
    module: &'m Module<'m>,
    slots: &'t Slots,
    /// Once it is spent, nodes and edges are left out, and the trace fails after the instruction.
    budget: &'t mut Budget,
    flow: Flow,
    /// The type and the nodes of each id. A function's are those of what it returns.
    values: FastMap<Id, (Type<'m>, Option<Nodes>)>,
    /// By function.
    parameters: FastMap<Id, Vec<Id>>,
    wild: Vec<Node>,
    /// The addresses that are made from numbers, with their types.
    conversions: Vec<(TypeIndex, Node)>,
    has_fixed_blocks: bool,
}

impl<'m> FlowTracer<'_, 'm> {
    /// Gives the code of a function and of all that it reaches. Every result in there has its nodes
    /// afterwards, since a phi may name one that comes later.
    fn declare_all(&mut self, main: Id) -> Result<Vec<Instruction<'m>>, Exhausted> {
        let index = &self.module.declarations().index;
        let mut code = Vec::new();
        let mut pending = vec![main];
        while let Some(function) = pending.pop() {
            if self.parameters.contains_key(&function) {
                continue;
            }
            let start = self.module.definition(function).ok_or(Exhausted)?.offset();
            let body = instructions(self.module.words(), start);
            let mut parameters = Vec::new();
            for instruction in body.take_while(|it| it.opcode() != Opcode::FunctionEnd) {
                self.budget.spend(instruction.words().len())?;
                if index.is_non_semantic(instruction) {
                    continue;
                }
                if instruction.opcode() == Opcode::FunctionParameter {
                    parameters.extend(instruction.result_id());
                }
                instruction.for_each_input(|id| pending.extend(index.function_row(id).map(|_| id)));
                self.declare(instruction);
                code.push(instruction);
            }
            // A function without a body is imported, and may do anything.
            let last = code.last().map_or(Opcode::Function, |it| it.opcode());
            if matches!(last, Opcode::Function | Opcode::FunctionParameter) {
                return Err(Exhausted);
            }
            self.parameters.insert(function, parameters);
        }
        Ok(code)
    }

    fn declare(&mut self, instruction: Instruction<'m>) -> Option<Nodes> {
        use StorageClass::{
            Function, Private, PushConstant, ShaderRecordBufferKHR, StorageBuffer, Uniform,
        };
        let ty = self.module.ty(instruction.result_type()?)?;
        let behind = pointee_of(ty).map(|pointee| self.slots.count(pointee));
        let converted = instruction.decode::<op::Bitcast>();
        let value = match class_of(ty) {
            Some(Function | Private) => self.new_local(behind.unwrap_or(0)),
            Some(Uniform | StorageBuffer | PushConstant | ShaderRecordBufferKHR) => {
                self.new_nodes(u32::from(behind != Some(0)))
            }
            // An address as a number is followed as far as a comparison, which lets nothing escape.
            None if converted.is_some_and(|it| self.is_address(it.operand)) => self.new_nodes(1),
            _ => self.new_nodes(self.slots.count(ty)),
        };
        self.values.insert(instruction.result_id()?, (ty, value));
        value
    }

    fn new_nodes(&mut self, count: u32) -> Option<Nodes> {
        let first = self.flow.fates.len() as Node;
        self.spend(count)?;
        self.flow.fates.resize((first + count) as usize, Fate::default());
        Nodes { first, count, stored: None }.part(0, count)
    }

    fn new_local(&mut self, count: u32) -> Option<Nodes> {
        let held = self.new_nodes(count)?;
        let stored = self.new_nodes(count)?;
        self.pass(Some(stored), Some(held));
        Some(Nodes { stored: Some(stored.first), ..held })
    }

    /// Pays for work on this many nodes, or else empties the budget.
    fn spend(&mut self, nodes: u32) -> Option<()> {
        let is_paid = self.budget.spend((nodes as usize).saturating_mul(4)).is_ok();
        if !is_paid {
            *self.budget = Budget::of(0);
        }
        is_paid.then_some(())
    }

    fn type_of(&mut self, id: impl Into<Id>) -> Option<Type<'m>> {
        let id = id.into();
        self.value(id);
        Some(self.values.get(&id)?.0)
    }

    fn is_address(&self, id: impl Into<Id>) -> bool {
        self.values.get(&id.into()).is_some_and(|(ty, _)| ty.is_address())
    }

    /// A global variable or a constant gets its nodes when it is first used.
    fn value(&mut self, id: impl Into<Id>) -> Option<Nodes> {
        let id = id.into();
        if let Some(&(_, known)) = self.values.get(&id) {
            return known;
        }
        let definition = self.module.declarations().index.definition(self.module.words(), id)?;
        let value = self.declare(definition)?;
        match definition.opcode() {
            Opcode::ConstantNull | Opcode::Undef => {}
            Opcode::Variable | Opcode::UntypedVariableKHR if value.stored.is_none() => {
                self.flow.variables.insert(id, value.first);
            }
            Opcode::Variable => {
                let has_initializer =
                    definition.decode().is_some_and(|it: op::Variable| it.initializer.is_some());
                self.make_wild(value.stored().filter(|_| has_initializer));
            }
            _ => self.make_wild(Some(value)),
        }
        Some(value)
    }

    fn mark(&mut self, value: Nodes, fate: Fate) {
        let Some(()) = self.spend(value.count) else { return };
        for known in &mut self.flow.fates[value.first as usize..][..value.count as usize] {
            *known = known.join(fate);
        }
    }

    fn handle(&mut self, value: Nodes, handling: Handling) {
        self.mark(value, Fate { handling, ..Fate::default() });
    }

    /// For a value that goes where the graph does not follow. Anything may be stored through it there.
    fn escape(&mut self, value: Option<Nodes>) {
        let Some(value) = value else { return };
        self.handle(value, Handling::ESCAPES);
        self.make_wild(value.stored());
    }

    /// For a value that comes from where the graph does not follow. What is stored through it goes there.
    fn make_wild(&mut self, value: Option<Nodes>) {
        let Some(value) = value.filter(|it| self.spend(it.count).is_some()) else { return };
        self.wild.extend(value.first..value.first + value.count);
        self.escape(value.stored());
    }

    /// One value becomes another.
    fn pass(&mut self, from: Option<Nodes>, to: Option<Nodes>) {
        let are_alike = |(a, b): &(Nodes, Nodes)| {
            a.count == b.count && a.stored.is_some() == b.stored.is_some()
        };
        let Some((from, to)) = from.zip(to).filter(are_alike) else {
            self.escape(from);
            return self.make_wild(to);
        };
        let Some(()) = self.spend(from.count) else { return };
        let edge = |slot| Edge { from: from.first + slot, to: to.first + slot, step: Via::Same };
        self.flow.edges.extend((0..from.count).map(edge));
        if from.stored.is_some() {
            self.pass(to.stored(), from.stored());
        }
    }

    fn copy(&mut self, from: impl Into<Id>, to: impl Into<Id>) {
        let [from, to] = [self.value(from), self.value(to)];
        self.pass(from, to);
    }

    /// The first slot and the number of slots at the end of some indices into a type.
    fn part_of(&self, mut ty: Type<'m>, indices: impl Iterator<Item = u32>) -> Option<(u32, u32)> {
        let mut first = 0_u32;
        for index in indices {
            first = first.checked_add(self.slots.first(ty, index))?;
            ty = self.module.type_at(self.module.type_table().part(ty.index, index)?);
        }
        Some((first, self.slots.count(ty)))
    }

    /// Records an instruction that the graph follows. `None` leaves it to [`Self::trace_other`].
    fn trace(&mut self, instruction: Instruction<'m>, function: Id) -> Option<()> {
        match instruction.opcode() {
            Opcode::FunctionParameter | Opcode::Undef | Opcode::ArrayLength => {}
            Opcode::Variable => {
                let op::Variable { result, initializer, .. } = instruction.decode()?;
                if let Some(initializer) = initializer {
                    let value = self.value(initializer);
                    self.store(result, value, &[]);
                }
            }
            Opcode::Load => {
                let op::Load { result, pointer, memory_operands, .. } = instruction.decode()?;
                let value = self.value(result);
                self.load(pointer, value, memory_operands);
            }
            Opcode::Store => {
                let op::Store { pointer, object, memory_operands } = instruction.decode()?;
                let value = self.value(object);
                self.store(pointer, value, memory_operands);
            }
            Opcode::CopyMemory => {
                let op::CopyMemory { target, source, memory_operands } = instruction.decode()?;
                let copied = pointee_of(self.type_of(source)?)?;
                let value = self.new_nodes(self.slots.count(copied));
                self.load(source, value, &[]);
                self.store(target, value, memory_operands);
            }
            Opcode::AccessChain | Opcode::InBoundsAccessChain => {
                let op::AccessChain { result, base, indexes, .. } = instruction.decode()?;
                self.chain(base, indexes, result)?;
            }
            Opcode::PtrAccessChain | Opcode::InBoundsPtrAccessChain => {
                let op::PtrAccessChain { result, base, indexes, .. } = instruction.decode()?;
                let address = self.value(base).filter(|_| self.is_address(base))?;
                self.handle(address, Handling::INDEXED);
                self.chain(base, indexes, result)?;
            }
            Opcode::CopyObject | Opcode::CopyLogical => {
                let op::CopyObject { result, operand, .. } = instruction.decode()?;
                self.copy(operand, result);
            }
            Opcode::Select => {
                let op::Select { result, if_true, if_false, .. } = instruction.decode()?;
                self.copy(if_true, result);
                self.copy(if_false, result);
            }
            Opcode::Phi => {
                let op::Phi { result, value_block_pairs, .. } = instruction.decode()?;
                value_block_pairs.iter().step_by(2).for_each(|value| self.copy(value, result));
            }
            Opcode::FunctionCall => {
                let op::FunctionCall { result, function: callee, arguments, .. } =
                    instruction.decode()?;
                for (position, argument) in arguments.iter().enumerate() {
                    let parameter = *self.parameters.get(&callee)?.get(position)?;
                    self.copy(argument, parameter);
                }
                self.copy(callee, result);
            }
            Opcode::ReturnValue => {
                self.copy(instruction.decode::<op::ReturnValue>()?.value, function)
            }
            Opcode::CompositeExtract => {
                let op::CompositeExtract { result, composite, indexes, .. } =
                    instruction.decode()?;
                let [part, result] = [self.within(composite, indexes)?, self.value(result)];
                self.pass(part, result);
            }
            Opcode::CompositeInsert => {
                let op::CompositeInsert { result, object, composite, indexes, .. } =
                    instruction.decode()?;
                let [object, part] = [self.value(object), self.within(result, indexes)?];
                self.pass(object, part);
                self.copy(composite, result);
            }
            Opcode::CompositeConstruct => {
                let op::CompositeConstruct { result, constituents, .. } = instruction.decode()?;
                self.value(result)?;
                for (constituent, index) in constituents.iter().zip(0..) {
                    let [constituent, part] =
                        [self.value(constituent), self.within(result, &[index])?];
                    self.pass(constituent, part);
                }
            }
            Opcode::Bitcast | Opcode::ConvertPtrToU | Opcode::ConvertUToPtr => {
                self.convert(instruction.decode()?)?
            }
            _ if instruction.opcode().class() == Some(OpcodeClass::RelationalAndLogical) => {}
            _ => return None,
        }
        Some(())
    }

    /// The nodes at some indices into a composite, if it has any there. It fails for a number that is
    /// an address, whose parts the graph does not follow.
    fn within(&mut self, composite: ValueId, indices: &[u32]) -> Option<Option<Nodes>> {
        let ty = self.type_of(composite)?;
        let Some(whole) = self.value(composite) else { return Some(None) };
        let (first, count) =
            self.part_of(ty, indices.iter().copied()).filter(|_| self.slots.count(ty) > 0)?;
        Some(whole.part(first, count))
    }

    fn chain(
        &mut self,
        base: ValueId,
        indices: op::Ids<'_, ValueId>,
        result: ValueId,
    ) -> Option<()> {
        let whole = self.value(base)?;
        let pointee = pointee_of(self.type_of(base)?)?;
        let module = self.module;
        let constant = |index| module.constants().unsigned(module.scope(), index).unwrap_or(0);
        let (first, count) = self.part_of(pointee, indices.iter().map(constant))?;
        let part = self.value(result);
        if whole.stored.is_some() {
            self.pass(whole.part(first, count), part);
            return Some(());
        }
        self.handle(whole, Handling::FOLLOWED);
        let step = if indices.is_empty() { Via::Same } else { Via::Part { first, count } };
        self.flow.edges.extend(part.map(|part| Edge { from: whole.first, to: part.first, step }));
        Some(())
    }

    fn convert(&mut self, op::Bitcast { result, operand, .. }: op::Bitcast) -> Option<()> {
        let made = self.value(result)?;
        let ty = self.type_of(result)?;
        let address = self.value(operand).filter(|_| self.is_address(operand));
        let Some(address) = address else {
            self.conversions.extend(ty.is_address().then_some((ty.index, made.first)));
            return None;
        };
        if ty.is_address() {
            self.handle(address, Handling::REINTERPRETED);
        } else if class_of(ty).is_some() {
            return None;
        }
        self.flow.edges.push(Edge { from: address.first, to: made.first, step: Via::Cast });
        Some(())
    }

    /// Records an access, if the pointer is a device address.
    fn access(&mut self, pointer: ValueId, access: Access, alignment: u32) {
        let Some(address) = self.value(pointer).filter(|_| self.is_address(pointer)) else {
            return;
        };
        let alignments = if alignment.is_power_of_two() { alignment } else { 0 };
        self.mark(address, Fate { access, handling: Handling::FOLLOWED, alignments });
    }

    fn load(&mut self, pointer: ValueId, loaded: Option<Nodes>, memory_operands: &[u32]) {
        self.access(pointer, Access::READ, alignment_in(memory_operands));
        let Some((source, ty)) = self.value(pointer).zip(self.type_of(pointer)) else {
            return self.make_wild(loaded);
        };
        if source.stored.is_some() {
            return self.pass(Some(source.held()), loaded);
        }
        let count = loaded.map_or(0, |it| it.count);
        let Some(pointee) = pointee_of(ty).filter(|&it| self.slots.count(it) == count) else {
            self.handle(source, Handling::REINTERPRETED);
            return self.make_wild(loaded);
        };
        let Some(loaded) = loaded.filter(|_| self.spend(count).is_some()) else { return };
        for slot in 0..count {
            let step = Via::Load { slot, ty: self.slots.type_in(pointee, slot).index };
            self.flow.edges.push(Edge { from: source.first, to: loaded.first + slot, step });
        }
        // An address in memory that can be written may be any that has escaped.
        let is_writable = ty.is_address() || class_of(ty) == Some(StorageClass::StorageBuffer);
        if is_writable || !self.has_fixed_blocks {
            self.make_wild(Some(loaded));
        }
    }

    fn store(&mut self, pointer: ValueId, value: Option<Nodes>, memory_operands: &[u32]) {
        self.access(pointer, Access::WRITE, alignment_in(memory_operands));
        let target = self.value(pointer).and_then(Nodes::stored);
        self.pass(value, target);
    }

    /// For any instruction that the graph does not follow.
    fn trace_other(&mut self, instruction: Instruction<'m>) {
        let flags = effect_of(instruction.opcode());
        let is_known = !flags.contains(Flags::LOST);
        instruction.for_each_input(|id| {
            let operand = self.value(id);
            if let Some(address) = operand.filter(|_| self.is_address(id)) {
                let pointee = self.type_of(id).and_then(pointee_of);
                // An atomic operation states no alignment, and needs that of its number.
                let is_atomic = is_known && flags.contains(Flags::ATOMIC);
                let size = pointee.and_then(Type::size).filter(|_| is_atomic);
                self.access(ValueId(id.0), Access::of(flags), size.map_or(0, |it| it as u32));
                if instruction.opcode().class() != Some(OpcodeClass::Atomic) && !flags.is_empty() {
                    self.handle(address, Handling::REINTERPRETED);
                }
                if is_known {
                    return;
                }
            }
            self.escape(operand);
            // Some instructions call a function of the module, with arguments of their own.
            for parameter in self.parameters.get(&id).cloned().unwrap_or_default() {
                let parameter = self.value(parameter);
                self.make_wild(parameter);
            }
        });
        let result = instruction.result_id().and_then(|id| self.value(id));
        self.make_wild(result);
    }
}

/// `Aligned` is the lowest bit that takes an operand, so its operand comes first. 0 without one.
fn alignment_in(memory_operands: &[u32]) -> u32 {
    match *memory_operands {
        [mask, bytes, ..] if mask & MemoryAccess::ALIGNED.bits() != 0 => bytes,
        _ => 0,
    }
}

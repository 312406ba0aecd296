//! What one entry point does with a variable, with the built-ins and with the specialization constants.

pub(crate) mod coverage;
pub(crate) mod groups;
pub(crate) mod handles;

use std::fmt;
use std::ops::Range;

use spirv::{BuiltIn, Decoration, StorageClass};

use self::coverage::{Computed, Coverage, flags_at, flags_in, join, reaches};
use super::decoration::write_names;
use super::{
    EntryPoint, Field, InterfaceVariable, Qualifiers, SpecConstant, Variable, view_traits,
};
use crate::binary::{Id, instruction_at};
use crate::grammar::Enumerant;
use crate::index::Key;
use crate::resource::Role;
use crate::sort::{Sort, merge_by_key};
use crate::usage::{Flags, Pick, Region, Step};
use crate::vulkan::DescriptorType;

/// How an entry point chooses among the descriptors of an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Indexing {
    /// Only these elements, sorted. The dimensions of an array of arrays are flattened.
    Constant(Vec<u32>),
    /// By a value that is computed at run time.
    Dynamic,
    /// By a value that is marked `NonUniform`.
    NonUniform,
}

/// What one entry point does with one variable, in detail.
///
/// No answer ever misses something that the code can do. Unless [`is_exact`](Self::is_exact), an
/// answer may include more than it does.
///
/// ```
/// use spirv_lens::{Access, Module};
///
/// let bytes = std::fs::read("fixtures/particles.comp.spv")?;
/// let module = Module::from_bytes(&bytes)?;
/// let swarm = module.binding("swarm")?;
/// let usage = module.entry_point("main")?.usage(swarm);
/// assert_eq!(usage.field_access(swarm.block()?.field("particles[0].mass")?), Access::READ);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Usage<'m> {
    entry: EntryPoint<'m>,
    target: Meant<'m>,
}

view_traits!(Usage, identity: |usage| (usage.entry, usage.target), debug: access is_listed is_named is_exact);

impl<'m> Usage<'m> {
    pub(super) fn new(entry: EntryPoint<'m>, variable: Variable<'_>) -> Self {
        Self { entry, target: Meant::of(entry, variable) }
    }

    /// What is done with any part of the variable.
    pub fn access(self) -> Access {
        Access::of(self.flags())
    }

    /// Whether the entry point's interface lists the variable. Before SPIR-V 1.4 it lists only inputs and outputs.
    pub fn is_listed(self) -> bool {
        self.static_flags().contains(Flags::LISTED)
    }

    /// Whether an instruction in the entry point's call tree names the variable. Non-semantic ones do not count.
    pub fn is_named(self) -> bool {
        self.static_flags().contains(Flags::NAMED)
    }

    /// False if tracing lost track of a pointer or handle, or gave up on a function.
    pub fn is_exact(self) -> bool {
        let mut flags = self.flags();
        self.visit(Computed::Ignore, |part| flags |= part.flags);
        !flags.contains(Flags::INEXACT)
    }

    /// Whether an image, or a sampler, takes part in sampling with a depth comparison.
    pub fn is_depth_compared(self) -> bool {
        self.flags().contains(Flags::DEPTH_COMPARED)
    }

    /// The sorted indices of the block's top-level members that are accessed, or asked for their length.
    ///
    /// They count in the block as the entry point's own module declares it. To ask about another
    /// module's block, use [`field_access`](Self::field_access).
    pub fn member_indices(self) -> impl ExactSizeIterator<Item = u32> + Clone + use<> {
        let mut members = Vec::new();
        // A use of a whole block is one of all its members. This is the most that such a block has.
        let mut whole_block = 0;
        self.visit(Computed::Ignore, |part| {
            if !part.is_reached() {
                return;
            }
            let count = part.variable.ty().without_arrays().members().len() as u32;
            match part.path().first() {
                Some(&Pick::Only(member)) if member < count => members.push(member),
                // An element of something that is not a struct.
                Some(Pick::Only(_)) => {}
                _ => whole_block = whole_block.max(count),
            }
        });
        members.extend(0..whole_block);
        members.order();
        members.dedup();
        members.into_iter()
    }

    /// What is done with a field of the variable's block, at any depth.
    ///
    /// A field stands for its bytes, so it may be of another module's block. Where the device decides
    /// its offset, it stands for the whole block: ask [`access_at`](Self::access_at) then.
    /// For a field behind a device address, the answer is all of [`EntryPoint::device_address_access`].
    pub fn field_access(self, field: Field<'_>) -> Access {
        if field.at.is_behind_pointer {
            return self.entry.device_address_access();
        }
        let region = field.region(&[]).unwrap_or(Region::WHOLE);
        Access::of(self.union(|own| flags_in(&reaches(self.entry, own), &region)))
    }

    /// What is done with the part that these member and element indices lead to, as in an access
    /// chain into one element of the entry point's own variable. This serves types without offsets too.
    pub fn access_at(self, indices: &[u32]) -> Access {
        Access::of(self.union(|own| flags_at(&reaches(self.entry, own), indices)))
    }

    /// The bytes of the block that get any of the given kinds of access, sorted and joined.
    ///
    /// An index that is not constant gives one range from the array's first element to its last.
    /// An end of `u64::MAX` stands for the end of the buffer.
    pub fn byte_ranges(self, access: Access) -> Vec<Range<u64>> {
        let mut ranges = Vec::new();
        self.visit(Computed::Evaluate, |part| {
            let is_block = part.variable.ty().without_arrays().is_struct();
            if is_block && Access::of(part.flags).intersects(access) {
                ranges.push(part.region().extent());
            }
        });
        join(ranges)
    }

    /// How an array of descriptors is indexed; `None` if the variable is not an array.
    pub fn indexing(self) -> Option<Indexing> {
        let mut is_array = false;
        self.target.for_each(self.entry, |own| is_array |= own.ty().dimensions().next().is_some());
        if !is_array {
            return None;
        }
        let mut is_non_uniform = false;
        let mut is_dynamic = false;
        let mut elements = Vec::new();
        self.visit(Computed::Evaluate, |part| {
            // The mark means nothing where every index is constant.
            if part.flags.contains(Flags::NON_UNIFORM) && part.descriptor().any(|it| it.is_none()) {
                is_non_uniform = true;
            }
            if part.is_reached() {
                match part.flat_descriptor() {
                    Some(element) => elements.push(element),
                    None => is_dynamic = true,
                }
            }
        });
        if is_non_uniform {
            return Some(Indexing::NonUniform);
        }
        if is_dynamic {
            return Some(Indexing::Dynamic);
        }
        elements.order();
        elements.dedup();
        Some(Indexing::Constant(elements))
    }

    /// The sorted byte offsets of the words that are read at constant addresses from a
    /// byte-address buffer, which is a block of nothing but a runtime array of 32-bit words.
    pub fn byte_address_offsets(self) -> Vec<u64> {
        let mut offsets = Vec::new();
        self.visit(Computed::Evaluate, |part| {
            // The first pick is the block's only member, and the second the word.
            let has_constant_address = matches!(part.path(), [_, Pick::Only(_), ..]);
            if part.flags.contains(Flags::READ)
                && has_constant_address
                && only_array_stride(part.variable) == Some(4)
            {
                offsets.push(part.region().extent().start);
            }
        });
        offsets.order();
        offsets.dedup();
        offsets
    }

    /// Shows each effect on each of the entry point's variables that are meant.
    fn visit(self, computed: Computed, mut each: impl FnMut(&Coverage<'m>)) {
        self.target
            .for_each(self.entry, |own| coverage::for_each(self.entry, own, computed, &mut each));
    }

    /// The flags of all the entry point's variables that are meant.
    fn union(self, flags_of: impl Fn(Variable<'m>) -> Flags) -> Flags {
        let mut flags = Flags::empty();
        self.target.for_each(self.entry, |own| flags |= flags_of(own));
        flags
    }

    /// All flags of one variable together. The trace of whole resources was made when the module
    /// was read. If that is not enough, the trace of everything is made now.
    fn flags_of(self, own: Variable<'m>, is_resource_trace_enough: bool) -> Flags {
        let module = self.entry.module;
        let resource_usage = &module.parsed.resource_usage;
        let findings = if is_resource_trace_enough { resource_usage } else { module.all_usage() };
        let effects = self.entry.effects(findings);
        let flags = effects.of_rank(own.row().rank).iter().map(|effect| effect.flags).collect();
        allowed(own, flags)
    }

    /// The trace of whole resources follows only pointers to descriptors and push constants.
    pub(crate) fn flags(self) -> Flags {
        self.union(|own| self.flags_of(own, own.row().role != Role::Other))
    }

    /// For static use alone, which the trace of whole resources has for every tracked variable.
    fn static_flags(self) -> Flags {
        self.union(|own| self.flags_of(own, own.row().is_tracked))
    }
}

/// The stride of the array that is all of a variable's block.
fn only_array_stride(variable: Variable<'_>) -> Option<u32> {
    variable.block()?.root().only_field()?.array_stride()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Meant<'m> {
    /// The row of a variable of the entry point's own module.
    Own(u32),
    /// The rows of all variables at one set and binding; perhaps none.
    Bindings(&'m [u32]),
    /// Memory that stages share without a number, such as push constants or a heap. It is known by
    /// its storage class, and a heap also by its `BuiltIn`.
    Shared(Enumerant<StorageClass>, Option<u32>),
}

impl<'m> Meant<'m> {
    fn of(entry: EntryPoint<'m>, variable: Variable<'_>) -> Self {
        if entry.module.has_same_words(variable.module) {
            Self::Own(variable.index)
        } else {
            Self::counterpart(entry, variable)
        }
    }

    /// For a variable of another module.
    fn counterpart(entry: EntryPoint<'m>, variable: Variable<'_>) -> Self {
        use StorageClass::{
            HitAttributeKHR, PushConstant, ShaderRecordBufferKHR, TaskPayloadWorkgroupEXT,
        };
        let row = variable.row();
        if row.role == Role::Binding {
            let number = (row.set, row.binding);
            let rows = entry.module.binding_rows(number, |it| (it.set(), it.binding()));
            return Self::Bindings(rows);
        }
        let has_shared_class = matches!(
            row.class.known(),
            Some(PushConstant | ShaderRecordBufferKHR | TaskPayloadWorkgroupEXT | HitAttributeKHR)
        );
        if has_shared_class || row.role == Role::Heap {
            Self::shared(variable)
        } else {
            Self::Bindings(&[])
        }
    }

    fn shared(variable: Variable<'_>) -> Self {
        Self::Shared(variable.storage_class(), variable.decorated().value(Decoration::BuiltIn))
    }

    /// Shows each of the entry point's variables that is meant.
    fn for_each(self, entry: EntryPoint<'m>, mut each: impl FnMut(Variable<'m>)) {
        match self {
            Self::Own(row) => each(entry.module.variable_at(row)),
            Self::Bindings(rows) => {
                rows.iter().for_each(|&row| each(entry.module.variable_at(row)))
            }
            Self::Shared(..) => {
                let all = entry.resources().map(|(own, _)| own);
                all.filter(|&own| Self::shared(own) == self).for_each(each)
            }
        }
    }
}

bitflags::bitflags! {
    /// What code does with memory. Empty for a resource that is only named, or asked for its size.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[doc(alias("accessed", "AccessType"))]
    pub struct Access: u32 {
        /// It is loaded, sampled, fetched or traced through.
        const READ = 1;
        /// It is stored to.
        const WRITE = 1 << 1;
        /// Some of the reads or writes are atomic.
        const ATOMIC = 1 << 2;
    }
}

impl Access {
    pub(crate) fn of(flags: Flags) -> Self {
        // The bits of `Access` are the low ones of `Flags`.
        const _: () = assert!(
            Flags::READ.bits() == 1 && Flags::WRITE.bits() == 2 && Flags::ATOMIC.bits() == 4
        );
        Self::from_bits_truncate(flags.bits().into())
    }
}

/// The names in lower case, joined by `+`, as in `read+write`.
impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_names(f, self.iter_names().map(|(name, _)| name))
    }
}

/// The flags without the access that the variable's declaration rules out. Valid code has no such
/// access, so it can only be among what is assumed of a pointer that tracing lost.
pub(crate) fn allowed(variable: Variable<'_>, flags: Flags) -> Flags {
    if flags.contains(Flags::LOST) { flags - ruled_out(variable) } else { flags }
}

fn is_read_only(ty: DescriptorType) -> bool {
    use DescriptorType::{StorageBuffer, StorageImage, StorageTexelBuffer, Tensor};
    !matches!(ty, StorageBuffer | StorageImage | StorageTexelBuffer | Tensor)
}

#[cold]
fn ruled_out(variable: Variable<'_>) -> Flags {
    use StorageClass::{
        CallableDataKHR, HitAttributeKHR, IncomingCallableDataKHR, IncomingRayPayloadKHR, Input,
        Output, PushConstant, RayPayloadKHR, ShaderRecordBufferKHR,
    };
    let has_read_only_descriptor = variable.row().descriptor_type.is_some_and(is_read_only);
    if has_read_only_descriptor || variable.qualifiers().contains(Qualifiers::READ_ONLY) {
        return Flags::WRITES;
    }
    match variable.storage_class().known() {
        Some(Input | PushConstant | ShaderRecordBufferKHR) => Flags::WRITES,
        Some(Output | HitAttributeKHR) => Flags::ATOMIC,
        Some(RayPayloadKHR | IncomingRayPayloadKHR) => Flags::ATOMIC,
        Some(CallableDataKHR | IncomingCallableDataKHR) => Flags::ATOMIC,
        _ => Flags::empty(),
    }
}

/// # Built-ins and constants
impl<'m> EntryPoint<'m> {
    /// The built-in inputs and outputs that its code reads or writes, by number. A compiler
    /// declares all of `gl_PerVertex`; this has only the members that are touched.
    pub fn used_built_ins(self) -> Vec<(Enumerant<BuiltIn>, Access)> {
        let mut used = Vec::new();
        for variable in self.inputs().chain(self.outputs()) {
            used.extend(used_in(variable));
        }
        merge_by_key(&mut used, |&(built_in, _)| built_in, |(_, all), (_, access)| *all |= *access);
        used
    }

    /// The specialization constants that its code, its variables' types or its workgroup size
    /// depend on, by `SpecId`.
    pub fn used_spec_constants(self) -> Vec<SpecConstant<'m>> {
        let module = self.module;
        let Some(dependence) = module.dependence() else { return Vec::new() };
        let declarations = named_by_code(self).chain(named_outside_code(self));
        let mut spec_ids: Vec<u32> = dependence
            .reached_from(declarations)
            .filter_map(|node| module.decorations_of(node).value(Decoration::SpecId))
            .collect();
        spec_ids.order();
        spec_ids.dedup();
        spec_ids.into_iter().filter_map(|id| module.spec_constant_with_id(id)).collect()
    }
}

/// The built-ins that code touches in one variable: the variable itself, or members of its block.
pub(crate) fn used_in(variable: InterfaceVariable<'_>) -> Vec<(Enumerant<BuiltIn>, Access)> {
    let mut members: Vec<_> =
        variable.members().map(|member| (member.built_in(), Access::empty())).collect();
    if variable.built_in().is_none() && members.iter().all(|(built_in, _)| built_in.is_none()) {
        return Vec::new();
    }
    let mut of_variable = Access::empty();
    let mut of_all_members = Access::empty();
    coverage::for_each(variable.entry, variable.into(), Computed::Ignore, |part| {
        let access = Access::of(part.flags);
        of_variable |= access;
        let index = part.path().first().and_then(|pick| pick.only());
        match index.and_then(|index| members.get_mut(index as usize)) {
            Some((_, of_member)) => *of_member |= access,
            None => of_all_members |= access,
        }
    });
    let members = members.into_iter().map(|(built_in, own)| (built_in, own | of_all_members));
    members
        .chain([(variable.built_in(), of_variable)])
        .filter(|(_, access)| !access.is_empty())
        .filter_map(|(built_in, access)| Some((built_in?, access)))
        .collect()
}

/// The declarations that the tracer found in the code, all of which depend on a constant.
fn named_by_code(entry: EntryPoint<'_>) -> impl Iterator<Item = Id> {
    let findings = entry.module.all_usage();
    entry.effects(findings).into_effects().filter_map(|effect| {
        match findings.places[effect.place].step {
            Step::Declaration(node) => Some(node),
            _ => None,
        }
    })
}

/// What shapes an entry point without being in its code: the variables that it lists, the
/// workgroup size, and the operands of its execution modes.
fn named_outside_code(entry: EntryPoint<'_>) -> Vec<Id> {
    let module = entry.module;
    let mut ids: Vec<Id> =
        entry.row().interface.of(module.words()).iter().copied().map(Id).collect();
    ids.extend(module.declarations().workgroup_size.map(Id::from));
    let annotations = module.decorations_of(entry.function()).annotations();
    for mode in annotations.filter(|it| it.key == Key::EXECUTION_MODE) {
        if let Some(instruction) = instruction_at(module.words(), mode.offset) {
            instruction.for_each_input(|id| ids.push(id));
        }
    }
    ids
}

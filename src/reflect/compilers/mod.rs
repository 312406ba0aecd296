//! What each compiler does beyond the specification: its wrappers, its names, its counters.
//!
//! Slang moves each resource out of the structs that hold it, and names it by the way there, as
//! `material.layers.map`. The plain data stays behind in a block, and only that shows what the parts
//! of such a name were.

pub(crate) mod debug_info;
pub(crate) mod dxc;
pub(crate) mod glslang;
pub(crate) mod naga;
pub(crate) mod slang;
#[cfg(any(feature = "codegen", feature = "program"))]
pub(crate) mod source_names;

use std::cell::OnceCell;
use std::collections::HashMap;

use spirv::ExecutionMode;

use super::{Binding, EntryPoint, Field, Member, Variable};
use crate::hash::FastMap;
use crate::module::Module;
use crate::sort::{Sort, equal_range};

/// What the first index of a matrix counts in a source language.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum MatrixIndexing {
    /// GLSL and WGSL.
    ColumnFirst,
    /// HLSL and Slang.
    RowFirst,
}

impl MatrixIndexing {
    /// From `OpSource`, or else from a generator that has only one kind of language.
    pub(crate) fn of(module: &Module<'_>) -> Option<Self> {
        let indexing = &module.parsed.on_request().has_columns_first;
        let has_columns_first = *indexing.get_or_init(|| has_columns_first(module));
        has_columns_first.map(|it| if it { Self::ColumnFirst } else { Self::RowFirst })
    }
}

fn has_columns_first(module: &Module<'_>) -> Option<bool> {
    use spirv::SourceLanguage::{ESSL, GLSL, HLSL, Slang, WGSL};
    const DXC: u16 = 14;
    const TINT: u16 = 23;

    let language = module.sources().next().and_then(|source| source.language().known());
    match (language, module.generator().tool()) {
        (Some(GLSL | ESSL | WGSL), _) => Some(true),
        (Some(HLSL | Slang), _) | (_, DXC | slang::TOOL) => Some(false),
        (_, TINT) => Some(true),
        _ => naga::wrote(module).then_some(true),
    }
}

/// What the source calls a member; `None` for one that it does not have.
pub(crate) fn source_name(member: Member<'_>) -> Option<&str> {
    let name = member.name().filter(|name| !is_wrapper_member(name))?;
    let in_tuple = slang::tuple_member(name).filter(|_| slang::is_tuple(member.parent));
    Some(in_tuple.unwrap_or(name))
}

/// Whether a member is the one that a compiler makes to hold all of a block.
fn is_wrapper_member(name: &str) -> bool {
    name == slang::WRAPPED_MEMBER || name == glslang::WRAPPED_MEMBER
}

/// Whether the only member of a struct is there because a block must be a struct. DXC and naga
/// give such a member no name.
pub(crate) fn is_wrapped(only: Field<'_>) -> bool {
    match only.member().and_then(|member| member.name()) {
        Some(name) => is_wrapper_member(name),
        // In a stripped module, only its shape tells a wrapper.
        None => only.module.has_names() || only.length().is_some(),
    }
}

/// From the row of each buffer to the row of the one that is named as its counter.
pub(crate) fn counters_by_name(module: &Module<'_>) -> FastMap<u32, u32> {
    let buffers = module.bindings().filter(|binding| binding.variable.block().is_some());
    let named = buffers.filter_map(|binding| Some((binding.name()?, binding.variable.index)));
    let mut counters = HashMap::new();
    let holders = Holders::of([module]);
    for (name, row) in named.clone() {
        let is_authors_own = holders.is_in_authors_struct(module.variable_at(row));
        if let Some(buffer) = counted_buffer(name).filter(|_| !is_authors_own) {
            counters.insert(buffer, row);
        }
    }
    named.filter_map(|(name, row)| Some((row, *counters.get(name)?))).collect()
}

/// The name of the buffer that a counter of this name belongs to.
fn counted_buffer(counter: &str) -> Option<String> {
    match glslang::counted_buffer(counter).or_else(|| dxc::counted_buffer(counter)) {
        Some(buffer) => Some(buffer.to_owned()),
        None => slang::counted_buffer(counter),
    }
}

/// The parts of a resource's name that are looked for among the plain data.
const DEEPEST_HOLDER: usize = 16;

/// What the source calls a variable.
pub(crate) struct AsWritten<'m> {
    /// Without indices, such as `material.layers.map`. An anonymous block has none.
    pub(crate) name: Option<&'m str>,
    /// What else the source may call it, where SPIR-V does not say.
    pub(crate) possible_names: Vec<String>,
    /// For each but the last part of the name, the number of indices that the source has after it.
    pub(crate) inner_indices: Vec<usize>,
}

impl<'m> AsWritten<'m> {
    pub(crate) fn of(variable: Variable<'m>, holders: &Holders<'m>) -> Self {
        let mut written =
            Self { name: variable.name(), possible_names: Vec::new(), inner_indices: Vec::new() };
        let Some(declared) = written.name else { return written };
        let mut name = slang::without_elements(variable, declared);
        written.name = Some(name);
        let Some((holder, inner)) = name.split_once('.') else { return written };
        if !slang::may_have_written(variable.module) {
            return written;
        }

        let mut data = holders.data_on_way(variable, name);
        let block = holders.block_named(holder, variable.module);
        if block.map_or(slang::is_generated_block(holder), has_global_members) {
            name = inner;
            data.remove(0);
        } else if block.is_none() && !is_counter_of(variable, holder, holders) {
            // Slang emits no block for a `cbuffer` whose numbers are not used.
            written.possible_names.push(inner.to_owned());
        }
        written.name = Some(name);
        written.possible_names.extend(as_spelled(name, &data, variable.module));
        written.inner_indices = data.iter().map(|it| it.map_or(0, array_depth)).collect();
        written
    }
}

/// Whether the source reads a block's members without naming the block. That is true of glslang's
/// anonymous blocks, of a `cbuffer`, and of a block that gathers loose uniforms.
pub(crate) fn has_global_members(variable: Variable<'_>) -> bool {
    if !variable.ty().is_struct() {
        return false;
    }
    let Some(name) = variable.name() else { return true };
    let Some(type_name) = variable.ty().name() else { return false };
    dxc::is_named_after(type_name, name) || slang::is_gathering(variable)
}

/// Whether a variable is the counter of the append buffer `buffer`.
fn is_counter_of<'m>(variable: Variable<'m>, buffer: &str, holders: &Holders<'m>) -> bool {
    let elements = holders.block_named(&format!("{buffer}.elements"), variable.module);
    let counter = elements.and_then(|variable| Binding { variable }.counter());
    counter.is_some_and(|counter| counter.variable == variable)
}

/// A resource's name without the parts for what a struct inherits, and with the source's names for
/// the members of tuples. `None` if it has neither.
fn as_spelled(name: &str, data: &[Option<Field<'_>>], module: &Module<'_>) -> Option<String> {
    let mut parts = Vec::new();
    for (at, part) in name.split('.').enumerate() {
        // The first part is a variable's name, so only a later one is in a struct.
        let Some(outer) = at.checked_sub(1).and_then(|outer| data.get(outer)) else {
            parts.push(part);
            continue;
        };
        let outer = outer.map(Field::without_arrays);
        let has_data = data.get(at).is_some_and(Option::is_some);
        let is_authors_own = has_data && outer.is_some_and(|it| slang::base_of(it).is_none());
        if at < data.len() && slang::may_be_base(module, part) && !is_authors_own {
            continue;
        }
        let may_be_tuple = outer.is_none_or(|it| slang::is_tuple(it.ty()));
        parts.push(slang::tuple_member(part).filter(|_| may_be_tuple).unwrap_or(part));
    }
    Some(parts.join(".")).filter(|spelled| spelled != name)
}

/// The number of indices from an array to what is no array.
fn array_depth(field: Field<'_>) -> usize {
    field.levels().take_while(|it| it.is_array()).count()
}

/// The blocks that the resources of some modules may have been moved out of.
///
/// Slang calls a resource `Inputs.depth` whether `Inputs` is a `cbuffer` or a parameter block. Only
/// the block itself tells which, and it may be declared in another stage's module alone.
pub(crate) struct Holders<'m> {
    modules: Vec<&'m Module<'m>>,
    /// Sorted by name, and then by module.
    blocks: OnceCell<Vec<(&'m str, usize, Variable<'m>)>>,
}

impl<'m> Holders<'m> {
    pub(crate) fn of(modules: impl IntoIterator<Item = &'m Module<'m>>) -> Self {
        Self { modules: modules.into_iter().collect(), blocks: OnceCell::new() }
    }

    /// Whether the struct that a resource was moved out of has left plain data, as no append buffer does.
    fn is_in_authors_struct(&self, resource: Variable<'m>) -> bool {
        let data = self.data_on_way(resource, resource.name().unwrap_or_default());
        data.last().is_some_and(Option::is_some)
    }

    /// For each but the last part of a resource's name, the plain data that is left there, if any.
    fn data_on_way(&self, resource: Variable<'m>, name: &str) -> Vec<Option<Field<'m>>> {
        let mut all: Vec<Option<Field<'m>>> = Vec::new();
        for (start, part) in starts_of(name).zip(name.split('.')) {
            let block = self.block_named(start, resource.module);
            // In an array of blocks, the index belongs to the descriptors and not to the data.
            let own = block.filter(|it| it.ty().is_struct()).and_then(Variable::block);
            let member = || all.last()?.as_ref()?.without_arrays().named(part);
            all.push(own.map(|block| block.contents()).or_else(member));
        }
        all
    }

    /// The block of the module `near` if that has one, and otherwise of the first module that does.
    fn block_named(&self, name: &str, near: &Module<'_>) -> Option<Variable<'m>> {
        let blocks = self.blocks.get_or_init(|| self.sorted_blocks());
        let namesakes = equal_range(blocks, name, |&(name, ..)| name);
        let own = equal_range(&namesakes[namesakes.len().min(1)..], near.address(), |it| it.1);
        own.first().or(namesakes.first()).map(|&(.., block)| block)
    }

    /// Among the blocks of one name, the first that was met comes first, and the others by module.
    fn sorted_blocks(&self) -> Vec<(&'m str, usize, Variable<'m>)> {
        let mut blocks = Vec::new();
        for module in &self.modules {
            for block in module.variables().filter(|it| it.block().is_some()) {
                // A function's or a stage's own struct has no offsets, and holds no resources.
                if block.ty().without_arrays().size().is_some() {
                    blocks.extend(block.name().map(|name| (name, module.address(), block)));
                }
            }
        }
        blocks.order_by_key(|&(name, ..)| name);
        for namesakes in blocks.chunk_by_mut(|a, b| a.0 == b.0) {
            namesakes[1..].order_by_key(|&(_, module, _)| module);
        }
        blocks
    }
}

/// `a` and `a.b`, for `a.b.c`.
fn starts_of(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').take(DEEPEST_HOLDER).map(|(end, _)| &name[..end])
}

/// Whether an evaluation stage has a `SpacingEqual` that its source did not ask for. Slang gives
/// that to every domain shader, whatever the hull shader's `partitioning` is.
pub(crate) fn has_forced_spacing(evaluation: EntryPoint<'_>) -> bool {
    evaluation.module.generator().tool() == slang::TOOL
        && evaluation.execution_mode(ExecutionMode::SpacingEqual).is_some()
}

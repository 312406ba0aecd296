//! A variable as the source has it, without what its compiler added.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::{dxc, slang};
use crate::hash::FastMap;
use crate::module::Module;
use crate::reflect::{Block, Field, Variable};

/// What the source calls a variable, and what it holds there.
#[derive(Clone, Copy)]
pub(crate) struct AsWritten<'m> {
    /// Without indices, such as `material.layers.map`. An anonymous block has none.
    pub(crate) name: Option<&'m str>,
    /// The name in the module, if that is longer than the source's.
    pub(crate) declared_name: Option<&'m str>,
    /// The source's name if the variable was moved out of a `cbuffer`, where SPIR-V does not say.
    pub(crate) possible_name: Option<&'m str>,
    /// Whether the source reads the members without naming the block.
    pub(crate) has_global_members: bool,
    /// For a block, its [contents](Block::contents).
    pub(crate) contents: Option<Field<'m>>,
}

impl<'m> AsWritten<'m> {
    pub(crate) fn of(variable: Variable<'m>, holders: &Holders<'_>) -> Self {
        let declared = variable.name();
        let mut written = Self {
            name: declared,
            declared_name: None,
            possible_name: None,
            has_global_members: has_global_members(variable, declared),
            contents: variable.block().map(Block::contents),
        };
        let Some(declared) = declared else { return written };

        let mut name = slang::without_elements(variable, declared);
        if let Some((holder, inner)) = slang::moved_out_of(variable, name) {
            match holders.kind_of(holder, variable.module) {
                Some(Holder::Gathering) => name = inner,
                Some(Holder::Named) => {}
                None => written.possible_name = Some(inner),
            }
        }
        if name.len() < declared.len() {
            written.name = Some(name);
            written.declared_name = Some(declared);
        }
        written
    }
}

/// True of glslang's anonymous blocks, of a `cbuffer`, and of a block that gathers loose uniforms.
fn has_global_members(variable: Variable<'_>, name: Option<&str>) -> bool {
    if !variable.ty().is_struct() {
        return false;
    }
    let Some(name) = name else { return true };
    let Some(type_name) = variable.ty().name() else { return false };
    dxc::is_named_after(type_name, name) || slang::is_gathering(type_name)
}

/// What Slang has moved a resource out of.
#[derive(Clone, Copy)]
enum Holder {
    /// A block whose members the source reads by their own names.
    Gathering,
    /// Something that the source names on the way to the resource.
    Named,
}

/// The blocks that the resources of some modules may have been moved out of.
///
/// Slang calls a resource `Inputs.depth` whether `Inputs` is a `cbuffer` or a parameter block. Only
/// the block itself tells which, and it may be declared in another stage's module alone.
pub(crate) struct Holders<'m> {
    modules: &'m [Module<'m>],
    blocks: OnceCell<HashMap<&'m str, Namesakes<'m>>>,
}

impl<'m> Holders<'m> {
    pub(crate) fn of(modules: &'m [Module<'m>]) -> Self {
        Self { modules, blocks: OnceCell::new() }
    }

    /// The block whose name a resource's name starts with, if a module declares it.
    pub(crate) fn block_around(&self, resource: Variable<'_>) -> Option<Variable<'m>> {
        let (holder, _) = slang::moved_out_of(resource, resource.name()?)?;
        self.block_named(holder, resource.module)
    }

    fn kind_of(&self, name: &str, near: &Module<'_>) -> Option<Holder> {
        if slang::is_generated_block(name) {
            return Some(Holder::Gathering);
        }
        let block = self.block_named(name, near)?;
        Some(if has_global_members(block, Some(name)) { Holder::Gathering } else { Holder::Named })
    }

    /// The block of the module `near` if that has one, and otherwise of the first module that does.
    fn block_named(&self, name: &str, near: &Module<'_>) -> Option<Variable<'m>> {
        let namesakes = self.blocks.get_or_init(|| index(self.modules)).get(name)?;
        Some(*namesakes.by_module.get(&near.address()).unwrap_or(&namesakes.first))
    }
}

/// The blocks that have one name.
struct Namesakes<'m> {
    first: Variable<'m>,
    /// By the module's address.
    by_module: FastMap<usize, Variable<'m>>,
}

fn index<'m>(modules: &'m [Module<'m>]) -> HashMap<&'m str, Namesakes<'m>> {
    let mut blocks = HashMap::new();
    for module in modules {
        for block in module.variables().filter(|it| it.block().is_some()) {
            // A function's or a stage's own struct has no offsets, and holds no resources.
            if block.ty().without_arrays().size().is_none() {
                continue;
            }
            let Some(name) = block.name() else { continue };
            let namesakes = blocks
                .entry(name)
                .or_insert_with(|| Namesakes { first: block, by_module: FastMap::default() });
            namesakes.by_module.entry(module.address()).or_insert(block);
        }
    }
    blocks
}

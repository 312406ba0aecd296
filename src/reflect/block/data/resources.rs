//! The keys of a material that name its textures and buffers, not its values.

use crate::module::Module;
use crate::reflect::compilers::{AsWritten, Holders, slang};
use crate::reflect::{Field, Variable};
use crate::resource::Role;

/// The variables beside the block that is written.
pub(crate) struct Resources<'m> {
    all: Vec<(Variable<'m>, AsWritten<'m>)>,
}

impl<'m> Resources<'m> {
    pub(crate) fn new(
        variables: impl Iterator<Item = Variable<'m>>,
        modules: &[Module<'_>],
    ) -> Self {
        let holders = Holders::of(modules);
        Self { all: variables.map(|it| (it, AsWritten::of(it, &holders))).collect() }
    }

    /// Whether the source has a resource, or a struct of nothing but resources, under a key of `whole`.
    ///
    /// GLSL cannot have a texture in a block, so at the top of a block any other resource counts too.
    pub(super) fn has(&self, whole: Field<'_>, key: &str) -> bool {
        self.all.iter().any(|(_, block)| {
            let Some(contents) = block.contents else { return false };
            let Some(way) = names_to(contents, whole) else { return false };
            let head = if block.has_global_members { None } else { block.name };
            let path =
                Vec::from_iter(head.iter().flat_map(|it| it.split('.')).chain(way).chain([key]));
            let is_top = contents.sole_structs().any(|level| level == whole);
            self.starts_a_name(&path)
                || (is_top && block.name != Some(key) && self.starts_a_name(&[key]))
        })
    }

    fn starts_a_name(&self, path: &[&str]) -> bool {
        self.all.iter().any(|(variable, written)| {
            let (Role::Binding, Some(name)) = (variable.row().role, written.name) else {
                return false;
            };
            // The source does not spell out the member that stands for what a struct inherits.
            let is_spelled = |part: &&str| !slang::may_be_base(variable.module, part);
            let mut own = name.split('.').filter(is_spelled);
            let mut wanted = path.iter().copied().filter(is_spelled);
            let has_all = wanted.all(|part| own.next() == Some(part));
            has_all && path.last().is_some_and(|key| name.split('.').any(|part| part == *key))
        })
    }
}

/// The names of the members on the way from a block's contents to a field, if it is in there.
fn names_to<'m>(contents: Field<'m>, target: Field<'_>) -> Option<Vec<&'m str>> {
    if contents.module.address() != target.module.address() {
        return None;
    }
    let offset = target.offset()?;
    let mut names = Vec::new();
    let mut field = contents;
    while field != target {
        if field.is_struct() {
            field = field.fields_in(offset..offset.checked_add(1)?).next()?;
            names.extend(field.name());
        } else {
            let bytes = offset.checked_sub(field.offset()?)?;
            field = field.element(bytes.checked_div(field.array_stride()?.into())?)?;
        }
    }
    Some(names)
}

//! How long the list of a program's parameters is, without making it.

use super::elements::{Choices, listed_elements};
use super::heads::listed_roots;
use crate::error::Result;
use crate::limits::too_much_work;
use crate::module::Module;
use crate::program::Program;
use crate::reflect::compilers::slang;
use crate::types::{Shape, TypeIndex};

/// The fields that any program may list, beyond a few for each top-level member of a block.
const FIELDS: u64 = 1 << 17;

/// The bytes that their paths may have on average.
const PATH_BYTES: u64 = 1024;

/// What the listing visits in a type.
#[derive(Clone, Copy, Default)]
struct Size {
    fields: u64,
    /// The bytes of their paths from there.
    text: u64,
    /// Whether it is a struct, or an array of them.
    has_structs: bool,
}

impl Size {
    /// Adds `copies` of a part, whose paths all start with `prefix` more bytes.
    fn add(&mut self, part: Self, prefix: usize, copies: u64) {
        let text = part.text.saturating_add(part.fields.saturating_mul(prefix as u64));
        self.has_structs |= part.has_structs;
        self.fields = self.fields.saturating_add(part.fields.saturating_mul(copies));
        self.text = self.text.saturating_add(text.saturating_mul(copies));
    }
}

/// Refuses a program whose structs multiply: thirty types can make a billion fields.
pub(super) fn check(program: &Program) -> Result<()> {
    let mut sizes_by_module = vec![Vec::new(); program.0.modules.len()];
    let mut total = Size::default();
    for root in listed_roots(program) {
        let declaration = program.roots()[root].declaration;
        let variable = program.variable(declaration);
        let ty = variable.ty().without_arrays();
        if !ty.is_struct() {
            continue;
        }
        let sizes = &mut sizes_by_module[program.declaration(declaration).module as usize];
        if sizes.is_empty() {
            *sizes = type_sizes(variable.module);
        }
        let head = variable.name().or_else(|| ty.name()).map_or(0, str::len);
        let buffers = Choices::of(program, declaration, usize::MAX).total();
        total.add(sizes[ty.index.0 as usize], head, buffers);
    }
    let most_fields = FIELDS + 4 * program.weight() as u64;
    if total.fields > most_fields || total.text > most_fields * PATH_BYTES {
        return Err(too_much_work("listing the parameters"));
    }
    Ok(())
}

/// One for each type. The parts of a type come before it, so one pass will do.
fn type_sizes(module: &Module<'_>) -> Vec<Size> {
    /// An index or a position, with its brackets or its dot.
    const NUMBER: usize = 4;
    let types = module.type_table();
    let mut sizes: Vec<Size> = Vec::with_capacity(types.rows.len());
    for (row, index) in types.rows.iter().zip(0..) {
        let size_of = |part: TypeIndex| sizes.get(part.0 as usize).copied().unwrap_or_default();
        let mut size = Size { fields: 1, text: 0, has_structs: false };
        match row.shape {
            Shape::Struct(members) => match slang::wrapped(module.type_at(TypeIndex(index))) {
                // The struct in which Slang stores a value is no field of its own.
                Some((data, _)) => size = size_of(data.row().ty),
                None => {
                    size.has_structs = true;
                    for member in members.range() {
                        let name = module.member_name_room(member);
                        size.add(size_of(types.members[member].ty), name + NUMBER, 1);
                    }
                }
            },
            // An array of numbers is one field.
            Shape::Array { element, length, .. } if size_of(element).has_structs => {
                size.add(size_of(element), NUMBER, listed_elements(length));
            }
            _ => {}
        }
        sizes.push(size);
    }
    sizes
}

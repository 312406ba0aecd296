//! Moves whole structs and arrays between a buffer and any data that serde knows.

mod read;
mod write;

use std::cell::Cell;
use std::fmt;

pub(crate) use self::read::read;
pub(crate) use self::write::write;
use super::Field;
use super::lattice::Refusal;
use super::merged::{DeclaredField, Merged};
use super::path::{self, Segment};
use crate::error::{Detail, Error, ErrorKind, Result, excerpt, quoted};
use crate::limits::{DATA_DEPTH, exceeded};
use crate::module::names::BindingNames;
use crate::reflect::compilers::{has_global_members, slang};
use crate::reflect::{FieldKind, Variable};

impl Field<'_> {
    /// Writes a whole struct, array or value from any data that serde knows, as
    /// [`Parameter::write_serde`](crate::program::Parameter::write_serde) does.
    ///
    /// # Errors
    ///
    /// For an unknown key, a value that does not fit, or a short buffer. Nothing is written then.
    pub fn write_serde(
        self,
        buffer: &mut [u8],
        value: &(impl serde::Serialize + ?Sized),
    ) -> Result<()> {
        let module = self.module;
        let block_of = |DeclaredField { field, .. }: DeclaredField<'_>| {
            module.variables().find(|&variable| names_on_way(variable, field).is_some())
        };
        let surroundings = Surroundings {
            declarations: &|_| Merged::new(0, self),
            alignment_of: &|_| 1,
            names: module.binding_names(),
            block_of: &block_of,
        };
        let name = self.name().unwrap_or_default();
        write(DeclaredField { owner: 0, field: self }, name, surroundings, buffer, value)
    }

    /// Reads a whole struct, array or value as any data that serde knows, as
    /// [`Parameter::read_serde`](crate::program::Parameter::read_serde) does.
    ///
    /// # Errors
    ///
    /// If the buffer is too short, or `T` does not take what is there.
    pub fn read_serde<T: serde::de::DeserializeOwned>(self, buffer: &[u8]) -> Result<T> {
        read(Merged::new(0, self), self.name().unwrap_or_default(), buffer)
    }
}

/// Our own error, or the complaint of the caller's type, which does not know its path.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(transparent)]
    Ours(#[from] Error),
    #[error("{0}")]
    Theirs(String),
}

impl serde::ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Theirs(message.to_string())
    }
}

impl serde::de::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Theirs(message.to_string())
    }
}

/// The path to the value at hand. A failure leaves it as it is, so that it says where that was.
struct PathSoFar {
    path: String,
    /// The path's length before each step that was taken.
    lengths: Vec<usize>,
}

impl PathSoFar {
    fn new(start: &str) -> Self {
        Self { path: start.to_owned(), lengths: Vec::new() }
    }

    /// serde goes through data by recursion, so the depth must be limited.
    fn enter(&mut self, segment: Segment<'_>) -> Result<(), Fault> {
        self.lengths.push(self.path.len());
        segment.print(&mut self.path);
        if self.lengths.len() > DATA_DEPTH {
            let what = format!("the nesting at {}", quoted(&self.path));
            return Err(exceeded(&what, DATA_DEPTH).into());
        }
        Ok(())
    }

    fn leave(&mut self) {
        self.path.truncate(self.lengths.pop().unwrap_or(0));
    }

    /// The bytes of a scalar, which the buffer must have.
    fn bytes_of(&self, field: Field<'_>, buffer: &[u8]) -> Result<std::ops::Range<usize>, Fault> {
        let bytes = field.bytes().map_err(|error| self.place(error.kind(), &error.to_string()))?;
        if bytes.end > buffer.len() {
            let refusal = Refusal::Short { needed: bytes.end, given: buffer.len() };
            return Err(refusal.explain(field, self.name()).into());
        }
        Ok(bytes)
    }

    /// The field takes one thing, and another is given.
    fn wrong_value(&self, field: Field<'_>, expected: String, given: &str) -> Fault {
        let field = field.describe_as(self.name());
        let detail = Detail::WrongValue { field, expected, given: excerpt(given) };
        Error::detailed(ErrorKind::InvalidArgument, detail).into()
    }

    /// The matrix takes the other form of list. `cause` is the rest of a sentence about it.
    fn wrong_form(&self, matrix: Field<'_>, cause: &'static str) -> Fault {
        Refusal::Form(cause).explain(matrix, self.name()).into()
    }

    fn explain(&self, fault: Fault) -> Error {
        match fault {
            Fault::Ours(error) => error,
            Fault::Theirs(message) => self.place(ErrorKind::InvalidArgument, &excerpt(&message)),
        }
    }

    fn place(&self, kind: ErrorKind, message: &str) -> Error {
        match self.name() {
            Some(path) => Error::new(kind, format!("at {}, {message}", quoted(path))),
            None => Error::new(kind, message),
        }
    }

    pub(super) fn name(&self) -> Option<&str> {
        if self.path.is_empty() { None } else { Some(&self.path) }
    }
}

#[derive(Clone)]
struct Cursor<'m> {
    value: Merged<'m>,
    /// Whether debug information says that its numbers are booleans.
    is_bool: bool,
    /// Whether the caller named it. Then a key may also be one of a struct that is all it holds.
    is_start: bool,
}

fn is_bool(field: Field<'_>) -> bool {
    field.member().is_some_and(|member| member.is_bool())
}

impl<'m> Cursor<'m> {
    fn start(value: Merged<'m>) -> Self {
        Self { is_bool: is_bool(value.field()), value, is_start: true }
    }

    fn field(&self) -> Field<'m> {
        self.value.field()
    }

    fn element(&self, index: u64) -> Option<Self> {
        let element =
            |it: &DeclaredField<'m>| Some(DeclaredField { field: it.field.element(index)?, ..*it });
        let others = self.value.others.iter().filter_map(element).collect();
        let value = Merged { largest: element(&self.value.largest)?, others };
        Some(Self { value, is_bool: self.is_bool, is_start: false })
    }

    /// `None` if no declaration has the member.
    fn member(&self, key: &str) -> Result<Option<Self>> {
        let segments = [Segment::of_word(key)];
        let follow = if self.is_start { path::in_contents } else { path::follow };
        let has_bools = Cell::new(false);
        let found = self.value.map(|whole| {
            follow(whole.field, &segments)
                .inspect(|&it| has_bools.set(has_bools.get() || is_bool(it)))
        });
        match found {
            Ok(value) => Ok(Some(Self { value, is_bool: has_bools.get(), is_start: false })),
            Err(unresolved) if unresolved.is_absent() => Ok(None),
            Err(unresolved) => Err(unresolved.explain().headed(&format!("for {}", quoted(key)))),
        }
    }

    /// Where a list is wanted, a struct of one array stands for that array, as it does in a path.
    fn as_list(&self) -> Option<Self> {
        if self.field().axis().is_some() {
            return Some(self.clone());
        }
        let array = self.field().innermost_struct().only_field()?;
        let owner = self.value.largest.owner;
        (array.is_array() && self.is_start).then(|| Self::start(Merged::new(owner, array)))
    }

    /// For a matrix, the length of its flat list.
    fn flat_length(&self) -> Option<u64> {
        let FieldKind::Matrix { vectors, length, .. } = self.field().kind() else { return None };
        Some(u64::from(vectors) * u64::from(length))
    }

    /// A number of a matrix's flat list. The error is the rest of a sentence about the matrix.
    fn flat_element(&self, index: u64) -> Result<Option<Self>, &'static str> {
        let FieldKind::Matrix { vectors, length, .. } = self.field().kind() else {
            return Ok(None);
        };
        let has_columns_first = self.field().has_columns_first()?;
        let rows = u64::from(if has_columns_first { length } else { vectors });
        // An invalid module may have a matrix without vectors.
        let Some(column) = index.checked_div(rows) else { return Ok(None) };
        let row = index % rows;
        let [outer, inner] = if has_columns_first { [column, row] } else { [row, column] };
        Ok(self.element(outer).and_then(|vector| vector.element(inner)))
    }
}

/// What a write knows beyond the field that it starts at.
#[derive(Clone, Copy)]
pub(crate) struct Surroundings<'r, 'm> {
    /// That field as all stages declare it, or as enough of them do for one of its keys.
    pub(crate) declarations: &'r dyn Fn(Option<&str>) -> Merged<'m>,
    /// What the code assumes an address to be a multiple of.
    pub(crate) alignment_of: &'r dyn Fn(DeclaredField<'m>) -> u32,
    /// A material names its textures beside its values.
    pub(crate) names: &'r BindingNames,
    /// The variable that a field is in.
    pub(crate) block_of: &'r dyn Fn(DeclaredField<'m>) -> Option<Variable<'m>>,
}

/// What a key names, if that is no member.
#[derive(Clone)]
enum Resource {
    Buffer,
    /// Any other descriptor.
    Texture,
    /// A struct of nothing but resources, with its name.
    Struct(String),
}

impl<'m> Surroundings<'_, 'm> {
    /// What the source has under a key of a struct.
    ///
    /// GLSL cannot have a texture in a block, so at the top of a block any other resource counts too.
    fn under(self, whole: &Cursor<'m>, key: &str) -> Option<Resource> {
        let variable = (self.block_of)(whole.value.largest)?;
        // Slang names a resource after the variable that it was moved out of, even one of its own.
        let mut parts = Vec::from_iter(variable.name().filter(|_| !has_global_members(variable)));
        parts.extend(names_on_way(variable, whole.field())?);
        parts.push(key);
        let mut found = self.named(&parts.join("."));
        if found.is_none() {
            parts.retain(|part| !slang::may_be_base(variable.module, part));
            found = self.named(&parts.join("."));
        }
        let is_top = variable.block()?.contents().sole_structs().any(|it| it == whole.field());
        found.or_else(|| self.named(key).filter(|_| is_top))
    }

    fn named(self, name: &str) -> Option<Resource> {
        let BindingNames { table, variables } = self.names;
        if let Some(entry) = table.get(name).first() {
            let is_buffer = variables[entry.target].is_block;
            return Some(if is_buffer { Resource::Buffer } else { Resource::Texture });
        }
        // DXC puts `type.` before the name of a block's type, which is no struct.
        let mut members = table.below(name);
        let has_members = members.any(|it| !(it.is_fallback && variables[it.target].is_block));
        has_members.then(|| Resource::Struct(name.to_owned()))
    }
}

/// The names of the members that lead from a variable to a field; `None` if the field is not in it.
fn names_on_way<'m>(variable: Variable<'m>, field: Field<'m>) -> Option<Vec<&'m str>> {
    let offset = field.offset().filter(|_| !field.at.is_behind_pointer)?;
    let mut names = Vec::new();
    let mut holder = variable.block()?.contents();
    while holder.type_key() != field.type_key() || holder.offset() != Some(offset) {
        holder = if holder.is_array() {
            let within = offset.checked_sub(holder.offset()?)?;
            holder.element(within.checked_div(holder.array_stride()?.into())?)?
        } else {
            let earlier = holder.source_fields().filter(|it| it.offset() <= Some(offset));
            earlier.max_by_key(|it| it.offset())?
        };
        names.extend(holder.name());
    }
    Some(names)
}

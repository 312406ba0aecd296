//! Writes serde's data into a buffer.
//!
//! The data is followed field by field, and each number is only noted with its place. The notes are
//! applied once all of the data was taken, so a failure writes nothing.

use std::ops::Range;

use serde::ser::{self, Serialize};

use super::{Cursor, Fault, PathSoFar, Resource, Surroundings};
use crate::error::{Detail, Error, ErrorKind, Result, listed, nearest, quoted};
use crate::reflect::{DeclaredField, MatrixForms, Merged, Refusal, Segment, check_address};
use crate::types::{Scalar, ScalarType};

pub(crate) fn write<'m>(
    DeclaredField { owner, field }: DeclaredField<'m>,
    path: &str,
    surroundings: Surroundings<'_, 'm>,
    buffer: &mut [u8],
    value: &(impl Serialize + ?Sized),
) -> Result<()> {
    let mut job = Writing { buffer, surroundings, trail: PathSoFar::new(path), notes: Vec::new() };
    // A struct's declarations are asked for key by key.
    let whole = if field.is_struct() {
        Merged::new(owner, field)
    } else {
        (surroundings.declarations)(None)
    };
    let target = Target::Value(Cursor::start(whole));
    if let Err(fault) = value.serialize(Writer { job: &mut job, target }) {
        return Err(job.trail.explain(fault));
    }
    for (bytes, bits) in job.notes {
        let size = bytes.len();
        buffer[bytes].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
    Ok(())
}

/// `None` if the number does not fit the type.
fn converted(number: Scalar, ty: ScalarType) -> Option<Scalar> {
    match (number.as_bool(), number.as_integer()) {
        (Some(value), _) => {
            Scalar::from_integer(ty, value.into()).filter(|_| matches!(ty.bits(), 8 | 32))
        }
        (_, Some(value)) if ty.is_integer() => Scalar::from_integer(ty, value),
        (_, Some(value)) => Scalar::fitted(ty, value as f64),
        _ => Scalar::fitted(ty, number.as_float()?),
    }
}

struct Writing<'j, 'm> {
    buffer: &'j [u8],
    surroundings: Surroundings<'j, 'm>,
    trail: PathSoFar,
    /// The bytes of each number, which the buffer has and which are at most eight, and its bits.
    notes: Vec<(Range<usize>, u64)>,
}

impl<'m> Writing<'_, 'm> {
    fn note(&mut self, cursor: &Cursor<'m>, number: Scalar) -> Result<(), Fault> {
        let Some(scalar) = cursor.field().scalar_type().and_then(|ty| converted(number, ty)) else {
            return Err(self.mismatch(cursor, &number.to_string()));
        };
        let bytes = self.trail.bytes_of(cursor.field(), self.buffer)?;
        // Many bit patterns are `true`, or not a number. Writing what was read must keep the one that is there.
        let old = Scalar::from_le_bytes(scalar.ty(), &self.buffer[bytes.clone()]);
        let is_nan = |it: Scalar| it.as_float().is_some_and(f64::is_nan);
        let is_same = match number.as_bool() {
            Some(value) => cursor.is_bool && value == (old.to_bits() != 0),
            None => is_nan(number) && is_nan(old),
        };
        if cursor.field().pointee().is_some() && ![0, old.to_bits()].contains(&scalar.to_bits()) {
            let alignment = (self.surroundings.alignment_of)(cursor.value.largest);
            let refuse = |refusal: Refusal| refusal.explain(cursor.field(), self.trail.name());
            check_address(scalar.to_bits(), alignment).map_err(refuse)?;
        }
        if !is_same {
            self.notes.push((bytes, scalar.to_bits()));
        }
        Ok(())
    }

    fn mismatch(&self, cursor: &Cursor<'m>, given: &str) -> Fault {
        let expected = match cursor.field().scalar_type() {
            Some(scalar) => scalar.to_string(),
            None if cursor.field().is_struct() => "{…}".to_owned(),
            None => "[…]".to_owned(),
        };
        self.trail.wrong_value(cursor.field(), expected, given)
    }

    fn invalid(&self, reason: &str) -> Fault {
        self.trail.place(ErrorKind::InvalidArgument, reason).into()
    }

    fn too_long(&self, most: u64) -> Fault {
        self.invalid(&format!("the list is too long: it may have at most {most} elements"))
    }

    /// What is under a key, which the trail has entered.
    fn member(&self, whole: &Cursor<'m>, key: &str) -> Result<Target<'m>, Fault> {
        let declared = |key| {
            if whole.is_start {
                Cursor::start((self.surroundings.declarations)(key))
            } else {
                whole.clone()
            }
        };
        let found = declared(Some(key)).member(key);
        let found = found.map_err(|error| self.trail.place(error.kind(), &error.to_string()))?;
        if let Some(member) = found {
            return Ok(Target::Value(member));
        }
        if let Some(resource) = self.surroundings.under(whole, key) {
            return self.resource(resource);
        }
        let known = declared(None).value.keys();
        let path = self.trail.path.clone();
        let holder = &path[..path.len().saturating_sub(key.len())];
        let nearest = Vec::from_iter(nearest(key, &known).iter().map(|it| format!("{holder}{it}")));
        let members = || format!("the members are {}", listed(known.iter().map(|it| quoted(it))));
        let reason = nearest.is_empty().then(members);
        Err(Error::detailed(ErrorKind::NotFound, Detail::UnknownPath { path, reason, nearest })
            .into())
    }

    fn resource(&self, resource: Resource) -> Result<Target<'m>, Fault> {
        if let Resource::Buffer = resource {
            return Err(self.invalid(
                "the key names a buffer, which has bytes of its own: take the key out, and write its values through that buffer's parameter",
            ));
        }
        Ok(Target::Resource(resource))
    }
}

#[derive(Clone)]
enum Target<'m> {
    Value(Cursor<'m>),
    /// An element of a matrix's list, which may be one of its vectors or one of its numbers.
    InMatrix(Cursor<'m>, u64),
    /// It has no bytes here. A file name or an object is skipped, but a number would be lost.
    Resource(Resource),
    /// The key of a map.
    Key,
}

/// What a [`Writer`] was given.
#[derive(PartialEq)]
enum Taken {
    Nothing,
    Number,
    /// A list, a struct, or what stands for a resource.
    Composite,
    Key(String),
}

struct Writer<'w, 'j, 'm> {
    job: &'w mut Writing<'j, 'm>,
    target: Target<'m>,
}

impl<'w, 'j, 'm> Writer<'w, 'j, 'm> {
    fn number(self, number: Scalar) -> Result<Taken, Fault> {
        match self.target {
            Target::Value(cursor) => self.job.note(&cursor, number)?,
            Target::InMatrix(matrix, index) => {
                let wrong_form = |cause| self.job.trail.wrong_form(matrix.field(), cause);
                let element = matrix.flat_element(index).map_err(wrong_form)?;
                self.job.note(&element.ok_or_else(|| self.job.too_long(index))?, number)?;
            }
            Target::Resource(_) => {
                return Err(self.job.invalid(&format!(
                    "the key names a resource, so the value {number} would reach no bytes: give it a member's name, or take it out"
                )));
            }
            Target::Key => return Ok(Taken::Key(number.to_string())),
        }
        Ok(Taken::Number)
    }

    fn text(self, text: &str) -> Result<Taken, Fault> {
        match self.target {
            Target::Key => Ok(Taken::Key(text.to_owned())),
            _ => self.skip(&format!("\"{text}\"")).map(|_| Taken::Composite),
        }
    }

    /// For what only a resource takes.
    fn skip(self, given: &str) -> Result<MapWriter<'w, 'j, 'm>, Fault> {
        if !matches!(self.target, Target::Resource(_)) {
            return Err(self.refuse(given));
        }
        let whole = Target::Resource(Resource::Texture);
        Ok(MapWriter { job: self.job, whole, key: String::new() })
    }

    fn refuse(&self, given: &str) -> Fault {
        match &self.target {
            Target::Value(cursor) | Target::InMatrix(cursor, _) => self.job.mismatch(cursor, given),
            _ => Fault::Theirs("a key must be text or a number".to_owned()),
        }
    }

    fn list(self) -> Result<ListWriter<'w, 'j, 'm>, Fault> {
        let whole = match &self.target {
            Target::Value(cursor) => cursor.as_list().map(Target::Value),
            Target::InMatrix(matrix, _) if matrix.field().is_only_flat() => {
                return Err(self.job.trail.wrong_form(matrix.field(), MatrixForms::ONLY_FLAT));
            }
            Target::InMatrix(matrix, index) => Some(Target::Value(
                matrix.element(*index).ok_or_else(|| self.job.too_long(*index))?,
            )),
            Target::Resource(_) => Some(self.target.clone()),
            Target::Key => None,
        };
        match whole {
            Some(whole) => Ok(ListWriter { job: self.job, whole, count: 0, form: Taken::Nothing }),
            None => Err(self.refuse("[…]")),
        }
    }

    fn members(self) -> Result<MapWriter<'w, 'j, 'm>, Fault> {
        let has_members = match &self.target {
            Target::Value(cursor) => cursor.field().is_struct(),
            other => matches!(other, Target::Resource(Resource::Struct(_))),
        };
        if !has_members {
            return self.skip("{…}");
        }
        Ok(MapWriter { job: self.job, whole: self.target, key: String::new() })
    }
}

struct ListWriter<'w, 'j, 'm> {
    job: &'w mut Writing<'j, 'm>,
    whole: Target<'m>,
    /// The elements so far.
    count: u64,
    /// Whether those were numbers or lists, which shows whether a matrix's list is flat.
    form: Taken,
}

impl ListWriter<'_, '_, '_> {
    fn push(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Fault> {
        let index = self.count;
        self.count += 1;
        let target = match &self.whole {
            Target::Value(matrix) if matrix.flat_length().is_some() => {
                Target::InMatrix(matrix.clone(), index)
            }
            Target::Value(whole) => {
                Target::Value(whole.element(index).ok_or_else(|| self.job.too_long(index))?)
            }
            resources => resources.clone(),
        };
        let is_in_matrix = matches!(target, Target::InMatrix(..));
        self.job.trail.enter(Segment::Index(index))?;
        let taken = value.serialize(Writer { job: self.job, target })?;
        if is_in_matrix && taken != Taken::Nothing {
            if self.form != Taken::Nothing && self.form != taken {
                let reason = "a matrix takes a list of numbers or a list of lists";
                return Err(self.job.invalid(reason));
            }
            self.form = taken;
        }
        self.job.trail.leave();
        Ok(())
    }

    /// A vector or a matrix is one value, so its list must be whole. An array's may be short.
    fn finish(self) -> Result<Taken, Fault> {
        let Target::Value(whole) = &self.whole else { return Ok(Taken::Composite) };
        let field = whole.field();
        let length = field.axis().and_then(|axis| axis.length.fixed());
        let is_flat = self.form == Taken::Number
            || (self.form == Taken::Nothing && whole.flat_length() == Some(self.count));
        let wanted = if is_flat { whole.flat_length() } else { length };
        match wanted {
            Some(wanted) if wanted != self.count && !field.is_array() => {
                let what =
                    if is_flat || whole.flat_length().is_none() { "numbers" } else { "lists" };
                let expected = format!("{wanted} {what}, with null for one that stays as it is");
                Err(self.job.trail.wrong_value(field, expected, &self.count.to_string()))
            }
            _ => Ok(Taken::Composite),
        }
    }
}

struct MapWriter<'w, 'j, 'm> {
    job: &'w mut Writing<'j, 'm>,
    whole: Target<'m>,
    /// That of the value which comes next in a map.
    key: String,
}

impl MapWriter<'_, '_, '_> {
    fn insert(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> Result<(), Fault> {
        self.job.trail.enter(Segment::Name(key))?;
        let target = match &self.whole {
            Target::Value(whole) => Some(self.job.member(whole, key)?),
            // Slang drops the resources that no code uses, so an unknown key may be one of those.
            Target::Resource(Resource::Struct(name)) => {
                let member = self.job.surroundings.named(&format!("{name}.{key}"));
                Some(self.job.resource(member.unwrap_or(Resource::Texture))?)
            }
            _ => None,
        };
        if let Some(target) = target {
            value.serialize(Writer { job: self.job, target })?;
        }
        self.job.trail.leave();
        Ok(())
    }
}

macro_rules! numbers {
    ($($method:ident: $rust:ty),+) => {$(
        fn $method(self, value: $rust) -> Result<Taken, Fault> {
            self.number(value.into())
        }
    )+};
}

impl<'w, 'j, 'm> ser::Serializer for Writer<'w, 'j, 'm> {
    type Ok = Taken;
    type Error = Fault;
    type SerializeSeq = ListWriter<'w, 'j, 'm>;
    type SerializeTuple = ListWriter<'w, 'j, 'm>;
    type SerializeTupleStruct = ListWriter<'w, 'j, 'm>;
    type SerializeTupleVariant = MapWriter<'w, 'j, 'm>;
    type SerializeMap = MapWriter<'w, 'j, 'm>;
    type SerializeStruct = MapWriter<'w, 'j, 'm>;
    type SerializeStructVariant = MapWriter<'w, 'j, 'm>;

    numbers!(
        serialize_bool: bool, serialize_f32: f32, serialize_f64: f64,
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32,
        serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32,
        serialize_u64: u64
    );

    fn serialize_i128(self, value: i128) -> Result<Taken, Fault> {
        match i64::try_from(value) {
            Ok(value) => self.serialize_i64(value),
            Err(_) => self.serialize_u128(value.try_into().map_err(<Fault as ser::Error>::custom)?),
        }
    }

    fn serialize_u128(self, value: u128) -> Result<Taken, Fault> {
        self.number(u64::try_from(value).map_or((value as f64).into(), Scalar::from))
    }

    fn serialize_char(self, value: char) -> Result<Taken, Fault> {
        self.text(&value.to_string())
    }

    fn serialize_str(self, value: &str) -> Result<Taken, Fault> {
        self.text(value)
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<Taken, Fault> {
        self.collect_seq(value)
    }

    /// An absent value keeps its bytes. JSON also writes `null` for a float that is not finite.
    fn serialize_none(self) -> Result<Taken, Fault> {
        Ok(Taken::Nothing)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Taken, Fault> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<Taken, Fault> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Taken, Fault> {
        self.serialize_none()
    }

    fn serialize_unit_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
    ) -> Result<Taken, Fault> {
        self.text(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<Taken, Fault> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: &T,
    ) -> Result<Taken, Fault> {
        self.skip(name).map(|_| Taken::Composite)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self::SerializeSeq, Fault> {
        self.list()
    }

    fn serialize_tuple(self, _: usize) -> Result<Self::SerializeTuple, Fault> {
        self.list()
    }

    fn serialize_tuple_struct(
        self,
        _: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTupleStruct, Fault> {
        self.list()
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, Fault> {
        self.skip(name)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self::SerializeMap, Fault> {
        self.members()
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self::SerializeStruct, Fault> {
        self.members()
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, Fault> {
        self.skip(name)
    }
}

macro_rules! lists {
    ($($kind:ident: $method:ident),+) => {$(
        impl ser::$kind for ListWriter<'_, '_, '_> {
            type Ok = Taken;
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
                self.push(value)
            }

            fn end(self) -> Result<Taken, Fault> {
                self.finish()
            }
        }
    )+};
}

lists!(SerializeSeq: serialize_element, SerializeTuple: serialize_element, SerializeTupleStruct: serialize_field);

impl ser::SerializeMap for MapWriter<'_, '_, '_> {
    type Ok = Taken;
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        let Taken::Key(key) = key.serialize(Writer { job: self.job, target: Target::Key })? else {
            return Err(Fault::Theirs("a key is absent".to_owned()));
        };
        self.key = key;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        let key = std::mem::take(&mut self.key);
        self.insert(&key, value)
    }

    fn end(self) -> Result<Taken, Fault> {
        Ok(Taken::Composite)
    }
}

macro_rules! structs {
    ($($kind:ident),+) => {$(
        impl ser::$kind for MapWriter<'_, '_, '_> {
            type Ok = Taken;
            type Error = Fault;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<(), Fault> {
                self.insert(key, value)
            }

            fn end(self) -> Result<Taken, Fault> {
                Ok(Taken::Composite)
            }
        }
    )+};
}

structs!(SerializeStruct, SerializeStructVariant);

/// Only a resource takes such a variant, and skips it.
impl ser::SerializeTupleVariant for MapWriter<'_, '_, '_> {
    type Ok = Taken;
    type Error = Fault;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, _: &T) -> Result<(), Fault> {
        Ok(())
    }

    fn end(self) -> Result<Taken, Fault> {
        Ok(Taken::Composite)
    }
}

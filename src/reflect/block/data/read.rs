//! Reads a buffer as serde's data: structs as maps, and arrays, matrices and vectors as lists.

use std::ops::Range;

use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

use super::{Cursor, Fault, PathSoFar};
use crate::error::{ErrorKind, Result};
use crate::limits::{Budget, too_much_work};
use crate::reflect::{MatrixForms, Merged, Segment};
use crate::types::{Scalar, ScalarType};

pub(crate) fn read<'m, T: DeserializeOwned>(
    value: Merged<'m>,
    path: &str,
    buffer: &[u8],
) -> Result<T> {
    // Members may lie on top of each other, so a small buffer could give any amount of data.
    let budget = Budget::for_analysis(buffer.len());
    let mut job = Reading { buffer, budget, trail: PathSoFar::new(path) };
    let read = T::deserialize(Reader { job: &mut job, cursor: Cursor::start(value) });
    read.map_err(|fault| job.trail.explain(fault))
}

struct Reading<'b> {
    buffer: &'b [u8],
    budget: Budget,
    trail: PathSoFar,
}

impl Reading<'_> {
    /// Reads one part of a struct or list.
    fn part<'de, S: DeserializeSeed<'de>>(
        &mut self,
        segment: Segment<'_>,
        cursor: Cursor<'_>,
        seed: S,
    ) -> Result<S::Value, Fault> {
        let key_length = if let Segment::Name(key) = segment { key.len() } else { 0 };
        self.budget.spend(1 + key_length / 32).map_err(|_| too_much_work("reading the values"))?;
        self.trail.enter(segment)?;
        let value = seed.deserialize(Reader { job: self, cursor })?;
        self.trail.leave();
        Ok(value)
    }
}

struct Reader<'r, 'b, 'm> {
    job: &'r mut Reading<'b>,
    cursor: Cursor<'m>,
}

impl Reader<'_, '_, '_> {
    /// `None` if the field is not one number.
    fn number(&self) -> Result<Option<Scalar>, Fault> {
        let Some(scalar) = self.cursor.field().scalar_type() else { return Ok(None) };
        let bytes = self.job.trail.bytes_of(self.cursor.field(), self.job.buffer)?;
        Ok(Some(Scalar::from_le_bytes(scalar, &self.job.buffer[bytes])))
    }

    /// The members in the source's order, and then those of the `wanted` ones that it has otherwise:
    /// inherited, or in a struct that is all it holds.
    fn members<'de, V: Visitor<'de>>(self, wanted: &[&str], visitor: V) -> Result<V::Value, Fault> {
        let mut keys = self.cursor.value.keys();
        for &key in wanted {
            if !keys.iter().any(|own| own == key) && matches!(self.cursor.member(key), Ok(Some(_)))
            {
                keys.push(key.to_owned());
            }
        }
        let Self { job, cursor } = self;
        visitor.visit_map(MapReader { job, cursor, keys: keys.into_iter(), key: None })
    }

    /// `wanted` is the length that the caller's type has, if that is fixed.
    fn list<'de, V: Visitor<'de>>(
        self,
        wanted: Option<u64>,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let Some(cursor) = self.cursor.as_list() else {
            return de::Deserializer::deserialize_any(self, visitor);
        };
        let trail = &self.job.trail;
        let Some(held) = cursor.field().elements_held(self.job.buffer.len()) else {
            let error = trail.place(ErrorKind::Indeterminate, "the array has no known length");
            return Err(error.into());
        };
        let flat_length = cursor.flat_length();
        let is_only_flat = cursor.field().is_only_flat();
        let count = wanted.or(flat_length.filter(|_| is_only_flat)).unwrap_or(held);
        let is_flat = Some(count) == flat_length;
        if is_only_flat && !is_flat {
            return Err(trail.wrong_form(cursor.field(), MatrixForms::ONLY_FLAT));
        }
        if count != held && !is_flat {
            let expected = format!("{held} elements");
            return Err(trail.wrong_value(cursor.field(), expected, &count.to_string()));
        }
        visitor.visit_seq(ListReader { job: self.job, cursor, left: 0..count, is_flat })
    }
}

/// A caller who wants an integer gets one, also where the shader has a `bool`.
macro_rules! integers {
    ($($method:ident),+) => {$(
        fn $method<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Fault> {
            self.cursor.is_bool = false;
            self.deserialize_any(visitor)
        }
    )+};
}

impl<'de> de::Deserializer<'de> for Reader<'_, '_, '_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let field = self.cursor.field();
        if field.is_struct() {
            return self.members(&[], visitor);
        }
        if field.axis().is_some() {
            return self.list(None, visitor);
        }
        let number = self.number()?;
        let is_double = number.is_some_and(|it| it.ty() == ScalarType::F64);
        match (number.and_then(Scalar::as_integer), number.and_then(Scalar::as_float)) {
            (Some(value), _) if self.cursor.is_bool => visitor.visit_bool(value != 0),
            (Some(value), _) if value < 0 => visitor.visit_i64(value as i64),
            (Some(value), _) => visitor.visit_u64(value as u64),
            (_, Some(value)) if is_double => visitor.visit_f64(value),
            (_, Some(value)) => visitor.visit_f32(value as f32),
            _ => Err(Fault::Theirs(format!("a `{}` cannot be read", field.type_name()))),
        }
    }

    /// Without debug information a `bool` is an integer, of which 0 and 1 are taken.
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.number()?.and_then(Scalar::as_integer) {
            Some(value @ (0 | 1)) => visitor.visit_bool(value == 1),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.list(None, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.list(Some(length as u64), visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.list(Some(length as u64), visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if self.cursor.field().is_struct() {
            self.members(fields, visitor)
        } else {
            self.deserialize_any(visitor)
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    integers!(
        deserialize_i8,
        deserialize_i16,
        deserialize_i32,
        deserialize_i64,
        deserialize_u8,
        deserialize_u16,
        deserialize_u32,
        deserialize_u64
    );

    serde::forward_to_deserialize_any! {
        i128 u128 f32 f64 char str string bytes byte_buf unit unit_struct map enum identifier
    }
}

struct ListReader<'r, 'b, 'm> {
    job: &'r mut Reading<'b>,
    cursor: Cursor<'m>,
    left: Range<u64>,
    /// Whether it gives all the numbers of a matrix in a row.
    is_flat: bool,
}

impl<'de> de::SeqAccess<'de> for ListReader<'_, '_, '_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some(index) = self.left.next() else { return Ok(None) };
        let element = if self.is_flat {
            let wrong_form = |cause| self.job.trail.wrong_form(self.cursor.field(), cause);
            self.cursor.flat_element(index).map_err(wrong_form)?
        } else {
            self.cursor.element(index)
        };
        let Some(element) = element else { return Ok(None) };
        self.job.part(Segment::Index(index), element, seed).map(Some)
    }
}

struct MapReader<'r, 'b, 'm> {
    job: &'r mut Reading<'b>,
    cursor: Cursor<'m>,
    keys: std::vec::IntoIter<String>,
    /// The one that was given last.
    key: Option<String>,
}

impl<'de> de::MapAccess<'de> for MapReader<'_, '_, '_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.key = self.keys.next();
        let Some(key) = &self.key else { return Ok(None) };
        seed.deserialize(key.as_str().into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let key = self.key.take().unwrap_or_default();
        let Some(member) = self.cursor.member(&key)? else {
            return Err(Fault::Theirs("a value was asked for without its key".to_owned()));
        };
        self.job.part(Segment::Name(&key), member, seed)
    }
}

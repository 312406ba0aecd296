//! The many methods by which serde hands over data, each passed on to a [`Writer`].

use serde::ser::{self, Serialize};

use super::Fault;
use super::cursor::Number;
use super::write::{List, Members, Taken, Writer};

macro_rules! numbers {
    ($($method:ident: $rust:ty => $kind:ident),+) => {$(
        fn $method(self, value: $rust) -> Result<Taken, Fault> {
            self.number(Number::$kind(value.into()))
        }
    )+};
}

impl<'w, 'j, 'm> ser::Serializer for Writer<'w, 'j, 'm> {
    type Ok = Taken;
    type Error = Fault;
    type SerializeSeq = List<'w, 'j, 'm>;
    type SerializeTuple = List<'w, 'j, 'm>;
    type SerializeTupleStruct = List<'w, 'j, 'm>;
    type SerializeTupleVariant = Members<'w, 'j, 'm>;
    type SerializeMap = Members<'w, 'j, 'm>;
    type SerializeStruct = Members<'w, 'j, 'm>;
    type SerializeStructVariant = Members<'w, 'j, 'm>;

    numbers!(
        serialize_bool: bool => Bool, serialize_f32: f32 => Single, serialize_f64: f64 => Double,
        serialize_i8: i8 => Integer, serialize_i16: i16 => Integer, serialize_i32: i32 => Integer,
        serialize_i64: i64 => Integer, serialize_i128: i128 => Integer,
        serialize_u8: u8 => Integer, serialize_u16: u16 => Integer, serialize_u32: u32 => Integer,
        serialize_u64: u64 => Integer
    );

    fn serialize_u128(self, value: u128) -> Result<Taken, Fault> {
        self.number(value.try_into().map_or(Number::Double(value as f64), Number::Integer))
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
        impl ser::$kind for List<'_, '_, '_> {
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

impl ser::SerializeMap for Members<'_, '_, '_> {
    type Ok = Taken;
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        self.take_key(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        self.take_value(value)
    }

    fn end(self) -> Result<Taken, Fault> {
        Ok(Taken::Composite)
    }
}

macro_rules! structs {
    ($($kind:ident),+) => {$(
        impl ser::$kind for Members<'_, '_, '_> {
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
impl ser::SerializeTupleVariant for Members<'_, '_, '_> {
    type Ok = Taken;
    type Error = Fault;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, _: &T) -> Result<(), Fault> {
        Ok(())
    }

    fn end(self) -> Result<Taken, Fault> {
        Ok(Taken::Composite)
    }
}

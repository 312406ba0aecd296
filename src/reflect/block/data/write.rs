//! Writes serde's data into a buffer.
//!
//! The data is followed field by field, and each number is only noted with its place. The notes are
//! applied once all of the data was taken, so a failure writes nothing.

use std::cell::LazyCell;
use std::ops::Range;

use serde::Serialize;

use super::Resources;
use super::fault::{Fault, Trail};
use super::number::{Number, bits_in, scalar_of};
use super::spot::Spot;
use crate::error::{Detail, Error, ErrorKind, Result, listed, quoted};
use crate::reflect::Field;
use crate::reflect::block::nearest::nearest;
use crate::reflect::block::path::Segment;
use crate::reflect::block::spelling::Spellings;

/// `others` are further declarations of the field. `resources` is called only for an unknown key.
pub(crate) fn write<'m>(
    (field, others): (Field<'m>, Vec<Field<'m>>),
    path: &str,
    resources: &dyn Fn() -> Resources<'m>,
    buffer: &mut [u8],
    value: &(impl Serialize + ?Sized),
) -> Result<()> {
    let resources = LazyCell::new(resources);
    let mut job = Job { buffer, resources: &resources, trail: Trail::new(path), notes: Vec::new() };
    let target = Target::Value(Spot::start(field, others));
    if let Err(fault) = value.serialize(Writer { job: &mut job, target }) {
        return Err(job.trail.explain(fault));
    }
    for (bytes, bits) in job.notes {
        let size = bytes.len();
        buffer[bytes].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
    Ok(())
}

struct Job<'j, 'm> {
    buffer: &'j [u8],
    resources: &'j LazyCell<Resources<'m>, &'j dyn Fn() -> Resources<'m>>,
    trail: Trail,
    /// The bytes of each number, which the buffer has and which are at most eight, and its bits.
    notes: Vec<(Range<usize>, u64)>,
}

impl<'m> Job<'_, 'm> {
    fn note(&mut self, spot: &Spot<'m>, number: Number) -> Result<(), Fault> {
        let scalar = scalar_of(spot.field);
        let Some((scalar, bits)) = scalar.and_then(|it| Some((it, number.to_bits(it)?))) else {
            return Err(self.mismatch(spot, &number.to_string()));
        };
        let bytes = self.trail.bytes_of(spot.field, self.buffer)?;
        // Many bit patterns are `true`, or not a number. Writing what was read must keep the one that is there.
        let old = bits_in(&self.buffer[bytes.clone()]);
        let is_same = match number {
            Number::Bool(value) => spot.is_bool && value == (old != 0),
            _ => number.is_nan() && Number::from_bits(scalar, old).is_some_and(Number::is_nan),
        };
        if !is_same {
            self.notes.push((bytes, bits));
        }
        Ok(())
    }

    fn mismatch(&self, spot: &Spot<'m>, given: &str) -> Fault {
        let expected = match scalar_of(spot.field) {
            Some(scalar) => scalar.to_string(),
            None if spot.field.is_struct() => "{…}".to_owned(),
            None => "[…]".to_owned(),
        };
        self.trail.wrong_value(spot.field, expected, given)
    }

    /// The member under a key, which the trail has entered; `None` if the key names a resource.
    fn member(&self, whole: &Spot<'m>, key: &str) -> Result<Option<Spot<'m>>, Fault> {
        let found = whole.member(key);
        let found = found.map_err(|error| self.trail.place(error.kind(), &error.to_string()))?;
        if found.is_some() || whole.declarations().any(|field| self.resources.has(field, key)) {
            return Ok(found);
        }
        let known = whole.keys(&mut Spellings::default());
        let path = self.trail.path.clone();
        let holder = &path[..path.len().saturating_sub(key.len())];
        let nearest = Vec::from_iter(nearest(key, &known).iter().map(|it| format!("{holder}{it}")));
        let members = || format!("the members are {}", listed(known.iter().map(|it| quoted(it))));
        let reason = nearest.is_empty().then(members);
        Err(Error::detailed(ErrorKind::NotFound, Detail::UnknownPath { path, reason, nearest })
            .into())
    }
}

enum Target<'m> {
    Value(Spot<'m>),
    /// The first element of a list for a square matrix, which shows whether the list is flat.
    FirstOfSquare(Spot<'m>),
    /// The key of a map.
    Key,
}

/// What a [`Writer`] has learned.
pub(super) enum Taken {
    Value,
    /// A number, in the place of a matrix's first vector.
    FlatStart,
    Key(String),
}

pub(super) struct Writer<'w, 'j, 'm> {
    job: &'w mut Job<'j, 'm>,
    target: Target<'m>,
}

impl<'w, 'j, 'm> Writer<'w, 'j, 'm> {
    pub(super) fn number(self, number: Number) -> Result<Taken, Fault> {
        match self.target {
            Target::Value(spot) => self.job.note(&spot, number).map(|()| Taken::Value),
            Target::FirstOfSquare(vector) => {
                let first = vector.element(0).unwrap_or(vector);
                self.job.note(&first, number).map(|()| Taken::FlatStart)
            }
            Target::Key => Ok(Taken::Key(number.to_string())),
        }
    }

    pub(super) fn text(self, text: &str) -> Result<Taken, Fault> {
        match self.target {
            Target::Key => Ok(Taken::Key(text.to_owned())),
            _ => Err(self.refuse(&format!("\"{text}\""))),
        }
    }

    pub(super) fn refuse(&self, given: &str) -> Fault {
        match &self.target {
            Target::Value(spot) | Target::FirstOfSquare(spot) => self.job.mismatch(spot, given),
            Target::Key => Fault::Theirs("a key must be text or a number".to_owned()),
        }
    }

    fn spot(&self) -> Option<&Spot<'m>> {
        match &self.target {
            Target::Value(spot) | Target::FirstOfSquare(spot) => Some(spot),
            Target::Key => None,
        }
    }

    pub(super) fn list(self) -> Result<List<'w, 'j, 'm>, Fault> {
        let Some(spot) = self.spot().and_then(Spot::as_list) else {
            return Err(self.refuse("[…]"));
        };
        Ok(List { job: self.job, spot, count: 0, is_flat: false })
    }

    pub(super) fn members(self) -> Result<Members<'w, 'j, 'm>, Fault> {
        match self.spot() {
            Some(spot) if spot.field.is_struct() => {
                Ok(Members { spot: spot.clone(), job: self.job, key: String::new() })
            }
            _ => Err(self.refuse("{…}")),
        }
    }
}

pub(super) struct List<'w, 'j, 'm> {
    job: &'w mut Job<'j, 'm>,
    spot: Spot<'m>,
    /// The elements so far.
    count: u64,
    /// Whether it has all the numbers of a square matrix in a row.
    is_flat: bool,
}

impl List<'_, '_, '_> {
    pub(super) fn push(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Fault> {
        let index = self.count;
        self.count += 1;
        let element =
            if self.is_flat { self.spot.flat_element(index) } else { self.spot.element(index) };
        let Some(element) = element else {
            let reason = format!("the list is too long: it may have at most {index} elements");
            return Err(self.job.trail.place(ErrorKind::InvalidArgument, &reason).into());
        };
        let may_start_flat = index == 0 && self.spot.square_side().is_some();
        let target =
            if may_start_flat { Target::FirstOfSquare(element) } else { Target::Value(element) };
        self.job.trail.enter(Segment::Index(index))?;
        let taken = value.serialize(Writer { job: self.job, target })?;
        self.is_flat |= matches!(taken, Taken::FlatStart);
        self.job.trail.leave();
        Ok(())
    }

    /// Twelve numbers might be three rows of four or four of three, so a flat list must be whole.
    pub(super) fn finish(self) -> Result<Taken, Fault> {
        match self.spot.square_side() {
            Some(side) if self.is_flat && self.count != side * side => {
                let expected = format!("{} numbers", side * side);
                Err(self.job.trail.wrong_value(self.spot.field, expected, &self.count.to_string()))
            }
            _ => Ok(Taken::Value),
        }
    }
}

pub(super) struct Members<'w, 'j, 'm> {
    job: &'w mut Job<'j, 'm>,
    spot: Spot<'m>,
    /// That of the value which comes next in a map.
    key: String,
}

impl Members<'_, '_, '_> {
    pub(super) fn take_key(&mut self, key: &(impl Serialize + ?Sized)) -> Result<(), Fault> {
        let Taken::Key(key) = key.serialize(Writer { job: self.job, target: Target::Key })? else {
            return Err(Fault::Theirs("a key is absent".to_owned()));
        };
        self.key = key;
        Ok(())
    }

    pub(super) fn take_value(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Fault> {
        let key = std::mem::take(&mut self.key);
        self.insert(&key, value)
    }

    pub(super) fn insert(
        &mut self,
        key: &str,
        value: &(impl Serialize + ?Sized),
    ) -> Result<(), Fault> {
        self.job.trail.enter(Segment::Name(key))?;
        if let Some(member) = self.job.member(&self.spot, key)? {
            value.serialize(Writer { job: self.job, target: Target::Value(member) })?;
        }
        self.job.trail.leave();
        Ok(())
    }
}

//! Where a pointer or handle may come from.
//!
//! Control flow is not followed: a value that has one of several origins, by a branch or a loop,
//! has all of them. A local variable that holds pointers or handles is a *cell*, which has the
//! origins of everything that is ever stored in it.

use super::places::{Flags, Ledger, PlaceIndex};
use super::trace::Traced;
use crate::binary::{Id, TypeId};
use crate::index::{IdMap, Span};
use crate::sort::Sort;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Origin {
    /// Plain data, or a pointer to something that is not traced.
    #[default]
    None,
    One(PlaceIndex),
    /// One of several places: a row of [`Origins::sets`].
    Many(u32),
    /// A pointer to a local variable that holds pointers or handles: a row of [`Origins::cells`].
    Cell(u32),
}

impl Origin {
    /// There is an origin for every id, so it is stored in one word, with the variant in the low two
    /// bits. The work budget keeps every row far below the 30 bits that remain.
    fn pack(self) -> u32 {
        match self {
            Self::None => 0,
            Self::One(place) => place.0 << 2 | 1,
            Self::Many(row) => row << 2 | 2,
            Self::Cell(row) => row << 2 | 3,
        }
    }

    fn unpack(packed: u32) -> Self {
        let row = packed >> 2;
        match packed & 3 {
            0 => Self::None,
            1 => Self::One(PlaceIndex(row)),
            2 => Self::Many(row),
            _ => Self::Cell(row),
        }
    }
}

/// Everything that is ever stored in one local variable, in any order.
#[derive(Clone, Copy, Default)]
struct Cell {
    contents: Origin,
    /// Whether `contents` has been used. If it grows afterwards, that use has missed something.
    was_read: bool,
    /// Tracing lost a pointer to it, so what is stored later is lost too.
    is_lost: bool,
}

/// What the tracer knows of one id.
#[derive(Clone, Copy, Default)]
struct IdOrigin {
    packed_origin: u32,
    /// The id of its type, or 0 if none was noted. The index does not have most values in code.
    ty: u32,
}

/// The origin of each value. Within a function an origin only grows, so tracing the function again
/// and again comes to an end.
pub(super) struct Origins {
    by_id: IdMap<IdOrigin>,
    /// Rows of `set_members`. Each set has two or more places, sorted and without repeats.
    sets: Vec<Span>,
    set_members: Vec<PlaceIndex>,
    /// A cell's contents are never a cell.
    cells: Vec<Cell>,
    /// Something grew after it was read, so the function must be traced again.
    pub(super) is_unsettled: bool,
}

impl Origins {
    pub(super) fn new(words: &[u32]) -> Self {
        Self {
            by_id: IdMap::for_module(words),
            sets: Vec::new(),
            set_members: Vec::new(),
            cells: Vec::new(),
            is_unsettled: false,
        }
    }

    pub(super) fn of(&self, id: impl Into<Id>) -> Origin {
        Origin::unpack(self.by_id.get(id.into().0).packed_origin)
    }

    pub(super) fn set(&mut self, id: impl Into<Id>, origin: Origin, ty: TypeId) {
        *self.by_id.get_mut(id.into().0) = IdOrigin { packed_origin: origin.pack(), ty: ty.0 };
    }

    /// The type that was given to [`Self::set`].
    pub(super) fn noted_type(&self, id: impl Into<Id>) -> Option<TypeId> {
        match self.by_id.get(id.into().0).ty {
            0 => None,
            ty => Some(TypeId(ty)),
        }
    }

    pub(super) fn new_cell(&mut self) -> Origin {
        self.cells.push(Cell::default());
        Origin::Cell(self.cells.len() as u32 - 1)
    }

    /// What a cell holds, which counts as reading it. Any other origin is returned as it is.
    pub(super) fn contents(&mut self, origin: Origin) -> Origin {
        let Origin::Cell(row) = origin else { return origin };
        self.cells[row as usize].was_read = true;
        self.cells[row as usize].contents
    }

    /// The places of an origin. A cell is not a place, so it has none.
    pub(super) fn places(&self, origin: Origin) -> Vec<PlaceIndex> {
        match origin {
            Origin::One(place) => vec![place],
            Origin::Many(row) => self.sets[row as usize].of(&self.set_members).to_vec(),
            Origin::None | Origin::Cell(_) => Vec::new(),
        }
    }

    /// The length of [`Self::places`].
    fn place_count(&self, origin: Origin) -> usize {
        match origin {
            Origin::One(_) => 1,
            Origin::Many(row) => self.sets[row as usize].range().len(),
            Origin::None | Origin::Cell(_) => 0,
        }
    }

    /// The origin that is any one of these places, which may repeat.
    pub(super) fn one_of(
        &mut self,
        mut places: Vec<PlaceIndex>,
        ledger: &mut Ledger,
    ) -> Traced<Origin> {
        ledger.budget.spend(4 * places.len())?;
        places.order();
        places.dedup();
        Ok(match places[..] {
            [] => Origin::None,
            [place] => Origin::One(place),
            _ => {
                let start = self.set_members.len();
                self.set_members.extend(places);
                self.sets.push(Span::new(start, self.set_members.len()));
                Origin::Many(self.sets.len() as u32 - 1)
            }
        })
    }

    /// The origin of a value that has one origin or the other. It is `old` itself if `new` adds
    /// nothing, so a caller sees growth by comparing the two.
    pub(super) fn union(
        &mut self,
        old: Origin,
        new: Origin,
        ledger: &mut Ledger,
    ) -> Traced<Origin> {
        if old == new || new == Origin::None {
            return Ok(old);
        }
        if old == Origin::None {
            return Ok(new);
        }
        let mut places = Vec::new();
        for origin in [old, new] {
            // A set holds only places, so a cell cannot be followed through it.
            if matches!(origin, Origin::Cell(_)) {
                self.touch(origin, Flags::ESCAPED, ledger)?;
            }
            places.extend(self.places(origin));
        }
        let both = self.one_of(places, ledger)?;
        let is_unchanged =
            !matches!(old, Origin::Cell(_)) && self.place_count(both) == self.place_count(old);
        Ok(if is_unchanged { old } else { both })
    }

    /// The union of values that are kept in one struct, or in turn in one variable. Code that takes
    /// one of them out again seems to get all, so their places are marked as inexact.
    pub(super) fn mix(&mut self, old: Origin, new: Origin, ledger: &mut Ledger) -> Traced<Origin> {
        let both = self.union(old, new, ledger)?;
        if both != old && both != new {
            self.touch(both, Flags::INEXACT, ledger)?;
        }
        Ok(both)
    }

    /// Follows a pointer or handle `value` into the memory at `pointer`. Only a cell keeps track
    /// of it there. In any other memory, it escapes.
    pub(super) fn store(&mut self, pointer: Origin, value: Origin, ledger: &mut Ledger) -> Traced {
        let Origin::Cell(row) = pointer else { return self.touch(value, Flags::ESCAPED, ledger) };
        let before = self.cells[row as usize];
        let fits_in_cell = matches!(value, Origin::One(_) | Origin::Many(_));
        if before.is_lost || !fits_in_cell {
            return self.touch(value, Flags::ESCAPED, ledger);
        }
        let contents = self.mix(before.contents, value, ledger)?;
        self.cells[row as usize].contents = contents;
        if before.was_read && contents != before.contents {
            self.is_unsettled = true;
        }
        Ok(())
    }

    /// Records an effect on every place of an origin. Reading or writing a cell does nothing to the
    /// resources whose handles it holds. But if the cell escapes, they escape with it.
    pub(super) fn touch(
        &mut self,
        mut origin: Origin,
        flags: Flags,
        ledger: &mut Ledger,
    ) -> Traced {
        if let Origin::Cell(row) = origin {
            if !flags.contains(Flags::LOST) {
                return Ok(());
            }
            self.cells[row as usize].is_lost = true;
            origin = self.cells[row as usize].contents;
        }
        match origin {
            Origin::One(place) => ledger.touch(place, flags),
            Origin::Many(row) => {
                let places = self.sets[row as usize].of(&self.set_members);
                ledger.budget.spend(places.len())?;
                for &place in places {
                    ledger.touch(place, flags);
                }
            }
            Origin::None | Origin::Cell(_) => {}
        }
        Ok(())
    }

    /// Replaces each place of an origin. The parts of a cell are not told apart, so it stays as it is.
    pub(super) fn map(
        &mut self,
        origin: Origin,
        ledger: &mut Ledger,
        mut replace: impl FnMut(&mut Ledger, PlaceIndex) -> Traced<PlaceIndex>,
    ) -> Traced<Origin> {
        match origin {
            Origin::One(place) => replace(ledger, place).map(Origin::One),
            Origin::Many(_) => {
                let mut places = self.places(origin);
                for place in &mut places {
                    *place = replace(ledger, *place)?;
                }
                self.one_of(places, ledger)
            }
            Origin::None | Origin::Cell(_) => Ok(origin),
        }
    }
}

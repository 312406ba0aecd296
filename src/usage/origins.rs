//! Where a pointer or handle may come from.

use super::effects::{Flags, Ledger};
use super::places::PlaceIndex;
use crate::binary::{Id, TypeId};
use crate::index::{IdMap, Span};
use crate::limits::Exhausted;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Origin {
    #[default]
    None,
    One(PlaceIndex),
    /// One of several places: a row of the sets.
    Many(u32),
    /// A pointer to a local variable that holds pointers or handles: a row of the cells.
    Cell(u32),
}

impl Origin {
    /// There is one for every id, so it is stored in a word. The work budget bounds the rows.
    #[inline]
    fn pack(self) -> u32 {
        match self {
            Self::None => 0,
            Self::One(place) => place.0 << 2 | 1,
            Self::Many(row) => row << 2 | 2,
            Self::Cell(row) => row << 2 | 3,
        }
    }

    #[inline]
    fn unpack(packed: u32) -> Self {
        if packed & 3 == 1 {
            return Self::One(PlaceIndex(packed >> 2));
        }
        match packed & 3 {
            0 => Self::None,
            2 => Self::Many(packed >> 2),
            _ => Self::Cell(packed >> 2),
        }
    }
}

/// Everything that is ever stored in one local variable, in any order.
#[derive(Clone, Copy, Default)]
struct Cell {
    contents: Origin,
    was_read: bool,
    /// Tracing lost a pointer to it, so what is stored later is lost too.
    is_lost: bool,
}

/// The origin of each value. Within a function an origin only grows, so tracing it again settles.
pub(super) struct Origins {
    /// The packed origin, and the type of a value in code where the tracer has noted it.
    by_id: IdMap<[u32; 2]>,
    sets: Vec<Span>,
    set_members: Vec<PlaceIndex>,
    cells: Vec<Cell>,
    /// Something grew after it was read, so the function must be traced again.
    pub(super) is_unsettled: bool,
}

impl Origins {
    #[inline]
    pub(super) fn new(words: &[u32]) -> Self {
        let by_id = IdMap::for_module(words);
        Self {
            by_id,
            sets: Vec::new(),
            set_members: Vec::new(),
            cells: Vec::new(),
            is_unsettled: false,
        }
    }

    #[inline]
    pub(super) fn of(&self, id: impl Into<Id>) -> Origin {
        Origin::unpack(self.by_id.get(id.into().0)[0])
    }

    #[inline]
    pub(super) fn set(&mut self, id: impl Into<Id>, origin: Origin, ty: TypeId) {
        *self.by_id.get_mut(id.into().0) = [origin.pack(), ty.0];
    }

    #[inline]
    pub(super) fn noted_type(&self, id: impl Into<Id>) -> Option<TypeId> {
        Some(TypeId(self.by_id.get(id.into().0)[1])).filter(|ty| ty.0 != 0)
    }

    pub(super) fn new_cell(&mut self) -> Origin {
        self.cells.push(Cell::default());
        Origin::Cell(self.cells.len() as u32 - 1)
    }

    /// What a cell holds; any other origin as it is.
    #[inline]
    pub(super) fn contents(&mut self, origin: Origin) -> Origin {
        let Origin::Cell(row) = origin else { return origin };
        self.cells[row as usize].was_read = true;
        self.cells[row as usize].contents
    }

    /// The places of an origin that is not a cell.
    pub(super) fn places(&self, origin: Origin) -> Vec<PlaceIndex> {
        match origin {
            Origin::One(place) => vec![place],
            Origin::Many(row) => self.sets[row as usize].of(&self.set_members).to_vec(),
            Origin::None | Origin::Cell(_) => Vec::new(),
        }
    }

    fn count(&self, origin: Origin) -> usize {
        match origin {
            Origin::Many(row) => self.sets[row as usize].range().len(),
            _ => usize::from(origin != Origin::None),
        }
    }

    pub(super) fn one_of(
        &mut self,
        mut places: Vec<PlaceIndex>,
        ledger: &mut Ledger,
    ) -> Result<Origin, Exhausted> {
        ledger.budget.spend(4 * places.len())?;
        places.sort_unstable();
        places.dedup();
        Ok(match places[..] {
            [] => Origin::None,
            [place] => Origin::One(place),
            _ => {
                self.sets
                    .push(Span::new(self.set_members.len(), self.set_members.len() + places.len()));
                self.set_members.extend(places);
                Origin::Many(self.sets.len() as u32 - 1)
            }
        })
    }

    /// Either origin. It is `old` itself if `new` adds nothing.
    pub(super) fn union(
        &mut self,
        old: Origin,
        new: Origin,
        ledger: &mut Ledger,
    ) -> Result<Origin, Exhausted> {
        if old == new || new == Origin::None {
            return Ok(old);
        }
        if old == Origin::None {
            return Ok(new);
        }
        let mut places = Vec::new();
        for origin in [old, new] {
            if matches!(origin, Origin::Cell(_)) {
                self.touch(origin, Flags::ESCAPED, ledger)?;
            }
            places.extend(self.places(origin));
        }
        let both = self.one_of(places, ledger)?;
        let is_unchanged = !matches!(old, Origin::Cell(_)) && self.count(both) == self.count(old);
        Ok(if is_unchanged { old } else { both })
    }

    /// A union that forgets which place went where, as in a struct or a reused variable.
    pub(super) fn mix(
        &mut self,
        old: Origin,
        new: Origin,
        ledger: &mut Ledger,
    ) -> Result<Origin, Exhausted> {
        let both = self.union(old, new, ledger)?;
        if both != old && both != new {
            self.touch(both, Flags::INEXACT, ledger)?;
        }
        Ok(both)
    }

    /// Follows a pointer or handle into memory. Only a cell keeps track of it there.
    pub(super) fn store(
        &mut self,
        pointer: Origin,
        value: Origin,
        ledger: &mut Ledger,
    ) -> Result<(), Exhausted> {
        let row = match (pointer, value) {
            (Origin::Cell(row), Origin::One(_) | Origin::Many(_))
                if !self.cells[row as usize].is_lost =>
            {
                row as usize
            }
            _ => return self.touch(value, Flags::ESCAPED, ledger),
        };
        let Cell { contents, was_read, .. } = self.cells[row];
        self.cells[row].contents = self.mix(contents, value, ledger)?;
        self.is_unsettled |= was_read && self.cells[row].contents != contents;
        Ok(())
    }

    /// Records an effect on every place of an origin. On a cell, only an escape has one.
    #[inline]
    pub(super) fn touch(
        &mut self,
        mut origin: Origin,
        flags: Flags,
        ledger: &mut Ledger,
    ) -> Result<(), Exhausted> {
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
                places.iter().for_each(|&place| ledger.touch(place, flags));
            }
            Origin::None | Origin::Cell(_) => {}
        }
        Ok(())
    }

    /// Replaces each place of an origin. A cell has no parts, so it stays as it is.
    #[inline]
    pub(super) fn map(
        &mut self,
        origin: Origin,
        ledger: &mut Ledger,
        mut replace: impl FnMut(&mut Ledger, PlaceIndex) -> Result<PlaceIndex, Exhausted>,
    ) -> Result<Origin, Exhausted> {
        match origin {
            Origin::One(place) => replace(ledger, place).map(Origin::One),
            Origin::Many(_) => {
                let places = self.places(origin).into_iter().map(|place| replace(ledger, place));
                let places = places.collect::<Result<_, _>>()?;
                self.one_of(places, ledger)
            }
            Origin::None | Origin::Cell(_) => Ok(origin),
        }
    }
}

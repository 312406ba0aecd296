//! The paths that got no value when a buffer was carried over.

use std::ops::Range;

use crate::reflect::Field;
use crate::reflect::block::spelling::Spellings;
use crate::reflect::block::walk::Step;
use crate::sort::Sort;

/// Beyond this many paths, the elements of an array share one.
const MOST_SPELLED_OUT: u64 = 1 << 16;

/// One step that may stand for several elements.
#[derive(Clone)]
pub(super) enum Choice {
    Member(u32),
    Elements(Range<u64>),
}

/// The ways to the unset fields within one value.
pub(super) struct Unset {
    ways: Vec<Vec<Step>>,
    /// How many more paths may be spelled out.
    room: u64,
}

impl Unset {
    pub(super) fn new() -> Self {
        Self { ways: Vec::new(), room: MOST_SPELLED_OUT }
    }

    /// Adds every field that these choices lead to.
    pub(super) fn add(&mut self, choices: &[Choice]) {
        let count = choices.iter().fold(1_u64, |count, choice| match choice {
            Choice::Member(_) => count,
            Choice::Elements(range) => count.saturating_mul(range.end - range.start),
        });
        if count > self.room.max(1) {
            self.ways.push(choices.iter().map(Choice::as_one_step).collect());
            return;
        }
        self.room = self.room.saturating_sub(count);
        for number in 0..count {
            self.ways.push(nth_way(choices, number));
        }
    }

    /// Takes out the paths, in the order of the source. `path` leads to `start`.
    pub(super) fn take_paths(&mut self, path: &str, start: Field<'_>) -> Vec<String> {
        self.ways.order();
        let mut spellings = Spellings::default();
        let mut paths = Vec::with_capacity(self.ways.len());
        for way in self.ways.drain(..) {
            let mut text = path.to_owned();
            spellings.print(&mut text, start, &way);
            paths.push(text);
        }
        paths
    }
}

impl Choice {
    fn as_one_step(&self) -> Step {
        match self {
            Self::Member(index) => Step::Member(*index),
            Self::Elements(range) if range.end - range.start == 1 => Step::Element(range.start),
            Self::Elements(range) => Step::ElementsFrom(range.start),
        }
    }
}

/// The number's digits, each in the base of one range, pick the elements.
fn nth_way(choices: &[Choice], mut number: u64) -> Vec<Step> {
    let mut way = Vec::with_capacity(choices.len());
    for choice in choices {
        way.push(match choice {
            Choice::Member(index) => Step::Member(*index),
            Choice::Elements(range) => {
                let count = range.end - range.start;
                let element = range.start + number % count;
                number /= count;
                Step::Element(element)
            }
        });
    }
    way
}

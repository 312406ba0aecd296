//! Whether types of two modules hold the same values in the same places, as payloads must.

use crate::error::{Result, bail};
use crate::hash::FastSet;
use crate::limits::{EXPANDED_LEAVES, exceeded};
use crate::reflect::block::leaf::{Differences, Element, Leaf};
use crate::reflect::{Field, Type};
use crate::types::Length;

/// Whether they are the same but for wrappers: structs of one member, in which compilers differ and
/// which change no byte. It fails if an array's length is unknown, or if it takes too much work.
pub(crate) fn is_equivalent<'m>(output: Type<'m>, input: Type<'m>) -> Result<bool> {
    compare(output, input, Leaf::through_wrappers)
}

/// As [`is_equivalent`], but a wrapper is a difference too.
pub(crate) fn is_declared_alike<'m>(output: Type<'m>, input: Type<'m>) -> Result<bool> {
    compare(output, input, |field| (Leaf::of(field), field.without_arrays()))
}

/// A payload has no names that count, so members pair up by their positions. `flatten` gives a
/// field's leaf, and the struct that is left of it.
fn compare<'m>(
    output: Type<'m>,
    input: Type<'m>,
    flatten: fn(Field<'m>) -> (Leaf, Field<'m>),
) -> Result<bool> {
    let mut pending = vec![(Field::of_type(output), Field::of_type(input))];
    let mut seen = FastSet::default();
    for _ in 0..EXPANDED_LEAVES {
        let Some((output, input)) = pending.pop() else { return Ok(true) };
        let (sent, output) = flatten(output);
        let (taken, input) = flatten(input);
        if sent.axes.iter().chain(&taken.axes).any(|axis| axis.length == Length::Unknown) {
            bail!(Indeterminate, "the length of an array in the payload cannot be evaluated");
        }
        let mut minded = Differences::TYPE - Differences::SIGN;
        // A payload need not have offsets, so they count only where both sides have one.
        minded.set(Differences::OFFSET, sent.offset.is_some() && taken.offset.is_some());
        let has_same_members = output.ty().members().len() == input.ty().members().len();
        if sent.differences(&taken).intersects(minded) || !has_same_members {
            return Ok(false);
        }
        if sent.element == Element::Struct && seen.insert((output.ty().index, input.ty().index)) {
            let members = |whole: Field<'m>| Field::of_type(whole.ty()).source_fields();
            pending.extend(members(output).zip(members(input)));
        }
    }
    Err(exceeded("the number of members in the payloads", EXPANDED_LEAVES))
}

//! Whether the parties to a set agree on what is in a buffer.
//!
//! A name must have one offset, type and stride, and different names must share no bytes. A family
//! may have a thousand variants, so they are not compared in pairs. All declarations of a value are
//! put side by side instead, and split into classes that agree. The members of a class are gathered
//! by name, and each name is again such a value. So each member of each party is looked at once.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::findings::{Finding, Findings, share_a_party};
use crate::error::quoted;
use crate::limits::{Budget, Exhausted, total};
use crate::pipeline::layout::MAKE_AGAIN;
use crate::reflect::Field;
use crate::reflect::block::comparison::own_differences;
use crate::reflect::block::differs::Differs;
use crate::reflect::block::host::is_padding;
use crate::reflect::block::position::TypeKey;
use crate::reflect::block::wrappers::align_levels;
use crate::sort::Sort;
use crate::types::Length;

/// A value as one party declares it.
#[derive(Clone, Copy)]
pub(super) struct Declared<'p> {
    pub(super) party: usize,
    pub(super) field: Field<'p>,
}

/// Declarations of a value that agree, but perhaps for lengths and for what is within them.
struct Class<'p> {
    /// For findings.
    path: String,
    /// Never empty. The first reaches furthest.
    all: Vec<Declared<'p>>,
    /// Those that have it, sorted.
    parties: Vec<usize>,
}

/// What makes members of different parties one value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity<'p> {
    Name(&'p str),
    /// No party has a name for the member here.
    Offset(Option<u64>),
}

pub(super) struct Check<'c, 'p> {
    budget: &'c mut Budget,
    pub(super) findings: &'c mut Findings,
    binding: u32,
    /// The classes that are still to be looked into.
    pending: Vec<Class<'p>>,
    /// The lists of struct or address types that were looked into, so that each is once and cycles end.
    entered: HashSet<Vec<(usize, TypeKey, Option<u64>)>>,
}

impl<'c, 'p> Check<'c, 'p> {
    pub(super) fn new(budget: &'c mut Budget, findings: &'c mut Findings) -> Self {
        Self { budget, findings, binding: 0, pending: Vec::new(), entered: HashSet::new() }
    }

    /// Compares the contents of some blocks. With `is_global`, a member's path lacks the `label`.
    pub(super) fn block(
        &mut self,
        binding: u32,
        label: String,
        is_global: bool,
        mut blocks: Vec<Declared<'p>>,
    ) -> Result<(), Exhausted> {
        self.binding = binding;
        let mut levels = Vec::from_iter(blocks.iter().map(|it| it.field));
        align_levels(&mut levels);
        let is_at_contents = blocks.first().map(|it| it.field) == levels.first().copied();
        blocks.iter_mut().zip(levels).for_each(|(block, level)| block.field = level);
        if blocks.iter().all(|it| it.field.is_struct()) {
            // Only the members' offsets count, since one of the structs may stand in another.
            let path = if is_global && is_at_contents { "" } else { &label };
            self.members(path, &blocks)?;
        } else {
            let classes = self.classes(label, blocks)?;
            self.pending.extend(classes);
        }
        while let Some(class) = self.pending.pop() {
            self.enter(&class)?;
        }
        Ok(())
    }

    /// Splits the declarations of one value, and reports the first two classes that conflict.
    fn classes(
        &mut self,
        path: String,
        mut all: Vec<Declared<'p>>,
    ) -> Result<Vec<Class<'p>>, Exhausted> {
        // An array of one element has any stride, so a longer one must stand for its class.
        all.order_by_key(|it| std::cmp::Reverse(bytes_of(it.field).end));
        let mut classes: Vec<Class<'p>> = Vec::new();
        for declared in all {
            self.budget.spend(1 + classes.len())?;
            match classes
                .iter_mut()
                .find(|class| conflicts(class.all[0].field, declared.field).is_empty())
            {
                Some(class) => class.all.push(declared),
                None => {
                    self.budget.spend(4 + path.len() / 16)?;
                    classes.push(Class {
                        path: path.clone(),
                        all: vec![declared],
                        parties: Vec::new(),
                    });
                }
            }
        }
        for class in &mut classes {
            class.parties = class.all.iter().map(|it| it.party).collect();
            class.parties.order();
            class.parties.dedup();
        }
        classes.order_by_key(|class| class.parties[0]);
        for (at, class) in classes.iter().enumerate() {
            self.budget.spend(at * (1 + class.parties.len() / 16))?;
            if let Some(rival) =
                classes[..at].iter().find(|it| !share_a_party(&it.parties, &class.parties))
            {
                self.report_conflict(rival, class);
                break;
            }
        }
        Ok(classes)
    }

    /// Goes through a class's arrays, to the members of its structs or to what its addresses point to.
    fn enter(&mut self, class: &Class<'p>) -> Result<(), Exhausted> {
        if class.parties.len() < 2 {
            return Ok(());
        }
        let mut path = class.path.clone();
        let mut all = class.all.clone();
        while all[0].field.is_array() {
            self.budget.spend(all.len())?;
            self.check_length(&path, &all);
            path += "[]";
            for declared in &mut all {
                let Some(element) = declared.field.element(0) else { return Ok(()) };
                declared.field = element;
            }
        }
        if all[0].field.is_struct() {
            return self.members(&path, &all);
        }
        let pointee =
            |it: &Declared<'p>| Some(Declared { field: it.field.pointee()?.root(), ..*it });
        let pointees = Vec::from_iter(all.iter().filter_map(pointee));
        if pointees.len() > 1 && self.is_first_time(&all, false) {
            let classes = self.classes(path + "[]", pointees)?;
            self.pending.extend(classes);
        }
        Ok(())
    }

    fn members(&mut self, path: &str, structs: &[Declared<'p>]) -> Result<(), Exhausted> {
        let has_one_start = structs.iter().all(|it| it.field.offset() == structs[0].field.offset());
        if !self.is_first_time(structs, !has_one_start) {
            return Ok(());
        }
        self.budget.spend(total(structs.iter().map(|it| 1 + 2 * it.field.ty().members().len())))?;
        let earlier_findings = self.findings.count();
        let mut classes = Vec::new();
        for (identity, all) in members_by_identity(structs) {
            let name = match identity {
                Identity::Name(name) => name.to_owned(),
                Identity::Offset(_) => all[0].field.member().map_or(0, |it| it.index()).to_string(),
            };
            let path = if path.is_empty() { name } else { format!("{path}.{name}") };
            classes.extend(self.classes(path, all)?);
        }
        classes.order_by_key(|class| class.all[0].field.offset());
        // A member that is out of place also overlaps others, and is not one that the set lacks.
        if self.findings.count() == earlier_findings {
            self.check_overlaps(&classes)?;
        }
        let has_set = self.findings.has_set() && structs.iter().any(|it| it.party == 0);
        if has_set && self.findings.count() == earlier_findings {
            for class in classes.iter().filter(|class| class.parties[0] != 0) {
                self.report_more(&class.path, class.parties[0], "which the shared set lacks");
            }
        }
        self.pending.extend(classes.into_iter().rev());
        Ok(())
    }

    /// Whether these types are met for the first time. Their offsets matter only if they differ.
    fn is_first_time(&mut self, all: &[Declared<'p>], by_offsets: bool) -> bool {
        let offset = |field: Field<'_>| if by_offsets { field.offset() } else { None };
        self.entered.insert(
            all.iter().map(|it| (it.party, it.field.type_key(), offset(it.field))).collect(),
        )
    }

    /// The classes are sorted by their offsets.
    fn check_overlaps(&mut self, classes: &[Class<'p>]) -> Result<(), Exhausted> {
        // The earlier classes that reach beyond the start of the one at hand, with their ends.
        let mut open: Vec<(&Class<'p>, u64)> = Vec::new();
        for class in classes {
            let bytes = bytes_of(class.all[0].field);
            open.retain(|&(_, end)| end > bytes.start);
            self.budget.spend(open.len().saturating_mul(1 + class.parties.len() / 16))?;
            if let Some((rival, _)) =
                open.iter().find(|(it, _)| !share_a_party(&it.parties, &class.parties))
            {
                let parties = [rival.parties[0], class.parties[0]];
                let [one, other] = self.findings.who(parties);
                let reason = format!(
                    "byte {} belongs to {} in {one}, but to {} in {other}",
                    bytes.start,
                    quoted(&rival.path),
                    quoted(&class.path)
                );
                self.report(&class.path, parties, None, reason);
            }
            open.push((class, bytes.end));
        }
        Ok(())
    }

    /// A program may declare the start of an array, but not more of it than a shared set has.
    fn check_length(&mut self, path: &str, arrays: &[Declared<'p>]) {
        let length =
            |it: &Declared<'_>| it.field.length().and_then(Length::fixed).unwrap_or(u64::MAX);
        let of_set = arrays.iter().filter(|it| it.party == 0).map(length).max();
        let (true, Some(of_set)) = (self.findings.has_set(), of_set) else { return };
        if let Some(longer) = arrays.iter().find(|it| length(it) > of_set) {
            let cause = format!("with more elements than the shared set's {of_set}");
            self.report_more(path, longer.party, &cause);
        }
    }

    fn report_conflict(&mut self, first: &Class<'p>, second: &Class<'p>) {
        let parties = [first.parties[0], second.parties[0]];
        let [one, other] = self.findings.who(parties);
        let fields = [first.all[0].field, second.all[0].field];
        let found = conflicts(fields[0], fields[1]);
        let mut offsets = None;
        let difference = match fields.map(Field::offset) {
            [Some(a), Some(b)] if a != b => {
                offsets = Some([a, b]);
                format!("is at byte {a} in {one}, but at byte {b} in {other}")
            }
            _ if found == Differs::STRIDE => {
                let [a, b] = fields.map(Field::strides);
                format!("has the strides {a:?} in {one}, but {b:?} in {other}")
            }
            _ => {
                let [a, b] = fields.map(Field::type_name);
                format!("is a `{a}` in {one}, but a `{b}` in {other}")
            }
        };
        self.report(&first.path, parties, offsets, format!("{} {difference}", quoted(&first.path)));
    }

    fn report_more(&mut self, path: &str, party: usize, cause: &str) {
        let [_, who] = self.findings.who([0, party]);
        let reason = format!("{who} has {}, {cause}: {MAKE_AGAIN}", quoted(path));
        self.report(path, [0, party], None, reason);
    }

    fn report(
        &mut self,
        path: &str,
        parties: [usize; 2],
        offsets: Option<[u64; 2]>,
        reason: String,
    ) {
        let path = Some(path.to_owned());
        self.findings.add(Finding { binding: self.binding, path, parties, offsets, reason });
    }
}

fn conflicts(one: Field<'_>, other: Field<'_>) -> Differs {
    own_differences(one, other) & Differs::FOR_LINKING
}

/// Without the padding at its end, into which HLSL may pack the next member.
fn bytes_of(field: Field<'_>) -> Range<u64> {
    let extent = field.extent().unwrap_or_default();
    extent.start..field.data_end().unwrap_or(extent.end)
}

/// The members of all the structs but for padding, each value with all its declarations. A member
/// without a name counts as the one that another party has at its offset.
fn members_by_identity<'p>(structs: &[Declared<'p>]) -> Vec<(Identity<'p>, Vec<Declared<'p>>)> {
    let mut members = Vec::new();
    let mut names_by_offset = HashMap::new();
    for whole in structs {
        for field in whole.field.source_fields() {
            let name = field.name();
            if name.is_some_and(is_padding) {
                continue;
            }
            if let Some(name) = name {
                names_by_offset.entry(field.offset()).or_insert(name);
            }
            members.push((name, Declared { field, ..*whole }));
        }
    }
    let mut values: Vec<(Identity<'p>, Vec<Declared<'p>>)> = Vec::new();
    let mut numbers = HashMap::new();
    for (name, declared) in members {
        let offset = declared.field.offset();
        let name = name.or_else(|| names_by_offset.get(&offset).copied());
        let identity = name.map_or(Identity::Offset(offset), Identity::Name);
        let number = *numbers.entry(identity).or_insert(values.len());
        if number == values.len() {
            values.push((identity, Vec::new()));
        }
        values[number].1.push(declared);
    }
    values
}

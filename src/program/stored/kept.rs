//! Which declarations of its modules a program needs, so that it answers the same after loading.

use crate::binary::Id;
use crate::hash::FastMap;
use crate::program::Program;
use crate::reflect::compilers::Holders;
use crate::reflect::{Binding, Variable};

/// The ids for each module. What they are built from is not among them.
pub(super) fn ids(program: &Program) -> Vec<Vec<Id>> {
    let modules = &program.0.modules;
    let positions: FastMap<usize, usize> = modules.iter().map(|it| it.address()).zip(0..).collect();
    let mut kept = vec![Vec::new(); modules.len()];
    let mut keep = |variable: Variable<'_>| {
        if let Some(&position) = positions.get(&variable.module.address()) {
            kept[position].push(variable.id().into());
        }
    };
    let holders = Holders::of(modules);
    for index in 0..program.0.declarations.len() {
        let variable = program.variable(index);
        keep(variable);
        // The source's name for a resource depends on these, though the layout may have neither.
        holders.blocks_around(variable).into_iter().for_each(&mut keep);
        Binding { variable }.counter().into_iter().for_each(|counter| keep(counter.variable));
    }
    for (module, kept) in modules.iter().zip(&mut kept) {
        let rows = module.spec_constants().flat_map(|constant| constant.rows);
        kept.extend(rows.map(|row| Id::from(row.id)));
    }
    kept
}

//! Static use as Vulkan defines it, found the slow and obvious way: from the grammar's operands
//! alone, with nothing of the library's analysis.

use std::collections::{BTreeMap, BTreeSet};

use spirv_lens::instruction::{Instruction, Operand};
use spirv_lens::spirv::{Decoration, Op};
use spirv_lens::{Module, PipelineLayout};

fn ids(instruction: Instruction<'_>) -> impl Iterator<Item = u32> {
    instruction.operands().filter_map(|operand| match operand {
        Operand::Id(id) => Some(id.as_raw()),
        _ => None,
    })
}

#[derive(Default)]
struct Scan<'m> {
    globals: BTreeSet<u32>,
    non_semantic_sets: BTreeSet<u32>,
    functions: BTreeMap<u32, Vec<Instruction<'m>>>,
    entry_points: Vec<Instruction<'m>>,
    declarations: Vec<Instruction<'m>>,
}

impl<'m> Scan<'m> {
    fn new(module: &'m Module<'_>) -> Self {
        let (mut scan, mut current) = (Self::default(), None);
        for instruction in module.instructions() {
            let result = || instruction.result_id().unwrap().as_raw();
            scan.declarations.extend(current.is_none().then_some(instruction));
            match (instruction.opcode().known(), current) {
                (Some(Op::Function), _) => current = Some(result()),
                (Some(Op::FunctionEnd), _) => current = None,
                (_, Some(function)) => {
                    scan.functions.entry(function).or_default().push(instruction)
                }
                (Some(Op::Variable | Op::UntypedVariableKHR), _) => {
                    _ = scan.globals.insert(result())
                }
                (Some(Op::EntryPoint), _) => scan.entry_points.push(instruction),
                (Some(Op::ExtInstImport), _) => {
                    let text = instruction.to_string();
                    if text.contains("\"NonSemantic.") || text.contains("DebugInfo") {
                        scan.non_semantic_sets.insert(result());
                    }
                }
                _ => {}
            }
        }
        scan
    }

    /// The variables that an NV instruction means by the location in its last operand.
    fn by_location(&self, instruction: Instruction<'_>) -> Vec<u32> {
        let class = match instruction.opcode().known() {
            Some(Op::TraceNV | Op::TraceMotionNV) => "RayPayload",
            Some(Op::ExecuteCallableNV) => "CallableData",
            _ => return Vec::new(),
        };
        let definition = |id| {
            self.declarations
                .iter()
                .find(|it| it.result_id().is_some_and(|own| own.as_raw() == id))
                .unwrap()
        };
        let location = definition(*instruction.words().last().unwrap()).words()[3];
        let decorations = self.declarations.iter().filter(|it| it.opcode() == Op::Decorate);
        let placed =
            decorations.filter(|it| it.words()[2..] == [Decoration::Location as u32, location]);
        placed
            .map(|it| it.words()[1])
            .filter(|&id| definition(id).to_string().contains(class))
            .collect()
    }

    /// The variables that code names, and those that the entry point statically uses.
    fn uses(&self, entry_point: Instruction<'_>) -> (BTreeSet<u32>, BTreeSet<u32>) {
        let (mut named, mut used) = (BTreeSet::new(), BTreeSet::from_iter(ids(entry_point)));
        let (mut pending, mut seen) = (vec![entry_point.words()[2]], BTreeSet::new());
        while let Some(function) = pending.pop() {
            let code = self.functions.get(&function).filter(|_| seen.insert(function));
            for &instruction in code.into_iter().flatten() {
                let is_extended = instruction.opcode().to_string().starts_with("OpExtInst");
                used.extend(ids(instruction));
                if !(is_extended && self.non_semantic_sets.contains(&instruction.words()[3])) {
                    named.extend(ids(instruction));
                    named.extend(self.by_location(instruction));
                    used.extend(self.by_location(instruction));
                    pending.extend(ids(instruction));
                }
            }
        }
        (&named & &self.globals, &used & &self.globals)
    }
}

/// Compares the library's static use with the naive one. Returns the number of bindings compared.
pub fn assert_agrees(module: &Module<'_>, context: &str) -> usize {
    let (scan, mut compared) = (Scan::new(module), 0);
    assert_eq!(scan.entry_points.len(), module.entry_points().len(), "{context}");
    let decoration = |id: u32, kind: Decoration| {
        let mut all = module.decorations(spirv_lens::instruction::Id::from_raw(id));
        all.find(|it| it.kind() == kind).map(|it| it.parameters()[0])
    };
    for (&declared, entry) in scan.entry_points.iter().zip(module.entry_points()) {
        let (named, used) = scan.uses(declared);
        let variables = entry.variables().map(|it| it.id().as_raw());
        assert_eq!(BTreeSet::from_iter(variables), used, "{context}: variables");
        let ours = module.variables().filter(|&it| entry.usage(it).is_named());
        assert_eq!(BTreeSet::from_iter(ours.map(|it| it.id().as_raw())), named, "{context}: named");

        let bound = used.iter().filter_map(|&id| Some((id, decoration(id, Decoration::Binding)?)));
        let bound = BTreeMap::from_iter(bound);
        let ours = entry.bindings().map(|it| (it.id().as_raw(), it.binding()));
        assert_eq!(BTreeMap::from_iter(ours), bound, "{context}: bindings");
        compared += bound.len();

        let Ok(layout) = PipelineLayout::builder([entry]).runtime_array_count(1).build() else {
            continue;
        };
        let set_of = |id| decoration(id, Decoration::DescriptorSet).unwrap_or(0);
        let numbers =
            BTreeSet::from_iter(bound.iter().map(|(&id, &binding)| (set_of(id), binding)));
        let slots = (0..).zip(layout.sets()).flat_map(|(number, set)| {
            set.bindings().iter().map(move |slot| (number, slot.binding()))
        });
        assert_eq!(BTreeSet::from_iter(slots), numbers, "{context}: layout");
    }
    compared
}

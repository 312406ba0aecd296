//! Makes one call about everything in a module of `scale.py`, and prints a number that sums up the
//! answers. `scaling.py` runs it, and knows the right number.
//!
//! usage: calls CALL FILE
//!        calls programs/CALL FOLDER

mod program_calls;

use std::error::Error;

use spirv_lens::codegen::StructGenerator;
use spirv_lens::pipeline::Override;
use spirv_lens::program::Descriptor;
use spirv_lens::{Access, DescriptorType, Module, PipelineLayout, Program, Specialization};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let [_, call, path] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: calls CALL FILE".into());
    };
    if let Some(call) = call.strip_prefix("programs/") {
        return program_calls::run(call, path.as_ref());
    }
    let bytes = std::fs::read(path)?;
    let module = Module::from_bytes(&bytes)?;
    let answer = match call.split_once('/') {
        Some(("constants", call)) => constants(&module, call),
        Some(("members", call)) => members(&module, call),
        Some(("bindings", call)) => bindings(&module, call),
        Some(("entries", call)) => entries(&module, call),
        _ => unknown(call),
    };
    println!("{}", answer?);
    Ok(())
}

fn constants(module: &Module<'_>, call: &str) -> Result<usize> {
    let names = module.spec_constants().filter_map(|constant| constant.name());
    let sevens = |module: &Module<'_>| {
        module.spec_constants().filter(|it| it.value() == 7_u32.into()).count()
    };
    let values = || names.clone().fold(Specialization::new(), |all, name| all.set(name, 7_u32));
    Ok(match call {
        "specialize" => sevens(&module.specialize(&values())?),
        "apply" => sevens(&values().apply([module])?[0]),
        "set_default" => {
            let editor = names.fold(module.edit(), |editor, name| editor.set_default(name, 7_u32));
            sevens(&Module::from_vec(editor.apply()?)?)
        }
        "used_spec_constants" => {
            let used = module.entry_points().zip(0..);
            used.filter(|(entry, own)| {
                entry.used_spec_constants().iter().map(|it| it.spec_id()).eq([*own])
            })
            .count()
        }
        _ => return unknown(call),
    })
}

fn members(module: &Module<'_>, call: &str) -> Result<usize> {
    let binding = module.binding((0, 0))?;
    let (block, usage) = (binding.block()?, module.entry_point("main")?.usage(binding));
    let count = block.fields().len();
    let places = (0..count).map(|at| (format!("m{at}"), 4 * at));
    let is_at = |offset: usize, found: Option<u64>| found == Some(offset as u64);
    Ok(match call {
        "field" => places
            .filter(|(name, at)| block.field(name).is_ok_and(|it| is_at(*at, it.offset())))
            .count(),
        "field_access" => {
            block.fields().filter(|&it| usage.field_access(it) == Access::WRITE).count()
        }
        "foreign_field_access" => {
            let other = another(module)?;
            other
                .binding((0, 0))?
                .block()?
                .fields()
                .filter(|&it| usage.field_access(it) == Access::WRITE)
                .count()
        }
        "parameter" => {
            let (program, mut buffer) =
                (link(&[module, &another(module)?])?, vec![0_u8; 4 * count]);
            places.clone().try_for_each(|(name, at)| {
                program.parameter(&name)?.write(&mut buffer, at as u32)
            })?;
            places.filter(|&(_, at)| buffer[at..at + 4] == (at as u32).to_le_bytes()).count()
        }
        "parameters" => stored(&link(&[module])?)?.parameters()?.count(),
        "reload" => {
            let (old, new) = (link(&[module])?, link(&[&another(module)?])?);
            let mut buffer = vec![0; 4 * count];
            new.parameter("@0.0")?.carry_over(
                &mut buffer,
                &old.parameter("@0.0")?,
                &vec![1; 4 * count],
            )?;
            buffer.chunks(4).filter(|word| *word == [1; 4]).count() + old.changes(&new).len()
        }
        "structs" => StructGenerator::new()
            .module("shader", module)
            .generate()?
            .code()
            .matches("    pub m")
            .count(),
        _ => return unknown(call),
    })
}

fn bindings(module: &Module<'_>, call: &str) -> Result<usize> {
    let entry = module.entry_point("main")?;
    let numbers = module.bindings().map(|binding| binding.binding());
    Ok(match call {
        "move_binding" => {
            let editor =
                numbers.fold(module.edit(), |editor, at| editor.move_binding((0, at), 1, 2 * at));
            let moved = Module::from_vec(editor.apply()?)?;
            let dense = Module::from_vec(moved.edit().compact_bindings([]).apply()?)?;
            let pairs = moved.bindings().zip(dense.bindings());
            pairs
                .filter(|(moved, dense)| moved.set() == 1 && moved.binding() == 2 * dense.binding())
                .count()
        }
        "overrides" => {
            let builder = PipelineLayout::builder([entry]);
            let layout = numbers
                .fold(builder, |all, at| all.binding((0, at), Override::new().dynamic()))
                .build()?;
            let slots = layout.sets()[0].bindings().iter();
            slots
                .filter(|slot| slot.descriptor_type() == DescriptorType::StorageBufferDynamic)
                .count()
        }
        "foreign_access" => {
            another(module)?.bindings().filter(|&it| entry.access(it) == Access::WRITE).count()
        }
        "resources" => {
            let program = stored(&link(&[module, &another(module)?])?)?;
            program
                .resources()
                .filter(|it| {
                    program.resource(it.path()).is_ok_and(|it| it.access() == Access::WRITE)
                })
                .count()
        }
        "descriptor_writes" => {
            let mut writes = link(&[module])?.descriptor_writes();
            for missing in writes.unwritten() {
                writes
                    .write(missing.path(), Descriptor::Buffer { buffer: 1, offset: 0, range: 4 })?;
            }
            writes.template(0)?.data(&writes)?;
            writes.in_set(0).count() + writes.unwritten().count()
        }
        "changes" => {
            let moved = Module::from_vec(module.edit().move_set(0, 1).apply()?)?;
            let changes = link(&[module])?.changes(&link(&[&moved])?);
            // The bindings have no names, so each is also reported as unknown.
            let known = changes.filter(|it| it.kind() != spirv_lens::program::ChangeKind::Unknown);
            known.filter(|change| change.set() == Some(1) && change.binding().is_some()).count()
        }
        "requirements" => largest_need(&link(&[module])?, "maxPerStageDescriptorStorageBuffers"),
        _ => return unknown(call),
    })
}

fn entries(module: &Module<'_>, call: &str) -> Result<usize> {
    let slots = |layout: PipelineLayout| layout.sets()[0].bindings().len();
    let count = module.entry_points().len();
    let by_number = |number: usize| module.entry_point(&format!("main{number}"));
    Ok(match call {
        "entry_point" => (0..count).filter(|&number| by_number(number).is_ok()).count(),
        "layout_of_second" => slots(PipelineLayout::builder([by_number(1)?]).build()?),
        "layout_of_last" => slots(PipelineLayout::builder([by_number(count - 1)?]).build()?),
        "link_all" => {
            link(&[module])?.resources().filter(|it| it.access() == Access::WRITE).count()
        }
        "requirements" => largest_need(&link(&[module])?, "maxPerStageDescriptorStorageBuffers"),
        _ => return unknown(call),
    })
}

/// The same shader with another generator's number, so that it counts as another module.
fn another(module: &Module<'_>) -> Result<Module<'static>> {
    let mut words = module.words().to_vec();
    words[2] += 1;
    Ok(Module::from_vec(words)?)
}

fn link(modules: &[&Module<'_>]) -> Result<Program> {
    Ok(PipelineLayout::builder(modules.iter().flat_map(|module| module.entry_points())).link()?)
}

fn stored(program: &Program) -> Result<Program> {
    Ok(postcard::from_bytes(&postcard::to_allocvec(program)?)?)
}

fn largest_need(program: &Program, limit: &str) -> usize {
    let conditions = program.requirements().needs().flat_map(|need| need.alternatives());
    conditions.filter(|it| it.name() == limit).map(|it| it.value() as usize).max().unwrap_or(0)
}

fn unknown(call: &str) -> Result<usize> {
    Err(format!("unknown call {call}").into())
}

//! Compares the library with SPIRV-Tools on a folder of shaders: those in `SPIRV_LENS_SHADERS`, or
//! the fixtures. `.ci/run` installs the tools and runs these.

#[path = "../support/mod.rs"]
mod support;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use spirv_lens::instruction::Operand;
use spirv_lens::reflect::Variable;
use spirv_lens::spirv::Op;
use spirv_lens::{Access, Module};

use support::facts::{ALL, Facts};
use support::{binaries_in, bytes_of, fixture_path, read_words, static_use, walk};

fn folder() -> PathBuf {
    std::env::var_os("SPIRV_LENS_SHADERS").map_or(fixture_path(""), PathBuf::from)
}

fn shaders() -> Vec<(String, Module<'static>)> {
    let paths = binaries_in(&folder());
    assert!(!paths.is_empty());
    paths
        .iter()
        .map(|path| (path.display().to_string(), Module::from_vec(read_words(path)).unwrap()))
        .collect()
}

/// The standard output of a tool that reads the module; `None` if it refuses.
fn tool(command: &str, words: &[u32]) -> Option<Vec<u8>> {
    let mut parts = command.split(' ');
    let mut command = Command::new(parts.next().unwrap());
    command.args(parts).arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().expect("SPIRV-Tools on the PATH");
    child.stdin.take().unwrap().write_all(&bytes_of(words)).unwrap();
    Some(child.wait_with_output().unwrap())
        .filter(|output| output.status.success())
        .map(|output| output.stdout)
}

fn optimized(passes: &str, module: &Module<'_>) -> Option<Module<'static>> {
    Some(
        Module::from_bytes(&tool(&format!("spirv-opt {passes} -o -"), module.words())?)
            .unwrap()
            .into_owned(),
    )
}

/// The lines, with each string emptied: a string may hold line breaks and percent signs.
fn without_strings(text: &str) -> Vec<String> {
    let (mut plain, mut is_inside, mut characters) = (String::new(), false, text.chars());
    while let Some(character) = characters.next() {
        is_inside ^= character == '"';
        match character {
            '\\' if is_inside => _ = characters.next(),
            _ if !is_inside => plain.push(character),
            _ => {}
        }
    }
    plain.lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs SPIRV-Tools: run .ci/run"]
fn operands_agree_with_the_disassembler() {
    let mut instructions = 0;
    for (name, module) in shaders() {
        let listing =
            tool("spirv-dis --raw-id --no-indent --no-header", module.words()).expect(&name);
        let lines = without_strings(&String::from_utf8_lossy(&listing));
        assert_eq!(lines.len(), module.instructions().count(), "{name}");
        for (line, found) in lines.iter().zip(module.instructions()) {
            instructions += 1;
            assert_eq!(
                found.operands().map(Operand::word_count).sum::<usize>() + 1,
                found.words().len(),
                "{name}: {line}"
            );
            let mut ids = Vec::from_iter(found.result_id().map(|id| id.to_string()));
            for operand in found.operands() {
                match operand {
                    Operand::Id(_) | Operand::ResultType(_) => ids.push(operand.to_string()),
                    Operand::Unknown(_) => panic!("{name}: {line}"),
                    _ => {}
                }
            }
            assert_eq!(
                ids,
                Vec::from_iter(line.split(' ').filter(|token| token.starts_with('%'))),
                "{name}: {line}"
            );
            // Floats have many spellings, and only GLSL's extended instructions have names here.
            if !matches!(
                found.opcode().known(),
                Some(Op::Constant | Op::SpecConstant | Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
            ) {
                assert_eq!(&without_strings(&found.to_string())[0], line, "{name}");
            }
        }
    }
    println!("{instructions} instructions agree");
}

#[test]
#[ignore = "needs SPIRV-Tools: run .ci/run"]
fn renumbering_gives_a_valid_module_with_the_same_facts() {
    const SHIFT: u32 = 3;
    let new_number = |set: u32, binding: u32| (set + 1, 1000 - binding);
    let mut validated = 0;
    for (name, module) in shaders() {
        let interface = |module| {
            Module::entry_points(module).flat_map(|entry| entry.inputs().chain(entry.outputs()))
        };
        let mut editor = module.edit();
        for binding in module.bindings() {
            let (set, number) = new_number(binding.set(), binding.binding());
            editor = editor.move_binding(binding, set, number);
        }
        for (variable, first) in
            interface(&module).filter_map(|it| Some((it, it.locations().first()?.start)))
        {
            editor = editor.move_location(variable, first + SHIFT);
        }
        let edited = Module::from_vec(editor.apply().expect(&name)).unwrap();
        Facts { numbers: false, ..ALL }.assert_same(&module, &edited, &name);
        for old in module.bindings() {
            let new = edited.bindings().find(|new| new.id() == old.id()).unwrap();
            assert_eq!((new.set(), new.binding()), new_number(old.set(), old.binding()), "{name}");
        }
        for (old, new) in interface(&module).zip(interface(&edited)) {
            assert_eq!(
                Vec::from_iter(
                    old.locations().iter().map(|run| run.start + SHIFT..run.end + SHIFT)
                ),
                new.locations(),
                "{name}"
            );
        }
        for validator in [
            "spirv-val --scalar-block-layout",
            "spirv-val --scalar-block-layout --target-env vulkan1.3",
        ] {
            if tool(validator, module.words()).is_some() {
                validated += 1;
                assert!(tool(validator, edited.words()).is_some(), "{name}: {validator}");
            }
        }
    }
    println!("{validated} validations hold");
    assert!(validated > 0);
}

#[test]
#[ignore = "needs SPIRV-Tools: run .ci/run"]
fn stripping_changes_only_names_and_source() {
    let shaders = shaders();
    for (name, module) in &shaders {
        let stripped = optimized("--skip-validation --strip-debug", module).expect(name);
        Facts { names: false, ..ALL }.assert_same(module, &stripped, name);
        assert!(stripped.bindings().all(|binding| binding.name().is_none()), "{name}");
    }
    println!("{} stripped modules agree", shaders.len());
}

#[test]
#[ignore = "needs SPIRV-Tools: run .ci/run"]
fn optimizing_reveals_no_new_use() {
    let (mut compared, mut refused) = (0, 0);
    for (name, module) in shaders() {
        let Some(optimized) = optimized("--skip-validation -O", &module) else {
            refused += 1;
            println!("spirv-opt refuses {name}");
            continue;
        };
        for (before, after) in module.entry_points().zip(optimized.entry_points()) {
            assert!(
                before.device_address_access().contains(after.device_address_access()),
                "{name}"
            );
            for new in after
                .bindings()
                .map(Variable::from)
                .chain(after.push_constants().map(Variable::from))
            {
                compared += 1;
                let old = module.variables().find(|old| old.id() == new.id()).expect(&name);
                let (old, new) = (before.usage(old), after.usage(new));
                assert!(
                    old.is_named() >= new.is_named() && old.access().contains(new.access()),
                    "{name}: {old:?} {new:?}"
                );
                for kind in [Access::READ, Access::WRITE] {
                    let is_known = |bytes: &std::ops::Range<u64>| {
                        old.byte_ranges(kind)
                            .iter()
                            .any(|it| it.start <= bytes.start && bytes.end <= it.end)
                    };
                    assert!(
                        new.byte_ranges(kind).iter().all(is_known),
                        "{name}: {:?} {:?}",
                        old.byte_ranges(kind),
                        new.byte_ranges(kind)
                    );
                }
            }
        }
    }
    println!("{compared} uses compared, {refused} files refused");
    assert!(compared > 10 * refused);
}

#[test]
#[ignore = "meant for a folder of real shaders: run .ci/run"]
fn both_resolutions_of_usage_agree_and_the_api_holds() {
    for (name, module) in shaders() {
        walk::everything(&module, &[16, 1, 2]);
        for entry in module.entry_points() {
            for binding in entry.bindings() {
                assert_eq!(
                    entry.access(binding),
                    entry.usage(binding).access_at(&[]),
                    "{name}: {binding:?}"
                );
            }
        }
    }
}

#[test]
#[ignore = "meant for a folder of real shaders: run .ci/run"]
fn static_use_agrees_with_a_naive_scan() {
    let compared: usize =
        shaders().iter().map(|(name, module)| static_use::assert_agrees(module, name)).sum();
    println!("{compared} uses of bindings agree");
    assert!(compared > 0);
}

/// The sets that must not link, by the ends of their names. Each is confirmed in `spirv-dis`.
const REFUSED: [&str; 27] = [
    // In all three languages, location 3 comes from a tessellation or geometry stage with another
    // name, which the set lacks.
    "/displacement/base",
    "/viewportarray/scene",
    // The stages of two pipelines.
    "entry-points/slang-shared-block.slang.spv",
    "heaps/sdl-one-module.slang.spv",
    "paths/slang-cbuffer-texture-alone.slang.spv",
    "paths/slang-kernels-blur-first.slang.spv",
    "paths/slang-kernels-fill-first.slang.spv",
    "linking/execution-modes.spvasm.spv",
    "linking/slang-crossed-fields.slang.spv",
    "rules/tessellation-modes-disagree.spvasm.spv",
    // Fixtures that show a mistake, which their first lines describe.
    "entry-points/slang-entry-uniforms.slang.spv",
    "compiler-habits/built-in-block-mismatch",
    "compiler-habits/slang-bindless-handles.slang.spv",
    "compiler-habits/slang-mesh-per-primitive.slang.spv",
    "compiler-habits/slang-two-push-blocks.slang.spv",
    "compiler-habits/stages-disagree",
    "linking/unshifted-registers.frag.spv",
    "stage-pairs/flat-and-cube-at-one-binding",
    "stage-pairs/unfed-input-for-ci",
    "paths/late-element",
    "paths/long-array",
    "paths/pointees-disagree",
    "paths/slang-typed-buffers-clash.slang.spv",
    "blocks/real-padding",
    "vulkan-rules/two-banks.comp.spv",
    // They need mutable descriptors, which this test does not ask for.
    "vulkan-rules/mutable-template.comp.spv",
    "heaps/heap-mutable-runtime-array.comp.spv",
];

/// The sets that have warnings, by the ends of their names.
const WARNED: [&str; 15] = [
    // The control stage has fractional spacing, and the evaluation stage equal spacing.
    "slang/tessellation/pntriangles",
    "linking/slang-fractional-spacing.slang.spv",
    // Fixtures that show a mistake, which their first lines describe.
    "linking/crossed-names",
    "linking/regrouped-varyings",
    "linking/shared-push-bytes",
    "stage-pairs/crossed-semantics",
    "stage-pairs/one-element-varying",
    "blocks/same-bytes",
    "mistakes/(ray tracing)",
    "mistakes/mixed-sampler.frag.spv",
    "mistakes/never-written",
    "mistakes/partly-written",
    // Valid on purpose: push bytes as an address and as a number, and a vector that is read as scalars.
    "pointers/as-number",
    "vulkan-rules/split",
    // The ray stages of unrelated pipelines.
    "compiler-habits/(ray tracing)",
];

#[test]
#[cfg(feature = "serde")]
#[ignore = "reads the folder in SPIRV_LENS_SHADERS: run .ci/run"]
fn every_pipeline_links_lists_its_paths_and_survives_storing() {
    let (mut linked, mut paths, mut refused, mut warned) = (0, 0, Vec::new(), Vec::new());
    let folder = folder();
    let alone = shaders().into_iter().map(|(name, module)| (name, vec![module]));
    let sets = support::sets_in(&folder).into_iter().filter(|(_, set)| set.len() > 1);
    for (name, modules) in alone.chain(sets.map(|(path, set)| (path.display().to_string(), set))) {
        match support::program::link(&modules) {
            Ok(program) => {
                linked += 1;
                if let Some(warning) = program.warnings().next() {
                    println!("{name}: {warning}");
                    warned.push(name.clone());
                }
                paths += support::program::assert_survives_storing(&program, &name);
            }
            Err(error) => {
                println!("{name}: {error}");
                refused.push(name);
            }
        }
    }
    println!("{linked} programs with {paths} paths");
    assert!(linked > 0 && paths > linked);
    refused.retain(|name| !REFUSED.iter().any(|end| name.ends_with(end)));
    warned.retain(|name| !WARNED.iter().any(|end| name.ends_with(end)));
    assert_eq!((refused, warned), (Vec::new(), Vec::new()));
}

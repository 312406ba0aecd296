//! Runs random shaders that pass pointers around, with a buffer of its own behind each. Every buffer
//! that changes must be reported as written.

use std::process::Command;

use ash::vk;
use fastrand::Rng;
use spirv_lens::{Access, Module, Program};

use crate::gpu::Gpu;
use crate::support::pick;

/// Those behind `pc.table` and in `pc.pair` too.
const POINTERS: [&str; 10] = [
    "pc.a",
    "pc.b",
    "pc.c",
    "pc.pair.first",
    "pc.pair.second",
    "pc.table.d",
    "pc.table.pair.first",
    "pc.table.pair.second",
    "pc.table.slot",
    "store.slot",
];

const HEAD: &str = "#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Cell { uint value; };
struct Pair { Cell first; Cell second; };
layout(buffer_reference) buffer Table { Cell d; Pair pair; Cell slot; uint64_t number; };
layout(push_constant) uniform Push { Cell a; Cell b; Cell c; Pair pair; Table table; uint bits; } pc;
layout(binding = 0) buffer Store { Cell slot; uint sum; } store;
Cell global;
shared uint64_t shared_number;
bool bit(int at) { return (pc.bits >> at & 1) != 0; }
Cell either(Cell one, Cell other, bool takes_one) { if (takes_one) return one; return other; }
Pair both(Cell one, Cell other) { return Pair(one, other); }
void exchange(inout Cell one, inout Cell other) { Cell kept = one; one = other; other = kept; }
void second_of(Pair pair, out Cell cell) { cell = pair.second; }
void put(Cell cell) { cell.value = 1; }
void put_global() { global.value = 1; }
uint get(Cell cell) { return cell.value; }
";

/// `X`, `Y` and `Z` stand for variables, `P` for one of the pointers, and `B` for a condition.
const MOVES: [&str; 17] = [
    "X = P;",
    "X = B ? Y : P;",
    "if (B) X = Y; else X = Z;",
    "for (int i = 0; i < int(pc.bits % 3); i++) { X = Y; Y = Z; }",
    "X = either(Y, P, B);",
    "exchange(x0, x1);",
    "{ Pair pair = both(Y, Z); Pair copy = pair; X = B ? copy.first : copy.second; }",
    "{ Pair pair = pc.pair; pair.first = Y; second_of(pair, X); }",
    "{ Pair pair = pc.table.pair; X = pair.first; }",
    "{ Cell list[2] = { Y, P }; X = list[pc.bits & 1]; }",
    "global = Y;",
    "X = Cell(uint64_t(Y));",
    "X = Cell(uvec2(Y)) + 1;",
    "pc.table.slot = Y; memoryBarrierBuffer(); X = pc.table.slot;",
    "store.slot = Y; memoryBarrierBuffer(); X = store.slot;",
    "pc.table.number = uint64_t(Y); X = Cell(pc.table.number);",
    "shared_number = uint64_t(Y); barrier(); X = Cell(shared_number);",
];

const USES: [&str; 7] = [
    "X.value = 1;",
    "put(X);",
    "put_global();",
    "atomicAdd(X.value, 1);",
    "if (uint64_t(X) != 0) Y.value = 1;",
    "store.sum += get(X);",
    "store.sum += P.value;",
];

fn shader(random: &mut Rng) -> String {
    let mut lines = vec!["global = P;".to_owned(), "store.sum = pc.bits;".to_owned()];
    lines.extend((0..3).map(|at| format!("Cell x{at} = P;")));
    for _ in 0..random.usize(2..8) {
        let statements = if random.u8(..3) == 0 { &USES[..] } else { &MOVES[..] };
        lines.push(pick(random, statements).to_owned());
    }
    lines.push(pick(random, &USES[..5]).to_owned());
    let mut body = String::new();
    for line in lines {
        let variables = [(); 3].map(|()| format!("x{}", random.u8(..3)));
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        for part in line.split_inclusive(|c| !is_word(c)) {
            let (word, rest) = part.split_at(part.find(|c| !is_word(c)).unwrap_or(part.len()));
            body += &match word {
                "X" | "Y" | "Z" => variables[usize::from(word.as_bytes()[0] - b'X')].clone(),
                "P" => pick(random, &POINTERS).to_owned(),
                "B" => format!("bit({})", random.u8(..8)),
                _ => word.to_owned(),
            };
            body += rest;
        }
        body.push('\n');
    }
    format!("{HEAD}void main() {{\n{body}}}")
}

/// As glslang writes it, or after `spirv-opt -O`, which makes selects and phis of the variables.
fn compile(source: &str, optimizes: bool) -> Module<'static> {
    let tools = std::path::PathBuf::from(
        std::env::var_os("SPIRV_LENS_COMPILERS").expect("the tools' folder"),
    );
    let [text, binary] =
        ["comp", "spv"].map(|it| format!("{}/pointers.{it}", env!("CARGO_TARGET_TMPDIR")));
    std::fs::write(&text, source).unwrap();
    let run = |tool: &str, arguments: &[&str]| {
        let output = Command::new(tools.join(tool)).args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}\n{source}");
    };
    run("glslang", &["-V", "--target-env", "vulkan1.3", &text, "-o", &binary]);
    if optimizes {
        run("spirv-opt", &["-O", &binary, "-o", &binary]);
    }
    Module::from_bytes(&std::fs::read(binary).unwrap()).unwrap().into_owned()
}

#[test]
#[ignore = "needs a driver: run .ci/vulkan"]
fn every_buffer_that_changes_is_reported_as_written() {
    let gpu = Gpu::new();
    let mut changed = 0;
    let mut called_unwritten = 0;
    for seed in 0..120 {
        let mut random = Rng::with_seed(seed);
        let source = shader(&mut random);
        let module = compile(&source, seed % 2 == 1);
        let main = module.entry_point("main").unwrap();
        let program = Program::builder([main]).link().unwrap();
        let pipeline = gpu.pipeline(&[main], program.layout()).unwrap();
        let sets = gpu.descriptor_sets(program.layout(), &pipeline);
        let store = gpu.bound_buffer(&sets, module.binding("store").unwrap(), 16);
        let addressed = || gpu.buffer_for(64, vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS);
        let table = addressed();
        let cells = POINTERS.map(|_| addressed());
        let mut push = [0; 64];
        program.parameter("pc.table").unwrap().write(&mut push, table.address).unwrap();
        program.parameter("pc.bits").unwrap().write(&mut push, random.u32(..)).unwrap();
        for (path, cell) in POINTERS.iter().zip(&cells) {
            let memory = match path.rsplit_once('.').unwrap().0 {
                "store" => &mut store.bytes[..],
                holder if holder.starts_with("pc.table") => &mut table.bytes[..],
                _ => &mut push[..],
            };
            program.parameter(path).unwrap().write(memory, cell.address).unwrap();
        }
        let table_before = table.bytes.to_vec();
        gpu.run(
            (vk::PipelineBindPoint::COMPUTE, &pipeline),
            (program.layout(), &sets, &push),
            |commands| unsafe { gpu.device.cmd_dispatch(commands, 1, 1, 1) },
        );

        let has_changed = cells.iter().map(|cell| cell.bytes.iter().any(|&byte| byte != 0xff));
        for (path, has_changed) in POINTERS
            .into_iter()
            .zip(has_changed)
            .chain([("pc.table", *table.bytes != table_before)])
        {
            let pointer = program.pointer(path).unwrap();
            let is_written = pointer.access().contains(Access::WRITE);
            assert!(is_written || !has_changed, "seed {seed}: `{path}` has changed\n{source}");
            assert_eq!(
                pointer.barrier_scope() | program.device_address_scope(),
                program.device_address_scope()
            );
            changed += usize::from(has_changed);
            called_unwritten += usize::from(!is_written);
        }
    }
    // Saying that everything is written would pass the check above.
    println!("{changed} buffers changed, and {called_unwritten} of 1320 were called unwritten");
    assert!(changed > 120 && called_unwritten > 800);
}

//! `cargo bench`: parsing, reflection, specialization, merging, linking and writing, on the fixtures.

use std::hint::black_box;
use std::time::Duration;

use divan::{Bencher, Divan};
use spirv_lens::{Module, PipelineLayout, Specialization};

const SHADERS: [&str; 4] =
    ["forward.vert", "forward.frag", "large/uber.frag", "large/uber.frag.debug"];

/// Small shaders with many needs, where computing those weighs most.
const WITH_NEEDS: [&str; 4] = [
    "particles.comp",
    "needs/large-workgroup.comp",
    "needs/subgroup-half.comp",
    "needs/meshlets.mesh",
];

fn main() {
    // A hundred samples of a microsecond would measure only the warm-up.
    Divan::default().min_time(Duration::from_millis(500)).config_with_args().main();
}

fn load(name: &str) -> Module<'static> {
    let bytes = std::fs::read(format!("{}/fixtures/{name}.spv", env!("CARGO_MANIFEST_DIR")))
        .expect("a fixture");
    Module::from_bytes(&bytes).expect("a valid fixture").into_owned()
}

fn reflect_bindings(words: &[u32]) {
    let module = Module::from_words(black_box(words)).expect("a valid fixture");
    for entry in module.entry_points() {
        entry.bindings().for_each(|binding| _ = black_box(entry.access(binding)));
    }
}

/// Every operand of every instruction, by the grammar.
#[divan::bench(args = SHADERS)]
fn parse(bencher: Bencher, name: &str) {
    let module = load(name);
    bencher.bench(|| black_box(&module).instructions().flat_map(|found| found.operands()).count());
}

#[divan::bench(args = SHADERS.into_iter().chain(WITH_NEEDS))]
fn reflect(bencher: Bencher, name: &str) {
    let module = load(name);
    bencher.bench(|| reflect_bindings(module.words()));
}

/// With members and sampler pairs, whose analysis runs on first request.
#[divan::bench(args = SHADERS)]
fn reflect_with_paths(bencher: Bencher, name: &str) {
    let module = load(name);
    bencher.bench(|| {
        let module = Module::from_words(black_box(module.words())).expect("a valid fixture");
        for entry in module.entry_points() {
            entry
                .bindings()
                .for_each(|binding| _ = black_box(entry.usage(binding).member_indices().count()));
            black_box(entry.sampler_pairs());
        }
    });
}

/// On a module that has answered nothing yet. Compare it with `reflect`.
#[divan::bench(args = SHADERS.into_iter().chain(WITH_NEEDS))]
fn requirements(bencher: Bencher, name: &str) {
    let owned = load(name);
    bencher
        .with_inputs(|| Module::from_words(owned.words()).expect("a valid fixture"))
        .bench_refs(|module| module.requirements().needs().len());
}

#[divan::bench(args = ["forward.frag", "large/uber.frag"])]
fn specialize(bencher: Bencher, name: &str) {
    let owned = load(name);
    let module = Module::from_words(owned.words()).expect("a valid fixture");
    let values = Specialization::new().set("LIGHTS", 8u32);
    bencher.bench(|| module.specialize(black_box(&values)).is_ok());
}

#[divan::bench]
fn pair_reflect(bencher: Bencher) {
    let pair = [load("forward.vert"), load("forward.frag")];
    bencher.bench(|| pair.iter().for_each(|module| reflect_bindings(module.words())));
}

#[divan::bench]
fn pair_merge(bencher: Bencher) {
    let pair = [load("forward.vert"), load("forward.frag")];
    let entry_points = || black_box(&pair).iter().flat_map(Module::entry_points);
    bencher.bench(|| {
        PipelineLayout::builder(entry_points()).runtime_array_count(4096).build().is_ok()
    });
}

/// On modules that have answered nothing yet. Compare it with `pair_reflect`.
#[divan::bench]
fn pair_link(bencher: Bencher) {
    let pair = [load("forward.vert"), load("forward.frag")];
    let fresh = |at: usize| Module::from_words(pair[at].words()).expect("a valid fixture");
    bencher.with_inputs(|| [0, 1].map(fresh)).bench_refs(|pair| {
        let builder = PipelineLayout::builder(pair.iter().flat_map(Module::entry_points));
        drop(black_box(builder.runtime_array_count(4096).link().expect("matching stages")));
    });
}

const MATRIX: [[f32; 4]; 4] = [[0.5; 4]; 4];

/// What `matrix_write` is compared with. One call is far below the timer's precision.
#[divan::bench(sample_size = 10_000)]
fn matrix_copy(bencher: Bencher) {
    let (mut buffer, offset) = (vec![0; 256], 0);
    bencher.bench_local(|| {
        black_box(&mut buffer[..])[black_box(offset)..][..64]
            .copy_from_slice(bytemuck::bytes_of(black_box(&MATRIX)));
    });
}

#[divan::bench(sample_size = 10_000)]
fn matrix_write(bencher: Bencher) {
    let module = load("forward.vert");
    let program = PipelineLayout::builder(module.entry_points()).link().expect("a valid fixture");
    let matrix = program.parameter("camera.view_projection").expect("a member of the fixture");
    let mut buffer = vec![0; 256];
    bencher.bench_local(|| {
        black_box(&matrix).write(black_box(&mut buffer), black_box(&MATRIX)).expect("a matrix")
    });
}

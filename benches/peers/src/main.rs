//! Times spirv-lens beside a bare loop and its peers, interleaved in one process.
//!
//! usage: spirv-lens-peers [--only NAME] FOLDER_OR_FILE...

mod contenders;
mod heap;

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use contenders::Contender;

const ROUNDS: usize = 21;
/// A sample repeats its pass until it has read this many words.
const WORDS_PER_SAMPLE: usize = 4_000_000;

fn load(path: &Path, modules: &mut Vec<Vec<u32>>) -> std::io::Result<()> {
    if path.is_dir() {
        let mut entries =
            path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        entries.sort();
        return entries.iter().try_for_each(|entry| load(entry, modules));
    }
    if path.extension().is_some_and(|extension| extension == "spv") {
        let bytes = std::fs::read(path)?;
        modules.push(
            bytes
                .chunks_exact(4)
                .map(|word| u32::from_le_bytes([word[0], word[1], word[2], word[3]]))
                .collect(),
        );
    }
    Ok(())
}

fn median<T: PartialOrd + Copy>(mut values: Vec<T>) -> T {
    values.sort_by(|a, b| a.partial_cmp(b).expect("no measure is NaN"));
    values[values.len() / 2]
}

/// The median time of a pass over all modules, for each contender.
fn time(contenders: &[Contender], modules: &[&[u32]]) -> Vec<Duration> {
    let passes = WORDS_PER_SAMPLE.div_ceil(modules.iter().map(|words| words.len()).sum()) as u32;
    let mut samples = vec![Vec::new(); contenders.len()];
    for _ in 0..ROUNDS {
        for (samples, (_, run)) in samples.iter_mut().zip(contenders) {
            let pass = || modules.iter().for_each(|words| _ = black_box(run(black_box(words))));
            // glibc merges small freed blocks at the next large request. This one takes that bill,
            // which would otherwise go to whoever runs after the contender that freed them.
            drop(black_box(Vec::<u8>::with_capacity(64 << 10)));
            let start = Instant::now();
            (0..passes).for_each(|_| pass());
            samples.push(start.elapsed() / passes);
        }
    }
    samples.into_iter().map(median).collect()
}

fn compare(contenders: &[Contender], modules: &[Vec<u32>]) {
    let accepts = |(_, run): &Contender, words: &[u32]| {
        std::panic::catch_unwind(|| run(words)).unwrap_or(false)
    };
    let refusals =
        |contender: &Contender| modules.iter().filter(|words| !accepts(contender, words)).count();
    let (timed, absent): (Vec<Contender>, Vec<Contender>) =
        contenders.iter().partition(|it| refusals(it) < modules.len());
    let common: Vec<&[u32]> = modules
        .iter()
        .map(Vec::as_slice)
        .filter(|words| timed.iter().all(|it| accepts(it, words)))
        .collect();
    println!("{} files, {} accepted by all", modules.len(), common.len());
    if common.is_empty() {
        return;
    }
    let times = time(&timed, &common);
    let columns = ["refused", "pass", "x bare", "x ours", "allocs", "peak/size"];
    println!("{:18}{}", "", columns.map(|title| format!("{title:>10}")).concat());
    for (contender @ (name, run), own) in timed.iter().zip(&times) {
        let ratio = |other| {
            timed
                .iter()
                .position(|it| it.0 == other)
                .map_or(f64::NAN, |at| own.div_duration_f64(times[at]))
        };
        let heaps: Vec<_> = common
            .iter()
            .map(|words| (heap::measure(|| _ = run(words)), size_of_val(*words)))
            .collect();
        println!(
            "{name:18}{:10}{own:>10.1?}{:10.2}{:10.2}{:10}{:10.2}",
            refusals(contender),
            ratio("bare loop"),
            ratio("spirv-lens"),
            median(heaps.iter().map(|((calls, _), _)| *calls).collect()),
            median(heaps.iter().map(|&((_, peak), size)| peak as f64 / size as f64).collect()),
        );
    }
    absent.iter().for_each(|(name, _)| println!("{name:18}{:10}", modules.len()));
}

fn main() -> std::io::Result<()> {
    // SAFETY: there is no other thread yet. With backtraces, each of spirq's errors captures one.
    unsafe { std::env::set_var("RUST_BACKTRACE", "0") };
    std::panic::set_hook(Box::new(|_| {}));
    let mut paths: Vec<String> = std::env::args().skip(1).collect();
    let only = paths
        .first()
        .is_some_and(|first| first == "--only")
        .then(|| paths.drain(..paths.len().min(2)).next_back())
        .flatten();
    if paths.is_empty() {
        return Err(std::io::Error::other(
            "usage: spirv-lens-peers [--only NAME] FOLDER_OR_FILE...",
        ));
    }
    let is_wanted = |name| name == "bare loop" || only.as_deref().is_none_or(|only| only == name);
    let contenders: Vec<Contender> =
        contenders::ALL.into_iter().filter(|it| is_wanted(it.0)).collect();
    for path in paths {
        let mut modules = Vec::new();
        load(Path::new(&path), &mut modules)?;
        print!("\n{path}: ");
        compare(&contenders, &modules);
    }
    Ok(())
}

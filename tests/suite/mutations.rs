//! Seeded damage to a sample of the fixtures, which stays the same size however many there are.

use fastrand::Rng;
use spirv_lens::{ErrorKind, Module};

use crate::support::facts::ALL;
use crate::support::{binaries_in, bytes_of, fixture_path, pick, read_words, small_fixtures, walk};

fn sample<T>(mut all: Vec<T>, seed: u64) -> Vec<T> {
    Rng::with_seed(seed).shuffle(&mut all);
    all.truncate(60);
    all
}

#[test]
fn every_prefix_is_an_error_or_reflects_as_the_whole() {
    let large = binaries_in(&fixture_path("large"));
    for path in sample(binaries_in(&fixture_path("")), 1).into_iter().chain(large) {
        let words = read_words(&path);
        let (whole, bytes) = (Module::from_words(&words).unwrap(), bytes_of(&words));
        // A cut in a large fixture can go unnoticed only between two functions.
        let ends = match words.len() < 10_000 {
            true => Vec::from_iter(0..bytes.len()),
            false => whole
                .instructions()
                .filter(|it| it.opcode() == spirv_lens::spirv::Op::Function)
                .map(|it| 4 * it.word_offset())
                .collect(),
        };
        for end in ends {
            if let Ok(prefix) = Module::from_bytes(&bytes[..end]) {
                ALL.assert_same(&whole, &prefix, &format!("{} bytes of {}", end, path.display()));
            }
        }
    }
}

/// A high bound takes a module through the scan that is meant for large ones.
#[test]
fn code_that_is_cut_off_is_an_error_under_a_high_bound() {
    for (name, mut words) in sample(small_fixtures(), 2) {
        words[3] = 0x3f_ffff;
        let whole = Module::from_words(&words).unwrap();
        let last_function =
            whole.instructions().filter(|it| it.opcode() == spirv_lens::spirv::Op::Function).last();
        for end in last_function.map_or(words.len(), |it| it.word_offset() + 1)..words.len() {
            let error = Module::from_words(&words[..end]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Truncated, "{end} words of {name:?}");
        }
    }
}

#[test]
fn the_whole_api_survives_random_changes() {
    let (mut random, mut accepted, mut refused) = (Rng::with_seed(1), 0, 0);
    for (_, clean) in sample(small_fixtures(), 3) {
        for changes in (0..150).map(|round| round % 4) {
            let mut words = clean.clone();
            for _ in 0..changes {
                let (at, other) = (random.usize(..words.len()), pick(&mut random, &clean));
                let choices = [
                    0,
                    u32::MAX,
                    other,
                    random.u32(..),
                    random.usize(..clean[3] as usize) as u32,
                    words[at] ^ 1 << random.usize(..32),
                ];
                words[at] = pick(&mut random, &choices);
            }
            match Module::from_words(&words) {
                Ok(module) => {
                    accepted += 1;
                    walk::everything(
                        &module,
                        &Vec::from_iter(
                            (0..16).map(|_| random.u32(..) >> pick(&mut random, &[0, 28, 30])),
                        ),
                    );
                }
                Err(error) => {
                    refused += 1;
                    assert!(
                        error.word_offset().is_some_and(|offset| offset <= words.len()),
                        "{error}"
                    );
                }
            }
        }
    }
    assert!(accepted > 2000 && refused > 2000, "{accepted} and {refused}");
}

#![no_main]

use spirv_lens_fuzz::{odd_names, walk_program};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.iter();
    let mut choose = |count: usize| usize::from(*bytes.next().unwrap_or(&0)) % count;
    let one = odd_names::assert_listed_rightly(&mut choose);
    let other = odd_names::assert_listed_rightly(&mut choose);
    walk_program::program(&one);
    walk_program::reload(&one, &other);
});

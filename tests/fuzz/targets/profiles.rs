#![no_main]

use std::sync::LazyLock;

use spirv_lens::requirements::Profile;
use spirv_lens::{Module, Requirements};

/// With a property of each kind, and limits.
static NEEDS: LazyLock<Requirements> = LazyLock::new(|| {
    let bytes = include_bytes!("../../../fixtures/needs/stage-bound.spvasm.spv");
    let mut needs = Module::from_bytes(bytes).unwrap().requirements();
    let bytes = include_bytes!("../../../fixtures/needs/texel-offsets.comp.spv");
    needs.join(&Module::from_bytes(bytes).unwrap().requirements());
    needs
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let parent: &[u8] = include_bytes!("../../../fixtures/profiles/phone.json");
    for name in [None, Some("VP_LENS_tablet")] {
        let lines: Vec<String> = match Profile::from_json(bytes, name, &[parent]) {
            Ok(profile) => profile.unmet(&NEEDS).map(|unmet| unmet.to_string()).collect(),
            Err(error) => vec![error.to_string()],
        };
        assert!(lines.iter().all(|line| !line.contains(char::is_control)), "{lines:?}");
    }
});

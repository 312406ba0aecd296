#![no_main]

use spirv_lens::PipelineLayout;
use spirv_lens_fuzz::walk;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(layout) = serde_json::from_slice::<PipelineLayout>(bytes) {
        walk::layout(&layout);
        let stored = serde_json::to_vec(&layout).unwrap();
        assert_eq!(serde_json::from_slice::<PipelineLayout>(&stored).unwrap(), layout);
    }
});

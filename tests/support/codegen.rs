//! What must hold for the generated code of any module. The fuzzer runs this too.

use std::alloc::Layout;

use spirv_lens::codegen::StructGenerator;
use spirv_lens::{Module, host_type};

#[repr(C)]
struct Host {
    position: [f32; 3],
    lights: [[f32; 4]; 2],
}
host_type!(Host { position, lights });

pub fn exercise(module: &Module<'_>) {
    let wide = Layout::from_size_align(16, 16).unwrap();
    let plain = StructGenerator::new().module("shader", module);
    let mapped = plain.clone().map_type("vec3<f32>", "Wide", wide).run_time_checks(true);
    let mapped = mapped.derive("Eq").derive("Hash").derive("Serialize").derive("Deserialize");
    for generator in [plain, mapped] {
        let generated = generator.generate().unwrap();
        assert_eq!(generated, generator.generate().unwrap());
        for line in generated.code().lines() {
            assert_eq!(spirv_lens::error::escaped(line), line);
            assert!(line.is_ascii() || line.trim_start().starts_with("//"), "{line}");
        }
    }
    for block in module.types().filter_map(|ty| ty.block()).take(64) {
        if block.check_type::<Host>().is_ok() {
            assert!(block.size().is_some_and(|size| size >= 12));
        }
    }
}

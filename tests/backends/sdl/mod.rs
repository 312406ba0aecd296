//! SDL itself creates pipelines from our counts. `.ci/backends` builds `create_pipeline.c` for this.

use std::process::Command;

use spirv_lens::Stage;
use spirv_lens::sdl::SdlKind::{self, *};
use spirv_lens::sdl::SdlShader;

use crate::{fixture, fixtures};

const GRAPHICS: &[SdlKind] = &[Sampler, StorageTexture, StorageBuffer, UniformBuffer];
const COMPUTE: &[SdlKind] =
    &[Sampler, StorageTexture, StorageBuffer, ReadWriteTexture, ReadWriteBuffer, UniformBuffer];

const KERNEL: &[&str] = &["sdl-valid-by-set.comp"];
const DRAW: &[&str] = &["sdl-every-kind.vert", "sdl-valid-with-unused.frag"];
const DRAW_WITH_GAPS: &[&str] = &["sdl-every-kind.vert", "sdl-gaps.frag"];

/// All that the program prints. `change` may make a count wrong.
fn create(shaders: &[&str], change: impl Fn(Stage, SdlKind, u32) -> u32) -> String {
    let program =
        std::env::var_os("SPIRV_LENS_SDL_PROGRAM").expect("run this through .ci/backends");
    let mut command = Command::new(program);
    for file in shaders {
        let module = fixture(&format!("heaps/{file}"));
        let shader = SdlShader::new(module.entry_point("main").unwrap()).unwrap();
        command.arg(fixtures().join(format!("heaps/{file}.spv"))).arg("main");
        for &kind in if shader.stage() == Stage::Compute { COMPUTE } else { GRAPHICS } {
            command.arg(change(shader.stage(), kind, shader.count(kind)).to_string());
        }
        command.args(shader.thread_counts().into_iter().flatten().map(|count| count.to_string()));
    }
    let output = command.env("SDL_VIDEO_DRIVER", "offscreen").output().unwrap();
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn our_counts_keep_the_layer_silent() {
    for shaders in [KERNEL, DRAW, DRAW_WITH_GAPS] {
        assert_eq!(create(shaders, |_, _, count| count), "created\n", "{shaders:?}");
    }
}

/// These shaders have every kind, and use the last slot of each.
#[test]
fn one_slot_too_few_is_seen() {
    let cases = [
        (KERNEL, Stage::Compute, COMPUTE),
        (DRAW, Stage::Vertex, GRAPHICS),
        (DRAW, Stage::Fragment, GRAPHICS),
    ];
    for (shaders, stage, kinds) in cases {
        for &kind in kinds {
            let said = create(shaders, |of_stage, of_kind, count| {
                count - u32::from((of_stage, of_kind) == (stage, kind))
            });
            assert!(said.contains("07988") || said.contains("07990"), "{stage} {kind}: {said}");
        }
    }
}

#[test]
fn the_extra_requirements_are_what_the_default_device_lacks() {
    let extra = |name| {
        let module = fixture(name);
        let shader = SdlShader::new(module.entry_point("main").unwrap()).unwrap();
        shader.extra_requirements().needs().len()
    };
    // Between them these need `shaderClipDistance`, `imageCubeArray` and `sampleRateShading`.
    assert_eq!([extra("heaps/sdl-every-kind.vert"), extra("heaps/sdl-gaps.frag")], [0, 0]);
    assert_eq!(extra("heaps/sdl-newer-spirv.comp"), 1);
    let said = create(&["sdl-newer-spirv.comp"], |_, _, count| count);
    assert!(said.contains("08737"), "{said}");
}

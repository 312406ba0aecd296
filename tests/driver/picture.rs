//! Checks what examples/renderer has painted, from its shaders and from a stored bundle. `.ci/vulkan`
//! runs it first.

/// The scene, as the example's shaders, constants and materials state it.
const COLORS: [[f32; 3]; 3] = [[1.0, 0.4, 0.4], [0.4, 1.0, 0.4], [0.4, 0.6, 0.8]];
const CONTRASTS: [f32; 3] = [1.0, 0.5, 0.25];
const GLOWS: [[f32; 3]; 3] = [[0.2, 0.1, 0.0], [0.0; 3], [0.0, 0.0, 0.2]];
/// For each material, its four texels.
const TEXELS: [[f32; 4]; 3] = [[1.0, 0.0, 0.0, 1.0], [1.0, 1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 1.0]];
const BACKGROUND: [u8; 3] = [24, 26, 32];

#[test]
#[ignore = "needs the renderer's pictures: run .ci/vulkan"]
fn the_renderer_paints_its_scene_both_ways() {
    let paths = std::env::var_os("SPIRV_LENS_PICTURES").expect("the pictures' paths");
    assert_eq!(std::env::split_paths(&paths).map(check).count(), 2);
}

fn check(path: std::path::PathBuf) {
    let mut reader = png::Decoder::new(std::fs::File::open(path).unwrap()).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    assert_eq!((frame.width, frame.height), (320, 160));
    // Each tile has 64 pixels on a side, in a cell of 80.
    for (row, column, texel) in (0..32).map(|at| (at / 16, at / 4 % 4, at % 4)) {
        let pixel =
            |x: usize, y: usize| &bytes[4 * ((80 * row + y) * 320 + 80 * column + x)..][..3];
        assert_eq!(pixel(4, 4), BACKGROUND);
        let found = pixel(24 + 32 * (texel % 2), 24 + 32 * (texel / 2));
        if column == 3 {
            assert_eq!(found, BACKGROUND, "the last tile is culled");
            continue;
        }
        for channel in 0..3 {
            // Only the bottom row is drawn after the reload, with the values that were carried over.
            let shade = 1.0 - CONTRASTS[column] * (1.0 - TEXELS[column][texel]);
            let value = COLORS[column][channel] * shade + GLOWS[column][channel] * row as f32;
            let expected = 255.0 * value.min(1.0);
            let is_near = (f32::from(found[channel]) - expected).abs() <= 1.0;
            assert!(is_near, "row {row}, tile {column}, texel {texel}: {found:?}, not {expected}");
        }
    }
}

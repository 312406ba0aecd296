//! Checks what examples/renderer has painted. `.ci/vulkan` runs that first.

/// The scene, as the example's shaders and constants state it.
const CELL: f32 = 160.0;
const TINTS: [[f32; 3]; 6] = [
    [1.0, 0.4, 0.4],
    [0.4, 1.0, 0.4],
    [0.4, 0.6, 1.0],
    [1.0, 0.8, 0.2],
    [0.2, 0.8, 0.8],
    [0.8, 0.4, 1.0],
];
/// For each column's material. The last has no texture.
const COLORS: [[f32; 3]; 3] = [[1.0, 1.0, 0.9], [0.9, 1.0, 1.0], [1.0, 0.8, 1.0]];
const CONTRASTS: [f32; 3] = [1.0, 0.5, 0.0];
const GLOW: [f32; 3] = [0.2, 0.1, 0.0];
/// The ambient light and the direct one, on the faces towards x, y and z.
const BRIGHTNESS: [f32; 3] = [0.5, 1.0, 0.75];
/// For the checker, the stripes and the frame: whether the texels (2, 2), (1, 2) and (2, 1) are white.
const IS_WHITE: [[bool; 3]; 3] = [[true, false, false], [true, true, false], [false, false, false]];

#[test]
#[ignore = "needs the renderer's picture: run .ci/vulkan"]
fn the_renderer_paints_its_scene() {
    let path = std::env::var_os("SPIRV_LENS_PICTURE").expect("the picture's path");
    let mut reader = png::Decoder::new(std::fs::File::open(path).unwrap()).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    assert_eq!((frame.width, frame.height), (480, 320));
    let pixel = |x: f32, y: f32| &bytes[4 * (y as usize * 480 + x as usize)..][..3];

    for (cube, tint) in TINTS.into_iter().enumerate() {
        let (column, row) = (cube % 3, cube / 3);
        let (left, top) = (CELL * column as f32, CELL * row as f32);
        assert_eq!(pixel(left + 4.0, top + 4.0), [24, 26, 32]);
        for (axis, brightness) in BRIGHTNESS.into_iter().enumerate() {
            // The middles of three texels, and of one on the edge, which is always white.
            let spots = [[0.0, 0.0], [-0.4, 0.0], [0.0, -0.4], [0.0, -0.8]];
            for ([u, v], is_white) in
                spots.into_iter().zip(IS_WHITE[column].into_iter().chain([true]))
            {
                let mut position = [1.0, u, v];
                position.rotate_right(axis);
                let [x, y, z] = position;
                let found = pixel(
                    left + CELL / 2.0 + 30.0 * (x - z),
                    top + CELL / 2.0 + 16.0 * (x + z) - 36.0 * y,
                );
                let texel = if is_white { 1.0 } else { 1.0 - CONTRASTS[column] * 127.0 / 255.0 };
                for channel in 0..3 {
                    // Only the bottom row is drawn after the reload, with the light that was carried over.
                    let value = texel * tint[channel] * COLORS[column][channel] * brightness
                        + GLOW[channel] * row as f32;
                    let expected = 255.0 * value.min(1.0);
                    assert!(
                        (f32::from(found[channel]) - expected).abs() <= 1.0,
                        "cube {cube} at {position:?}: {found:?}, not {expected}"
                    );
                }
            }
        }
    }
}

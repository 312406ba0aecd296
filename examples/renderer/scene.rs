//! What is drawn: a grid of cubes, seen from a corner.

use spirv_lens::pipeline::{VertexElement, VertexStream};
use spirv_lens::vulkan::Format;

pub const GRID: [u32; 2] = [3, 2];
pub const CUBES: u32 = GRID[0] * GRID[1];
pub const SIZE: [u32; 2] = [160 * GRID[0], 160 * GRID[1]];
pub const BACKGROUND: [u8; 4] = [24, 26, 32, 255];

/// The columns are where the x, y and z axes land on the screen.
pub const VIEW: [[f32; 3]; 3] = [[0.125, 0.1, 0.0], [0.0, -0.225, 0.0], [-0.125, 0.1, 0.0]];

pub const TEXTURE_SIDE: u32 = 5;

/// A checker, stripes and a frame, each of white and gray texels.
pub fn textures() -> [Vec<u8>; 3] {
    let patterns: [fn(u32, u32) -> bool; 3] =
        [|x, y| (x + y) % 2 == 0, |_, y| y % 2 == 0, |x, y| x % 4 == 0 || y % 4 == 0];
    patterns.map(|is_white| {
        let texels =
            (0..TEXTURE_SIDE.pow(2)).map(|at| is_white(at % TEXTURE_SIDE, at / TEXTURE_SIDE));
        texels.flat_map(|white| if white { [255; 4] } else { [128, 128, 128, 255] }).collect()
    })
}

/// How [`mesh`] and [`TINTS`] are stored.
pub fn streams() -> [VertexStream; 2] {
    [
        VertexStream::per_vertex([
            VertexElement::named("position"),
            VertexElement::named("normal").format(Format::R8G8B8A8Snorm),
            VertexElement::named("coords").format(Format::R16G16Unorm),
        ]),
        VertexStream::per_instance([VertexElement::named("tint").format(Format::R8G8B8A8Unorm)]),
    ]
}

/// One for each cube.
pub const TINTS: [[u8; 4]; CUBES as usize] = [
    [255, 102, 102, 255],
    [102, 255, 102, 255],
    [102, 153, 255, 255],
    [255, 204, 51, 255],
    [51, 204, 204, 255],
    [204, 102, 255, 255],
];

pub const VERTICES: u32 = 36;

/// A cube from -1 to 1.
pub fn mesh() -> Vec<u8> {
    let mut bytes = Vec::new();
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1_i8), (axis, -1)]) {
        for [u, v] in [[-1, -1], [1, -1], [1, 1], [-1, -1], [1, 1], [-1, 1]] {
            let (mut position, mut normal) = ([sign, u * sign, v], [127 * sign, 0, 0, 0]);
            position.rotate_right(axis);
            normal[..3].rotate_right(axis);
            bytes.extend(position.iter().flat_map(|&it| f32::from(it).to_le_bytes()));
            bytes.extend(normal.map(|it| it as u8));
            bytes.extend(
                [u, v].iter().flat_map(|&it| if it > 0 { u16::MAX } else { 0 }.to_le_bytes()),
            );
        }
    }
    bytes
}

// flags: --target-env vulkan1.3
// Puts the cubes on a grid, and gives each a texture.
#version 460
layout(local_size_x = 4) in;

struct Cube { vec2 center; uint texture_index; };
layout(binding = 0) writeonly buffer Cubes { Cube cubes[]; };
layout(push_constant) uniform Grid { uvec2 size; uint textures; } grid;

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= cubes.length()) return;
    uvec2 cell = uvec2(index % grid.size.x, index / grid.size.x);
    cubes[index] = Cube((vec2(cell) + 0.5) / vec2(grid.size) * 2 - 1, cell.x % grid.textures);
}

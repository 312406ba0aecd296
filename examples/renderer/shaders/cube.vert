// flags: --target-env vulkan1.3
#version 460

struct Cube { vec2 center; uint texture_index; };
layout(set = 0, binding = 0) readonly buffer Cubes { Cube cubes[]; };
layout(push_constant) uniform Camera { mat3 view; } camera;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 coords;
layout(location = 3) in vec4 tint;

layout(location = 0) out Surface { vec3 normal; vec2 coords; vec3 tint; flat uint texture_index; } surface;

void main() {
    Cube cube = cubes[gl_InstanceIndex];
    gl_Position = vec4(cube.center + (camera.view * position).xy, 0, 1);
    surface.normal = normal;
    surface.coords = coords;
    surface.tint = tint.rgb;
    surface.texture_index = cube.texture_index;
}

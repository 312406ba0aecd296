// flags: --target-env vulkan1.2
// Shades a square with its material, from a table behind a pointer.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 1) uniform sampler nearest;
layout(set = 0, binding = 2) uniform texture2D textures[];

struct Material { vec3 color; float contrast; uint pattern; };
layout(buffer_reference) readonly buffer Materials { Material all[]; };
layout(push_constant) uniform Push { layout(offset = 16) Materials materials; } pc;

layout(location = 0) in vec2 coords;
layout(location = 1) flat in uint material;
layout(location = 0) out vec4 shade;

void main() {
    Material it = pc.materials.all[material];
    float texel = texture(nonuniformEXT(sampler2D(textures[it.pattern], nearest)), coords).r;
    shade = vec4(it.color * mix(1, texel, it.contrast), 1);
}

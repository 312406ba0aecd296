// flags: --target-env vulkan1.2
// tile.frag after an edit: a material has a glow and another order, and the textures have other bindings.
#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_nonuniform_qualifier : require
layout(set = 0, binding = 3) uniform sampler nearest;
layout(set = 0, binding = 4) uniform texture2D textures[];

struct Material { uint pattern; float contrast; vec3 glow; vec3 color; };
layout(buffer_reference) readonly buffer Materials { Material all[]; };
layout(push_constant) uniform Push { layout(offset = 16) Materials materials; } pc;

layout(location = 0) in vec2 coords;
layout(location = 1) flat in uint material;
layout(location = 0) out vec4 shade;

void main() {
    Material it = pc.materials.all[material];
    float texel = texture(nonuniformEXT(sampler2D(textures[it.pattern], nearest)), coords).r;
    shade = vec4(it.color * mix(1, texel, it.contrast) + it.glow, 1);
}

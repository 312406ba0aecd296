// flags: --target-env vulkan1.3
// lit.frag after an edit: the material gained a member, which moves the others.
#version 460
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 1, binding = 0) uniform Material { vec3 glow; vec3 light; float ambient; vec3 color; } material;
layout(set = 2, binding = 0) uniform sampler nearest;
layout(set = 2, binding = 1) uniform texture2D textures[];

layout(location = 0) in Surface { vec3 normal; vec2 coords; vec3 tint; flat uint texture_index; } surface;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 texel = texture(nonuniformEXT(sampler2D(textures[surface.texture_index], nearest)), surface.coords).rgb;
    float brightness = material.ambient + max(dot(surface.normal, material.light), 0);
    pixel = vec4(texel * surface.tint * material.color * brightness + material.glow, 1);
}

// The fragment stage of both variants. EDITED stands for an edit while the renderer runs: the
// frame's block gains a member, which moves the others.
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 0, binding = 1) uniform Frame {
#ifdef EDITED
    vec3 glow;
#endif
    vec3 light;
    float ambient;
} frame;

layout(set = 1, binding = 0) uniform Material {
    vec3 color;
#ifdef TEXTURED
    float contrast;
#endif
} material;

#ifdef TEXTURED
layout(set = 0, binding = 2) uniform sampler nearest;
layout(set = 0, binding = 3) uniform texture2D textures[];
#endif

layout(location = 0) in Surface { vec3 normal; vec2 coords; vec3 tint; flat uint texture_index; } surface;
layout(location = 0) out vec4 pixel;

void main() {
    vec3 color = surface.tint * material.color;
#ifdef TEXTURED
    vec3 texel = texture(nonuniformEXT(sampler2D(textures[surface.texture_index], nearest)), surface.coords).rgb;
    color *= mix(vec3(1), texel, material.contrast);
#endif
    color *= frame.ambient + max(dot(surface.normal, frame.light), 0);
#ifdef EDITED
    color += frame.glow;
#endif
    pixel = vec4(color, 1);
}

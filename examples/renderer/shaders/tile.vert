// flags: --target-env vulkan1.2
// A square for each instance that the cull pass has left.
#version 460
#extension GL_EXT_buffer_reference : require
layout(set = 0, binding = 0) uniform Frame { mat4 view; } frame;

struct Instance { vec2 center; float radius; uint material; };
layout(buffer_reference) readonly buffer Instances { Instance all[]; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Visible { uint all[]; };
layout(push_constant) uniform Push { Instances instances; Visible visible; } pc;

layout(location = 0) out vec2 coords;
layout(location = 1) flat out uint material;

const vec2 CORNERS[6] = { vec2(0, 0), vec2(0, 1), vec2(1, 0), vec2(1, 0), vec2(0, 1), vec2(1, 1) };

void main() {
    Instance it = pc.instances.all[pc.visible.all[gl_InstanceIndex]];
    coords = CORNERS[gl_VertexIndex];
    material = it.material;
    gl_Position = frame.view * vec4(it.center + it.radius * (2 * coords - 1), 0, 1);
}

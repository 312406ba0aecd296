// flags: -O0 -target spirv -profile spirv_1_5
// Lists the instances that reach left of `frame.limit`, and counts them into an indirect draw.
struct Frame { float4x4 view; float limit; }
[[vk::binding(0, 0)]] ConstantBuffer<Frame> frame;

struct Instance { float2 center; float radius; uint material; }
struct Draw { uint vertexCount; Atomic<uint> instanceCount; uint firstVertex; uint firstInstance; }
struct Push { Instance* instances; uint* visible; Draw* draw; uint count; }
[[vk::push_constant]] Push pc;

[shader("compute")] [numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    if (id == 0) pc.draw.vertexCount = 6;
    if (id >= pc.count) return;
    Instance it = pc.instances[id];
    if (mul(frame.view, float4(it.center, 0, 1)).x - it.radius > frame.limit) return;
    pc.visible[pc.draw.instanceCount.add(1)] = id;
}

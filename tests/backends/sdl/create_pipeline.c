/* Has SDL create one pipeline, in debug mode, so that the validation layer prints what is wrong.
 *
 * usage: create_pipeline COMPUTE.spv ENTRY <its six counts> <three thread counts>
 *        create_pipeline VERTEX.spv ENTRY <its four counts> FRAGMENT.spv ENTRY <its four counts>
 *
 * The counts are in the order of SDL's create-infos. */

#include <SDL3/SDL.h>
#include <stdio.h>

enum { COMPUTE_ARGUMENTS = 11, SHADER_ARGUMENTS = 6 };

static Uint32 number(const char *text) {
    return (Uint32)SDL_atoi(text);
}

static bool create_compute(SDL_GPUDevice *device, char **arguments) {
    SDL_GPUComputePipelineCreateInfo info = {
        .entrypoint = arguments[1],
        .format = SDL_GPU_SHADERFORMAT_SPIRV,
        .num_samplers = number(arguments[2]),
        .num_readonly_storage_textures = number(arguments[3]),
        .num_readonly_storage_buffers = number(arguments[4]),
        .num_readwrite_storage_textures = number(arguments[5]),
        .num_readwrite_storage_buffers = number(arguments[6]),
        .num_uniform_buffers = number(arguments[7]),
        .threadcount_x = number(arguments[8]),
        .threadcount_y = number(arguments[9]),
        .threadcount_z = number(arguments[10]),
    };
    info.code = SDL_LoadFile(arguments[0], &info.code_size);
    return info.code && SDL_CreateGPUComputePipeline(device, &info);
}

static SDL_GPUShader *create_shader(SDL_GPUDevice *device, SDL_GPUShaderStage stage, char **arguments) {
    SDL_GPUShaderCreateInfo info = {
        .entrypoint = arguments[1],
        .format = SDL_GPU_SHADERFORMAT_SPIRV,
        .stage = stage,
        .num_samplers = number(arguments[2]),
        .num_storage_textures = number(arguments[3]),
        .num_storage_buffers = number(arguments[4]),
        .num_uniform_buffers = number(arguments[5]),
    };
    info.code = SDL_LoadFile(arguments[0], &info.code_size);
    return info.code ? SDL_CreateGPUShader(device, &info) : NULL;
}

static bool create_graphics(SDL_GPUDevice *device, char **arguments) {
    SDL_GPUColorTargetDescription target = {.format = SDL_GPU_TEXTUREFORMAT_R8G8B8A8_UNORM};
    SDL_GPUGraphicsPipelineCreateInfo info = {
        .vertex_shader = create_shader(device, SDL_GPU_SHADERSTAGE_VERTEX, arguments),
        .fragment_shader = create_shader(device, SDL_GPU_SHADERSTAGE_FRAGMENT, arguments + SHADER_ARGUMENTS),
        .target_info = {.color_target_descriptions = &target, .num_color_targets = 1},
    };
    return info.vertex_shader && info.fragment_shader && SDL_CreateGPUGraphicsPipeline(device, &info);
}

int main(int count, char **arguments) {
    /* A wrong count can crash the driver right after the layer's message. */
    setvbuf(stdout, NULL, _IONBF, 0);
    bool is_compute = count - 1 == COMPUTE_ARGUMENTS;
    if (!is_compute && count - 1 != 2 * SHADER_ARGUMENTS) {
        puts("wrong number of arguments");
        return 2;
    }
    SDL_GPUDevice *device = NULL;
    if (SDL_Init(SDL_INIT_VIDEO)) {
        device = SDL_CreateGPUDevice(SDL_GPU_SHADERFORMAT_SPIRV, true, "vulkan");
    }
    if (!device || !(is_compute ? create_compute(device, arguments + 1) : create_graphics(device, arguments + 1))) {
        puts(SDL_GetError());
        return 1;
    }
    puts("created");
    return 0;
}

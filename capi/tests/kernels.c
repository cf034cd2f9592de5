// Calls every gcnc_device_ function, rightly and wrongly. capi/check runs it under valgrind.
#undef NDEBUG
#include <assert.h>
#include <gcnc.h>
#include <string.h>

// Each lane of each group adds to its own word. With a stride of 0 they race.
static const char ADD[] = "gcnc-ir 1\nworkgroup_size 4\nmax_group_count 2\nsubgroup_size any\n"
                          "fn @add(%data: address, %amount: i32, %stride: i32) {\n"
                          "%group = builtin(group_id, x)\n%lane = builtin(local_id, x)\n%first = shl %group, 2\n"
                          "%i = iadd %first, %lane\n%offset = imul %i, %stride\n%old: i32 = load %data, %offset\n"
                          "%new = iadd %old, %amount\n%marked = iadd %new, %i\nstore %data, %offset, %marked\n}\n";

typedef struct {
    uint64_t data;
    uint32_t amount, stride;
} Arguments;

static void fails(GcncError *error, GcncErrorKind kind, const char *words) {
    assert(gcnc_error_kind(error) == kind && strstr(gcnc_error_message(error), words));
    gcnc_error_free(error);
}

static void memory(GcncDevice *device) {
    uint64_t address;
    char bytes[4] = "abc";
    assert(!gcnc_device_allocate(device, 6, &address) && address % 256 == 0);
    assert(!gcnc_device_write(device, address + 2, bytes, 4) && !gcnc_device_read(device, address, bytes, 4));
    assert(!memcmp(bytes, "\0\0ab", 4));
    assert(!gcnc_device_write(device, address, NULL, 0) && !gcnc_device_read(device, address, NULL, 0));
    fails(gcnc_device_write(device, address + 3, bytes, 4), GCNC_ERROR_DEVICE, "within one allocation");
    fails(gcnc_device_write(device, address, NULL, 4), GCNC_ERROR_OPTIONS, "`bytes` is NULL");
    fails(gcnc_device_write(device, address, bytes, SIZE_MAX), GCNC_ERROR_OPTIONS, "cannot have");
    fails(gcnc_device_read(device, address, NULL, 4), GCNC_ERROR_OPTIONS, "`bytes` is NULL");
    fails(gcnc_device_release(device, address + 1), GCNC_ERROR_DEVICE, "no allocation starts");
    assert(!gcnc_device_release(device, address));
    fails(gcnc_device_release(device, address), GCNC_ERROR_DEVICE, "no allocation starts");
    fails(gcnc_device_read(device, address, bytes, 1), GCNC_ERROR_DEVICE, "within one allocation");
    fails(gcnc_device_allocate(device, UINT64_MAX, &address), GCNC_ERROR_DEVICE, "full");
    fails(gcnc_device_allocate(device, 1, NULL), GCNC_ERROR_OPTIONS, "`address` is NULL");
}

static void launches(GcncDevice *device, const GcncShader *kernel, bool strict) {
    Arguments arguments = {.amount = 100, .stride = 4};
    assert(!gcnc_device_allocate(device, 32, &arguments.data));
    GcncLaunch good = {.arguments = &arguments, .arguments_size = sizeof arguments, .groups = {2, 1, 1}}, bad;
    good.object = gcnc_shader_object(kernel, &good.object_size);
    assert(!gcnc_device_launch(device, &good));

    bad = good, bad.arguments_size = 8;
    fails(gcnc_device_launch(device, &bad), GCNC_ERROR_DEVICE, "16 bytes of arguments, not 8");
    bad = good, bad.groups[0] = 3;
    fails(gcnc_device_launch(device, &bad), GCNC_ERROR_DEVICE, "at most 2 work groups along x");
    bad = good, bad.group_size[0] = 8;
    fails(gcnc_device_launch(device, &bad), GCNC_ERROR_DEVICE, "[4, 1, 1]");
    bad = good, bad.name = "subtract";
    fails(gcnc_device_launch(device, &bad), GCNC_ERROR_DEVICE, "no kernel \"subtract\"");
    bad = good, bad.object = NULL;
    fails(gcnc_device_launch(device, &bad), GCNC_ERROR_OPTIONS, "`object` is NULL");
    bad = good, bad.object_size = 40;
    fails(gcnc_device_launch(device, &bad), GCNC_ERROR_DEVICE, "");
    assert(gcnc_device_instructions(device) == 0);

    good.name = "add";
    assert(!gcnc_device_launch(device, &good) && gcnc_device_instructions(device) > 0 && !gcnc_device_warning(device, 0));
    uint32_t words[8];
    assert(!gcnc_device_read(device, arguments.data, words, sizeof words));
    for (uint32_t i = 0; i < 8; i++) assert(words[i] == 2 * (100 + i));

    arguments.stride = 0;
    if (strict) {
        fails(gcnc_device_launch(device, &good), GCNC_ERROR_DEVICE, "race");
    } else {
        assert(!gcnc_device_launch(device, &good) && strstr(gcnc_device_warning(device, 0), "race"));
    }
    arguments.stride = 8;
    fails(gcnc_device_launch(device, &good), GCNC_ERROR_DEVICE, "mapped");
}

int main(void) {
    GcncCompiler *compiler = gcnc_compiler_new();
    GcncOptions *options = gcnc_options_new("gfx900"), *unknown = gcnc_options_new("gfx1");
    gcnc_options_set_abi(options, GCNC_ABI_AMDHSA);
    gcnc_options_set_switch(options, GCNC_SWITCH_FUSE_ONLY, true);
    GcncShader *kernel;
    assert(!gcnc_compile(compiler, options, ADD, strlen(ADD), &kernel));

    size_t count;
    const GcncParameter *parameters = gcnc_shader_parameters(kernel, &count);
    assert(count == 3 && !strcmp(parameters[0].name, "data") && parameters[0].is_address && parameters[0].size == 8);
    assert(parameters[2].offset == offsetof(Arguments, stride) && parameters[2].size == 4);
    assert(!parameters[2].is_address && !parameters[2].is_float);

    GcncDevice *device;
    for (int strict = 0; strict < 2; strict++) {
        assert(!gcnc_device_new(options, strict, &device));
        memory(device);
        launches(device, kernel, strict);
        fails(gcnc_device_launch(device, NULL), GCNC_ERROR_OPTIONS, "`launch` is NULL");
        gcnc_device_free(device);
    }
    fails(gcnc_device_new(unknown, false, &device), GCNC_ERROR_OPTIONS, "gfx1");
    assert(!device && !gcnc_device_instructions(NULL) && !gcnc_device_warning(NULL, 0));
    fails(gcnc_device_new(options, false, NULL), GCNC_ERROR_OPTIONS, "`device` is NULL");
    fails(gcnc_device_release(NULL, 0), GCNC_ERROR_OPTIONS, "`device` is NULL");
    gcnc_device_free(NULL);

    gcnc_shader_free(kernel);
    gcnc_options_free(unknown);
    gcnc_options_free(options);
    gcnc_compiler_free(compiler);
}

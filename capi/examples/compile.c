// Compiles a shader to an ELF object, and prints what a driver must know about it.
#include <gcnc.h>
#include <stdio.h>
#include <stdlib.h>

static void *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    char *bytes = NULL;
    size_t room = 0;
    for (*size = 0; *size == room; *size += fread(bytes + *size, 1, room - *size, file)) {
        room = 2 * room + 4096;
        if (!(bytes = realloc(bytes, room))) abort();
    }
    if (ferror(file)) {
        free(bytes);
        bytes = NULL;
    }
    fclose(file);
    return bytes;
}

static bool write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    bool is_whole = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && is_whole;
}

static void describe(const GcncShader *shader) {
    printf("%s: %u instructions, %u VGPRs, %u SGPRs\n", gcnc_shader_entry(shader),
           gcnc_shader_get(shader, GCNC_SHADER_INSTRUCTIONS), gcnc_shader_get(shader, GCNC_SHADER_VGPRS),
           gcnc_shader_get(shader, GCNC_SHADER_SGPRS));
    printf("PGM_RSRC1 0x%08x, PGM_RSRC2 0x%08x\n", gcnc_shader_get(shader, GCNC_SHADER_RSRC1),
           gcnc_shader_get(shader, GCNC_SHADER_RSRC2));
    size_t count;
    const GcncBinding *bindings = gcnc_shader_bindings(shader, &count);
    for (size_t i = 0; i < count; i++) {
        printf("set %u, binding %u lies at byte %u\n", bindings[i].set, bindings[i].binding, bindings[i].offset);
    }
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: %s TARGET SHADER.spv OBJECT.o\n", argv[0]);
        return 2;
    }
    size_t size;
    void *source = read_file(argv[2], &size);
    if (!source) {
        perror(argv[2]);
        return 1;
    }

    GcncCompiler *compiler = gcnc_compiler_new();
    GcncOptions *options = gcnc_options_new(argv[1]);
    gcnc_options_set_switch(options, GCNC_SWITCH_ROBUST_BUFFER_ACCESS, true);
    GcncShader *shader;
    GcncError *error = gcnc_compile(compiler, options, source, size, &shader);

    int status = 1;
    const uint8_t *object = gcnc_shader_object(shader, &size);
    if (error) {
        fprintf(stderr, "%s: %s\n", argv[2], gcnc_error_message(error));
    } else if (!write_file(argv[3], object, size)) {
        perror(argv[3]);
    } else {
        describe(shader);
        status = 0;
    }

    gcnc_error_free(error);
    gcnc_shader_free(shader);
    gcnc_options_free(options);
    gcnc_compiler_free(compiler);
    free(source);
    return status;
}

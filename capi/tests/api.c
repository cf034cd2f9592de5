// Calls every function of the header, rightly and wrongly. capi/check runs it under valgrind.
#undef NDEBUG
#include <assert.h>
#include <gcnc.h>
#include <pthread.h>
#include <string.h>

static const char VERTEX[] = "gcnc-ir 1\nstage vertex\nfn @main() {\n"
                             "%x: f32 = input(location 2, x)\n"
                             "output(position, x) %x\noutput(location 3, x) %x\noutput(location 5, x) %x\n}\n";
static const char FRAGMENT[] = "gcnc-ir 1\nstage fragment\nfn @main() {\n"
                               "%x: f32 = input(location 5, x)\noutput(location 1, x) %x\n}\n";
static const char COMPUTE[] = "gcnc-ir 1\nstage compute\nworkgroup_size 8, 4, 2\npush_constant_bytes 12\n"
                              "resource $out = storage_buffer(set 1, binding 2)\nfn @fill() {\n"
                              "%out = resource($out) 0\n%x: i32 = load push_constants, 8\nstore %out, 0, %x\n}\n";

static GcncCompiler *compiler;

// Each of these two frees the options.
static GcncShader *compiled(GcncOptions *options, const char *source) {
    GcncShader *shader;
    assert(!gcnc_compile(compiler, options, source, strlen(source), &shader));
    gcnc_options_free(options);
    return shader;
}

static void refused(GcncOptions *options, const char *source, GcncErrorKind kind, const char *words) {
    GcncShader *shader = (GcncShader *)&shader;
    GcncError *error = gcnc_compile(compiler, options, source, source ? strlen(source) : 0, &shader);
    assert(!shader && gcnc_error_kind(error) == kind && strstr(gcnc_error_message(error), words));
    gcnc_error_free(error);
    gcnc_options_free(options);
}

static GcncOptions *defaults(void) { return gcnc_options_new("Polaris10"); }

static void names(void) {
    size_t count;
    GcncOptions *options = defaults();
    gcnc_options_name_register(options, 1, 2, "u2");
    GcncShader *shader = compiled(options, COMPUTE);
    const GcncBindingName *bindings = gcnc_shader_binding_names(shader, &count);
    assert(count == 1 && !strcmp(bindings[0].hlsl_register, "u2") && !bindings[0].name);
    gcnc_shader_free(shader);

    options = defaults();
    gcnc_options_name_binding(options, 1, 2, "Out");
    shader = compiled(options, COMPUTE);
    assert(!strcmp(gcnc_shader_binding_names(shader, NULL)->name, "Out"));
    gcnc_shader_free(shader);

    options = defaults();
    gcnc_options_name_register(options, 1, 2, "x2");
    refused(options, COMPUTE, GCNC_ERROR_OPTIONS, "is not a register");

    options = defaults();
    gcnc_options_name_varying(options, 3, "shade", false, false);
    GcncShader *vertex = compiled(options, VERTEX);
    options = defaults();
    gcnc_options_name_varying(options, 5, "shade", false, false);
    shader = compiled(options, FRAGMENT);
    const GcncVaryingName *varyings = gcnc_shader_varying_names(shader, &count);
    assert(count == 1 && varyings[0].location == 5 && !strcmp(varyings[0].name, "shade"));
    assert((gcnc_shader_interpolant_control(shader, vertex, 0) & 0x3F) == 0);
    gcnc_shader_free(vertex);
    gcnc_shader_free(shader);
}

static void compute_state(void) {
    GcncOptions *options = defaults();
    gcnc_options_set_entry(options, "fill", GCNC_STAGE_COMPUTE);
    gcnc_options_set_abi(options, GCNC_ABI_AMDPAL);
    gcnc_options_place_binding(options, 1, 2, 4, 16);
    gcnc_options_place_binding(options, 1, 2, 96, 48);
    gcnc_options_specialize(options, 0, 1);
    gcnc_options_set_float_mode(options, 32, GCNC_DENORMALS_KEEP, GCNC_ROUNDING_TOWARD_ZERO);
    gcnc_options_set_float_mode(options, 64, GCNC_DENORMALS_FLUSH, GCNC_ROUNDING_NEAREST);
    gcnc_options_set_switch(options, GCNC_SWITCH_VERIFY, true);
    GcncShader *shader = compiled(options, COMPUTE);

    size_t count;
    const uint8_t *object = gcnc_shader_object(shader, &count);
    assert(count > 64 && !memcmp(object, "\177ELF", 4) && object[7] == 65);
    const uint32_t *code = gcnc_shader_code(shader, &count);
    assert(4 * count == gcnc_shader_get(shader, GCNC_SHADER_CODE_BYTES) && code[count - 1] == 0xBF810000);
    assert(!strcmp(gcnc_shader_entry(shader), "fill"));
    assert(gcnc_shader_get(shader, GCNC_SHADER_STAGE) == GCNC_STAGE_COMPUTE);
    assert((gcnc_shader_get(shader, GCNC_SHADER_RSRC1) >> 12 & 0xFF) == 0x33);
    assert(gcnc_shader_get(shader, GCNC_SHADER_WORKGROUP_SIZE_Y) == 4);
    assert(gcnc_shader_get(shader, GCNC_SHADER_PUSH_CONSTANT_BYTES) == 12);
    assert(!gcnc_shader_get(shader, GCNC_SHADER_CB_SHADER_MASK) && !gcnc_shader_get(shader, 9999));

    const GcncBinding *binding = gcnc_shader_bindings(shader, &count);
    assert(count == 1 && binding->set == 1 && binding->binding == 2 && binding->offset == 96 && binding->stride == 48);
    assert(binding->kind == GCNC_DESCRIPTOR_STORAGE_BUFFER && binding->written);
    const GcncUserSgprs *sgprs = gcnc_shader_user_sgprs(shader, &count);
    assert(count == 2 && sgprs[0].content == GCNC_USER_DESCRIPTOR_SET && sgprs[0].argument == 1 && sgprs[0].count == 2);
    assert(sgprs[1].content == GCNC_USER_PUSH_CONSTANT && sgprs[1].argument == 8);
    assert(!gcnc_shader_colors(shader, &count) && count == 0);
    gcnc_shader_free(shader);
}

static void graphics_state(void) {
    GcncOptions *options = defaults();
    gcnc_options_set_vertex_attribute(options, 2, "r16g16_snorm", 12, true);
    GcncShader *vertex = compiled(options, VERTEX);
    options = defaults();
    gcnc_options_set_color_format(options, 1, GCNC_EXPORT_FP16);
    gcnc_options_force_ps_inputs(options, 0x1002);
    GcncShader *fragment = compiled(options, FRAGMENT);

    size_t count;
    const GcncVertexAttribute *attribute = gcnc_shader_attributes(vertex, &count);
    assert(count == 1 && attribute->location == 2 && attribute->stride == 12 && attribute->per_instance);
    assert(!strcmp(attribute->format, "r16g16_snorm"));
    const GcncVarying *varyings = gcnc_shader_varyings(vertex, &count);
    assert(count == 2 && varyings[1].kind == GCNC_VARYING_LOCATION && varyings[1].index == 5);
    varyings = gcnc_shader_varyings(fragment, &count);
    assert(count == 1 && varyings->index == 5 && varyings->flat);
    const GcncColorExport *color = gcnc_shader_colors(fragment, &count);
    assert(count == 1 && color->location == 1 && color->format == GCNC_EXPORT_FP16);
    assert(gcnc_shader_get(fragment, GCNC_SHADER_SPI_PS_INPUT_ADDR) == 0x1002);
    assert(gcnc_shader_get(fragment, GCNC_SHADER_SPI_PS_INPUT_ENA) == 0x0002);
    assert(gcnc_shader_interpolant_control(fragment, vertex, 0) == (1 | 1 << 10));
    assert(gcnc_shader_interpolant_control(fragment, vertex, 1) == 0);
    gcnc_shader_free(vertex);
    gcnc_shader_free(fragment);
}

static void linking_and_assembly(void) {
    GcncOptions *options = defaults();
    GcncShader *vertex, *fragment;
    assert(!gcnc_compile_linked(compiler, options, VERTEX, strlen(VERTEX), options, FRAGMENT, strlen(FRAGMENT), &vertex,
                                &fragment));
    size_t count;
    assert(gcnc_shader_varyings(vertex, &count)->index == 0 && count == 1);
    gcnc_shader_free(vertex);
    gcnc_shader_free(fragment);

    GcncError *error = gcnc_compile_linked(compiler, options, VERTEX, strlen(VERTEX), options, COMPUTE, strlen(COMPUTE),
                                           &vertex, &fragment);
    assert(!vertex && !fragment && strstr(gcnc_error_message(error), "the fragment shader: "));
    gcnc_error_free(error);

    char *text;
    assert(!gcnc_compile_to_assembly(compiler, options, COMPUTE, strlen(COMPUTE), &text) && strstr(text, "s_endpgm"));
    gcnc_text_free(text);
    gcnc_options_free(options);
}

#define REFUSED(words, setter, ...)                           \
    do {                                                      \
        GcncOptions *options = defaults();                    \
        setter(options, __VA_ARGS__);                         \
        gcnc_options_set_abi(options, GCNC_ABI_MESA3D);       \
        refused(options, COMPUTE, GCNC_ERROR_OPTIONS, words); \
    } while (0)

static void mistakes(void) {
    refused(defaults(), "", GCNC_ERROR_INVALID, "gcnc-ir");
    refused(defaults(), NULL, GCNC_ERROR_OPTIONS, "`source` is NULL");
    refused(NULL, COMPUTE, GCNC_ERROR_OPTIONS, "`options` is NULL");
    refused(gcnc_options_new(NULL), COMPUTE, GCNC_ERROR_OPTIONS, "`target` is NULL");
    refused(gcnc_options_new("polaris1O"), COMPUTE, GCNC_ERROR_OPTIONS, "the nearest is polaris1");
    REFUSED("no ABI 3", gcnc_options_set_abi, 3);
    REFUSED("no wave size 48", gcnc_options_set_wave_size, 48);
    REFUSED("not UTF-8", gcnc_options_set_entry, "\xFF", GCNC_STAGE_ANY);
    REFUSED("no stage 99", gcnc_options_set_entry, NULL, 99);
    REFUSED("no switch 99", gcnc_options_set_switch, 99, true);
    REFUSED("width 8", gcnc_options_set_float_mode, 8, 0, 0);
    REFUSED("no vertex format \"rgb\"", gcnc_options_set_vertex_attribute, 0, "rgb", 4, false);
    REFUSED("no colour location 8", gcnc_options_set_color_format, 8, GCNC_EXPORT_R32);
    REFUSED("no export format 10", gcnc_options_set_color_format, 0, 10);
    REFUSED("0x10000", gcnc_options_force_ps_inputs, 0x10000);
    REFUSED("does not place it", gcnc_options_place_binding, 1, 0, 0, 16);

    GcncError *error = gcnc_compile(NULL, NULL, NULL, 0, NULL);
    assert(gcnc_error_kind(error) == GCNC_ERROR_OPTIONS);
    gcnc_error_free(error);
    size_t count = 1;
    assert(!gcnc_shader_object(NULL, &count) && count == 0 && !gcnc_shader_code(NULL, NULL));
    assert(!gcnc_shader_get(NULL, GCNC_SHADER_RSRC1) && !*gcnc_shader_entry(NULL));
    assert(gcnc_error_kind(NULL) == GCNC_ERROR_NONE && !*gcnc_error_message(NULL));
    gcnc_options_set_abi(NULL, GCNC_ABI_AMDHSA);
    gcnc_shader_free(NULL);
    gcnc_text_free(NULL);
    gcnc_compiler_free(NULL);
}

static void layouts(void) {
    size_t count;
    GcncOptions *options = defaults();
    gcnc_options_set_address_high(options, 7);
    gcnc_options_place_in_sgprs(options, 3, GCNC_USER_TABLE, 0, 0);
    gcnc_options_place_in_sgprs(options, 5, GCNC_USER_PUSH_CONSTANT, 8, 0);
    gcnc_options_place_in_table(options, 2, GCNC_USER_HEAP, 1, 0);
    gcnc_options_place_binding(options, 1, 2, 32, 16);
    gcnc_options_describe_binding(options, 1, 2, GCNC_BINDING_HEAP, 1);
    const uint32_t sampler[4] = {0};
    gcnc_options_set_immutable_samplers(options, 0, 0, sampler, 1);
    uint8_t keys[2][32];
    assert(!gcnc_cache_key(options, COMPUTE, sizeof COMPUTE - 1, keys[0]));
    assert(!gcnc_cache_key(options, VERTEX, sizeof VERTEX - 1, keys[1]) && memcmp(keys[0], keys[1], 32));
    GcncShader *shader = compiled(options, COMPUTE);
    const GcncUserSgprs *places = gcnc_shader_user_sgprs(shader, &count);
    assert(count == 2 && places[0].first == 3 && places[0].count == 1 && places[1].first == 5);
    places = gcnc_shader_user_table(shader, &count);
    assert(count == 1 && places->first == 2 && places->content == GCNC_USER_HEAP && places->argument == 1);
    assert(gcnc_shader_registers(shader, &count) && count >= 2);
    gcnc_shader_free(shader);

    options = defaults();
    gcnc_options_place_in_sgprs(options, 0, GCNC_USER_PUSH_CONSTANTS, 0, 0);
    refused(options, COMPUTE, GCNC_ERROR_OPTIONS, "descriptor_set(1)");
}

static void parts(void) {
    size_t count;
    GcncOptions *options = defaults();
    gcnc_options_set_switch(options, GCNC_SWITCH_VERTEX_PROLOG, true);
    GcncShader *shader = compiled(options, VERTEX), *prolog;
    const GcncPassedVector *passed = gcnc_shader_passed_vectors(shader, &count);
    assert(count == 1 && passed->location == 2 && passed->components == 1);
    assert(passed->first_vgpr >= gcnc_shader_get(shader, GCNC_SHADER_PROLOG_KEPT_VGPRS));

    options = defaults();
    gcnc_options_set_vertex_attribute(options, 2, "r16_sfloat", 8, false);
    gcnc_options_bind_vertex_attribute(options, 2, 1, 6, 1);
    assert(!gcnc_compile_part(compiler, options, shader, &prolog));
    assert(gcnc_shader_attributes(prolog, &count) && count == 1);
    const uint32_t vgprs = 0x3F;
    assert((gcnc_shader_rsrc1_with_part(shader, prolog) & vgprs) >= (gcnc_shader_get(prolog, GCNC_SHADER_RSRC1) & vgprs));
    gcnc_options_free(options);
    gcnc_shader_free(prolog);
    gcnc_shader_free(shader);
}

static void pipelines(void) {
    static const char GEOMETRY[] = "gcnc-ir 1\nstage geometry\ninput_primitive points\noutput_primitive points\n"
                                   "max_vertices 1\nfeedback_buffer 2 = stride 8\n"
                                   "capture(location 5, x) = buffer 2, offset 4\nfn @main() {\n"
                                   "%x: f32 = vertex_input(location 3, x) 0\noutput(location 5, x) %x\nemit_vertex\n}\n";
    size_t count;
    GcncOptions *options = defaults();
    gcnc_options_set_abi(options, GCNC_ABI_AMDPAL);
    gcnc_options_set_topology(options, "point_list");
    const GcncStageSource stages[] = {{options, FRAGMENT, sizeof FRAGMENT - 1},
                                      {options, VERTEX, sizeof VERTEX - 1},
                                      {options, GEOMETRY, sizeof GEOMETRY - 1}};
    uint8_t key[32];
    GcncPipeline *pipeline;
    assert(!gcnc_pipeline_cache_key(stages, 3, key) && !gcnc_compile_pipeline(compiler, stages, 3, &pipeline));
    assert(gcnc_pipeline_shader(pipeline, 3) && !gcnc_pipeline_shader(pipeline, 4));
    const GcncFeedbackBuffer *buffers = gcnc_shader_feedback_buffers(gcnc_pipeline_shader(pipeline, 2), &count);
    assert(count == 1 && buffers->buffer == 2 && buffers->stride == 8);
    assert(!memcmp(gcnc_pipeline_object(pipeline, &count), "\177ELF", 4) && gcnc_pipeline_registers(pipeline, &count));
    uint32_t wave_bytes = gcnc_pipeline_ring_use(pipeline, GCNC_RING_GS_VS);
    assert(wave_bytes >= 64 * 4 && gcnc_pipeline_ring_bytes(pipeline, GCNC_RING_GS_VS, 2) >= 2 * wave_bytes);
    gcnc_pipeline_free(pipeline);

    gcnc_options_set_topology(options, "patch_list");
    gcnc_options_set_patch_control_points(options, 3);
    GcncError *error = gcnc_compile_pipeline(compiler, stages, 3, &pipeline);
    assert(!pipeline && strstr(gcnc_error_message(error), "lacks tessellation"));
    gcnc_error_free(error);
    gcnc_options_free(options);

    options = defaults();
    gcnc_options_name_input(options, 3, "shade", false, false);
    gcnc_shader_free(compiled(options, GEOMETRY));
}

static void *compile_often(void *unused) {
    for (int i = 0; i < 10; i++) compute_state();
    return unused;
}

int main(void) {
    assert(strchr(gcnc_version(), '.'));
    compiler = gcnc_compiler_new();
    mistakes();
    names();
    graphics_state();
    linking_and_assembly();
    layouts();
    parts();
    pipelines();
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) assert(!pthread_create(&threads[i], NULL, compile_often, NULL));
    for (int i = 0; i < 4; i++) assert(!pthread_join(threads[i], NULL));
    gcnc_compiler_free(compiler);
    return 0;
}

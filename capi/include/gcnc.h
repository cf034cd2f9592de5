/* The C interface of gcnc, a machine-code back end for AMD's GCN and RDNA GPUs. docs/c.md is its manual.
 *
 * cbindgen makes this file from capi/src. To change it, edit that and run `capi/check --write-header`.
 *
 * A pointer is NULL, or valid for what its type and its length say; a string ends in a zero byte. NULL is always
 * safe: it gives an error, a zero or nothing. gcnc keeps no pointer past the call that got it. What a shader or an error
 * returns lives as long as they do. A `const` object may be used by many threads at once.
 */

#ifndef GCNC_H
#define GCNC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Stands for a kind that this header has no name for, and for an offset that is missing.
#define GCNC_NONE 4294967295

// A compiler that keeps its buffers between shaders. Any number of threads may use it at once.
typedef struct GcncCompiler GcncCompiler;

// A simulated GPU for kernels of the amdhsa ABI. It has 1 GiB of memory, which it keeps between launches. Only one thread
// at a time may use it.
typedef struct GcncDevice GcncDevice;

// Why a shader was not compiled, or a kernel not run.
typedef struct GcncError GcncError;

// The chip, the loader and the pipeline state that a shader is compiled for.
//
// No function that sets an option fails. The options keep the first mistake, and each compilation with them gives it.
typedef struct GcncOptions GcncOptions;

// The programs of a graphics pipeline, which work only together.
typedef struct GcncPipeline GcncPipeline;

// A compiled shader.
typedef struct GcncShader GcncShader;

// What kind of thing went wrong: a `GCNC_ERROR_` value. Later releases may add some.
typedef uint32_t GcncErrorKind;

// What a driver loads into user SGPRs: a `GCNC_USER_` value.
typedef uint32_t GcncUserData;

// Something about a binding beyond its offset and stride: a `GCNC_BINDING_` value.
typedef uint32_t GcncBindingProperty;

// What the source calls a binding.
typedef struct {
  // Its register of HLSL, such as "t0", or NULL.
  const char *hlsl_register;
  // Its name if the source leaves its number to the compiler, or NULL.
  const char *name;
} GcncBindingName;

// What the source calls the varying at a location.
typedef struct {
  // The location that it has in this shader.
  uint32_t location;
  // It differs for each location, as in `colors[1]` or `TEXCOORD3`.
  const char *name;
  // Whether the name is a semantic of HLSL.
  bool is_semantic;
  // Whether the source gives the location.
  bool has_location;
} GcncVaryingName;

// A parameter of a kernel.
typedef struct {
  // Its name; empty if it has none.
  const char *name;
  // Where it lies within the push constants, in bytes.
  uint32_t offset;
  // Its size in bytes.
  uint32_t size;
  // Whether it is the address of device memory.
  bool is_address;
  // Whether it is a float. Otherwise it is an integer or an address.
  bool is_float;
} GcncParameter;

// The loader that an object is made for: a `GCNC_ABI_` value.
typedef uint32_t GcncAbi;

// A pipeline stage: a `GCNC_STAGE_` value.
typedef uint32_t GcncStage;

// Something that is on or off: a `GCNC_SWITCH_` value.
typedef uint32_t GcncSwitch;

// What arithmetic does with numbers too small to be normal: a `GCNC_DENORMALS_` value.
typedef uint32_t GcncDenormals;

// How a result is rounded: a `GCNC_ROUNDING_` value.
typedef uint32_t GcncRounding;

// How a colour is exported: a `GCNC_EXPORT_` value. The numbers are the hardware's.
typedef uint32_t GcncExportFormat;

// One shader of a pipeline.
typedef struct {
  // What it is compiled for. The pipeline's state may stand in the options of any stage.
  const GcncOptions *options;
  // SPIR-V or IR text.
  const void *source;
  // Its size in bytes.
  size_t size;
} GcncStageSource;

// A register, and what to write to it.
typedef struct {
  // Its byte address.
  uint32_t address;
  // Its value.
  uint32_t value;
} GcncRegister;

// A ring in memory between two stages: a `GCNC_RING_` value.
typedef uint32_t GcncRing;

// What a descriptor describes: a `GCNC_DESCRIPTOR_` value.
typedef uint32_t GcncDescriptorKind;

// A descriptor, or an array of them. A combined image and sampler is two, with one binding number.
typedef struct {
  // The descriptor set.
  uint32_t set;
  // The binding number within the set.
  uint32_t binding;
  // What it describes.
  GcncDescriptorKind kind;
  // The number of array elements that there is room for.
  uint32_t count;
  // Where the first element lies in the set, in bytes.
  uint32_t offset;
  // The distance between elements, in bytes.
  uint32_t stride;
  // Whether the shader may write to the resource.
  bool written;
} GcncBinding;

// One or more user SGPRs with a single meaning. An address takes two, the low half first.
typedef struct {
  // The number of the first register.
  uint32_t first;
  // How many registers there are.
  uint32_t count;
  // What they hold.
  GcncUserData content;
  // A number that some contents have.
  uint32_t argument;
  // Another such number.
  uint32_t second_argument;
} GcncUserSgprs;

// A vertex attribute that is fetched.
typedef struct {
  // The input's location.
  uint32_t location;
  // The distance between its elements, in bytes.
  uint32_t stride;
  // Vulkan's name for its format, in lower case.
  const char *format;
  // Whether the instance indexes it, rather than the vertex.
  bool per_instance;
} GcncVertexAttribute;

// What passes from a vertex shader to a fragment shader: a `GCNC_VARYING_` value.
typedef uint32_t GcncVaryingKind;

// A vertex shader's parameter export, or a fragment shader's interpolant.
typedef struct {
  // What it carries.
  GcncVaryingKind kind;
  // A number that some kinds have.
  uint32_t index;
  // Whether a fragment shader reads it without interpolation.
  bool flat;
  // Whether a fragment shader reads each vertex's value. `flat` is set too.
  bool per_vertex;
} GcncVarying;

// A fragment shader's colour export.
typedef struct {
  // The output's location.
  uint32_t location;
  // The output's index: 1 for the second source of dual-source blending.
  uint32_t index;
  // How its channels are exported.
  GcncExportFormat format;
} GcncColorExport;

// An attribute from a prolog, or a colour for an epilog, in four VGPRs.
typedef struct {
  // Its location.
  uint32_t location;
  // 1 for the second colour of dual-source blending.
  uint32_t index;
  // The VGPR of its first component.
  uint32_t first_vgpr;
  // A bit for each component that is read or written.
  uint32_t components;
  // Whether an attribute is read as integers, or as 64-bit numbers.
  bool is_integer;
} GcncPassedVector;

// A buffer that transform feedback writes.
typedef struct {
  // Its number, below 4.
  uint32_t buffer;
  // The stream whose vertices it gets.
  uint32_t stream;
  // The bytes from one vertex to the next.
  uint32_t stride;
} GcncFeedbackBuffer;

// A number that describes a shader: a `GCNC_SHADER_` value.
typedef uint32_t GcncProperty;

// A kernel to run, and on what.
typedef struct {
  // The code object, as `gcnc_shader_object` gives it, or from another compiler.
  const void *object;
  // Its size in bytes.
  size_t object_size;
  // The arguments, at the offsets that the metadata gives: for parameters, a struct of them. The device adds the hidden
  // ones.
  const void *arguments;
  // Their size in bytes.
  size_t arguments_size;
  // How many work groups run, along each axis.
  uint32_t groups[3];
  // The size of a work group, or zeros for the one that the kernel requires.
  uint32_t group_size[3];
  // The kernel's name, or NULL if the object has only one.
  const char *name;
} GcncLaunch;

// Nothing: the error is NULL.
#define GCNC_ERROR_NONE 0

// The input breaks a rule of SPIR-V or of the IR.
#define GCNC_ERROR_INVALID 1

// The input uses a feature that gcnc lacks.
#define GCNC_ERROR_UNSUPPORTED 2

// The shader is past one of gcnc's limits, or the chip's.
#define GCNC_ERROR_LIMIT 3

// An option or an argument is wrong, or does not fit the shader or the target.
#define GCNC_ERROR_OPTIONS 4

// gcnc caught a mistake of its own, and made no code.
#define GCNC_ERROR_INTERNAL 5

// The simulator refused a request, or stopped a kernel.
#define GCNC_ERROR_DEVICE 6

// Where the sampler lies in each element, in bytes.
#define GCNC_BINDING_SAMPLER_OFFSET 0

// The number of the heap that holds its descriptors, in place of its set.
#define GCNC_BINDING_HEAP 1

// With any value but `GCNC_NONE`, its descriptors lie in the table of the push constants.
#define GCNC_BINDING_WITH_PUSH_CONSTANTS 2

// The size of an inline uniform block, whose data lies in the set.
#define GCNC_BINDING_INLINE_BYTES 3

// The number of the `GCNC_USER_DYNAMIC_OFFSET` that the shader adds to its first element.
#define GCNC_BINDING_DYNAMIC_OFFSET 4

// The byte offset of a push constant that is added to the index of each element.
#define GCNC_BINDING_INDEX_PUSH_CONSTANT 5

// Mesa's loader, the default.
#define GCNC_ABI_MESA3D 0

// AMD's PAL.
#define GCNC_ABI_AMDPAL 1

// An HSA runtime. Compute only.
#define GCNC_ABI_AMDHSA 2

// Whichever the shader has.
#define GCNC_STAGE_ANY 0

// A vertex shader.
#define GCNC_STAGE_VERTEX 1

// A fragment shader.
#define GCNC_STAGE_FRAGMENT 2

// A compute shader.
#define GCNC_STAGE_COMPUTE 3

// A tessellation control shader.
#define GCNC_STAGE_TESS_CONTROL 4

// A tessellation evaluation shader.
#define GCNC_STAGE_TESS_EVALUATION 5

// A geometry shader.
#define GCNC_STAGE_GEOMETRY 6

// Not at all.
#define GCNC_EXPORT_ZERO 0

// Red, in 32 bits.
#define GCNC_EXPORT_R32 1

// Red and green, in 32 bits each.
#define GCNC_EXPORT_GR32 2

// Red and alpha, in 32 bits each.
#define GCNC_EXPORT_AR32 3

// Four half floats, packed.
#define GCNC_EXPORT_FP16 4

// Four 16-bit numbers from 0 to 1, packed.
#define GCNC_EXPORT_UNORM16 5

// Four 16-bit numbers from -1 to 1, packed.
#define GCNC_EXPORT_SNORM16 6

// Four unsigned 16-bit integers, packed.
#define GCNC_EXPORT_UINT16 7

// Four signed 16-bit integers, packed.
#define GCNC_EXPORT_SINT16 8

// All four channels in 32 bits each, the default.
#define GCNC_EXPORT_ABGR32 9

// What the shader says, the default.
#define GCNC_DENORMALS_AS_DECLARED 0

// They take part like any other.
#define GCNC_DENORMALS_KEEP 1

// They count as zero.
#define GCNC_DENORMALS_FLUSH 2

// As the shader says, the default.
#define GCNC_ROUNDING_AS_DECLARED 0

// To the nearest number.
#define GCNC_ROUNDING_NEAREST 1

// Toward zero.
#define GCNC_ROUNDING_TOWARD_ZERO 2

// A buffer access out of range is harmless. Off by default.
#define GCNC_SWITCH_ROBUST_BUFFER_ACCESS 0

// All float arithmetic is computed as written, and keeps signed zeros, infinities and NaN. Off by default.
#define GCNC_SWITCH_PRECISE 1

// The object gets a DWARF line table. Off by default.
#define GCNC_SWITCH_DEBUG_INFO 2

// The optional passes run. On by default.
#define GCNC_SWITCH_OPTIMIZE 3

// gcnc checks its own work after each pass, which is slow. Off by default.
#define GCNC_SWITCH_VERIFY 4

// A vertex shader passes on the primitive's id, for a fragment shader that reads it. Off by default.
#define GCNC_SWITCH_EXPORT_PRIMITIVE_ID 5

// Each view of the pipeline is drawn to the layer with its number. Off by default.
#define GCNC_SWITCH_MULTIVIEW 6

// A vertex shader takes its attributes in VGPRs, from a prolog. Off by default.
#define GCNC_SWITCH_VERTEX_PROLOG 7

// A fragment shader leaves its colours in VGPRs, for an epilog. Off by default.
#define GCNC_SWITCH_FRAGMENT_EPILOG 8

// A vertex shader passes on its position too, for a fragment shader that reads `GCNC_VARYING_POSITION`. Off by default.
#define GCNC_SWITCH_EXPORT_POSITION 9

// As `GCNC_SWITCH_PRECISE`, except that a product and a sum may be fused. Off by default.
#define GCNC_SWITCH_FUSE_ONLY 10

// From ES to GS. It is written wave by wave.
#define GCNC_RING_ES_GS 0

// From GS to the copy shader, wave by wave.
#define GCNC_RING_GS_VS 1

// The tessellation factors, group by group.
#define GCNC_RING_FACTORS 2

// A control shader's outputs, group by group.
#define GCNC_RING_OFF_CHIP 3

// The parameters, vertex by vertex, from gfx11 on.
#define GCNC_RING_ATTRIBUTES 4

// A buffer that is only read.
#define GCNC_DESCRIPTOR_UNIFORM_BUFFER 0

// A buffer that may be written.
#define GCNC_DESCRIPTOR_STORAGE_BUFFER 1

// A buffer with a format that is only read.
#define GCNC_DESCRIPTOR_UNIFORM_TEXEL_BUFFER 2

// A buffer with a format that may be written.
#define GCNC_DESCRIPTOR_STORAGE_TEXEL_BUFFER 3

// An image that is sampled or fetched.
#define GCNC_DESCRIPTOR_SAMPLED_IMAGE 4

// One level of an image, which may be written.
#define GCNC_DESCRIPTOR_STORAGE_IMAGE 5

// A sampler.
#define GCNC_DESCRIPTOR_SAMPLER 6

// The four components at the location `index`.
#define GCNC_VARYING_LOCATION 0

// Clip and cull distances: the first four for `index` 0, the rest for 1.
#define GCNC_VARYING_DISTANCES 1

// The layer.
#define GCNC_VARYING_LAYER 2

// The viewport index.
#define GCNC_VARYING_VIEWPORT 3

// The primitive's number.
#define GCNC_VARYING_PRIMITIVE_ID 4

// The position within a point.
#define GCNC_VARYING_POINT_COORD 5

// Cull distances alone: the first four for `index` 0, the rest for 1.
#define GCNC_VARYING_CULL_DISTANCES 6

// The position, by which a fragment shader tells its primitive's vertices apart.
#define GCNC_VARYING_POSITION 7

// Its `GcncStage`.
#define GCNC_SHADER_STAGE 0

// PGM_RSRC1.
#define GCNC_SHADER_RSRC1 1

// PGM_RSRC2.
#define GCNC_SHADER_RSRC2 2

// TMPRING_SIZE, with only WAVESIZE set.
#define GCNC_SHADER_TMPRING_SIZE 3

// How many bytes of push constants it may read.
#define GCNC_SHADER_PUSH_CONSTANT_BYTES 4

// The bytes of LDS for one work group.
#define GCNC_SHADER_LDS_BYTES 5

// The bytes of scratch for one lane.
#define GCNC_SHADER_SCRATCH_BYTES 6

// The size of a work group along x.
#define GCNC_SHADER_WORKGROUP_SIZE_X 7

// The same along y.
#define GCNC_SHADER_WORKGROUP_SIZE_Y 8

// The same along z.
#define GCNC_SHADER_WORKGROUP_SIZE_Z 9

// How many lanes its waves must have.
#define GCNC_SHADER_WAVE_SIZE 10

// Where it runs: 0 for LS, 1 HS, 2 both, 3 ES, 4 GS, 5 both, 6 a primitive shader, 7 VS, 8 PS, 9 CS.
#define GCNC_SHADER_HARDWARE_STAGE 11

// The SGPR that gets its user data register 0.
#define GCNC_SHADER_FIRST_USER_SGPR 12

// How many position exports a vertex shader has.
#define GCNC_SHADER_POSITION_EXPORTS 100

// A vertex shader's PA_CL_VS_OUT_CNTL.
#define GCNC_SHADER_PA_CL_VS_OUT_CNTL 101

// How many of the first SGPRs a vertex shader's prolog must leave as they are.
#define GCNC_SHADER_PROLOG_KEPT_SGPRS 102

// The same for VGPRs.
#define GCNC_SHADER_PROLOG_KEPT_VGPRS 103

// The VGPR in which that prolog finds the vertex's id.
#define GCNC_SHADER_PROLOG_VERTEX_ID_VGPR 104

// The same for the instance's.
#define GCNC_SHADER_PROLOG_INSTANCE_ID_VGPR 105

// How many patches a group of a control shader takes.
#define GCNC_SHADER_PATCHES_PER_GROUP 106

// 1 if it reads the patch's number, so that no group may span two instances.
#define GCNC_SHADER_READS_PATCH_ID 107

// A fragment shader's SPI_PS_INPUT_ADDR.
#define GCNC_SHADER_SPI_PS_INPUT_ADDR 200

// A fragment shader's SPI_PS_INPUT_ENA.
#define GCNC_SHADER_SPI_PS_INPUT_ENA 201

// A fragment shader's SPI_SHADER_COL_FORMAT.
#define GCNC_SHADER_SPI_SHADER_COL_FORMAT 202

// A fragment shader's SPI_SHADER_Z_FORMAT.
#define GCNC_SHADER_SPI_SHADER_Z_FORMAT 203

// A fragment shader's CB_SHADER_MASK.
#define GCNC_SHADER_CB_SHADER_MASK 204

// A fragment shader's DB_SHADER_CONTROL.
#define GCNC_SHADER_DB_SHADER_CONTROL 205

// 1 if a fragment shader must run once for each sample.
#define GCNC_SHADER_PER_SAMPLE 206

// How many machine instructions it has.
#define GCNC_SHADER_INSTRUCTIONS 300

// Their size in bytes, without constant data.
#define GCNC_SHADER_CODE_BYTES 301

// The VGPRs in use.
#define GCNC_SHADER_VGPRS 302

// The SGPRs in use.
#define GCNC_SHADER_SGPRS 303

// The VGPRs that were spilled.
#define GCNC_SHADER_SPILLED_VGPRS 304

// The SGPRs that were spilled.
#define GCNC_SHADER_SPILLED_SGPRS 305

// How many of its waves a SIMD runs at once.
#define GCNC_SHADER_WAVES 306

// What limits those: 0 for nothing, 1 for VGPRs, 2 for SGPRs, 3 for LDS.
#define GCNC_SHADER_WAVES_LIMIT 307

// The address of the descriptor set whose number is `argument`.
#define GCNC_USER_DESCRIPTOR_SET 0

// The address of an array of set addresses, indexed by set number.
#define GCNC_USER_DESCRIPTOR_SET_TABLE 1

// The address of the push constants.
#define GCNC_USER_PUSH_CONSTANTS 2

// The 32 bits of the push constants at the byte offset `argument`.
#define GCNC_USER_PUSH_CONSTANT 3

// The address of the vertex buffer descriptors, one for each attribute.
#define GCNC_USER_VERTEX_BUFFERS 4

// The draw's first vertex, or its vertex offset.
#define GCNC_USER_BASE_VERTEX 5

// The draw's first instance.
#define GCNC_USER_BASE_INSTANCE 6

// The draw's number within a multi-draw.
#define GCNC_USER_DRAW_INDEX 7

// The number of work groups along the axis `argument`; 0 is x.
#define GCNC_USER_GROUP_COUNT 8

// The address of the sample positions.
#define GCNC_USER_SAMPLE_POSITIONS 9

// Words 0 and 1 of the scratch descriptor.
#define GCNC_USER_SCRATCH_WORDS 10

// The address of those two words.
#define GCNC_USER_SCRATCH_POINTER 11

// The whole scratch descriptor.
#define GCNC_USER_SCRATCH_DESCRIPTOR 12

// The low half of the address of PAL's global table.
#define GCNC_USER_GLOBAL_TABLE 13

// The address of the kernel arguments. Among them, the push constants lie at `argument`, and HSA's hidden arguments at
// `second_argument` unless that is `GCNC_NONE`.
#define GCNC_USER_KERNEL_ARGUMENTS 14

// The samples that a pixel's first invocation leaves to the others: 0 without sample shading, and 0xAAAA, 0xEEEE, 0xFEFE
// or 0xFFFE for 2, 4, 8 or 16 invocations a pixel.
#define GCNC_USER_SAMPLE_SHADING 15

// The number of the view that is drawn.
#define GCNC_USER_VIEW_INDEX 16

// The address of the table of rings, which starts with words 0 and 1 of the scratch descriptor.
#define GCNC_USER_RING_TABLE 17

// The address of four buffer descriptors for transform feedback.
#define GCNC_USER_FEEDBACK_BUFFERS 18

// The address of the counters of transform feedback, on gfx12.
#define GCNC_USER_FEEDBACK_COUNTERS 19

// The address of the table that holds what has no room in registers.
#define GCNC_USER_TABLE 20

// The address of the heap whose number is `argument`.
#define GCNC_USER_HEAP 21

// The bytes to add to the address of the dynamic buffer whose number is `argument`.
#define GCNC_USER_DYNAMIC_OFFSET 22

// The descriptor of the buffer or texel buffer in set `argument`, at binding `second_argument`.
#define GCNC_USER_BUFFER 23

// The same of an image.
#define GCNC_USER_IMAGE 24

// The same of a sampler.
#define GCNC_USER_SAMPLER 25

// The address of the code that a prolog, or a fragment shader with an epilog, goes on to.
#define GCNC_USER_NEXT_PART 26

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The release of gcnc, such as "0.1.0".
const char *gcnc_version(void);

// Makes a compiler. The result is never NULL.
GcncCompiler *gcnc_compiler_new(void);

// Frees a compiler. Its shaders live on.
void gcnc_compiler_free(GcncCompiler *compiler);

// Compiles `size` bytes of SPIR-V, in either byte order, or of IR text.
//
// Returns NULL and sets `*shader`, or returns an error and sets `*shader` to NULL. The caller frees either.
GcncError *gcnc_compile(const GcncCompiler *compiler,
                        const GcncOptions *options,
                        const void *source,
                        size_t size,
                        GcncShader **shader);

// Compiles a vertex shader and a fragment shader that are only ever used together, as `gcnc_compile` compiles one.
// Varyings that are not read are dropped, and the rest are packed into new locations.
GcncError *gcnc_compile_linked(const GcncCompiler *compiler,
                               const GcncOptions *vertex_options,
                               const void *vertex_source,
                               size_t vertex_size,
                               const GcncOptions *fragment_options,
                               const void *fragment_source,
                               size_t fragment_size,
                               GcncShader **vertex,
                               GcncShader **fragment);

// Makes the prolog of a vertex shader that was compiled with `GCNC_SWITCH_VERTEX_PROLOG`, for the attributes in
// `options`, or the epilog of a fragment shader with `GCNC_SWITCH_FRAGMENT_EPILOG`, for the colour formats there.
GcncError *gcnc_compile_part(const GcncCompiler *compiler,
                             const GcncOptions *options,
                             const GcncShader *shader,
                             GcncShader **part);

// Writes the 32 bytes of a hash of all that `gcnc_compile` depends on: this build, the options and the source.
GcncError *gcnc_cache_key(const GcncOptions *options, const void *source, size_t size, uint8_t *key);

// As `gcnc_compile`, but gives the machine code as text in LLVM's syntax. Free that with `gcnc_text_free`.
GcncError *gcnc_compile_to_assembly(const GcncCompiler *compiler,
                                    const GcncOptions *options,
                                    const void *source,
                                    size_t size,
                                    char **text);

// Frees text from `gcnc_compile_to_assembly`.
void gcnc_text_free(char *text);

// What kind of thing went wrong.
GcncErrorKind gcnc_error_kind(const GcncError *error);

// A message in UTF-8 that names the cause and the place. It is never NULL.
const char *gcnc_error_message(const GcncError *error);

// Frees an error.
void gcnc_error_free(GcncError *error);

// Gives the addresses of tables 32 bits, with this high half. Those of scratch, the rings and the counters keep 64.
void gcnc_options_set_address_high(GcncOptions *options, uint32_t high);

// Puts something in the user data registers from `first` on. Once one thing is placed, all that a shader needs must be.
// The arguments are those of `GcncUserSgprs`.
void gcnc_options_place_in_sgprs(GcncOptions *options,
                                 uint32_t first,
                                 GcncUserData content,
                                 uint32_t argument,
                                 uint32_t second_argument);

// The same in the words of the table whose address is `GCNC_USER_TABLE`.
void gcnc_options_place_in_table(GcncOptions *options,
                                 uint32_t first,
                                 GcncUserData content,
                                 uint32_t argument,
                                 uint32_t second_argument);

// Says more of a binding that `gcnc_options_place_binding` has placed. `GCNC_NONE` takes it back.
void gcnc_options_describe_binding(GcncOptions *options,
                                   uint32_t set,
                                   uint32_t binding,
                                   GcncBindingProperty property,
                                   uint32_t value);

// Makes the `count` samplers of a binding part of the code. `words` has the four words of each one's descriptor.
void gcnc_options_set_immutable_samplers(GcncOptions *options,
                                         uint32_t set,
                                         uint32_t binding,
                                         const uint32_t *words,
                                         size_t count);

// Makes an attribute that `gcnc_options_set_vertex_attribute` has described lie `offset` bytes into the elements of
// vertex buffer number `binding`. If it is per instance, `divisor` instances in a row share an element, or with 0 all.
void gcnc_options_bind_vertex_attribute(GcncOptions *options,
                                        uint32_t location,
                                        uint32_t binding,
                                        uint32_t offset,
                                        uint32_t divisor);

// Says that a binding is this register of HLSL, such as "t0". It changes the reflection, not the code.
void gcnc_options_name_register(GcncOptions *options, uint32_t set, uint32_t binding, const char *hlsl_register);

// Names a binding whose source gives it no number. It changes the reflection, not the code.
void gcnc_options_name_binding(GcncOptions *options, uint32_t set, uint32_t binding, const char *name);

// Names the varying at a location, so that stages are matched by name unless both sources give the location.
void gcnc_options_name_varying(GcncOptions *options,
                               uint32_t location,
                               const char *name,
                               bool is_semantic,
                               bool has_location);

// The same for an input of a tessellation or geometry shader, whose outputs `gcnc_options_name_varying` names.
void gcnc_options_name_input(GcncOptions *options,
                             uint32_t location,
                             const char *name,
                             bool is_semantic,
                             bool has_location);

// What the source calls each of the `*count` entries of `gcnc_shader_bindings`.
const GcncBindingName *gcnc_shader_binding_names(const GcncShader *shader, size_t *count);

// The `*count` varyings that have names. `gcnc_shader_interpolant_control` matches by them.
const GcncVaryingName *gcnc_shader_varying_names(const GcncShader *shader, size_t *count);

// A kernel's `*count` parameters, in their order, used or not.
const GcncParameter *gcnc_shader_parameters(const GcncShader *shader, size_t *count);

// The defaults for a target, such as "gfx803" or "polaris10". The result is never NULL.
GcncOptions *gcnc_options_new(const char *target);

// Frees options.
void gcnc_options_free(GcncOptions *options);

// Chooses the loader.
void gcnc_options_set_abi(GcncOptions *options, GcncAbi abi);

// Chooses how many lanes a wave has: 32, which needs RDNA, or 64. With 0, the default, gcnc chooses for each shader.
void gcnc_options_set_wave_size(GcncOptions *options, uint32_t lanes);

// Chooses the entry point. The name may be NULL if only one is of that stage, or if one is called "main".
void gcnc_options_set_entry(GcncOptions *options, const char *name, GcncStage stage);

// Turns something on or off.
void gcnc_options_set_switch(GcncOptions *options, GcncSwitch which, bool on);

// Overrules how floats of 16, 32 or 64 bits are computed. The hardware has one mode for 16 and 64 bits.
void gcnc_options_set_float_mode(GcncOptions *options, uint32_t bits, GcncDenormals denormals, GcncRounding rounding);

// Gives the specialisation constant with this id these bits.
void gcnc_options_specialize(GcncOptions *options, uint32_t id, uint64_t bits);

// Puts element `i` of a binding at `offset + i * stride` bytes in its set; both are multiples of 4. If one binding of a
// set is placed, all that the shader uses must be. Other sets are packed.
void gcnc_options_place_binding(GcncOptions *options, uint32_t set, uint32_t binding, uint32_t offset, uint32_t stride);

// Says how a vertex attribute is stored. The format is Vulkan's name in lower case, such as "r8g8b8a8_unorm". By
// default an attribute has four 32-bit channels for each vertex.
void gcnc_options_set_vertex_attribute(GcncOptions *options,
                                       uint32_t location,
                                       const char *format,
                                       uint32_t stride,
                                       bool per_instance);

// Says what the vertices of a draw make up, by Vulkan's name in lower case, such as "triangle_strip".
void gcnc_options_set_topology(GcncOptions *options, const char *topology);

// Says how many control points each patch that is drawn has. A pipeline with tessellation needs that.
void gcnc_options_set_patch_control_points(GcncOptions *options, uint32_t count);

// Says how the colour at a location below 8 is exported.
void gcnc_options_set_color_format(GcncOptions *options, uint32_t location, GcncExportFormat format);

// Sets the bits that SPI_PS_INPUT_ADDR has even if the shader does not read their inputs.
void gcnc_options_force_ps_inputs(GcncOptions *options, uint32_t bits);

// Compiles the `count` shaders of a graphics pipeline, in any order, as `gcnc_compile` compiles one. Varyings are dropped
// and packed between all of them. An input that the stage before does not declare is an error.
GcncError *gcnc_compile_pipeline(const GcncCompiler *compiler,
                                 const GcncStageSource *stages,
                                 size_t count,
                                 GcncPipeline **pipeline);

// As `gcnc_cache_key`, for `gcnc_compile_pipeline`.
GcncError *gcnc_pipeline_cache_key(const GcncStageSource *stages, size_t count, uint8_t *key);

// Frees a pipeline, with its shaders.
void gcnc_pipeline_free(GcncPipeline *pipeline);

// Its program number `n`, in the pipeline's order, or NULL past the last. It belongs to the pipeline.
const GcncShader *gcnc_pipeline_shader(const GcncPipeline *pipeline, size_t n);

// The `*count` registers that follow from the shaders, by ascending address.
const GcncRegister *gcnc_pipeline_registers(const GcncPipeline *pipeline, size_t *count);

// With `GCNC_ABI_AMDPAL`, the one ELF object of `*size` bytes that holds all the programs. Otherwise NULL.
const uint8_t *gcnc_pipeline_object(const GcncPipeline *pipeline, size_t *size);

// The bytes that each wave, group or vertex writes to a ring; 0 if the pipeline does not use it.
uint32_t gcnc_pipeline_ring_use(const GcncPipeline *pipeline, GcncRing ring);

// A size in bytes for one of the two rings of a geometry shader that keeps so many shader engines busy. The sizes of the
// others do not depend on the pipeline, and give 0.
uint64_t gcnc_pipeline_ring_bytes(const GcncPipeline *pipeline,
                                  GcncRing ring,
                                  uint32_t shader_engines);

// The `*count` descriptors that the shader reads, by ascending set and binding.
const GcncBinding *gcnc_shader_bindings(const GcncShader *shader, size_t *count);

// The `*count` things to load into the user SGPRs, in ascending order.
const GcncUserSgprs *gcnc_shader_user_sgprs(const GcncShader *shader, size_t *count);

// A vertex shader's `*count` attributes. Entry N is read through the Nth vertex buffer descriptor, or its binding's.
const GcncVertexAttribute *gcnc_shader_attributes(const GcncShader *shader, size_t *count);

// A vertex shader's `*count` parameter exports, or a fragment shader's interpolants, in the hardware's order.
const GcncVarying *gcnc_shader_varyings(const GcncShader *shader, size_t *count);

// A fragment shader's `*count` colour exports. Entry N is `mrtN`.
const GcncColorExport *gcnc_shader_colors(const GcncShader *shader, size_t *count);

// The `*count` things that it reads of the user table, where `first` and `count` are in words.
const GcncUserSgprs *gcnc_shader_user_table(const GcncShader *shader, size_t *count);

// The `*count` registers that the shader decides by itself, by ascending address.
const GcncRegister *gcnc_shader_registers(const GcncShader *shader, size_t *count);

// The `*count` attributes that it takes from a prolog, or the colours that it leaves for an epilog.
const GcncPassedVector *gcnc_shader_passed_vectors(const GcncShader *shader, size_t *count);

// The `*count` buffers that its transform feedback writes.
const GcncFeedbackBuffer *gcnc_shader_feedback_buffers(const GcncShader *shader, size_t *count);

// Frees a shader.
void gcnc_shader_free(GcncShader *shader);

// The ELF code object, of `*size` bytes.
const uint8_t *gcnc_shader_object(const GcncShader *shader, size_t *size);

// The `*count` words of the object's `.text`: the instructions, then any constant data. They need no relocation.
const uint32_t *gcnc_shader_code(const GcncShader *shader, size_t *count);

// The entry point's name in the source. It is never NULL.
const char *gcnc_shader_entry(const GcncShader *shader);

// A register's value or a figure. It is 0 if it belongs to another stage, or is unknown to this release.
uint32_t gcnc_shader_get(const GcncShader *shader, GcncProperty property);

// The value of SPI_PS_INPUT_CNTL_N for a fragment shader behind a vertex shader; 0 if it has no interpolant `n`.
uint32_t gcnc_shader_interpolant_control(const GcncShader *fragment, const GcncShader *vertex, size_t n);

// The PGM_RSRC1 of a shader that runs with this prolog or epilog. It has as many registers as either needs.
uint32_t gcnc_shader_rsrc1_with_part(const GcncShader *shader, const GcncShader *part);

// Makes a device of the chip that `options` name. If it is `strict`, a race or the use of an undefined value stops a
// kernel; otherwise it is a warning.
//
// Returns NULL and sets `*device`, or returns an error and sets `*device` to NULL. The caller frees either.
GcncError *gcnc_device_new(const GcncOptions *options, bool strict, GcncDevice **device);

// Frees a device, and all its memory.
void gcnc_device_free(GcncDevice *device);

// Sets `*address` to that of `size` new zeros, a multiple of 256. An access past either end of them faults.
GcncError *gcnc_device_allocate(GcncDevice *device, uint64_t size, uint64_t *address);

// Takes back the allocation that starts at `address`.
GcncError *gcnc_device_release(GcncDevice *device, uint64_t address);

// Copies `size` bytes to the device, where they must lie within one allocation.
GcncError *gcnc_device_write(GcncDevice *device, uint64_t address, const void *bytes, size_t size);

// Copies `size` bytes from the device, likewise.
GcncError *gcnc_device_read(const GcncDevice *device, uint64_t address, void *bytes, size_t size);

// Runs a kernel to its end. After an error the device still works, and memory holds what had been stored by then.
GcncError *gcnc_device_launch(GcncDevice *device, const GcncLaunch *launch);

// How many instructions the waves of the last launch ran.
uint64_t gcnc_device_instructions(const GcncDevice *device);

// Warning `n` of the last launch, or NULL if it had no more. It lives until the next launch.
const char *gcnc_device_warning(const GcncDevice *device, size_t n);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* GCNC_H */

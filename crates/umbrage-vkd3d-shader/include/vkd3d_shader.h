/* The API of libvkd3d-shader 2.1, as Umbrage provides it. docs/c-libraries.md says where the two differ. */
#ifndef UMBRAGE_VKD3D_SHADER_H
#define UMBRAGE_VKD3D_SHADER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Declares a function, and the type of a pointer to it. */
#ifdef VKD3D_SHADER_NO_PROTOTYPES
#define VKD3D_SHADER_FUNCTION(result, name, parameters) typedef result (*PFN_vkd3d_shader_##name) parameters;
#else
#define VKD3D_SHADER_FUNCTION(result, name, parameters) \
    result vkd3d_shader_##name parameters; typedef result (*PFN_vkd3d_shader_##name) parameters;
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Requests */

enum vkd3d_result {
    VKD3D_OK = 0, VKD3D_FALSE = 1, VKD3D_ERROR = -1, VKD3D_ERROR_OUT_OF_MEMORY = -2, VKD3D_ERROR_INVALID_ARGUMENT = -3,
    VKD3D_ERROR_INVALID_SHADER = -4, VKD3D_ERROR_NOT_IMPLEMENTED = -5
};
enum vkd3d_shader_api_version {
    VKD3D_SHADER_API_VERSION_1_0, VKD3D_SHADER_API_VERSION_1_1, VKD3D_SHADER_API_VERSION_1_2,
    VKD3D_SHADER_API_VERSION_1_3, VKD3D_SHADER_API_VERSION_1_4, VKD3D_SHADER_API_VERSION_1_5,
    VKD3D_SHADER_API_VERSION_1_6, VKD3D_SHADER_API_VERSION_1_7, VKD3D_SHADER_API_VERSION_1_8,
    VKD3D_SHADER_API_VERSION_1_9, VKD3D_SHADER_API_VERSION_1_10, VKD3D_SHADER_API_VERSION_1_11,
    VKD3D_SHADER_API_VERSION_1_12, VKD3D_SHADER_API_VERSION_1_13, VKD3D_SHADER_API_VERSION_1_14,
    VKD3D_SHADER_API_VERSION_1_15, VKD3D_SHADER_API_VERSION_1_16, VKD3D_SHADER_API_VERSION_1_17,
    VKD3D_SHADER_API_VERSION_1_18, VKD3D_SHADER_API_VERSION_1_19, VKD3D_SHADER_API_VERSION_2_0,
    VKD3D_SHADER_API_VERSION_2_1
};
enum vkd3d_shader_structure_type {
    VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO, VKD3D_SHADER_STRUCTURE_TYPE_INTERFACE_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_SCAN_DESCRIPTOR_INFO, VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_DOMAIN_SHADER_TARGET_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_SPIRV_TARGET_INFO, VKD3D_SHADER_STRUCTURE_TYPE_TRANSFORM_FEEDBACK_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_HLSL_SOURCE_INFO, VKD3D_SHADER_STRUCTURE_TYPE_PREPROCESS_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_DESCRIPTOR_OFFSET_INFO, VKD3D_SHADER_STRUCTURE_TYPE_SCAN_SIGNATURE_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_VARYING_MAP_INFO, VKD3D_SHADER_STRUCTURE_TYPE_SCAN_COMBINED_RESOURCE_SAMPLER_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_PARAMETER_INFO, VKD3D_SHADER_STRUCTURE_TYPE_SCAN_HULL_SHADER_TESSELLATION_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_SCAN_THREAD_GROUP_SIZE_INFO, VKD3D_SHADER_STRUCTURE_TYPE_D3DBC_SOURCE_INFO,
    VKD3D_SHADER_STRUCTURE_TYPE_SCAN_DENORMAL_MODE_INFO
};
enum vkd3d_shader_source_type {
    VKD3D_SHADER_SOURCE_NONE, VKD3D_SHADER_SOURCE_DXBC_TPF, VKD3D_SHADER_SOURCE_HLSL, VKD3D_SHADER_SOURCE_D3D_BYTECODE,
    VKD3D_SHADER_SOURCE_DXBC_DXIL, VKD3D_SHADER_SOURCE_FX, VKD3D_SHADER_SOURCE_TX
};
enum vkd3d_shader_target_type {
    VKD3D_SHADER_TARGET_NONE, VKD3D_SHADER_TARGET_SPIRV_BINARY, VKD3D_SHADER_TARGET_SPIRV_TEXT,
    VKD3D_SHADER_TARGET_D3D_ASM, VKD3D_SHADER_TARGET_D3D_BYTECODE, VKD3D_SHADER_TARGET_DXBC_TPF,
    VKD3D_SHADER_TARGET_GLSL, VKD3D_SHADER_TARGET_FX, VKD3D_SHADER_TARGET_MSL
};
enum vkd3d_shader_log_level {
    VKD3D_SHADER_LOG_NONE, VKD3D_SHADER_LOG_ERROR, VKD3D_SHADER_LOG_WARNING, VKD3D_SHADER_LOG_INFO
};
enum vkd3d_shader_compile_option_name {
    VKD3D_SHADER_COMPILE_OPTION_STRIP_DEBUG = 1, VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING, VKD3D_SHADER_COMPILE_OPTION_API_VERSION,
    VKD3D_SHADER_COMPILE_OPTION_TYPED_UAV, VKD3D_SHADER_COMPILE_OPTION_WRITE_TESS_GEOM_POINT_SIZE,
    VKD3D_SHADER_COMPILE_OPTION_PACK_MATRIX_ORDER, VKD3D_SHADER_COMPILE_OPTION_BACKWARD_COMPATIBILITY,
    VKD3D_SHADER_COMPILE_OPTION_FRAGMENT_COORDINATE_ORIGIN, VKD3D_SHADER_COMPILE_OPTION_FEATURE,
    VKD3D_SHADER_COMPILE_OPTION_CHILD_EFFECT, VKD3D_SHADER_COMPILE_OPTION_WARN_IMPLICIT_TRUNCATION,
    VKD3D_SHADER_COMPILE_OPTION_INCLUDE_EMPTY_BUFFERS_IN_EFFECTS, VKD3D_SHADER_COMPILE_OPTION_DENORMAL_MODE_F16,
    VKD3D_SHADER_COMPILE_OPTION_DENORMAL_MODE_F32, VKD3D_SHADER_COMPILE_OPTION_DENORMAL_MODE_F64
};
enum vkd3d_shader_compile_option_buffer_uav {
    VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV_STORAGE_TEXEL_BUFFER, VKD3D_SHADER_COMPILE_OPTION_BUFFER_UAV_STORAGE_BUFFER
};
enum vkd3d_shader_compile_option_typed_uav {
    VKD3D_SHADER_COMPILE_OPTION_TYPED_UAV_READ_FORMAT_R32, VKD3D_SHADER_COMPILE_OPTION_TYPED_UAV_READ_FORMAT_UNKNOWN
};
enum vkd3d_shader_compile_option_formatting_flags {
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_NONE, VKD3D_SHADER_COMPILE_OPTION_FORMATTING_COLOUR,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_INDENT, VKD3D_SHADER_COMPILE_OPTION_FORMATTING_OFFSETS = 4,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_HEADER = 8, VKD3D_SHADER_COMPILE_OPTION_FORMATTING_RAW_IDS = 16,
    VKD3D_SHADER_COMPILE_OPTION_FORMATTING_IO_SIGNATURES = 32
};
enum vkd3d_shader_compile_option_pack_matrix_order {
    VKD3D_SHADER_COMPILE_OPTION_PACK_MATRIX_ROW_MAJOR = 1, VKD3D_SHADER_COMPILE_OPTION_PACK_MATRIX_COLUMN_MAJOR
};
enum vkd3d_shader_compile_option_backward_compatibility {
    VKD3D_SHADER_COMPILE_OPTION_BACKCOMPAT_MAP_SEMANTIC_NAMES = 1,
    VKD3D_SHADER_COMPILE_OPTION_DOUBLE_AS_FLOAT_ALIAS = 2, VKD3D_SHADER_COMPILE_OPTION_CONST_GLOBAL_UNIFORMS = 4,
    VKD3D_SHADER_COMPILE_OPTION_BACKCOMPAT_ALLOW_HALF_GLOBALS = 8
};
enum vkd3d_shader_compile_option_fragment_coordinate_origin {
    VKD3D_SHADER_COMPILE_OPTION_FRAGMENT_COORDINATE_ORIGIN_UPPER_LEFT,
    VKD3D_SHADER_COMPILE_OPTION_FRAGMENT_COORDINATE_ORIGIN_LOWER_LEFT
};
enum vkd3d_shader_compile_option_feature_flags {
    VKD3D_SHADER_COMPILE_OPTION_FEATURE_INT64 = 1, VKD3D_SHADER_COMPILE_OPTION_FEATURE_FLOAT64 = 2,
    VKD3D_SHADER_COMPILE_OPTION_FEATURE_WAVE_OPS = 4,
    VKD3D_SHADER_COMPILE_OPTION_FEATURE_ZERO_INITIALIZE_WORKGROUP_MEMORY = 8
};
enum vkd3d_shader_denormal_mode {
    VKD3D_SHADER_DENORMAL_MODE_ANY, VKD3D_SHADER_DENORMAL_MODE_PRESERVE, VKD3D_SHADER_DENORMAL_MODE_FLUSH_TO_ZERO
};
struct vkd3d_shader_code {
    const void *code;
    size_t size;
};
struct vkd3d_shader_compile_option {
    enum vkd3d_shader_compile_option_name name;
    unsigned int value;
};
struct vkd3d_shader_compile_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    struct vkd3d_shader_code source;
    enum vkd3d_shader_source_type source_type;
    enum vkd3d_shader_target_type target_type;
    const struct vkd3d_shader_compile_option *options;
    unsigned int option_count;
    enum vkd3d_shader_log_level log_level;
    const char *source_name;
};

/* Sources */

struct vkd3d_shader_macro {
    const char *name, *value;
};
typedef int (*PFN_vkd3d_shader_open_include)(const char *filename, bool local, const char *parent_data, void *context,
    struct vkd3d_shader_code *out);
typedef void (*PFN_vkd3d_shader_close_include)(const struct vkd3d_shader_code *code, void *context);
struct vkd3d_shader_preprocess_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const struct vkd3d_shader_macro *macros;
    unsigned int macro_count;
    PFN_vkd3d_shader_open_include pfn_open_include;
    PFN_vkd3d_shader_close_include pfn_close_include;
    void *include_context;
};
struct vkd3d_shader_hlsl_source_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const char *entry_point;
    struct vkd3d_shader_code secondary_code;
    const char *profile;
};
enum vkd3d_shader_resource_type {
    VKD3D_SHADER_RESOURCE_NONE, VKD3D_SHADER_RESOURCE_BUFFER, VKD3D_SHADER_RESOURCE_TEXTURE_1D,
    VKD3D_SHADER_RESOURCE_TEXTURE_2D, VKD3D_SHADER_RESOURCE_TEXTURE_2DMS, VKD3D_SHADER_RESOURCE_TEXTURE_3D,
    VKD3D_SHADER_RESOURCE_TEXTURE_CUBE, VKD3D_SHADER_RESOURCE_TEXTURE_1DARRAY, VKD3D_SHADER_RESOURCE_TEXTURE_2DARRAY,
    VKD3D_SHADER_RESOURCE_TEXTURE_2DMSARRAY, VKD3D_SHADER_RESOURCE_TEXTURE_CUBEARRAY
};
struct vkd3d_shader_d3dbc_source_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    enum vkd3d_shader_resource_type texture_dimensions[6];
    uint32_t shadow_samplers;
};

/* Bindings */

enum vkd3d_shader_visibility {
    VKD3D_SHADER_VISIBILITY_ALL, VKD3D_SHADER_VISIBILITY_VERTEX, VKD3D_SHADER_VISIBILITY_HULL,
    VKD3D_SHADER_VISIBILITY_DOMAIN, VKD3D_SHADER_VISIBILITY_GEOMETRY, VKD3D_SHADER_VISIBILITY_PIXEL,
    VKD3D_SHADER_VISIBILITY_COMPUTE = 1000000000
};
enum vkd3d_shader_descriptor_type {
    VKD3D_SHADER_DESCRIPTOR_TYPE_SRV, VKD3D_SHADER_DESCRIPTOR_TYPE_UAV, VKD3D_SHADER_DESCRIPTOR_TYPE_CBV,
    VKD3D_SHADER_DESCRIPTOR_TYPE_SAMPLER
};
enum vkd3d_shader_binding_flag {
    VKD3D_SHADER_BINDING_FLAG_BUFFER = 1, VKD3D_SHADER_BINDING_FLAG_IMAGE = 2
};
enum vkd3d_shader_d3dbc_constant_register {
    VKD3D_SHADER_D3DBC_FLOAT_CONSTANT_REGISTER, VKD3D_SHADER_D3DBC_INT_CONSTANT_REGISTER,
    VKD3D_SHADER_D3DBC_BOOL_CONSTANT_REGISTER
};
#define VKD3D_SHADER_DUMMY_SAMPLER_INDEX ~0u
struct vkd3d_shader_descriptor_binding {
    unsigned int set, binding, count;
};
struct vkd3d_shader_resource_binding {
    enum vkd3d_shader_descriptor_type type;
    unsigned int register_space, register_index;
    enum vkd3d_shader_visibility shader_visibility;
    unsigned int flags;
    struct vkd3d_shader_descriptor_binding binding;
};
struct vkd3d_shader_combined_resource_sampler {
    unsigned int resource_space, resource_index, sampler_space, sampler_index;
    enum vkd3d_shader_visibility shader_visibility;
    unsigned int flags;
    struct vkd3d_shader_descriptor_binding binding;
};
struct vkd3d_shader_uav_counter_binding {
    unsigned int register_space, register_index;
    enum vkd3d_shader_visibility shader_visibility;
    struct vkd3d_shader_descriptor_binding binding;
    unsigned int offset;
};
struct vkd3d_shader_push_constant_buffer {
    unsigned int register_space, register_index;
    enum vkd3d_shader_visibility shader_visibility;
    unsigned int offset, size;
};
struct vkd3d_shader_interface_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const struct vkd3d_shader_resource_binding *bindings;
    unsigned int binding_count;
    const struct vkd3d_shader_push_constant_buffer *push_constant_buffers;
    unsigned int push_constant_buffer_count;
    const struct vkd3d_shader_combined_resource_sampler *combined_samplers;
    unsigned int combined_sampler_count;
    const struct vkd3d_shader_uav_counter_binding *uav_counters;
    unsigned int uav_counter_count;
};
struct vkd3d_shader_descriptor_offset {
    unsigned int static_offset, dynamic_offset_index;
};
struct vkd3d_shader_descriptor_offset_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    unsigned int descriptor_table_offset, descriptor_table_count;
    const struct vkd3d_shader_descriptor_offset *binding_offsets, *uav_counter_offsets;
};

/* State that a shader cannot see for itself */

enum vkd3d_shader_fog_fragment_mode {
    VKD3D_SHADER_FOG_FRAGMENT_NONE, VKD3D_SHADER_FOG_FRAGMENT_EXP, VKD3D_SHADER_FOG_FRAGMENT_EXP2,
    VKD3D_SHADER_FOG_FRAGMENT_LINEAR
};
enum vkd3d_shader_fog_source {
    VKD3D_SHADER_FOG_SOURCE_FOG, VKD3D_SHADER_FOG_SOURCE_FOG_OR_SPECULAR_W, VKD3D_SHADER_FOG_SOURCE_Z,
    VKD3D_SHADER_FOG_SOURCE_W
};
enum vkd3d_shader_parameter_type {
    VKD3D_SHADER_PARAMETER_TYPE_UNKNOWN, VKD3D_SHADER_PARAMETER_TYPE_IMMEDIATE_CONSTANT,
    VKD3D_SHADER_PARAMETER_TYPE_SPECIALIZATION_CONSTANT, VKD3D_SHADER_PARAMETER_TYPE_BUFFER
};
enum vkd3d_shader_parameter_data_type {
    VKD3D_SHADER_PARAMETER_DATA_TYPE_UNKNOWN, VKD3D_SHADER_PARAMETER_DATA_TYPE_UINT32,
    VKD3D_SHADER_PARAMETER_DATA_TYPE_FLOAT32, VKD3D_SHADER_PARAMETER_DATA_TYPE_FLOAT32_VEC4
};
enum vkd3d_shader_parameter_name {
    VKD3D_SHADER_PARAMETER_NAME_UNKNOWN, VKD3D_SHADER_PARAMETER_NAME_RASTERIZER_SAMPLE_COUNT,
    VKD3D_SHADER_PARAMETER_NAME_ALPHA_TEST_FUNC, VKD3D_SHADER_PARAMETER_NAME_ALPHA_TEST_REF,
    VKD3D_SHADER_PARAMETER_NAME_FLAT_INTERPOLATION, VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_MASK,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_0, VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_1,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_2, VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_3,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_4, VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_5,
    VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_6, VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_7,
    VKD3D_SHADER_PARAMETER_NAME_POINT_SIZE, VKD3D_SHADER_PARAMETER_NAME_POINT_SIZE_MIN,
    VKD3D_SHADER_PARAMETER_NAME_POINT_SIZE_MAX, VKD3D_SHADER_PARAMETER_NAME_POINT_SPRITE,
    VKD3D_SHADER_PARAMETER_NAME_FOG_FRAGMENT_MODE, VKD3D_SHADER_PARAMETER_NAME_FOG_COLOUR,
    VKD3D_SHADER_PARAMETER_NAME_FOG_END, VKD3D_SHADER_PARAMETER_NAME_FOG_SCALE, VKD3D_SHADER_PARAMETER_NAME_FOG_SOURCE,
    VKD3D_SHADER_PARAMETER_NAME_BUMP_MATRIX_0, VKD3D_SHADER_PARAMETER_NAME_BUMP_MATRIX_1,
    VKD3D_SHADER_PARAMETER_NAME_BUMP_MATRIX_2, VKD3D_SHADER_PARAMETER_NAME_BUMP_MATRIX_3,
    VKD3D_SHADER_PARAMETER_NAME_BUMP_MATRIX_4, VKD3D_SHADER_PARAMETER_NAME_BUMP_MATRIX_5,
    VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_SCALE_0, VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_SCALE_1,
    VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_SCALE_2, VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_SCALE_3,
    VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_SCALE_4, VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_SCALE_5,
    VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_OFFSET_0, VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_OFFSET_1,
    VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_OFFSET_2, VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_OFFSET_3,
    VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_OFFSET_4, VKD3D_SHADER_PARAMETER_NAME_BUMP_LUMINANCE_OFFSET_5,
    VKD3D_SHADER_PARAMETER_NAME_PROJECTED_TEXTURE_MASK
};
struct vkd3d_shader_parameter_immediate_constant {
    union { uint32_t u32; float f32; } u;
};
struct vkd3d_shader_parameter_immediate_constant1 {
    union { uint32_t u32; float f32, f32_vec4[4]; void *alignment; } u;
};
struct vkd3d_shader_parameter_specialization_constant {
    uint32_t id;
};
struct vkd3d_shader_parameter_buffer {
    unsigned int set, binding;
    uint32_t offset;
};
struct vkd3d_shader_parameter {
    enum vkd3d_shader_parameter_name name;
    enum vkd3d_shader_parameter_type type;
    enum vkd3d_shader_parameter_data_type data_type;
    union {
        struct vkd3d_shader_parameter_immediate_constant immediate_constant;
        struct vkd3d_shader_parameter_specialization_constant specialization_constant;
    } u;
};
struct vkd3d_shader_parameter1 {
    enum vkd3d_shader_parameter_name name;
    enum vkd3d_shader_parameter_type type;
    enum vkd3d_shader_parameter_data_type data_type;
    union {
        struct vkd3d_shader_parameter_immediate_constant1 immediate_constant;
        struct vkd3d_shader_parameter_specialization_constant specialization_constant;
        struct vkd3d_shader_parameter_buffer buffer;
    } u;
};
struct vkd3d_shader_parameter_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const struct vkd3d_shader_parameter1 *parameters;
    unsigned int parameter_count;
};

/* SPIR-V */

enum vkd3d_shader_spirv_environment {
    VKD3D_SHADER_SPIRV_ENVIRONMENT_NONE, VKD3D_SHADER_SPIRV_ENVIRONMENT_OPENGL_4_5,
    VKD3D_SHADER_SPIRV_ENVIRONMENT_VULKAN_1_0, VKD3D_SHADER_SPIRV_ENVIRONMENT_VULKAN_1_1
};
enum vkd3d_shader_spirv_extension {
    VKD3D_SHADER_SPIRV_EXTENSION_NONE, VKD3D_SHADER_SPIRV_EXTENSION_EXT_DEMOTE_TO_HELPER_INVOCATION,
    VKD3D_SHADER_SPIRV_EXTENSION_EXT_DESCRIPTOR_INDEXING, VKD3D_SHADER_SPIRV_EXTENSION_EXT_STENCIL_EXPORT,
    VKD3D_SHADER_SPIRV_EXTENSION_EXT_VIEWPORT_INDEX_LAYER, VKD3D_SHADER_SPIRV_EXTENSION_EXT_FRAGMENT_SHADER_INTERLOCK,
    VKD3D_SHADER_SPIRV_EXTENSION_KHR_FLOAT_CONTROLS
};
enum vkd3d_shader_swizzle_component {
    VKD3D_SHADER_SWIZZLE_X, VKD3D_SHADER_SWIZZLE_Y, VKD3D_SHADER_SWIZZLE_Z, VKD3D_SHADER_SWIZZLE_W
};
#define VKD3D_SHADER_SWIZZLE(x, y, z, w) (VKD3D_SHADER_SWIZZLE_##x | VKD3D_SHADER_SWIZZLE_##y << 8 \
    | VKD3D_SHADER_SWIZZLE_##z << 16 | VKD3D_SHADER_SWIZZLE_##w << 24)
#define VKD3D_SHADER_NO_SWIZZLE VKD3D_SHADER_SWIZZLE(X, Y, Z, W)
struct vkd3d_shader_spirv_target_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const char *entry_point;
    enum vkd3d_shader_spirv_environment environment;
    const enum vkd3d_shader_spirv_extension *extensions;
    unsigned int extension_count;
    const struct vkd3d_shader_parameter *parameters;
    unsigned int parameter_count;
    bool dual_source_blending;
    const unsigned int *output_swizzles;
    unsigned int output_swizzle_count;
};
enum vkd3d_shader_tessellator_output_primitive {
    VKD3D_SHADER_TESSELLATOR_OUTPUT_POINT = 1, VKD3D_SHADER_TESSELLATOR_OUTPUT_LINE,
    VKD3D_SHADER_TESSELLATOR_OUTPUT_TRIANGLE_CW, VKD3D_SHADER_TESSELLATOR_OUTPUT_TRIANGLE_CCW
};
enum vkd3d_shader_tessellator_partitioning {
    VKD3D_SHADER_TESSELLATOR_PARTITIONING_INTEGER = 1, VKD3D_SHADER_TESSELLATOR_PARTITIONING_POW2,
    VKD3D_SHADER_TESSELLATOR_PARTITIONING_FRACTIONAL_ODD, VKD3D_SHADER_TESSELLATOR_PARTITIONING_FRACTIONAL_EVEN
};
struct vkd3d_shader_spirv_domain_shader_target_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    enum vkd3d_shader_tessellator_output_primitive output_primitive;
    enum vkd3d_shader_tessellator_partitioning partitioning;
};
struct vkd3d_shader_transform_feedback_element {
    unsigned int stream_index;
    const char *semantic_name;
    unsigned int semantic_index;
    uint8_t component_index, component_count, output_slot;
};
struct vkd3d_shader_transform_feedback_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const struct vkd3d_shader_transform_feedback_element *elements;
    unsigned int element_count;
    const unsigned int *buffer_strides;
    unsigned int buffer_stride_count;
};

/* Signatures */

enum vkd3d_shader_component_type {
    VKD3D_SHADER_COMPONENT_VOID, VKD3D_SHADER_COMPONENT_UINT, VKD3D_SHADER_COMPONENT_INT, VKD3D_SHADER_COMPONENT_FLOAT,
    VKD3D_SHADER_COMPONENT_BOOL, VKD3D_SHADER_COMPONENT_DOUBLE, VKD3D_SHADER_COMPONENT_UINT64,
    VKD3D_SHADER_COMPONENT_INT64, VKD3D_SHADER_COMPONENT_FLOAT16, VKD3D_SHADER_COMPONENT_UINT16,
    VKD3D_SHADER_COMPONENT_INT16
};
enum vkd3d_shader_sysval_semantic {
    VKD3D_SHADER_SV_NONE, VKD3D_SHADER_SV_POSITION, VKD3D_SHADER_SV_CLIP_DISTANCE, VKD3D_SHADER_SV_CULL_DISTANCE,
    VKD3D_SHADER_SV_RENDER_TARGET_ARRAY_INDEX, VKD3D_SHADER_SV_VIEWPORT_ARRAY_INDEX, VKD3D_SHADER_SV_VERTEX_ID,
    VKD3D_SHADER_SV_PRIMITIVE_ID, VKD3D_SHADER_SV_INSTANCE_ID, VKD3D_SHADER_SV_IS_FRONT_FACE,
    VKD3D_SHADER_SV_SAMPLE_INDEX, VKD3D_SHADER_SV_TESS_FACTOR_QUADEDGE, VKD3D_SHADER_SV_TESS_FACTOR_QUADINT,
    VKD3D_SHADER_SV_TESS_FACTOR_TRIEDGE, VKD3D_SHADER_SV_TESS_FACTOR_TRIINT, VKD3D_SHADER_SV_TESS_FACTOR_LINEDET,
    VKD3D_SHADER_SV_TESS_FACTOR_LINEDEN, VKD3D_SHADER_SV_TARGET = 64, VKD3D_SHADER_SV_DEPTH, VKD3D_SHADER_SV_COVERAGE,
    VKD3D_SHADER_SV_DEPTH_GREATER_EQUAL, VKD3D_SHADER_SV_DEPTH_LESS_EQUAL, VKD3D_SHADER_SV_STENCIL_REF
};
enum vkd3d_shader_minimum_precision {
    VKD3D_SHADER_MINIMUM_PRECISION_NONE, VKD3D_SHADER_MINIMUM_PRECISION_FLOAT_16,
    VKD3D_SHADER_MINIMUM_PRECISION_FIXED_8_2, VKD3D_SHADER_MINIMUM_PRECISION_INT_16 = 4,
    VKD3D_SHADER_MINIMUM_PRECISION_UINT_16
};
struct vkd3d_shader_signature_element {
    const char *semantic_name;
    unsigned int semantic_index, stream_index;
    enum vkd3d_shader_sysval_semantic sysval_semantic;
    enum vkd3d_shader_component_type component_type;
    unsigned int register_index, mask, used_mask;
    enum vkd3d_shader_minimum_precision min_precision;
};
struct vkd3d_shader_signature {
    struct vkd3d_shader_signature_element *elements;
    unsigned int element_count;
};
struct vkd3d_shader_varying_map {
    unsigned int output_signature_index, input_register_index, input_mask;
};
struct vkd3d_shader_varying_map_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    const struct vkd3d_shader_varying_map *varying_map;
    unsigned int varying_count;
};

/* What a scan fills in */

enum vkd3d_shader_resource_data_type {
    VKD3D_SHADER_RESOURCE_DATA_NONE, VKD3D_SHADER_RESOURCE_DATA_UNORM, VKD3D_SHADER_RESOURCE_DATA_SNORM,
    VKD3D_SHADER_RESOURCE_DATA_INT, VKD3D_SHADER_RESOURCE_DATA_UINT, VKD3D_SHADER_RESOURCE_DATA_FLOAT,
    VKD3D_SHADER_RESOURCE_DATA_MIXED, VKD3D_SHADER_RESOURCE_DATA_DOUBLE, VKD3D_SHADER_RESOURCE_DATA_CONTINUED
};
enum vkd3d_shader_descriptor_info_flag {
    VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_UAV_COUNTER = 1, VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_UAV_READ = 2,
    VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_SAMPLER_COMPARISON_MODE = 4, VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_UAV_ATOMICS = 8,
    VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_RAW_BUFFER = 16
};
struct vkd3d_shader_descriptor_info {
    enum vkd3d_shader_descriptor_type type;
    unsigned int register_space, register_index;
    enum vkd3d_shader_resource_type resource_type;
    enum vkd3d_shader_resource_data_type resource_data_type;
    unsigned int flags, count;
};
struct vkd3d_shader_scan_descriptor_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    struct vkd3d_shader_descriptor_info *descriptors;
    unsigned int descriptor_count;
};
struct vkd3d_shader_combined_resource_sampler_info {
    unsigned int resource_space, resource_index, sampler_space, sampler_index;
};
struct vkd3d_shader_scan_combined_resource_sampler_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    struct vkd3d_shader_combined_resource_sampler_info *combined_samplers;
    unsigned int combined_sampler_count;
};
struct vkd3d_shader_scan_signature_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    struct vkd3d_shader_signature input, output, patch_constant;
};
struct vkd3d_shader_scan_hull_shader_tessellation_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    enum vkd3d_shader_tessellator_output_primitive output_primitive;
    enum vkd3d_shader_tessellator_partitioning partitioning;
};
struct vkd3d_shader_scan_thread_group_size_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    unsigned int x, y, z;
};
struct vkd3d_shader_scan_denormal_mode_info {
    enum vkd3d_shader_structure_type type;
    const void *next;
    enum vkd3d_shader_denormal_mode f16_denormal_mode, f32_denormal_mode, f64_denormal_mode;
};

/* Containers */

enum vkd3d_shader_parse_dxbc_flags {
    VKD3D_SHADER_PARSE_DXBC_IGNORE_CHECKSUM = 1
};
struct vkd3d_shader_dxbc_section_desc {
    uint32_t tag;
    struct vkd3d_shader_code data;
};
struct vkd3d_shader_dxbc_desc {
    uint32_t tag, checksum[4];
    unsigned int version;
    size_t size, section_count;
    struct vkd3d_shader_dxbc_section_desc *sections;
};

/* Root signatures */

enum vkd3d_shader_filter {
    VKD3D_SHADER_FILTER_MIN_MAG_MIP_POINT = 0x0, VKD3D_SHADER_FILTER_MIN_MAG_POINT_MIP_LINEAR = 0x1,
    VKD3D_SHADER_FILTER_MIN_POINT_MAG_LINEAR_MIP_POINT = 0x4, VKD3D_SHADER_FILTER_MIN_POINT_MAG_MIP_LINEAR = 0x5,
    VKD3D_SHADER_FILTER_MIN_LINEAR_MAG_MIP_POINT = 0x10, VKD3D_SHADER_FILTER_MIN_LINEAR_MAG_POINT_MIP_LINEAR = 0x11,
    VKD3D_SHADER_FILTER_MIN_MAG_LINEAR_MIP_POINT = 0x14, VKD3D_SHADER_FILTER_MIN_MAG_MIP_LINEAR = 0x15,
    VKD3D_SHADER_FILTER_ANISOTROPIC = 0x55, VKD3D_SHADER_FILTER_COMPARISON_MIN_MAG_MIP_POINT = 0x80,
    VKD3D_SHADER_FILTER_COMPARISON_MIN_MAG_POINT_MIP_LINEAR = 0x81,
    VKD3D_SHADER_FILTER_COMPARISON_MIN_POINT_MAG_LINEAR_MIP_POINT = 0x84,
    VKD3D_SHADER_FILTER_COMPARISON_MIN_POINT_MAG_MIP_LINEAR = 0x85,
    VKD3D_SHADER_FILTER_COMPARISON_MIN_LINEAR_MAG_MIP_POINT = 0x90,
    VKD3D_SHADER_FILTER_COMPARISON_MIN_LINEAR_MAG_POINT_MIP_LINEAR = 0x91,
    VKD3D_SHADER_FILTER_COMPARISON_MIN_MAG_LINEAR_MIP_POINT = 0x94,
    VKD3D_SHADER_FILTER_COMPARISON_MIN_MAG_MIP_LINEAR = 0x95, VKD3D_SHADER_FILTER_COMPARISON_ANISOTROPIC = 0xd5,
    VKD3D_SHADER_FILTER_MINIMUM_MIN_MAG_MIP_POINT = 0x100, VKD3D_SHADER_FILTER_MINIMUM_MIN_MAG_POINT_MIP_LINEAR = 0x101,
    VKD3D_SHADER_FILTER_MINIMUM_MIN_POINT_MAG_LINEAR_MIP_POINT = 0x104,
    VKD3D_SHADER_FILTER_MINIMUM_MIN_POINT_MAG_MIP_LINEAR = 0x105,
    VKD3D_SHADER_FILTER_MINIMUM_MIN_LINEAR_MAG_MIP_POINT = 0x110,
    VKD3D_SHADER_FILTER_MINIMUM_MIN_LINEAR_MAG_POINT_MIP_LINEAR = 0x111,
    VKD3D_SHADER_FILTER_MINIMUM_MIN_MAG_LINEAR_MIP_POINT = 0x114,
    VKD3D_SHADER_FILTER_MINIMUM_MIN_MAG_MIP_LINEAR = 0x115, VKD3D_SHADER_FILTER_MINIMUM_ANISOTROPIC = 0x155,
    VKD3D_SHADER_FILTER_MAXIMUM_MIN_MAG_MIP_POINT = 0x180, VKD3D_SHADER_FILTER_MAXIMUM_MIN_MAG_POINT_MIP_LINEAR = 0x181,
    VKD3D_SHADER_FILTER_MAXIMUM_MIN_POINT_MAG_LINEAR_MIP_POINT = 0x184,
    VKD3D_SHADER_FILTER_MAXIMUM_MIN_POINT_MAG_MIP_LINEAR = 0x185,
    VKD3D_SHADER_FILTER_MAXIMUM_MIN_LINEAR_MAG_MIP_POINT = 0x190,
    VKD3D_SHADER_FILTER_MAXIMUM_MIN_LINEAR_MAG_POINT_MIP_LINEAR = 0x191,
    VKD3D_SHADER_FILTER_MAXIMUM_MIN_MAG_LINEAR_MIP_POINT = 0x194,
    VKD3D_SHADER_FILTER_MAXIMUM_MIN_MAG_MIP_LINEAR = 0x195, VKD3D_SHADER_FILTER_MAXIMUM_ANISOTROPIC = 0x1d5
};
enum vkd3d_shader_texture_address_mode {
    VKD3D_SHADER_TEXTURE_ADDRESS_MODE_WRAP = 1, VKD3D_SHADER_TEXTURE_ADDRESS_MODE_MIRROR,
    VKD3D_SHADER_TEXTURE_ADDRESS_MODE_CLAMP, VKD3D_SHADER_TEXTURE_ADDRESS_MODE_BORDER,
    VKD3D_SHADER_TEXTURE_ADDRESS_MODE_MIRROR_ONCE
};
enum vkd3d_shader_comparison_func {
    VKD3D_SHADER_COMPARISON_FUNC_NEVER = 1, VKD3D_SHADER_COMPARISON_FUNC_LESS, VKD3D_SHADER_COMPARISON_FUNC_EQUAL,
    VKD3D_SHADER_COMPARISON_FUNC_LESS_EQUAL, VKD3D_SHADER_COMPARISON_FUNC_GREATER,
    VKD3D_SHADER_COMPARISON_FUNC_NOT_EQUAL, VKD3D_SHADER_COMPARISON_FUNC_GREATER_EQUAL,
    VKD3D_SHADER_COMPARISON_FUNC_ALWAYS
};
enum vkd3d_shader_static_border_colour {
    VKD3D_SHADER_STATIC_BORDER_COLOUR_TRANSPARENT_BLACK, VKD3D_SHADER_STATIC_BORDER_COLOUR_OPAQUE_BLACK,
    VKD3D_SHADER_STATIC_BORDER_COLOUR_OPAQUE_WHITE
};
enum vkd3d_shader_root_parameter_type {
    VKD3D_SHADER_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE, VKD3D_SHADER_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS,
    VKD3D_SHADER_ROOT_PARAMETER_TYPE_CBV, VKD3D_SHADER_ROOT_PARAMETER_TYPE_SRV, VKD3D_SHADER_ROOT_PARAMETER_TYPE_UAV
};
enum vkd3d_shader_root_signature_version {
    VKD3D_SHADER_ROOT_SIGNATURE_VERSION_1_0 = 1, VKD3D_SHADER_ROOT_SIGNATURE_VERSION_1_1
};
enum vkd3d_shader_root_signature_flags {
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_NONE, VKD3D_SHADER_ROOT_SIGNATURE_FLAG_ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_DENY_VERTEX_SHADER_ROOT_ACCESS = 2,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_DENY_HULL_SHADER_ROOT_ACCESS = 4,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_DENY_DOMAIN_SHADER_ROOT_ACCESS = 8,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_DENY_GEOMETRY_SHADER_ROOT_ACCESS = 16,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_DENY_PIXEL_SHADER_ROOT_ACCESS = 32,
    VKD3D_SHADER_ROOT_SIGNATURE_FLAG_ALLOW_STREAM_OUTPUT = 64
};
enum vkd3d_shader_root_descriptor_flags {
    VKD3D_SHADER_ROOT_DESCRIPTOR_FLAG_NONE, VKD3D_SHADER_ROOT_DESCRIPTOR_FLAG_DATA_VOLATILE = 2,
    VKD3D_SHADER_ROOT_DESCRIPTOR_FLAG_DATA_STATIC_WHILE_SET_AT_EXECUTE = 4,
    VKD3D_SHADER_ROOT_DESCRIPTOR_FLAG_DATA_STATIC = 8
};
enum vkd3d_shader_descriptor_range_flags {
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_NONE, VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_DESCRIPTORS_VOLATILE,
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_DATA_VOLATILE = 2,
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_DATA_STATIC_WHILE_SET_AT_EXECUTE = 4,
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_DATA_STATIC = 8,
    VKD3D_SHADER_DESCRIPTOR_RANGE_FLAG_DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS = 0x10000
};
struct vkd3d_shader_static_sampler_desc {
    enum vkd3d_shader_filter filter;
    enum vkd3d_shader_texture_address_mode address_u, address_v, address_w;
    float mip_lod_bias;
    unsigned int max_anisotropy;
    enum vkd3d_shader_comparison_func comparison_func;
    enum vkd3d_shader_static_border_colour border_colour;
    float min_lod, max_lod;
    unsigned int shader_register, register_space;
    enum vkd3d_shader_visibility shader_visibility;
};
struct vkd3d_shader_root_constants {
    unsigned int shader_register, register_space, value_count;
};
struct vkd3d_shader_descriptor_range {
    enum vkd3d_shader_descriptor_type range_type;
    unsigned int descriptor_count, base_shader_register, register_space;
    unsigned int descriptor_table_offset;
};
struct vkd3d_shader_root_descriptor_table {
    unsigned int descriptor_range_count;
    const struct vkd3d_shader_descriptor_range *descriptor_ranges;
};
struct vkd3d_shader_root_descriptor {
    unsigned int shader_register, register_space;
};
struct vkd3d_shader_root_parameter {
    enum vkd3d_shader_root_parameter_type parameter_type;
    union {
        struct vkd3d_shader_root_descriptor_table descriptor_table;
        struct vkd3d_shader_root_constants constants;
        struct vkd3d_shader_root_descriptor descriptor;
    } u;
    enum vkd3d_shader_visibility shader_visibility;
};
struct vkd3d_shader_root_signature_desc {
    unsigned int parameter_count;
    const struct vkd3d_shader_root_parameter *parameters;
    unsigned int static_sampler_count;
    const struct vkd3d_shader_static_sampler_desc *static_samplers;
    enum vkd3d_shader_root_signature_flags flags;
};
struct vkd3d_shader_descriptor_range1 {
    enum vkd3d_shader_descriptor_type range_type;
    unsigned int descriptor_count, base_shader_register, register_space;
    enum vkd3d_shader_descriptor_range_flags flags;
    unsigned int descriptor_table_offset;
};
struct vkd3d_shader_root_descriptor_table1 {
    unsigned int descriptor_range_count;
    const struct vkd3d_shader_descriptor_range1 *descriptor_ranges;
};
struct vkd3d_shader_root_descriptor1 {
    unsigned int shader_register, register_space;
    enum vkd3d_shader_root_descriptor_flags flags;
};
struct vkd3d_shader_root_parameter1 {
    enum vkd3d_shader_root_parameter_type parameter_type;
    union {
        struct vkd3d_shader_root_descriptor_table1 descriptor_table;
        struct vkd3d_shader_root_constants constants;
        struct vkd3d_shader_root_descriptor1 descriptor;
    } u;
    enum vkd3d_shader_visibility shader_visibility;
};
struct vkd3d_shader_root_signature_desc1 {
    unsigned int parameter_count;
    const struct vkd3d_shader_root_parameter1 *parameters;
    unsigned int static_sampler_count;
    const struct vkd3d_shader_static_sampler_desc *static_samplers;
    enum vkd3d_shader_root_signature_flags flags;
};
struct vkd3d_shader_versioned_root_signature_desc {
    enum vkd3d_shader_root_signature_version version;
    union { struct vkd3d_shader_root_signature_desc v_1_0; struct vkd3d_shader_root_signature_desc1 v_1_1; } u;
};

/* Functions. An `int` is a `vkd3d_result`. What one gives is freed by the `free` function for its type. */

typedef void (*PFN_vkd3d_log)(const char *format, va_list arguments);
VKD3D_SHADER_FUNCTION(const char *, get_version, (unsigned int *major, unsigned int *minor))
VKD3D_SHADER_FUNCTION(const enum vkd3d_shader_source_type *, get_supported_source_types, (unsigned int *count))
VKD3D_SHADER_FUNCTION(const enum vkd3d_shader_target_type *, get_supported_target_types, (enum vkd3d_shader_source_type
    source_type, unsigned int *count))
VKD3D_SHADER_FUNCTION(void, set_log_callback, (PFN_vkd3d_log callback))
VKD3D_SHADER_FUNCTION(int, compile, (const struct vkd3d_shader_compile_info *info, struct vkd3d_shader_code *out, char
    **messages))
VKD3D_SHADER_FUNCTION(int, preprocess, (const struct vkd3d_shader_compile_info *info, struct vkd3d_shader_code *out,
    char **messages))
VKD3D_SHADER_FUNCTION(int, scan, (const struct vkd3d_shader_compile_info *info, char **messages))
VKD3D_SHADER_FUNCTION(int, parse_dxbc, (const struct vkd3d_shader_code *code, uint32_t flags, struct
    vkd3d_shader_dxbc_desc *out, char **messages))
VKD3D_SHADER_FUNCTION(int, serialize_dxbc, (size_t count, const struct vkd3d_shader_dxbc_section_desc *sections, struct
    vkd3d_shader_code *out, char **messages))
VKD3D_SHADER_FUNCTION(int, parse_input_signature, (const struct vkd3d_shader_code *code, struct vkd3d_shader_signature
    *out, char **messages))
VKD3D_SHADER_FUNCTION(struct vkd3d_shader_signature_element *, find_signature_element, (const struct
    vkd3d_shader_signature *signature, const char *semantic, unsigned int index, unsigned int stream))
VKD3D_SHADER_FUNCTION(void, build_varying_map, (const struct vkd3d_shader_signature *outputs, const struct
    vkd3d_shader_signature *inputs, unsigned int *count, struct vkd3d_shader_varying_map *out))
VKD3D_SHADER_FUNCTION(int, parse_root_signature, (const struct vkd3d_shader_code *code, struct
    vkd3d_shader_versioned_root_signature_desc *out, char **messages))
VKD3D_SHADER_FUNCTION(int, serialize_root_signature, (const struct vkd3d_shader_versioned_root_signature_desc
    *signature, struct vkd3d_shader_code *out, char **messages))
VKD3D_SHADER_FUNCTION(int, convert_root_signature, (struct vkd3d_shader_versioned_root_signature_desc *out, enum
    vkd3d_shader_root_signature_version version, const struct vkd3d_shader_versioned_root_signature_desc *signature))
VKD3D_SHADER_FUNCTION(void, free_messages, (char *messages))
VKD3D_SHADER_FUNCTION(void, free_shader_code, (struct vkd3d_shader_code *value))
VKD3D_SHADER_FUNCTION(void, free_dxbc, (struct vkd3d_shader_dxbc_desc *value))
VKD3D_SHADER_FUNCTION(void, free_shader_signature, (struct vkd3d_shader_signature *value))
VKD3D_SHADER_FUNCTION(void, free_root_signature, (struct vkd3d_shader_versioned_root_signature_desc *value))
VKD3D_SHADER_FUNCTION(void, free_scan_descriptor_info, (struct vkd3d_shader_scan_descriptor_info *value))
VKD3D_SHADER_FUNCTION(void, free_scan_signature_info, (struct vkd3d_shader_scan_signature_info *value))
VKD3D_SHADER_FUNCTION(void, free_scan_combined_resource_sampler_info, (struct
    vkd3d_shader_scan_combined_resource_sampler_info *value))

#ifdef __cplusplus
}
#endif
#endif

/* Uses the library as a program would. `cargo xtask dist --check` builds and runs it. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vkd3d_shader.h>

#define TYPE(name) .type = VKD3D_SHADER_STRUCTURE_TYPE_##name##_INFO

static const char SOURCE[] = "#include \"views.h\"\n"
    "[RootSignature(\"RootConstants(b1, num32BitConstants = 1), DescriptorTable(SRV(t3), UAV(u0))\")]\n"
    "[numthreads(WIDTH, 2, 1)] void main() { queue.Append(source.Load(0) * scale); }";
static const char HEADER[] = "cbuffer Scale : register(b1) { uint scale; };\n"
    "ByteAddressBuffer source : register(t3); AppendStructuredBuffer<uint> queue;";

static int open_file(const char *name, bool is_local, const char *parent, void *open, struct vkd3d_shader_code *out)
{
    assert(is_local && !parent && !strcmp(name, "views.h"));
    ++*(int *)open;
    *out = (struct vkd3d_shader_code){HEADER, sizeof(HEADER) - 1};
    return VKD3D_OK;
}

static void close_file(const struct vkd3d_shader_code *code, void *open)
{
    assert(code->code == HEADER);
    --*(int *)open;
}

static int compile(const char *width, struct vkd3d_shader_code *out, char **messages)
{
    int open = 0;
    struct vkd3d_shader_macro macro = {"WIDTH", width};
    struct vkd3d_shader_preprocess_info preprocess = {TYPE(PREPROCESS), NULL, &macro, 1, open_file, close_file, &open};
    struct vkd3d_shader_hlsl_source_info hlsl = {TYPE(HLSL_SOURCE), &preprocess, .profile = "cs_5_0"};
    struct vkd3d_shader_compile_info info = {TYPE(COMPILE), &hlsl, {SOURCE, sizeof(SOURCE) - 1}, VKD3D_SHADER_SOURCE_HLSL,
        VKD3D_SHADER_TARGET_DXBC_TPF, .log_level = VKD3D_SHADER_LOG_ERROR, .source_name = "fill.hlsl"};
    int status = vkd3d_shader_compile(&info, out, messages);
    assert(!open);
    return status;
}

static struct vkd3d_shader_compile_info request(struct vkd3d_shader_code code, const void *chain)
{
    return (struct vkd3d_shader_compile_info){TYPE(COMPILE), chain, code, VKD3D_SHADER_SOURCE_DXBC_TPF,
        VKD3D_SHADER_TARGET_SPIRV_TEXT, .log_level = VKD3D_SHADER_LOG_ERROR};
}

static void scan(struct vkd3d_shader_code code)
{
    struct vkd3d_shader_scan_thread_group_size_info group = {TYPE(SCAN_THREAD_GROUP_SIZE)};
    struct vkd3d_shader_scan_descriptor_info found = {TYPE(SCAN_DESCRIPTOR), &group};
    struct vkd3d_shader_compile_info info = request(code, &found);
    assert(!vkd3d_shader_scan(&info, NULL) && group.x == 8 && group.y == 2 && found.descriptor_count == 3);
    assert(found.descriptors[1].register_index == 3);
    assert(found.descriptors[1].flags == VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_RAW_BUFFER);
    assert(found.descriptors[2].flags & VKD3D_SHADER_DESCRIPTOR_INFO_FLAG_UAV_COUNTER);
    vkd3d_shader_free_scan_descriptor_info(&found);
}

static bool has(struct vkd3d_shader_code text, const char *part)
{
    return strstr(text.code, part);
}

static void translate(struct vkd3d_shader_code code)
{
    struct vkd3d_shader_resource_binding bindings[] = {
        {VKD3D_SHADER_DESCRIPTOR_TYPE_SRV, 0, 3, VKD3D_SHADER_VISIBILITY_PIXEL, VKD3D_SHADER_BINDING_FLAG_BUFFER, {1, 39, 1}},
        {VKD3D_SHADER_DESCRIPTOR_TYPE_SRV, 0, 3, VKD3D_SHADER_VISIBILITY_ALL, VKD3D_SHADER_BINDING_FLAG_IMAGE, {1, 40, 1}},
        {VKD3D_SHADER_DESCRIPTOR_TYPE_SRV, 0, 3, VKD3D_SHADER_VISIBILITY_ALL, VKD3D_SHADER_BINDING_FLAG_BUFFER, {1, 41, 1}},
        {VKD3D_SHADER_DESCRIPTOR_TYPE_UAV, 0, 0, VKD3D_SHADER_VISIBILITY_ALL, VKD3D_SHADER_BINDING_FLAG_BUFFER, {1, 42, 1}}};
    struct vkd3d_shader_push_constant_buffer pushed = {0, 1, VKD3D_SHADER_VISIBILITY_ALL, 20, 4};
    struct vkd3d_shader_uav_counter_binding counter = {0, 0, VKD3D_SHADER_VISIBILITY_ALL, {1, 43, 1}, 0};
    struct vkd3d_shader_interface_info layout = {TYPE(INTERFACE), NULL, bindings, 4, &pushed, 1, NULL, 0, &counter, 1};
    struct vkd3d_shader_compile_info info = request(code, &layout);
    struct vkd3d_shader_code text;
    assert(!vkd3d_shader_compile(&info, &text, NULL));
    assert(has(text, "Binding 41") && has(text, "Binding 42") && has(text, "Binding 43") && has(text, "Offset 20"));
    assert(!has(text, "Binding 39") && !has(text, "Binding 40") && has(text, "OpImageFetch"));
    vkd3d_shader_free_shader_code(&text);

    /* libvkd3d learns a shader's signatures from the call that compiles it. */
    struct vkd3d_shader_scan_thread_group_size_info group = {TYPE(SCAN_THREAD_GROUP_SIZE), &layout};
    struct vkd3d_shader_compile_info scanning = request(code, &group);
    assert(!vkd3d_shader_compile(&scanning, &text, NULL) && group.x == 8);
    vkd3d_shader_free_shader_code(&text);

    char *messages;
    layout.uav_counter_count = 0;
    assert(vkd3d_shader_compile(&info, &text, &messages) < 0 && strstr(messages, "the counter of u0"));
    vkd3d_shader_free_messages(messages);
}

static void link_direct3d_9(void)
{
    static const char BOTH[] = "bool unused, lit; sampler2D skin : register(s2);\n"
        "float4 vs(float4 p : POSITION, out float4 n : NORMAL, out float2 t : TEXCOORD) : POSITION { t = n = p; return p; }\n"
        "float4 ps(float4 c : COLOR, float2 t : TEXCOORD) : COLOR { [branch] if (lit) c *= c; return c * tex2D(skin, t); }";
    struct vkd3d_shader_code code[2], text;
    struct vkd3d_shader_scan_signature_info found[2] = {{TYPE(SCAN_SIGNATURE)}, {TYPE(SCAN_SIGNATURE)}};
    struct vkd3d_shader_compile_info info;
    for (int stage = 0; stage < 2; ++stage) {
        struct vkd3d_shader_hlsl_source_info hlsl = {TYPE(HLSL_SOURCE), &found[stage], stage ? "ps" : "vs",
            .profile = stage ? "ps_3_0" : "vs_3_0"};
        info = (struct vkd3d_shader_compile_info){TYPE(COMPILE), &hlsl, {BOTH, sizeof(BOTH) - 1},
            VKD3D_SHADER_SOURCE_HLSL, VKD3D_SHADER_TARGET_D3D_BYTECODE};
        assert(!vkd3d_shader_compile(&info, &code[stage], NULL));
    }
    struct vkd3d_shader_varying_map links[12];
    struct vkd3d_shader_varying_map_info map = {TYPE(VARYING_MAP), NULL, links};
    vkd3d_shader_build_varying_map(&found[0].output, &found[1].input, &map.varying_count, links);
    assert(map.varying_count == 2 && links[0].output_signature_index >= found[0].output.element_count);

    struct vkd3d_shader_parameter1 given[] = {
        {VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_MASK, VKD3D_SHADER_PARAMETER_TYPE_IMMEDIATE_CONSTANT,
            VKD3D_SHADER_PARAMETER_DATA_TYPE_UINT32, .u.immediate_constant.u.u32 = 4},
        {VKD3D_SHADER_PARAMETER_NAME_CLIP_PLANE_2, VKD3D_SHADER_PARAMETER_TYPE_BUFFER,
            VKD3D_SHADER_PARAMETER_DATA_TYPE_FLOAT32_VEC4, .u.buffer = {3, 77, 32}},
        {VKD3D_SHADER_PARAMETER_NAME_FOG_FRAGMENT_MODE, VKD3D_SHADER_PARAMETER_TYPE_SPECIALIZATION_CONSTANT,
            VKD3D_SHADER_PARAMETER_DATA_TYPE_UINT32, .u.specialization_constant = {55}}};
    struct vkd3d_shader_parameter_info parameters = {TYPE(PARAMETER), &map, given, 3};
    info = request(code[0], &parameters);
    info.source_type = VKD3D_SHADER_SOURCE_D3D_BYTECODE;
    assert(!vkd3d_shader_compile(&info, &text, NULL));
    assert(has(text, "ClipDistance") && has(text, "Binding 77") && has(text, "Location 1\n") && !has(text, "Location 2"));
    vkd3d_shader_free_shader_code(&text);

    struct vkd3d_shader_d3dbc_source_info source = {TYPE(D3DBC_SOURCE), .shadow_samplers = 1 << 2};
    parameters.next = &source;
    info.source = code[1];
    assert(!vkd3d_shader_compile(&info, &text, NULL) && has(text, "SpecId 55") && has(text, "Dref"));
    vkd3d_shader_free_shader_code(&text);
    given[0].data_type = VKD3D_SHADER_PARAMETER_DATA_TYPE_FLOAT32;
    assert(vkd3d_shader_compile(&info, &text, NULL) == VKD3D_ERROR_INVALID_ARGUMENT);
    for (int stage = 0; stage < 2; ++stage) {
        vkd3d_shader_free_scan_signature_info(&found[stage]);
        vkd3d_shader_free_shader_code(&code[stage]);
    }
}

static void take_apart(struct vkd3d_shader_code code)
{
    struct vkd3d_shader_dxbc_desc parts;
    struct vkd3d_shader_code copy;
    assert(!vkd3d_shader_parse_dxbc(&code, 0, &parts, NULL));
    assert(!vkd3d_shader_serialize_dxbc(parts.section_count, parts.sections, &copy, NULL));
    assert(copy.size == code.size && !memcmp(copy.code, code.code, code.size));
    vkd3d_shader_free_dxbc(&parts);
    vkd3d_shader_free_shader_code(&copy);

    struct vkd3d_shader_signature inputs;
    assert(!vkd3d_shader_parse_input_signature(&code, &inputs, NULL));
    assert(!vkd3d_shader_find_signature_element(&inputs, "TEXCOORD", 0, 0));
    vkd3d_shader_free_shader_signature(&inputs);

    struct vkd3d_shader_versioned_root_signature_desc newer, older, read;
    assert(!vkd3d_shader_parse_root_signature(&code, &newer, NULL));
    assert(!vkd3d_shader_convert_root_signature(&older, VKD3D_SHADER_ROOT_SIGNATURE_VERSION_1_0, &newer));
    assert(!vkd3d_shader_serialize_root_signature(&older, &copy, NULL));
    assert(!vkd3d_shader_parse_root_signature(&copy, &read, NULL));
    const struct vkd3d_shader_root_parameter *parameters = read.u.v_1_0.parameters;
    assert(parameters[0].u.constants.shader_register == 1);
    assert(parameters[1].u.descriptor_table.descriptor_ranges[1].range_type == VKD3D_SHADER_DESCRIPTOR_TYPE_UAV);
    vkd3d_shader_free_root_signature(&newer);
    vkd3d_shader_free_root_signature(&older);
    vkd3d_shader_free_root_signature(&read);
    vkd3d_shader_free_shader_code(&copy);
}

static void effect(void)
{
    static const char source[] = "shared Texture2D picture; technique10 Main { pass { SetPixelShader(NULL); } }";
    struct vkd3d_shader_compile_option child = {VKD3D_SHADER_COMPILE_OPTION_CHILD_EFFECT, 1};
    struct vkd3d_shader_hlsl_source_info hlsl = {TYPE(HLSL_SOURCE), .profile = "fx_4_0"};
    struct vkd3d_shader_compile_info info = {TYPE(COMPILE), &hlsl, {source, sizeof(source) - 1}, VKD3D_SHADER_SOURCE_HLSL,
        VKD3D_SHADER_TARGET_DXBC_TPF, &child, 1};
    struct vkd3d_shader_code code, text;
    assert(vkd3d_shader_compile(&info, &code, NULL) == VKD3D_ERROR_INVALID_ARGUMENT);
    info.target_type = VKD3D_SHADER_TARGET_FX;
    assert(!vkd3d_shader_compile(&info, &code, NULL) && *(const uint32_t *)code.code == 0xfeff1001);
    info = (struct vkd3d_shader_compile_info){TYPE(COMPILE), NULL, code, VKD3D_SHADER_SOURCE_FX, VKD3D_SHADER_TARGET_D3D_ASM};
    assert(!vkd3d_shader_compile(&info, &text, NULL) && has(text, "shared Texture2D picture;"));
    vkd3d_shader_free_shader_code(&text);
    vkd3d_shader_free_shader_code(&code);
}

static int compile_pixel(const char *source, const void *chain, struct vkd3d_shader_compile_option option,
    struct vkd3d_shader_code *text)
{
    struct vkd3d_shader_hlsl_source_info hlsl = {TYPE(HLSL_SOURCE), chain, .profile = "ps_5_0"};
    struct vkd3d_shader_compile_info info = {TYPE(COMPILE), &hlsl, {source, strlen(source)}, VKD3D_SHADER_SOURCE_HLSL,
        VKD3D_SHADER_TARGET_SPIRV_TEXT, &option, 1};
    return vkd3d_shader_compile(&info, text, NULL);
}

static void follow_the_version(enum vkd3d_shader_api_version version)
{
    static const char PIXEL[] = "Texture2D paired, apart; SamplerState first, second; double scale;\n"
        "float4 main(float2 t : T) : SV_Target { return paired.Sample(first, t) + apart.Sample(second, t) * (float)scale; }";
    enum vkd3d_shader_spirv_extension controls = VKD3D_SHADER_SPIRV_EXTENSION_KHR_FLOAT_CONTROLS;
    struct vkd3d_shader_resource_binding bindings[] = {{VKD3D_SHADER_DESCRIPTOR_TYPE_CBV, .binding = {0, 30, 1}},
        {VKD3D_SHADER_DESCRIPTOR_TYPE_SRV, 0, 1, .binding = {0, 31, 1}},
        {VKD3D_SHADER_DESCRIPTOR_TYPE_SAMPLER, 0, 1, .binding = {0, 32, 1}}};
    struct vkd3d_shader_combined_resource_sampler pair = {.binding = {0, 33, 1}};
    struct vkd3d_shader_interface_info layout = {TYPE(INTERFACE), NULL, bindings, 3, NULL, 0, &pair, 1};
    struct vkd3d_shader_spirv_target_info target = {TYPE(SPIRV_TARGET), &layout, .extensions = &controls, 1};
    struct vkd3d_shader_scan_denormal_mode_info modes = {TYPE(SCAN_DENORMAL_MODE), &target};
    struct vkd3d_shader_scan_combined_resource_sampler_info pairs = {TYPE(SCAN_COMBINED_RESOURCE_SAMPLER), &modes};
    struct vkd3d_shader_scan_descriptor_info found = {TYPE(SCAN_DESCRIPTOR), &pairs};
    struct vkd3d_shader_compile_option option = {VKD3D_SHADER_COMPILE_OPTION_API_VERSION, version};
    struct vkd3d_shader_code text;
    bool is_new = version == VKD3D_SHADER_API_VERSION_2_1;
    assert(!compile_pixel(PIXEL, &found, option, &text) && strlen(text.code) == text.size);
    assert(has(text, "Binding 31") && has(text, "Binding 32") && has(text, "Binding 33"));
    assert(has(text, "DenormFlushToZero 32") == is_new && has(text, "DenormPreserve 64") == is_new);
    assert(!modes.f16_denormal_mode && modes.f32_denormal_mode == 2 * is_new && modes.f64_denormal_mode == is_new);
    assert(found.descriptors[1].type == VKD3D_SHADER_DESCRIPTOR_TYPE_SAMPLER);
    assert((found.descriptors[1].resource_data_type == VKD3D_SHADER_RESOURCE_DATA_NONE) == is_new);
    assert(pairs.combined_sampler_count == 2 && pairs.combined_samplers[1].sampler_index == 1);
    vkd3d_shader_free_scan_combined_resource_sampler_info(&pairs);
    vkd3d_shader_free_scan_descriptor_info(&found);
    vkd3d_shader_free_shader_code(&text);
}

static void take_the_defaults(void)
{
    static const char STORES[] = "float4 c; float4 main() : SV_Target { return c += 1; }";
    struct vkd3d_shader_compile_option option = {VKD3D_SHADER_COMPILE_OPTION_BACKWARD_COMPATIBILITY, 0};
    struct vkd3d_shader_code text;
    assert(!compile_pixel(STORES, NULL, option, &text));
    vkd3d_shader_free_shader_code(&text);
    option.value = VKD3D_SHADER_COMPILE_OPTION_CONST_GLOBAL_UNIFORMS;
    assert(compile_pixel(STORES, NULL, option, &text) == VKD3D_ERROR_INVALID_SHADER);

    char path[] = "/tmp/umbrage-XXXXXX", source[64];
    int file = mkstemp(path);
    assert(write(file, "A", 1) == 1 && !close(file));
    struct vkd3d_shader_macro macros[] = {{"A", "old"}, {"1 x", "3"}, {"", "1"}, {"A", "new"}};
    struct vkd3d_shader_preprocess_info preprocess = {TYPE(PREPROCESS), NULL, macros, 4};
    struct vkd3d_shader_compile_info info = {TYPE(COMPILE), &preprocess,
        {source, sprintf(source, "#include \"%s\"\n", path)}, VKD3D_SHADER_SOURCE_HLSL};
    assert(!vkd3d_shader_preprocess(&info, &text, NULL) && strstr(text.code, "new") && !unlink(path));
    vkd3d_shader_free_shader_code(&text);
    info.source_type = VKD3D_SHADER_SOURCE_NONE;
    assert(vkd3d_shader_scan(&info, NULL) == VKD3D_ERROR_INVALID_ARGUMENT);
}

static int compile_as(const char *source, const char *profile, enum vkd3d_shader_target_type target, const void *chain,
    struct vkd3d_shader_compile_option option, struct vkd3d_shader_code *out)
{
    struct vkd3d_shader_hlsl_source_info hlsl = {TYPE(HLSL_SOURCE), chain, .profile = profile};
    struct vkd3d_shader_compile_info info = {TYPE(COMPILE), &hlsl, {source, strlen(source)}, VKD3D_SHADER_SOURCE_HLSL,
        target, &option, option.name != 0, VKD3D_SHADER_LOG_ERROR};
    char *messages;
    int status = vkd3d_shader_compile(&info, out, &messages);
    assert(!status == !messages);
    vkd3d_shader_free_messages(messages);
    return status;
}

#define OPTION(name, value) ((struct vkd3d_shader_compile_option){VKD3D_SHADER_COMPILE_OPTION_##name, value})
static const struct vkd3d_shader_compile_option NO_OPTION;

static void keep_any_sampler(void)
{
    struct vkd3d_shader_static_sampler_desc samplers[2] = {{0}, {.filter = 0x54, .max_anisotropy = 99, .shader_visibility = 7}};
    struct vkd3d_shader_descriptor_range ranges[2] = {{VKD3D_SHADER_DESCRIPTOR_TYPE_SRV, 4}, {VKD3D_SHADER_DESCRIPTOR_TYPE_SRV}};
    struct vkd3d_shader_root_parameter table = {.u.descriptor_table = {2, ranges}, .shader_visibility = 6};
    struct vkd3d_shader_versioned_root_signature_desc read,
        written = {VKD3D_SHADER_ROOT_SIGNATURE_VERSION_1_0, .u.v_1_0 = {1, &table, 2, samplers}};
    struct vkd3d_shader_code code;
    assert(!vkd3d_shader_serialize_root_signature(&written, &code, NULL));
    assert(!vkd3d_shader_parse_root_signature(&code, &read, NULL));
    assert(!memcmp(read.u.v_1_0.static_samplers, samplers, sizeof(samplers)));
    assert(read.u.v_1_0.parameters->shader_visibility == 6);
    vkd3d_shader_free_root_signature(&read);
    vkd3d_shader_free_shader_code(&code);
    ranges[1].range_type = VKD3D_SHADER_DESCRIPTOR_TYPE_SAMPLER;
    assert(vkd3d_shader_serialize_root_signature(&written, &code, NULL) == VKD3D_ERROR_INVALID_ARGUMENT);
}

/* Handlers often keep the folder of each open file on a stack, and free a file when it is closed. */
static int open_nested(const char *name, bool is_local, const char *parent, void *depth, struct vkd3d_shader_code *out)
{
    bool is_inner = !strcmp(name, "inner.h");
    assert(is_local && (*(int *)depth)++ == is_inner && (parent != NULL) == is_inner);
    char *text = strdup(!strcmp(name, "outer.h") ? "#include \"inner.h\"\n" : "#define RED float4(1, 0, 0, 1)\n");
    *out = (struct vkd3d_shader_code){text, strlen(text)};
    return VKD3D_OK;
}

static void close_nested(const struct vkd3d_shader_code *code, void *depth)
{
    --*(int *)depth;
    free(memset((void *)code->code, '@', code->size));
}

static void nest_includes(void)
{
    int depth = 0;
    struct vkd3d_shader_preprocess_info preprocess = {TYPE(PREPROCESS), NULL, NULL, 0, open_nested, close_nested, &depth};
    struct vkd3d_shader_code code;
    assert(!compile_as("#include \"outer.h\"\n#include \"next.h\"\nfloat4 main() : SV_Target { return RED; }", "ps_4_0",
        VKD3D_SHADER_TARGET_DXBC_TPF, &preprocess, NO_OPTION, &code) && !depth);
    vkd3d_shader_free_shader_code(&code);
}

static void serve_direct3d_9(void)
{
    /* The page after the code cannot be read, and the numbers of its `def` look like an end and a comment. */
    static const uint32_t TOKENS[] = {0xfffe0101, 0x0001fffe, 0xffff, 0x51, 0xa00f0000, 0xffff, 0x7ffffffe, 0, 0,
        1, 0xc00f0000, 0xa0e40000, 0xffff};
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(!mprotect(pages + page, page, PROT_NONE));
    struct vkd3d_shader_code text, code = {memcpy(pages + page - sizeof(TOKENS), TOKENS, sizeof(TOKENS)), ~(size_t)0};
    struct vkd3d_shader_compile_info info = request(code, NULL);
    assert(vkd3d_shader_compile(&info, &text, NULL) == VKD3D_ERROR_INVALID_ARGUMENT);
    info.source_type = VKD3D_SHADER_SOURCE_D3D_BYTECODE;
    assert(!vkd3d_shader_scan(&info, NULL) && !vkd3d_shader_compile(&info, &text, NULL) && has(text, "Position"));
    vkd3d_shader_free_shader_code(&text);
    assert(!munmap(pages, 2 * page));

    assert(!compile_as("float4 main(float4 p : POSITION) : POSITION { [unroll] for (int i = 0; i < 300; ++i) p = p * p + 1;"
        " return p; }", "vs_2_a", VKD3D_SHADER_TARGET_D3D_ASM, NULL, NO_OPTION, &text) && has(text, "approximately 30"));
    vkd3d_shader_free_shader_code(&text);

    static const char DOUBLES[] = "double2 k; float4 main(float4 c : COLOR) : COLOR { return c * k.xyxy * 2.0L; }";
    assert(compile_as(DOUBLES, "ps_2_0", VKD3D_SHADER_TARGET_D3D_ASM, NULL, NO_OPTION, &text) < 0);
    assert(!compile_as(DOUBLES, "ps_2_0", VKD3D_SHADER_TARGET_D3D_ASM, NULL,
        OPTION(BACKWARD_COMPATIBILITY, VKD3D_SHADER_COMPILE_OPTION_DOUBLE_AS_FLOAT_ALIAS), &text) && has(text, "float2 k;"));
    vkd3d_shader_free_shader_code(&text);

    assert(!compile_as("float4 main(float2 p : POSITION) : COLOR { return noise(p); }", "tx_1_0",
        VKD3D_SHADER_TARGET_D3D_BYTECODE, NULL, NO_OPTION, &code));
    info = (struct vkd3d_shader_compile_info){TYPE(COMPILE), NULL, {code.code, ~0u}, VKD3D_SHADER_SOURCE_TX,
        VKD3D_SHADER_TARGET_D3D_ASM};
    assert(!vkd3d_shader_compile(&info, &text, NULL) && has(text, "tx_1_0") && has(text, "noise"));
    vkd3d_shader_free_shader_code(&text);
    vkd3d_shader_free_shader_code(&code);
}

static void pair_elements(void)
{
    static const char ARRAYS[] = "Texture2D maps[4] : register(t2); SamplerState ways[3] : register(s1);\n"
        "float4 main(float2 t : T) : SV_Target { return maps[3].Sample(ways[1], t); }";
    struct vkd3d_shader_combined_resource_sampler pair = {0, 5, 0, 2, .binding = {0, 44, 1}};
    struct vkd3d_shader_interface_info layout = {TYPE(INTERFACE), .combined_samplers = &pair, 1};
    struct vkd3d_shader_scan_combined_resource_sampler_info found = {TYPE(SCAN_COMBINED_RESOURCE_SAMPLER), &layout};
    struct vkd3d_shader_code text;
    assert(!compile_as(ARRAYS, "ps_5_1", VKD3D_SHADER_TARGET_SPIRV_TEXT, &found, NO_OPTION, &text) && has(text, "Binding 44"));
    assert(found.combined_sampler_count == 1);
    assert(found.combined_samplers->resource_index == 5 && found.combined_samplers->sampler_index == 2);
    vkd3d_shader_free_scan_combined_resource_sampler_info(&found);
    vkd3d_shader_free_shader_code(&text);
}

static void take_integer_parameters(void)
{
    struct vkd3d_shader_parameter1 given[] = {
        {VKD3D_SHADER_PARAMETER_NAME_ALPHA_TEST_FUNC, VKD3D_SHADER_PARAMETER_TYPE_IMMEDIATE_CONSTANT,
            VKD3D_SHADER_PARAMETER_DATA_TYPE_UINT32, .u.immediate_constant.u.u32 = VKD3D_SHADER_COMPARISON_FUNC_LESS},
        {VKD3D_SHADER_PARAMETER_NAME_ALPHA_TEST_REF, VKD3D_SHADER_PARAMETER_TYPE_IMMEDIATE_CONSTANT,
            VKD3D_SHADER_PARAMETER_DATA_TYPE_UINT32, .u.immediate_constant.u.u32 = 4321},
        {VKD3D_SHADER_PARAMETER_NAME_RASTERIZER_SAMPLE_COUNT, VKD3D_SHADER_PARAMETER_TYPE_BUFFER,
            VKD3D_SHADER_PARAMETER_DATA_TYPE_UINT32, .u.buffer = {0, 66, 20}}};
    struct vkd3d_shader_parameter_info parameters = {TYPE(PARAMETER), NULL, given, 3};
    static const char COUNTS[] = "uint4 main() : SV_Target { return GetRenderTargetSampleCount(); }";
    struct vkd3d_shader_code text;
    assert(!compile_as(COUNTS, "ps_5_0", VKD3D_SHADER_TARGET_SPIRV_TEXT, &parameters, NO_OPTION, &text));
    assert(has(text, " 4321") && (has(text, "OpULess") || has(text, "OpUGreater")) && has(text, "OpKill"));
    assert(has(text, "Binding 66") && has(text, "Offset 20"));
    vkd3d_shader_free_shader_code(&text);
    assert(compile_as(COUNTS, "ps_5_0", VKD3D_SHADER_TARGET_DXBC_TPF, &parameters, NO_OPTION, &text)
        == VKD3D_ERROR_NOT_IMPLEMENTED);
}

static void honour_or_refuse(void)
{
    static const char PIXEL[] = "double k; float4 main(out uint s : SV_StencilRef) : SV_Target { s = 1; return (float)(k * k); }";
    const enum vkd3d_shader_target_type SPIRV = VKD3D_SHADER_TARGET_SPIRV_TEXT, LISTING = VKD3D_SHADER_TARGET_D3D_ASM;
    struct vkd3d_shader_code text;
    struct vkd3d_shader_compile_option refused[] = {{99, 1}, OPTION(BUFFER_UAV, 2), OPTION(BACKWARD_COMPATIBILITY, 16),
        OPTION(FORMATTING, VKD3D_SHADER_COMPILE_OPTION_FORMATTING_OFFSETS)};
    for (int at = 0; at < 4; ++at)
        assert(compile_as(PIXEL, "ps_5_0", SPIRV, NULL, refused[at], &text) == VKD3D_ERROR_NOT_IMPLEMENTED);
    struct vkd3d_shader_spirv_target_info target = {.type = 99};
    assert(compile_as(PIXEL, "ps_5_0", SPIRV, &target, NO_OPTION, &text) == VKD3D_ERROR_NOT_IMPLEMENTED);

    enum vkd3d_shader_spirv_extension stencil = VKD3D_SHADER_SPIRV_EXTENSION_EXT_STENCIL_EXPORT;
    struct vkd3d_shader_compile_option doubles = OPTION(FEATURE, VKD3D_SHADER_COMPILE_OPTION_FEATURE_FLOAT64);
    target = (struct vkd3d_shader_spirv_target_info){TYPE(SPIRV_TARGET), .extensions = &stencil};
    assert(compile_as(PIXEL, "ps_5_0", SPIRV, &target, doubles, &text) == VKD3D_ERROR_INVALID_SHADER);
    target.extension_count = 1;
    assert(compile_as(PIXEL, "ps_5_0", SPIRV, &target, OPTION(FEATURE, 0), &text) == VKD3D_ERROR_INVALID_SHADER);
    assert(!compile_as(PIXEL, "ps_5_0", SPIRV, &target, doubles, &text));
    vkd3d_shader_free_shader_code(&text);

    assert(!compile_as(PIXEL, "ps_5_0", LISTING, NULL, OPTION(FORMATTING, VKD3D_SHADER_COMPILE_OPTION_FORMATTING_COLOUR), &text));
    assert(!strncmp(text.code, "ps_5_0\n", 7) && has(text, "\33["));
    vkd3d_shader_free_shader_code(&text);
}

static void ask_what_is_there(void)
{
    unsigned major, minor, count, target_count;
    assert(strstr(vkd3d_shader_get_version(&major, &minor), "Umbrage") && major == 2 && minor == 1);
    vkd3d_shader_set_log_callback(NULL);
    const enum vkd3d_shader_source_type *sources = vkd3d_shader_get_supported_source_types(&count);
    while (count--) assert(vkd3d_shader_get_supported_target_types(sources[count], &target_count) && target_count);
    assert(!vkd3d_shader_get_supported_target_types(VKD3D_SHADER_SOURCE_NONE, &target_count) && !target_count);
}

int main(void)
{
    ask_what_is_there();
    effect();
    struct vkd3d_shader_code code;
    char *messages;
    assert(compile("8 +", &code, &messages) == VKD3D_ERROR_INVALID_SHADER && strstr(messages, "fill.hlsl(3,"));
    vkd3d_shader_free_messages(messages);
    assert(!compile("8", &code, &messages) && !messages);
    scan(code);
    translate(code);
    take_apart(code);
    link_direct3d_9();
    follow_the_version(VKD3D_SHADER_API_VERSION_1_15);
    follow_the_version(VKD3D_SHADER_API_VERSION_2_1);
    take_the_defaults();
    keep_any_sampler();
    nest_includes();
    serve_direct3d_9();
    pair_elements();
    take_integer_parameters();
    honour_or_refuse();
    vkd3d_shader_free_shader_code(&code);
    return 0;
}

/* Uses the library as a program would. `cargo xtask dist --check` builds and runs it. */
#include <assert.h>
#include <d3dcompiler.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define CALL(object, method, ...) (object)->lpVtbl->method(object, ##__VA_ARGS__)

static const char SOURCE[] = "#include \"light.h\"\n"
    "cbuffer Scene : register(b2) { float time; Light lights[COUNT]; };\n"
    "float4 ps(float2 uv : TEXCOORD3) : SV_Target { return lights[1].colour * uv.x; }";
static const char HEADER[] = "struct Light { float3 way; float4 colour; };";

struct includes { ID3DInclude base; int open; };

static HRESULT D3D_CALL open_file(ID3DInclude *self, D3D_INCLUDE_TYPE type, const char *name, const void *parent,
    const void **data, UINT *size)
{
    assert(type == D3D_INCLUDE_LOCAL && !parent && !strcmp(name, "light.h"));
    ++((struct includes *)self)->open;
    *data = HEADER;
    *size = sizeof(HEADER) - 1;
    return 0;
}

static HRESULT D3D_CALL close_file(ID3DInclude *self, const void *data)
{
    assert(data == HEADER);
    --((struct includes *)self)->open;
    return 0;
}

static ID3DBlob *compile(const char *count, ID3DBlob **messages)
{
    static const struct ID3DIncludeVtbl methods = {open_file, close_file};
    struct includes includes = {{&methods}, 0};
    const D3D_SHADER_MACRO macros[] = {{"", "1"}, {"COUNT", count}, {NULL, NULL}};
    ID3DBlob *code;
    HRESULT status = D3DCompile(SOURCE, sizeof(SOURCE) - 1, "lit.hlsl", macros, &includes.base, "ps", "ps_5_0",
        D3DCOMPILE_OPTIMIZATION_LEVEL3, 0, &code, messages);
    assert(!includes.open && (status < 0) == !code);
    return code;
}

static void reflect(const void *data, size_t size)
{
    ID3D12ShaderReflection *shader;
    assert(D3DReflect(data, size - 1, &IID_ID3D12ShaderReflection, (void **)&shader) < 0 && !shader);
    assert(!D3DReflect(data, size, &IID_ID3D12ShaderReflection, (void **)&shader));

    D3D12_SHADER_INPUT_BIND_DESC binding;
    assert(!CALL(shader, GetResourceBindingDescByName, "Scene", &binding) && binding.BindPoint == 2);
    D3D12_SIGNATURE_PARAMETER_DESC input;
    assert(!CALL(shader, GetInputParameterDesc, 0, &input) && input.SemanticIndex == 3 && input.ReadWriteMask == 1);

    ID3D12ShaderReflectionVariable *lights = CALL(shader, GetVariableByName, "lights");
    D3D12_SHADER_VARIABLE_DESC variable;
    assert(!CALL(lights, GetDesc, &variable) && variable.StartOffset == 16 && variable.Size == 64);
    ID3D12ShaderReflectionType *light = CALL(lights, GetType), *colour = CALL(light, GetMemberTypeByName, "colour");
    D3D12_SHADER_TYPE_DESC type;
    assert(!CALL(colour, GetDesc, &type) && type.Offset == 16 && !strcmp(type.Name, "float4"));
    ID3D12ShaderReflectionVariable *missing = CALL(shader, GetVariableByName, "missing");
    assert(CALL(missing, GetDesc, &variable) < 0);

    /* Each older interface has a shorter description, and writes no further. */
    static const GUID COMPILER_43 = {0x0a233719, 0x3960, 0x4578, {0x9d, 0x7c, 0x20, 0x3b, 0x8b, 0x1d, 0x9c, 0xc1}};
    ID3D12ShaderReflection *eleven, *oldest;
    assert(!CALL(shader, QueryInterface, &IID_ID3D11ShaderReflection, (void **)&eleven));
    assert(!CALL(eleven, QueryInterface, &COMPILER_43, (void **)&oldest) && CALL(shader, Release) == 2);
    binding.uID = input.MinPrecision = 77;
    assert(!CALL(eleven, GetResourceBindingDesc, 0, &binding) && binding.BindPoint == 2 && binding.uID == 77);
    assert(!CALL(oldest, GetInputParameterDesc, 0, &input) && input.SemanticIndex == 3 && input.MinPrecision == 77);
    assert(CALL(eleven, Release) == 1 && !CALL(oldest, Release));
}

static void take_apart(const void *data, size_t size)
{
    ID3DBlob *listing, *marked, *mark, *bare;
    assert(!D3DDisassemble(data, size, D3D_DISASM_ENABLE_INSTRUCTION_NUMBERING, NULL, &listing));
    assert(strstr(CALL(listing, GetBufferPointer), "   1: ret"));
    assert(!D3DSetBlobPart(data, size, D3D_BLOB_PRIVATE_DATA, 0, "odd", 3, &marked));
    const void *marked_data = CALL(marked, GetBufferPointer);
    assert(!D3DGetBlobPart(marked_data, CALL(marked, GetBufferSize), D3D_BLOB_PRIVATE_DATA, 0, &mark));
    assert(CALL(mark, GetBufferSize) == 3 && !memcmp(CALL(mark, GetBufferPointer), "odd", 3));
    assert(!D3DStripShader(marked_data, CALL(marked, GetBufferSize), D3DCOMPILER_STRIP_PRIVATE_DATA, &bare));
    assert(CALL(bare, GetBufferSize) == size && !memcmp(CALL(bare, GetBufferPointer), data, size));
    CALL(listing, Release), CALL(marked, Release), CALL(mark, Release), CALL(bare, Release);
}

static void *work(void *unused)
{
    (void)unused;
    return compile("2", NULL);
}

static void effect(void)
{
    static const char source[] = "shared Texture2D picture;";
    ID3DBlob *code, *text;
    assert(!D3DCompile(source, sizeof(source) - 1, NULL, NULL, NULL, NULL, "fx_4_0", 0, D3DCOMPILE_EFFECT_CHILD_EFFECT,
        &code, NULL));
    assert(!D3DDisassemble(CALL(code, GetBufferPointer), CALL(code, GetBufferSize), 0, NULL, &text));
    assert(strstr(CALL(text, GetBufferPointer), source));
    CALL(text, Release);
    CALL(code, Release);
}

static void direct3d_9(void)
{
    static const char source[] = "float4 tint; float4 main(float4 c : COLOR) : COLOR { return c * tint; }";
    ID3DBlob *code, *text;
    assert(!D3DCompile(source, sizeof(source) - 1, NULL, NULL, NULL, "main", "ps_2_0", 0, 0, &code, NULL));
    assert(!D3DDisassemble(CALL(code, GetBufferPointer), CALL(code, GetBufferSize), 0, NULL, &text));
    const char *listing = CALL(text, GetBufferPointer);
    assert(strstr(listing, "    ps_2_0\n") && strstr(listing, "float4 tint;") && strstr(listing, "mul "));
    CALL(text, Release);
    assert(D3DDisassemble(CALL(code, GetBufferPointer), CALL(code, GetBufferSize) - 6, 0, NULL, &text) < 0 && !text);
    CALL(code, Release);
}

static void assemble(void)
{
    static const char source[] = "vs.1.0 ; it's \"old\"\n#define MOVE(to) mov to, FROM\nMOVE(oPos.xyzw) ; once\nMOVE(oD0)\n";
    static const uint32_t expected[] = {0xfffe0101, 1, 0xc00f0000, 0xa1e40003, 1, 0xd00f0000, 0xa1e40003, 0xffff};
    D3D_SHADER_MACRO macros[] = {{"FROM", "-c[1+2]"}, {NULL, NULL}};
    ID3DBlob *code, *messages;
    assert(!D3DAssemble(source, sizeof(source) - 1, "a.vsh", macros, NULL, 0, &code, NULL));
    assert(CALL(code, GetBufferSize) == sizeof(expected) && !memcmp(CALL(code, GetBufferPointer), expected, sizeof(expected)));
    CALL(code, Release);
    assert(D3DAssemble(source, sizeof(source) - 1, "a.vsh", NULL, NULL, 0, &code, &messages) < 0 && !code);
    assert(strstr(CALL(messages, GetBufferPointer), "a.vsh(3,1): error X2000"));
    CALL(messages, Release);

    static const char unclosed[] = "vs_2_0\nif b0\nmov oPos, c0\n";
    assert(D3DAssemble(unclosed, sizeof(unclosed) - 1, NULL, NULL, NULL, 0, &code, NULL) < 0);
    assert(!D3DAssemble(unclosed, sizeof(unclosed) - 1, NULL, NULL, NULL, D3DCOMPILE_SKIP_VALIDATION, &code, NULL));
    CALL(code, Release);
    assert(D3DCompile(HEADER, sizeof(HEADER), NULL, NULL, NULL, NULL, "fx_4_0", 1 << 6, 0, &code, &messages) < 0);
    assert(strstr(CALL(messages, GetBufferPointer), "the flags 0x40"));
    CALL(messages, Release);
}

static void use_files(void)
{
    static const char source[] = "#define ONE 1\nfloat4 main(float4 c : C) : SV_Target { return c + ONE; }";
    wchar_t path[64];
    swprintf(path, 64, L"/tmp/umbrage-%d.hlsl", (int)getpid());
    ID3DBlob *blobs[8];
    assert(!D3DCreateBlob(sizeof(source) - 1, &blobs[0]));
    memcpy(CALL(blobs[0], GetBufferPointer), source, sizeof(source) - 1);
    assert(!D3DWriteBlobToFile(blobs[0], path, 1) && D3DWriteBlobToFile(blobs[0], path, 0) < 0);
    assert(!D3DReadFileToBlob(path, &blobs[1]));
    const char *text = CALL(blobs[1], GetBufferPointer);
    size_t size = CALL(blobs[1], GetBufferSize);
    assert(!D3DPreprocess(text, size, NULL, NULL, NULL, &blobs[2], NULL));
    assert(!strstr(CALL(blobs[2], GetBufferPointer), "ONE"));
    assert(!D3DCompile2(text, size, NULL, NULL, NULL, "main", "ps_4_0", 0, 0, 0, NULL, 0, &blobs[3], NULL));
    assert(!D3DCompileFromFile(path, NULL, D3D_COMPILE_STANDARD_FILE_INCLUDE, "main", "ps_4_0", 0, 0, &blobs[4], NULL));
    const void *code = CALL(blobs[3], GetBufferPointer);
    size = CALL(blobs[3], GetBufferSize);
    assert(size == CALL(blobs[4], GetBufferSize) && !memcmp(code, CALL(blobs[4], GetBufferPointer), size));
    assert(D3DGetDebugInfo(code, size, &blobs[5]) < 0 && !D3DGetInputSignatureBlob(code, size, &blobs[5]));
    assert(!D3DGetOutputSignatureBlob(code, size, &blobs[6]) && !D3DGetInputAndOutputSignatureBlob(code, size, &blobs[7]));
    for (int at = 0; at < 8; ++at) assert(!CALL(blobs[at], Release));
    char narrow[64];
    assert(wcstombs(narrow, path, sizeof(narrow)) < sizeof(narrow) && !unlink(narrow));
}

int main(void)
{
    direct3d_9();
    assemble();
    use_files();
    effect();
    ID3DBlob *messages;
    assert(!compile("oops", &messages) && strstr(CALL(messages, GetBufferPointer), "lit.hlsl(2,57): error X3004"));
    CALL(messages, Release);

    pthread_t threads[8];
    for (int i = 0; i < 8; ++i) assert(!pthread_create(&threads[i], NULL, work, NULL));
    for (int i = 0; i < 8; ++i) {
        ID3DBlob *code;
        assert(!pthread_join(threads[i], (void **)&code) && code);
        reflect(CALL(code, GetBufferPointer), CALL(code, GetBufferSize));
        take_apart(CALL(code, GetBufferPointer), CALL(code, GetBufferSize));
        assert(!CALL(code, Release));
    }
    return 0;
}

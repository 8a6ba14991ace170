/* Uses the library as a program would. `cargo xtask dist --check` builds and runs it. */
#include <assert.h>
#include <dxcompiler.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

#define CALL(object, method, ...) (object)->lpVtbl->method(object, ##__VA_ARGS__)
#define COUNT(array) (sizeof(array) / sizeof(*(array)))
#define E_NOINTERFACE ((DxcStatus)0x80004002)
#define E_FAIL ((DxcStatus)0x80004005)
#define E_INVALIDARG ((DxcStatus)0x80070057)

static const char SOURCE[] = "#include \"light.h\"\n#include \"light.h\"\n"
    "float4 shade(float2 uv : TEXCOORD3) : SV_Target { return LIGHT * uv.x; }";
static const wchar_t HEADER[] = L"#define LIGHT GAIN";

static IDxcCompiler3 *compiler;
static IDxcUtils *utils;

struct includes { IDxcIncludeHandler base; int calls; };

/* The header is not beside the source, but in the folder of -I. */
static DxcStatus DXC_CALL load_source(IDxcIncludeHandler *self, const wchar_t *path, IDxcBlob **source)
{
    int call = ((struct includes *)self)->calls++;
    assert(!wcscmp(path, call == 0 ? L"./shaders/light.h" : L"./common/light.h"));
    return call == 0 ? E_FAIL : CALL(utils, CreateBlobFromPinned, HEADER, sizeof(HEADER), DXC_CP_UTF32, source);
}

static const struct IDxcIncludeHandlerVtbl INCLUDE_METHODS = {.LoadSource = load_source};

static IDxcResult *compile(const wchar_t *flag, DxcStatus expected)
{
    const wchar_t *arguments[] = {L"shaders/a.hlsl", L"-spirv", L"-T", L"ps_6_0", L"-Eshade", L"-Icommon", flag};
    struct includes includes = {{&INCLUDE_METHODS}, 0};
    DxcBuffer source = {SOURCE, sizeof(SOURCE), DXC_CP_UTF8};
    IDxcResult *result;
    DxcStatus status;
    assert(!CALL(compiler, Compile, &source, arguments, COUNT(arguments), &includes.base, &IID_IDxcResult, (void **)&result));
    assert(!CALL(result, GetStatus, &status) && status == expected);
    assert(includes.calls == (expected == E_INVALIDARG ? 0 : 2));
    return result;
}

/* Checks one of a result's texts, and releases the result. */
static void expect_text(IDxcResult *result, DXC_OUT_KIND kind, const char *part)
{
    IDxcBlob *text;
    assert(CALL(result, HasOutput, kind) && !CALL(result, GetOutput, kind, &IID_IDxcBlobUtf8, (void **)&text, NULL));
    assert(CALL(result, Release) == 0);
    assert(strstr(CALL(text, GetStringPointer), part) && strlen(CALL(text, GetStringPointer)) == CALL(text, GetStringLength));
    assert(CALL(text, Release) == 0);
}

static void *compile_and_list(void *unused)
{
    IDxcResult *result = compile(L"-DGAIN=2", 0), *listing;
    IDxcBlob *code, *messages, *none;
    assert(CALL(result, PrimaryOutput) == DXC_OUT_OBJECT && CALL(result, GetNumOutputs) == 2);
    assert(CALL(result, GetOutput, DXC_OUT_OBJECT, &IID_IDxcBlobUtf8, (void **)&none, NULL) == E_NOINTERFACE && !none);
    assert(!CALL(result, GetResult, &code) && !CALL(result, GetErrorBuffer, &messages));
    assert(CALL(messages, GetBufferSize) == 0 && *(uint32_t *)CALL(code, GetBufferPointer) == 0x07230203);

    DxcBuffer module = {CALL(code, GetBufferPointer), CALL(code, GetBufferSize), DXC_CP_ACP};
    assert(!CALL(compiler, Disassemble, &module, &IID_IDxcResult, (void **)&listing));
    expect_text(listing, DXC_OUT_DISASSEMBLY, "in.var.TEXCOORD3");
    assert(!CALL(result, Release) && !CALL(code, Release) && !CALL(messages, Release));
    return unused;
}

static void check_blobs(void)
{
    IDxcBlob *whole, *part, *text;
    IDxcIncludeHandler *handler;
    assert(!CALL(utils, CreateBlob, "a\0b\0c\0", 6, DXC_CP_UTF16, &whole));
    assert(CALL(utils, CreateBlobFromBlob, whole, 2, 5, &part) == E_INVALIDARG && !part);
    assert(!CALL(utils, CreateBlobFromBlob, whole, 2, 4, &part) && !CALL(utils, GetBlobAsUtf8, part, &text));
    assert(!strcmp(CALL(text, GetStringPointer), "bc"));
    assert(CALL(part, GetBufferPointer) == (char *)CALL(whole, GetBufferPointer) + 2);
    assert(CALL(whole, Release) == 1 && !CALL(part, Release) && !CALL(text, Release));

    assert(!CALL(utils, CreateDefaultIncludeHandler, &handler) && !CALL(handler, LoadSource, L"" __FILE__, &text));
    assert(!CALL(utils, LoadFile, L"" __FILE__, NULL, &whole) && CALL(whole, GetBufferSize) == CALL(text, GetBufferSize));
    assert(!memcmp(CALL(text, GetBufferPointer), "/* Uses", 7) && CALL(handler, LoadSource, L"no such file", &part) < 0);
    assert(!CALL(whole, Release) && !CALL(text, Release));
    CALL(handler, Release);
}

/* Calls a method that the header does not declare. */
#define SLOT(result, object, slot) ((result (*)())(*(void ***)(object))[slot])

static const char BOUND[] = "Buffer<uint> late : register(t5), early : register(t1);"
    "[RootSignature(\"DescriptorTable(SRV(t0, numDescriptors = 8))\")] uint main() : SV_Target { return late[0] + early[0]; }";

static void expect_bindings(void *reflection)
{
    struct { const char *name; uint32_t type, point, rest[7]; } binding;
    assert(!SLOT(int32_t, reflection, 6)(reflection, 0, &binding) && !strcmp(binding.name, "late") && binding.point == 5);
    assert(SLOT(int32_t, reflection, 6)(reflection, 2, &binding) == E_INVALIDARG && !SLOT(uint32_t, reflection, 2)(reflection));
}

static const DxcGuid IID_ShaderReflection = {0x5a58797d, 0xa72c, 0x478d, {0x8b, 0xa2, 0xef, 0xc6, 0xb0, 0xef, 0xe8, 0x8e}};

/* The reflection is an output of its own, even when it is stripped from the code. */
static void check_outputs(void)
{
    const wchar_t *arguments[] = {L"-T", L"ps_6_0", L"-Qstrip_reflect", L"-Zi", L"-Frs", L"root.bin"};
    DxcBuffer source = {BOUND, sizeof(BOUND) - 1, DXC_CP_UTF8};
    IDxcResult *result;
    IDxcBlob *output, *name;
    void *reflection;
    assert(!CALL(compiler, Compile, &source, arguments, COUNT(arguments), NULL, &IID_IDxcResult, (void **)&result));
    assert(CALL(result, GetNumOutputs) == 6 && CALL(result, HasOutput, DXC_OUT_PDB) && CALL(result, HasOutput, DXC_OUT_SHADER_HASH));
    assert(!CALL(result, GetOutput, DXC_OUT_ROOT_SIGNATURE, &IID_IDxcBlob, (void **)&output, &name));
    assert(!wcscmp(CALL(name, GetBufferPointer), L"root.bin") && !CALL(name, Release) && !CALL(output, Release));
    assert(!CALL(result, GetOutput, DXC_OUT_REFLECTION, &IID_IDxcBlob, (void **)&output, NULL));
    DxcBuffer data = {CALL(output, GetBufferPointer), CALL(output, GetBufferSize), DXC_CP_ACP};
    assert(!CALL(utils, CreateReflection, &data, &IID_ShaderReflection, &reflection) && !CALL(output, Release) && !CALL(result, Release));
    expect_bindings(reflection);
}

/* IDxcCompiler, and IDxcContainerReflection. */
static void check_older_interfaces(void)
{
    static const DxcGuid old_id = {0x8c210bf3, 0x011f, 0x4422, {0x8d, 0x70, 0x6f, 0x9a, 0xcb, 0x8d, 0xb6, 0x17}},
        parts_class = {0xb9f54489, 0x55b8, 0x400c, {0xba, 0x3a, 0x16, 0x75, 0xe4, 0x72, 0x8b, 0x91}},
        parts_id = {0xd2c21b26, 0x8350, 0x4bdc, {0x97, 0x6a, 0x33, 0x1c, 0xe6, 0xf4, 0xc5, 0x4c}};
    void *old, *parts, *reflection;
    IDxcBlob *source, *code;
    IDxcResult *result;
    uint32_t index;
    assert(!CALL(compiler, QueryInterface, &old_id, &old) && !CALL(utils, CreateBlob, BOUND, sizeof(BOUND), DXC_CP_UTF8, &source));
    assert(!SLOT(int32_t, old, 3)(old, source, L"a.hlsl", L"main", L"ps_6_0", NULL, 0, NULL, 0, NULL, &result));
    assert(!CALL(result, GetResult, &code) && !DxcCreateInstance(&parts_class, &parts_id, &parts) && !SLOT(int32_t, parts, 3)(parts, code));
    assert(!SLOT(int32_t, parts, 7)(parts, 0x4c495844, &index) && !SLOT(int32_t, parts, 8)(parts, index, &IID_ShaderReflection, &reflection));
    assert(!CALL(result, Release) && !CALL(code, Release) && !CALL(source, Release) && !SLOT(uint32_t, parts, 2)(parts));
    expect_bindings(reflection);
}

int main(void)
{
    void *none;
    pthread_t threads[4];
    assert(DxcCreateInstance(&CLSID_DxcCompiler, &IID_IDxcUtils, &none) == E_NOINTERFACE && !none);
    assert(DxcCreateInstance(&IID_IDxcBlob, &IID_IDxcBlob, &none) == E_NOINTERFACE && !none);
    assert(!DxcCreateInstance(&CLSID_DxcCompiler, &IID_IDxcCompiler3, (void **)&compiler));
    assert(!DxcCreateInstance2(NULL, &CLSID_DxcUtils, &IID_IDxcUtils, (void **)&utils));

    for (size_t i = 0; i < COUNT(threads); ++i) assert(!pthread_create(&threads[i], NULL, compile_and_list, NULL));
    for (size_t i = 0; i < COUNT(threads); ++i) assert(!pthread_join(threads[i], NULL));
    expect_text(compile(L"-P", 0), DXC_OUT_HLSL, "return GAIN");
    expect_text(compile(L"-O3", E_FAIL), DXC_OUT_ERRORS, "`GAIN`");
    expect_text(compile(L"-bogus", E_INVALIDARG), DXC_OUT_ERRORS, "unknown flag `-bogus`");
    check_blobs();
    check_outputs();
    check_older_interfaces();
    CALL(compiler, Release);
    CALL(utils, Release);
    return 0;
}

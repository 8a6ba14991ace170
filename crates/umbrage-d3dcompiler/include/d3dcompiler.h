/* The API of d3dcompiler_47.dll, as Umbrage provides it, for systems with no Windows SDK. It is C, which C++ may use too:
 * a method is called as `blob->lpVtbl->GetBufferSize(blob)`. docs/c-libraries.md says where the two differ. */
#ifndef UMBRAGE_D3DCOMPILER_H
#define UMBRAGE_D3DCOMPILER_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32)
#define D3D_CALL __stdcall
#elif defined(__x86_64__)
#define D3D_CALL __attribute__((ms_abi))
#else
#define D3D_CALL
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Negative on failure. */
typedef int32_t HRESULT;
typedef unsigned int UINT;
typedef struct { uint32_t Data1; uint16_t Data2, Data3; uint8_t Data4[8]; } GUID;

static const GUID IID_ID3D11ShaderReflection = {0x8d536ca1, 0x0cca, 0x4956, {0xa8, 0x37, 0x78, 0x69, 0x63, 0x75, 0x55, 0x84}};
static const GUID IID_ID3D12ShaderReflection = {0x5a58797d, 0xa72c, 0x478d, {0x8b, 0xa2, 0xef, 0xc6, 0xb0, 0xef, 0xe8, 0x8e}};

#define D3D_INTERFACE(name) typedef struct name { const struct name##Vtbl *lpVtbl; } name
#define D3D_UNKNOWN_METHODS(name) \
    HRESULT (D3D_CALL *QueryInterface)(name *self, const GUID *id, void **out); \
    UINT (D3D_CALL *AddRef)(name *self); \
    UINT (D3D_CALL *Release)(name *self)

D3D_INTERFACE(ID3DBlob);
struct ID3DBlobVtbl {
    D3D_UNKNOWN_METHODS(ID3DBlob);
    void *(D3D_CALL *GetBufferPointer)(ID3DBlob *self);
    size_t (D3D_CALL *GetBufferSize)(ID3DBlob *self);
};

/* Compiling */

/* A list of them ends with a null name. */
typedef struct { const char *Name, *Definition; } D3D_SHADER_MACRO;
typedef enum { D3D_INCLUDE_LOCAL, D3D_INCLUDE_SYSTEM } D3D_INCLUDE_TYPE;

D3D_INTERFACE(ID3DInclude);
struct ID3DIncludeVtbl {
    HRESULT (D3D_CALL *Open)(ID3DInclude *self, D3D_INCLUDE_TYPE type, const char *name, const void *parent,
        const void **data, UINT *size);
    HRESULT (D3D_CALL *Close)(ID3DInclude *self, const void *data);
};
#define D3D_COMPILE_STANDARD_FILE_INCLUDE ((ID3DInclude *)(uintptr_t)1)

enum {
    D3DCOMPILE_DEBUG = 1 << 0, D3DCOMPILE_SKIP_VALIDATION = 1 << 1, D3DCOMPILE_SKIP_OPTIMIZATION = 1 << 2,
    D3DCOMPILE_PACK_MATRIX_ROW_MAJOR = 1 << 3, D3DCOMPILE_PACK_MATRIX_COLUMN_MAJOR = 1 << 4,
    D3DCOMPILE_PARTIAL_PRECISION = 1 << 5, D3DCOMPILE_NO_PRESHADER = 1 << 8, D3DCOMPILE_AVOID_FLOW_CONTROL = 1 << 9,
    D3DCOMPILE_PREFER_FLOW_CONTROL = 1 << 10, D3DCOMPILE_ENABLE_STRICTNESS = 1 << 11,
    D3DCOMPILE_ENABLE_BACKWARDS_COMPATIBILITY = 1 << 12, D3DCOMPILE_IEEE_STRICTNESS = 1 << 13,
    D3DCOMPILE_OPTIMIZATION_LEVEL0 = 1 << 14, D3DCOMPILE_OPTIMIZATION_LEVEL1 = 0,
    D3DCOMPILE_OPTIMIZATION_LEVEL2 = 3 << 14, D3DCOMPILE_OPTIMIZATION_LEVEL3 = 1 << 15,
    D3DCOMPILE_WARNINGS_ARE_ERRORS = 1 << 18, D3DCOMPILE_RESOURCES_MAY_ALIAS = 1 << 19,
    D3DCOMPILE_ENABLE_UNBOUNDED_DESCRIPTOR_TABLES = 1 << 20, D3DCOMPILE_ALL_RESOURCES_BOUND = 1 << 21
};
enum { D3DCOMPILE_EFFECT_CHILD_EFFECT = 1 << 0, D3DCOMPILE_FLAGS2_FORCE_ROOT_SIGNATURE_1_0 = 1 << 4 };

HRESULT D3D_CALL D3DCompile(const void *data, size_t size, const char *name, const D3D_SHADER_MACRO *macros,
    ID3DInclude *include, const char *entry, const char *profile, UINT flags, UINT more_flags, ID3DBlob **out,
    ID3DBlob **messages);
HRESULT D3D_CALL D3DCompile2(const void *data, size_t size, const char *name, const D3D_SHADER_MACRO *macros,
    ID3DInclude *include, const char *entry, const char *profile, UINT flags, UINT more_flags, UINT template_flags,
    const void *template_data, size_t template_size, ID3DBlob **out, ID3DBlob **messages);
HRESULT D3D_CALL D3DCompileFromFile(const wchar_t *path, const D3D_SHADER_MACRO *macros, ID3DInclude *include,
    const char *entry, const char *profile, UINT flags, UINT more_flags, ID3DBlob **out, ID3DBlob **messages);
HRESULT D3D_CALL D3DPreprocess(const void *data, size_t size, const char *name, const D3D_SHADER_MACRO *macros,
    ID3DInclude *include, ID3DBlob **out, ID3DBlob **messages);
/* Models 1 to 3. Of the flags, D3DCOMPILE_SKIP_VALIDATION has an effect. */
HRESULT D3D_CALL D3DAssemble(const void *data, size_t size, const char *name, const D3D_SHADER_MACRO *macros,
    ID3DInclude *include, UINT flags, ID3DBlob **out, ID3DBlob **messages);

/* Byte code and its parts */

typedef enum {
    D3D_BLOB_INPUT_SIGNATURE_BLOB, D3D_BLOB_OUTPUT_SIGNATURE_BLOB, D3D_BLOB_INPUT_AND_OUTPUT_SIGNATURE_BLOB,
    D3D_BLOB_PATCH_CONSTANT_SIGNATURE_BLOB, D3D_BLOB_ALL_SIGNATURE_BLOB, D3D_BLOB_DEBUG_INFO, D3D_BLOB_LEGACY_SHADER,
    D3D_BLOB_XNA_PREPASS_SHADER, D3D_BLOB_XNA_SHADER, D3D_BLOB_PDB, D3D_BLOB_PRIVATE_DATA, D3D_BLOB_ROOT_SIGNATURE,
    D3D_BLOB_DEBUG_NAME
} D3D_BLOB_PART;
enum {
    D3DCOMPILER_STRIP_REFLECTION_DATA = 1, D3DCOMPILER_STRIP_DEBUG_INFO = 2, D3DCOMPILER_STRIP_TEST_BLOBS = 4,
    D3DCOMPILER_STRIP_PRIVATE_DATA = 8, D3DCOMPILER_STRIP_ROOT_SIGNATURE = 16
};
enum {
    D3D_DISASM_ENABLE_INSTRUCTION_NUMBERING = 0x04, D3D_DISASM_ENABLE_INSTRUCTION_OFFSET = 0x20,
    D3D_DISASM_INSTRUCTION_ONLY = 0x40, D3D_DISASM_PRINT_HEX_LITERALS = 0x80
};

HRESULT D3D_CALL D3DCreateBlob(size_t size, ID3DBlob **out);
HRESULT D3D_CALL D3DReadFileToBlob(const wchar_t *path, ID3DBlob **out);
HRESULT D3D_CALL D3DWriteBlobToFile(ID3DBlob *blob, const wchar_t *path, int may_replace);
HRESULT D3D_CALL D3DDisassemble(const void *data, size_t size, UINT flags, const char *comment, ID3DBlob **out);
HRESULT D3D_CALL D3DStripShader(const void *data, size_t size, UINT flags, ID3DBlob **out);
HRESULT D3D_CALL D3DGetBlobPart(const void *data, size_t size, D3D_BLOB_PART part, UINT flags, ID3DBlob **out);
HRESULT D3D_CALL D3DSetBlobPart(const void *data, size_t size, D3D_BLOB_PART part, UINT flags, const void *new_data,
    size_t new_size, ID3DBlob **out);
HRESULT D3D_CALL D3DGetInputSignatureBlob(const void *data, size_t size, ID3DBlob **out);
HRESULT D3D_CALL D3DGetOutputSignatureBlob(const void *data, size_t size, ID3DBlob **out);
HRESULT D3D_CALL D3DGetInputAndOutputSignatureBlob(const void *data, size_t size, ID3DBlob **out);
HRESULT D3D_CALL D3DGetDebugInfo(const void *data, size_t size, ID3DBlob **out);

/* Reflection, as Direct3D 12 has it. Direct3D 11's differs only in that a binding has no `Space` and `uID`. Kinds, types
 * and flags have the numbers of Direct3D's enums. */

typedef struct {
    UINT Version;
    const char *Creator;
    UINT Flags, ConstantBuffers, BoundResources, InputParameters, OutputParameters, InstructionCount, TempRegisterCount,
        TempArrayCount, DefCount, DclCount, TextureNormalInstructions, TextureLoadInstructions, TextureCompInstructions,
        TextureBiasInstructions, TextureGradientInstructions, FloatInstructionCount, IntInstructionCount,
        UintInstructionCount, StaticFlowControlCount, DynamicFlowControlCount, MacroInstructionCount,
        ArrayInstructionCount, CutInstructionCount, EmitInstructionCount, GSOutputTopology, GSMaxOutputVertexCount,
        InputPrimitive, PatchConstantParameters, cGSInstanceCount, cControlPoints, HSOutputPrimitive, HSPartitioning,
        TessellatorDomain, cBarrierInstructions, cInterlockedInstructions, cTextureStoreInstructions;
} D3D12_SHADER_DESC;
typedef struct {
    const char *Name;
    UINT Type, BindPoint, BindCount, uFlags, ReturnType, Dimension, NumSamples, Space, uID;
} D3D12_SHADER_INPUT_BIND_DESC;
typedef struct {
    const char *SemanticName;
    UINT SemanticIndex, Register, SystemValueType, ComponentType;
    uint8_t Mask, ReadWriteMask;
    UINT Stream, MinPrecision;
} D3D12_SIGNATURE_PARAMETER_DESC;
typedef struct { const char *Name; UINT Type, Variables, Size, uFlags; } D3D12_SHADER_BUFFER_DESC;
typedef struct {
    const char *Name;
    UINT StartOffset, Size, uFlags;
    void *DefaultValue;
    UINT StartTexture, TextureSize, StartSampler, SamplerSize;
} D3D12_SHADER_VARIABLE_DESC;
typedef struct { UINT Class, Type, Rows, Columns, Elements, Members, Offset; const char *Name; } D3D12_SHADER_TYPE_DESC;

D3D_INTERFACE(ID3D12ShaderReflection);
D3D_INTERFACE(ID3D12ShaderReflectionConstantBuffer);
D3D_INTERFACE(ID3D12ShaderReflectionVariable);
D3D_INTERFACE(ID3D12ShaderReflectionType);

#define D3D_SELF ID3D12ShaderReflectionType
struct ID3D12ShaderReflectionTypeVtbl {
    HRESULT (D3D_CALL *GetDesc)(D3D_SELF *self, D3D12_SHADER_TYPE_DESC *out);
    D3D_SELF *(D3D_CALL *GetMemberTypeByIndex)(D3D_SELF *self, UINT index);
    D3D_SELF *(D3D_CALL *GetMemberTypeByName)(D3D_SELF *self, const char *name);
    const char *(D3D_CALL *GetMemberTypeName)(D3D_SELF *self, UINT index);
    HRESULT (D3D_CALL *IsEqual)(D3D_SELF *self, D3D_SELF *other);
    D3D_SELF *(D3D_CALL *GetSubType)(D3D_SELF *self);
    D3D_SELF *(D3D_CALL *GetBaseClass)(D3D_SELF *self);
    UINT (D3D_CALL *GetNumInterfaces)(D3D_SELF *self);
    D3D_SELF *(D3D_CALL *GetInterfaceByIndex)(D3D_SELF *self, UINT index);
    HRESULT (D3D_CALL *IsOfType)(D3D_SELF *self, D3D_SELF *other);
    HRESULT (D3D_CALL *ImplementsInterface)(D3D_SELF *self, D3D_SELF *other);
};
#undef D3D_SELF

#define D3D_SELF ID3D12ShaderReflectionVariable
struct ID3D12ShaderReflectionVariableVtbl {
    HRESULT (D3D_CALL *GetDesc)(D3D_SELF *self, D3D12_SHADER_VARIABLE_DESC *out);
    ID3D12ShaderReflectionType *(D3D_CALL *GetType)(D3D_SELF *self);
    ID3D12ShaderReflectionConstantBuffer *(D3D_CALL *GetBuffer)(D3D_SELF *self);
    UINT (D3D_CALL *GetInterfaceSlot)(D3D_SELF *self, UINT element);
};
#undef D3D_SELF

#define D3D_SELF ID3D12ShaderReflectionConstantBuffer
struct ID3D12ShaderReflectionConstantBufferVtbl {
    HRESULT (D3D_CALL *GetDesc)(D3D_SELF *self, D3D12_SHADER_BUFFER_DESC *out);
    ID3D12ShaderReflectionVariable *(D3D_CALL *GetVariableByIndex)(D3D_SELF *self, UINT index);
    ID3D12ShaderReflectionVariable *(D3D_CALL *GetVariableByName)(D3D_SELF *self, const char *name);
};
#undef D3D_SELF

#define D3D_SELF ID3D12ShaderReflection
struct ID3D12ShaderReflectionVtbl {
    D3D_UNKNOWN_METHODS(D3D_SELF);
    HRESULT (D3D_CALL *GetDesc)(D3D_SELF *self, D3D12_SHADER_DESC *out);
    ID3D12ShaderReflectionConstantBuffer *(D3D_CALL *GetConstantBufferByIndex)(D3D_SELF *self, UINT index);
    ID3D12ShaderReflectionConstantBuffer *(D3D_CALL *GetConstantBufferByName)(D3D_SELF *self, const char *name);
    HRESULT (D3D_CALL *GetResourceBindingDesc)(D3D_SELF *self, UINT index, D3D12_SHADER_INPUT_BIND_DESC *out);
    HRESULT (D3D_CALL *GetInputParameterDesc)(D3D_SELF *self, UINT index, D3D12_SIGNATURE_PARAMETER_DESC *out);
    HRESULT (D3D_CALL *GetOutputParameterDesc)(D3D_SELF *self, UINT index, D3D12_SIGNATURE_PARAMETER_DESC *out);
    HRESULT (D3D_CALL *GetPatchConstantParameterDesc)(D3D_SELF *self, UINT index, D3D12_SIGNATURE_PARAMETER_DESC *out);
    ID3D12ShaderReflectionVariable *(D3D_CALL *GetVariableByName)(D3D_SELF *self, const char *name);
    HRESULT (D3D_CALL *GetResourceBindingDescByName)(D3D_SELF *self, const char *name, D3D12_SHADER_INPUT_BIND_DESC *out);
    UINT (D3D_CALL *GetMovInstructionCount)(D3D_SELF *self);
    UINT (D3D_CALL *GetMovcInstructionCount)(D3D_SELF *self);
    UINT (D3D_CALL *GetConversionInstructionCount)(D3D_SELF *self);
    UINT (D3D_CALL *GetBitwiseInstructionCount)(D3D_SELF *self);
    UINT (D3D_CALL *GetGSInputPrimitive)(D3D_SELF *self);
    int (D3D_CALL *IsSampleFrequencyShader)(D3D_SELF *self);
    UINT (D3D_CALL *GetNumInterfaceSlots)(D3D_SELF *self);
    HRESULT (D3D_CALL *GetMinFeatureLevel)(D3D_SELF *self, UINT *out);
    UINT (D3D_CALL *GetThreadGroupSize)(D3D_SELF *self, UINT *x, UINT *y, UINT *z);
    uint64_t (D3D_CALL *GetRequiresFlags)(D3D_SELF *self);
};
#undef D3D_SELF

HRESULT D3D_CALL D3DReflect(const void *data, size_t size, const GUID *id, void **out);

#ifdef __cplusplus
}
#endif
#endif

/* The core of DXC's API, for C. DXC's own dxcapi.h, which is C++, also declares the rest of what libdxcompiler has. */
#ifndef UMBRAGE_DXCOMPILER_H
#define UMBRAGE_DXCOMPILER_H

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define DXC_CALL __stdcall
#else
#define DXC_CALL
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* An HRESULT: negative for a failure. */
typedef int32_t DxcStatus;
typedef struct DxcGuid { uint32_t a; uint16_t b, c; uint8_t d[8]; } DxcGuid;
typedef struct DxcBuffer { const void *Ptr; size_t Size; uint32_t Encoding; } DxcBuffer;

enum { DXC_CP_ACP = 0, DXC_CP_UTF16 = 1200, DXC_CP_UTF32 = 12000, DXC_CP_UTF8 = 65001 };
typedef enum DXC_OUT_KIND {
    DXC_OUT_NONE = 0, DXC_OUT_OBJECT = 1, DXC_OUT_ERRORS = 2, DXC_OUT_PDB = 3, DXC_OUT_SHADER_HASH = 4,
    DXC_OUT_DISASSEMBLY = 5, DXC_OUT_HLSL = 6, DXC_OUT_TEXT = 7, DXC_OUT_REFLECTION = 8, DXC_OUT_ROOT_SIGNATURE = 9
} DXC_OUT_KIND;

static const DxcGuid
    CLSID_DxcCompiler = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}},
    CLSID_DxcUtils = {0x6245d6af, 0x66e0, 0x48fd, {0x80, 0xb4, 0x4d, 0x27, 0x17, 0x96, 0x74, 0x8c}},
    IID_IDxcCompiler3 = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}},
    IID_IDxcUtils = {0x4605c4cb, 0x2019, 0x492a, {0xad, 0xa4, 0x65, 0xf2, 0x0b, 0xb7, 0xd6, 0x7f}},
    IID_IDxcResult = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}},
    IID_IDxcBlob = {0x8ba5fb08, 0x5195, 0x40e2, {0xac, 0x58, 0x0d, 0x98, 0x9c, 0x3a, 0x01, 0x02}},
    IID_IDxcBlobUtf8 = {0x3da636c9, 0xba71, 0x4024, {0xa3, 0x01, 0x30, 0xcb, 0xf1, 0x25, 0x30, 0x5b}};

#define DXC_INTERFACE(name) \
    typedef struct name { const struct name##Vtbl *lpVtbl; } name; \
    struct name##Vtbl
#define DXC_UNKNOWN(name) \
    DxcStatus (DXC_CALL *QueryInterface)(name *self, const DxcGuid *id, void **object); \
    uint32_t (DXC_CALL *AddRef)(name *self); \
    uint32_t (DXC_CALL *Release)(name *self)

/* The library's own blobs are all IDxcBlobEncoding. Only an IDxcBlobUtf8 has the last two methods. */
DXC_INTERFACE(IDxcBlob) {
    DXC_UNKNOWN(IDxcBlob);
    void *(DXC_CALL *GetBufferPointer)(IDxcBlob *self);
    size_t (DXC_CALL *GetBufferSize)(IDxcBlob *self);
    DxcStatus (DXC_CALL *GetEncoding)(IDxcBlob *self, int32_t *is_known, uint32_t *code_page);
    const char *(DXC_CALL *GetStringPointer)(IDxcBlob *self);
    size_t (DXC_CALL *GetStringLength)(IDxcBlob *self);
};

DXC_INTERFACE(IDxcIncludeHandler) {
    DXC_UNKNOWN(IDxcIncludeHandler);
    DxcStatus (DXC_CALL *LoadSource)(IDxcIncludeHandler *self, const wchar_t *path, IDxcBlob **source);
};

DXC_INTERFACE(IDxcResult) {
    DXC_UNKNOWN(IDxcResult);
    DxcStatus (DXC_CALL *GetStatus)(IDxcResult *self, DxcStatus *status);
    DxcStatus (DXC_CALL *GetResult)(IDxcResult *self, IDxcBlob **output);
    DxcStatus (DXC_CALL *GetErrorBuffer)(IDxcResult *self, IDxcBlob **messages);
    int32_t (DXC_CALL *HasOutput)(IDxcResult *self, DXC_OUT_KIND kind);
    DxcStatus (DXC_CALL *GetOutput)(IDxcResult *self, DXC_OUT_KIND kind, const DxcGuid *id, void **output, IDxcBlob **name);
    uint32_t (DXC_CALL *GetNumOutputs)(IDxcResult *self);
    DXC_OUT_KIND (DXC_CALL *GetOutputByIndex)(IDxcResult *self, uint32_t index);
    DXC_OUT_KIND (DXC_CALL *PrimaryOutput)(IDxcResult *self);
};

DXC_INTERFACE(IDxcCompiler3) {
    DXC_UNKNOWN(IDxcCompiler3);
    DxcStatus (DXC_CALL *Compile)(IDxcCompiler3 *self, const DxcBuffer *source, const wchar_t **arguments, uint32_t count,
        IDxcIncludeHandler *includes, const DxcGuid *id, void **result);
    DxcStatus (DXC_CALL *Disassemble)(IDxcCompiler3 *self, const DxcBuffer *code, const DxcGuid *id, void **result);
};

DXC_INTERFACE(IDxcUtils) {
    DXC_UNKNOWN(IDxcUtils);
    DxcStatus (DXC_CALL *CreateBlobFromBlob)(IDxcUtils *self, IDxcBlob *whole, uint32_t offset, uint32_t size, IDxcBlob **part);
    DxcStatus (DXC_CALL *CreateBlobFromPinned)(IDxcUtils *self, const void *data, uint32_t size, uint32_t code_page, IDxcBlob **blob);
    DxcStatus (DXC_CALL *MoveToBlob)(IDxcUtils *self, const void *data, void *allocator, uint32_t size, uint32_t code_page, IDxcBlob **blob);
    DxcStatus (DXC_CALL *CreateBlob)(IDxcUtils *self, const void *data, uint32_t size, uint32_t code_page, IDxcBlob **blob);
    DxcStatus (DXC_CALL *LoadFile)(IDxcUtils *self, const wchar_t *path, uint32_t *code_page, IDxcBlob **blob);
    const void *CreateReadOnlyStreamFromBlob; /* E_NOTIMPL */
    DxcStatus (DXC_CALL *CreateDefaultIncludeHandler)(IDxcUtils *self, IDxcIncludeHandler **handler);
    DxcStatus (DXC_CALL *GetBlobAsUtf8)(IDxcUtils *self, IDxcBlob *blob, IDxcBlob **text);
    DxcStatus (DXC_CALL *GetBlobAsWide)(IDxcUtils *self, IDxcBlob *blob, IDxcBlob **text);
    DxcStatus (DXC_CALL *GetDxilContainerPart)(IDxcUtils *self, const DxcBuffer *code, uint32_t part, void **data, uint32_t *size);
    DxcStatus (DXC_CALL *CreateReflection)(IDxcUtils *self, const DxcBuffer *code, const DxcGuid *id, void **reflection);
};

DxcStatus DXC_CALL DxcCreateInstance(const DxcGuid *class_id, const DxcGuid *id, void **object);
DxcStatus DXC_CALL DxcCreateInstance2(void *allocator, const DxcGuid *class_id, const DxcGuid *id, void **object);

#ifdef __cplusplus
}
#endif

#endif

/* Runs scripts of Direct3D 11 and Direct3D 9 calls for `cargo xtask direct3d`. It decides nothing: script.rs writes
 * the scripts, and says what each command takes.
 *
 * Each line of the standard input is a NAME. The host runs NAME.script, and then writes either what that read back
 * to NAME.reply, or the call that failed to NAME.failure. */

#define COBJMACROS
#include <d3d11.h>
#include <d3d9.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In the order of `Command` in script.rs. */
enum opcode {
    CREATE_SHADER, CREATE_STREAM_SHADER, CREATE_LAYOUT, CREATE_RESOURCE, CREATE_VIEW, CREATE_SAMPLER, UPDATE,
    RESET, SET_SHADER, SET_SLOT, SET_COMPUTE_VIEW, SET_TARGETS, SET_STREAMS, SET_INPUT, SET_VIEWPORT, CLEAR_DEPTH,
    DRAW, DISPATCH, COPY_COUNTER, READ,
    CREATE_SHADER_9, CREATE_TEXTURE_9, CREATE_TARGET_9, UPDATE_9, SET_SHADERS_9, SET_LAYOUT_9, SET_CONSTANTS_9,
    SET_TEXTURE_9, SET_SAMPLER_STATE_9, SET_TARGET_9, DRAW_9, READ_9,
};
enum stage { VERTEX, HULL, DOMAIN_STAGE, GEOMETRY, PIXEL, COMPUTE };
enum view { SHADER_RESOURCE, UNORDERED_ACCESS, RENDER_TARGET, DEPTH_STENCIL };
enum slot { CONSTANT_BUFFER_SLOT, RESOURCE_SLOT, SAMPLER_SLOT };
enum { MAX_OBJECTS = 1 << 16, MAX_ELEMENTS = 128, MAX_VIEWS = 64, TEXEL_SIZE = 16 };

/* `count` words of arguments follow it, and then `size` bytes of data. */
struct command {
    UINT opcode, count, size;
};

/* Scripts name objects by their index here. Object 0 is NULL. */
static void *objects[MAX_OBJECTS];
static FILE *reply;
static ID3D11Device *device;
static ID3D11DeviceContext *context;
static IDirect3DDevice9 *device_9;

#define TRY(call) do { HRESULT result = (call); if (FAILED(result)) return result; } while (0)

static void copy_rows(char *to, UINT to_pitch, const char *from, UINT from_pitch, UINT rows)
{
    for (UINT row = 0; row < rows; row++)
        memcpy(to + row * to_pitch, from + row * from_pitch, min(to_pitch, from_pitch));
}

static void send_rows(const char *from, UINT pitch, UINT row_size, UINT rows)
{
    for (UINT row = 0; row < rows; row++)
        fwrite(from + row * pitch, 1, row_size, reply);
}

static HRESULT create_shader(enum stage stage, const char *code, UINT size, void *created)
{
    switch (stage) {
    case VERTEX: return ID3D11Device_CreateVertexShader(device, code, size, NULL, created);
    case HULL: return ID3D11Device_CreateHullShader(device, code, size, NULL, created);
    case DOMAIN_STAGE: return ID3D11Device_CreateDomainShader(device, code, size, NULL, created);
    case GEOMETRY: return ID3D11Device_CreateGeometryShader(device, code, size, NULL, created);
    case PIXEL: return ID3D11Device_CreatePixelShader(device, code, size, NULL, created);
    default: return ID3D11Device_CreateComputeShader(device, code, size, NULL, created);
    }
}

static void set_shader(enum stage stage, void *shader)
{
    switch (stage) {
    case VERTEX: ID3D11DeviceContext_VSSetShader(context, shader, NULL, 0); break;
    case HULL: ID3D11DeviceContext_HSSetShader(context, shader, NULL, 0); break;
    case DOMAIN_STAGE: ID3D11DeviceContext_DSSetShader(context, shader, NULL, 0); break;
    case GEOMETRY: ID3D11DeviceContext_GSSetShader(context, shader, NULL, 0); break;
    case PIXEL: ID3D11DeviceContext_PSSetShader(context, shader, NULL, 0); break;
    default: ID3D11DeviceContext_CSSetShader(context, shader, NULL, 0);
    }
}

static HRESULT create_resource(UINT dimensions, const void *description, void *created)
{
    switch (dimensions) {
    case 0: return ID3D11Device_CreateBuffer(device, description, NULL, created);
    case 1: return ID3D11Device_CreateTexture1D(device, description, NULL, created);
    case 2: return ID3D11Device_CreateTexture2D(device, description, NULL, created);
    default: return ID3D11Device_CreateTexture3D(device, description, NULL, created);
    }
}

static HRESULT create_view(enum view view, void *resource, const void *description, void *created)
{
    switch (view) {
    case SHADER_RESOURCE: return ID3D11Device_CreateShaderResourceView(device, resource, description, created);
    case UNORDERED_ACCESS: return ID3D11Device_CreateUnorderedAccessView(device, resource, description, created);
    case RENDER_TARGET: return ID3D11Device_CreateRenderTargetView(device, resource, NULL, created);
    default: return ID3D11Device_CreateDepthStencilView(device, resource, NULL, created);
    }
}

#define IN_STAGE(stage, method) ((__typeof__(context->lpVtbl->VS##method)[]){ \
    context->lpVtbl->VS##method, context->lpVtbl->HS##method, context->lpVtbl->DS##method, \
    context->lpVtbl->GS##method, context->lpVtbl->PS##method, context->lpVtbl->CS##method })[stage]

static void set_slot(enum stage stage, enum slot kind, UINT slot, const void *object)
{
    if (kind == CONSTANT_BUFFER_SLOT)
        IN_STAGE(stage, SetConstantBuffers)(context, slot, 1, object);
    else if (kind == RESOURCE_SLOT)
        IN_STAGE(stage, SetShaderResources)(context, slot, 1, object);
    else
        IN_STAGE(stage, SetSamplers)(context, slot, 1, object);
}

/* Unbinds everything. Nothing is culled, and every pixel that is drawn writes its depth. */
static HRESULT reset(void)
{
    static ID3D11RasterizerState *rasteriser;
    static ID3D11DepthStencilState *depth;
    if (!depth) {
        D3D_FEATURE_LEVEL levels[] = { D3D_FEATURE_LEVEL_11_1, D3D_FEATURE_LEVEL_11_0 };
        D3D11_RASTERIZER_DESC solid = { .FillMode = D3D11_FILL_SOLID, .CullMode = D3D11_CULL_NONE };
        D3D11_DEPTH_STENCIL_DESC always = {
            .DepthEnable = TRUE, .DepthWriteMask = D3D11_DEPTH_WRITE_MASK_ALL, .DepthFunc = D3D11_COMPARISON_ALWAYS,
        };
        TRY(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, levels, 2, D3D11_SDK_VERSION, &device, NULL,
                              &context));
        TRY(ID3D11Device_CreateRasterizerState(device, &solid, &rasteriser));
        TRY(ID3D11Device_CreateDepthStencilState(device, &always, &depth));
    }
    ID3D11DeviceContext_ClearState(context);
    ID3D11DeviceContext_RSSetState(context, rasteriser);
    ID3D11DeviceContext_OMSetDepthStencilState(context, depth, 0);
    return S_OK;
}

static HRESULT execute_11(enum opcode opcode, const UINT *a, UINT count, const char *data, UINT size)
{
    switch (opcode) {
    case CREATE_SHADER:
        return create_shader(a[1], data, size, &objects[a[0]]);
    case CREATE_STREAM_SHADER: {
        D3D11_SO_DECLARATION_ENTRY entries[MAX_ELEMENTS];
        UINT n = 0;
        for (const UINT *e = a + 7; e < a + count; e += 4)
            entries[n++] = (D3D11_SO_DECLARATION_ENTRY){ e[2], data + e[0], e[1], 0, e[3], e[2] };
        return ID3D11Device_CreateGeometryShaderWithStreamOutput(device, data, a[1], entries, n, a + 3, a[2],
                D3D11_SO_NO_RASTERIZED_STREAM, NULL, (void *)&objects[a[0]]);
    }
    case CREATE_LAYOUT: {
        D3D11_INPUT_ELEMENT_DESC elements[MAX_ELEMENTS];
        UINT n = 0;
        for (const UINT *e = a + 2; e < a + count; e += 4)
            elements[n++] = (D3D11_INPUT_ELEMENT_DESC){ data + e[0], e[1], e[2], 0, e[3], 0, 0 };
        return ID3D11Device_CreateInputLayout(device, elements, n, data, a[1], (void *)&objects[a[0]]);
    }
    case CREATE_RESOURCE:
        return create_resource(a[1], a + 2, &objects[a[0]]);
    case CREATE_VIEW:
        return create_view(a[1], objects[a[2]], a + 3, &objects[a[0]]);
    case CREATE_SAMPLER:
        return ID3D11Device_CreateSamplerState(device, (const void *)(a + 1), (void *)&objects[a[0]]);
    case UPDATE:
        ID3D11DeviceContext_UpdateSubresource(context, objects[a[0]], a[1], NULL, data, a[2], a[3]);
        break;
    case RESET:
        return reset();
    case SET_SHADER:
        set_shader(a[0], objects[a[1]]);
        break;
    case SET_SLOT:
        set_slot(a[0], a[1], a[2], &objects[a[3]]);
        break;
    case SET_COMPUTE_VIEW:
        ID3D11DeviceContext_CSSetUnorderedAccessViews(context, a[0], 1, (void *)&objects[a[1]], a + 2);
        break;
    case SET_TARGETS: {
        void *views[MAX_VIEWS];
        UINT counters[MAX_VIEWS], n = 0, targets = a[1];
        for (const UINT *e = a + 2; e < a + count; e += 2, n++)
            views[n] = objects[e[0]], counters[n] = e[1];
        ID3D11DeviceContext_OMSetRenderTargetsAndUnorderedAccessViews(context, targets, (void *)views,
                objects[a[0]], targets, n - targets, (void *)(views + targets), counters + targets);
        break;
    }
    case SET_STREAMS: {
        ID3D11Buffer *buffers[] = { objects[a[0]], objects[a[1]], objects[a[2]], objects[a[3]] };
        ID3D11DeviceContext_SOSetTargets(context, 4, buffers, (UINT[4]){ 0 });
        break;
    }
    case SET_INPUT:
        ID3D11DeviceContext_IASetInputLayout(context, objects[a[0]]);
        ID3D11DeviceContext_IASetVertexBuffers(context, 0, 1, (void *)&objects[a[1]], a + 2, &(UINT){ 0 });
        break;
    case SET_VIEWPORT:
        ID3D11DeviceContext_RSSetViewports(context, 1, (&(D3D11_VIEWPORT){ 0, 0, a[0], a[1], 0, 1 }));
        ID3D11DeviceContext_OMSetBlendState(context, NULL, NULL, a[2]);
        break;
    case CLEAR_DEPTH:
        ID3D11DeviceContext_ClearDepthStencilView(context, objects[a[0]], D3D11_CLEAR_DEPTH, *(FLOAT *)(a + 1), 0);
        break;
    case DRAW:
        ID3D11DeviceContext_IASetPrimitiveTopology(context, a[0]);
        ID3D11DeviceContext_IASetIndexBuffer(context, objects[a[1]], DXGI_FORMAT_R32_UINT, 0);
        ID3D11DeviceContext_DrawIndexedInstanced(context, a[2], a[3], 0, 0, 0);
        break;
    case DISPATCH:
        ID3D11DeviceContext_Dispatch(context, 1, 1, 1);
        break;
    case COPY_COUNTER:
        ID3D11DeviceContext_CopyStructureCount(context, objects[a[0]], 0, objects[a[1]]);
        break;
    case READ: {
        D3D11_MAPPED_SUBRESOURCE mapped;
        ID3D11DeviceContext_CopyResource(context, objects[a[0]], objects[a[1]]);
        for (UINT layer = 0; layer < a[5]; layer++) {
            TRY(ID3D11DeviceContext_Map(context, objects[a[0]], layer, D3D11_MAP_READ, 0, &mapped));
            for (UINT slice = 0; slice < a[4]; slice++)
                send_rows((char *)mapped.pData + slice * mapped.DepthPitch, mapped.RowPitch, a[2], a[3]);
            ID3D11DeviceContext_Unmap(context, objects[a[0]], layer);
        }
        break;
    }
    default:
        return E_INVALIDARG;
    }
    return S_OK;
}

/* Nothing is culled or tested, and a point is one pixel. */
static HRESULT open_9(void)
{
    HWND window = CreateWindowA("static", "", WS_POPUP, 0, 0, 16, 16, NULL, NULL, NULL, NULL);
    D3DPRESENT_PARAMETERS parameters = { .Windowed = TRUE, .SwapEffect = D3DSWAPEFFECT_DISCARD };
    IDirect3D9 *direct3d = Direct3DCreate9(D3D_SDK_VERSION);
    const union { float value; DWORD bits; } one = { 1.0f };
    if (!direct3d)
        return E_FAIL;
    TRY(IDirect3D9_CreateDevice(direct3d, 0, D3DDEVTYPE_HAL, window, D3DCREATE_HARDWARE_VERTEXPROCESSING,
                                &parameters, &device_9));
    TRY(IDirect3DDevice9_SetRenderState(device_9, D3DRS_CULLMODE, D3DCULL_NONE));
    return IDirect3DDevice9_SetRenderState(device_9, D3DRS_POINTSIZE_MAX, one.bits);
}

static HRESULT create_texture_9(D3DRESOURCETYPE type, const UINT size[3], UINT levels, void *created)
{
    const D3DFORMAT format = D3DFMT_A32B32G32R32F;
    if (type == D3DRTYPE_CUBETEXTURE)
        return IDirect3DDevice9_CreateCubeTexture(device_9, size[0], levels, 0, format, D3DPOOL_MANAGED, created, NULL);
    if (type == D3DRTYPE_VOLUMETEXTURE)
        return IDirect3DDevice9_CreateVolumeTexture(device_9, size[0], size[1], size[2], levels, 0, format,
                                                    D3DPOOL_MANAGED, created, NULL);
    return IDirect3DDevice9_CreateTexture(device_9, size[0], size[1], levels, 0, format, D3DPOOL_MANAGED, created, NULL);
}

static HRESULT update_texture_9(void *texture, UINT face, UINT level, const UINT size[3], const char *data)
{
    const D3DRESOURCETYPE type = IDirect3DBaseTexture9_GetType((IDirect3DBaseTexture9 *)texture);
    const UINT pitch = size[0] * TEXEL_SIZE, rows = size[1];
    D3DLOCKED_RECT rect;
    D3DLOCKED_BOX box;
    if (type == D3DRTYPE_VOLUMETEXTURE) {
        TRY(IDirect3DVolumeTexture9_LockBox((IDirect3DVolumeTexture9 *)texture, level, &box, NULL, 0));
        for (UINT z = 0; z < size[2]; z++)
            copy_rows((char *)box.pBits + z * box.SlicePitch, box.RowPitch, data + z * rows * pitch, pitch, rows);
        return IDirect3DVolumeTexture9_UnlockBox((IDirect3DVolumeTexture9 *)texture, level);
    }
    if (type == D3DRTYPE_CUBETEXTURE) {
        TRY(IDirect3DCubeTexture9_LockRect((IDirect3DCubeTexture9 *)texture, face, level, &rect, NULL, 0));
        copy_rows(rect.pBits, rect.Pitch, data, pitch, rows);
        return IDirect3DCubeTexture9_UnlockRect((IDirect3DCubeTexture9 *)texture, face, level);
    }
    TRY(IDirect3DTexture9_LockRect((IDirect3DTexture9 *)texture, level, &rect, NULL, 0));
    copy_rows(rect.pBits, rect.Pitch, data, pitch, rows);
    return IDirect3DTexture9_UnlockRect((IDirect3DTexture9 *)texture, level);
}

/* Fills a square target with `data`, or without that, reads it back. */
static HRESULT transfer_target_9(IDirect3DSurface9 *target, UINT side, const char *data)
{
    IDirect3DSurface9 *copy;
    D3DLOCKED_RECT rect;
    TRY(IDirect3DDevice9_CreateOffscreenPlainSurface(device_9, side, side, D3DFMT_A32B32G32R32F, D3DPOOL_SYSTEMMEM,
                                                     &copy, NULL));
    if (!data)
        TRY(IDirect3DDevice9_GetRenderTargetData(device_9, target, copy));
    TRY(IDirect3DSurface9_LockRect(copy, &rect, NULL, 0));
    if (data)
        copy_rows(rect.pBits, rect.Pitch, data, side * TEXEL_SIZE, side);
    else
        send_rows(rect.pBits, rect.Pitch, side * TEXEL_SIZE, side);
    TRY(IDirect3DSurface9_UnlockRect(copy));
    if (data)
        TRY(IDirect3DDevice9_UpdateSurface(device_9, copy, NULL, target, NULL));
    IDirect3DSurface9_Release(copy);
    return S_OK;
}

static HRESULT set_constants_9(enum stage stage, UINT floats, const char *data)
{
    const int *integers = (const int *)data + 4 * floats, *booleans = integers + 4 * 16;
    const IDirect3DDevice9Vtbl *m = device_9->lpVtbl;
    const BOOL is_pixel = stage == PIXEL;
    TRY((is_pixel ? m->SetPixelShaderConstantF : m->SetVertexShaderConstantF)(device_9, 0, (const float *)data, floats));
    TRY((is_pixel ? m->SetPixelShaderConstantI : m->SetVertexShaderConstantI)(device_9, 0, integers, 16));
    return (is_pixel ? m->SetPixelShaderConstantB : m->SetVertexShaderConstantB)(device_9, 0, booleans, 16);
}

static HRESULT execute_9(enum opcode opcode, const UINT *a, const char *data)
{
    if (!device_9)
        TRY(open_9());
    switch (opcode) {
    case CREATE_SHADER_9:
        if (a[1] == PIXEL)
            return IDirect3DDevice9_CreatePixelShader(device_9, (const DWORD *)data, (void *)&objects[a[0]]);
        return IDirect3DDevice9_CreateVertexShader(device_9, (const DWORD *)data, (void *)&objects[a[0]]);
    case CREATE_TEXTURE_9:
        return create_texture_9(a[1], a + 2, a[5], &objects[a[0]]);
    case CREATE_TARGET_9:
        TRY(IDirect3DDevice9_CreateRenderTarget(device_9, a[1], a[1], D3DFMT_A32B32G32R32F, D3DMULTISAMPLE_NONE, 0,
                                                FALSE, (void *)&objects[a[0]], NULL));
        return transfer_target_9(objects[a[0]], a[1], data);
    case UPDATE_9:
        return update_texture_9(objects[a[0]], a[1], a[2], a + 3, data);
    case SET_SHADERS_9:
        TRY(IDirect3DDevice9_SetVertexShader(device_9, objects[a[0]]));
        return IDirect3DDevice9_SetPixelShader(device_9, objects[a[1]]);
    case SET_LAYOUT_9:
        TRY(IDirect3DDevice9_CreateVertexDeclaration(device_9, (const void *)data, (void *)&objects[a[0]]));
        return IDirect3DDevice9_SetVertexDeclaration(device_9, objects[a[0]]);
    case SET_CONSTANTS_9:
        return set_constants_9(a[0], a[1], data);
    case SET_TEXTURE_9:
        return IDirect3DDevice9_SetTexture(device_9, a[0], objects[a[1]]);
    case SET_SAMPLER_STATE_9:
        return IDirect3DDevice9_SetSamplerState(device_9, a[0], a[1], a[2]);
    case SET_TARGET_9:
        return IDirect3DDevice9_SetRenderTarget(device_9, a[0], objects[a[1]]);
    case DRAW_9:
        TRY(IDirect3DDevice9_BeginScene(device_9));
        HRESULT drawn = IDirect3DDevice9_DrawPrimitiveUP(device_9, a[0], a[1], data, a[2]);
        TRY(IDirect3DDevice9_EndScene(device_9));
        return drawn;
    case READ_9:
        return transfer_target_9(objects[a[0]], a[1], NULL);
    default:
        return E_INVALIDARG;
    }
}

static char *path(char buffer[MAX_PATH], const char *name, const char *extension)
{
    snprintf(buffer, MAX_PATH, "%s.%s", name, extension);
    return buffer;
}

/* The answer appears whole or not at all, since it is renamed last. */
static BOOL run_script(const char *name)
{
    char script_path[MAX_PATH], draft[MAX_PATH], answer[MAX_PATH];
    FILE *script = fopen(path(script_path, name, "script"), "rb");
    struct command header;
    HRESULT result = S_OK;
    if (!script || !(reply = fopen(path(draft, name, "draft"), "wb")))
        return FALSE;
    while (SUCCEEDED(result) && fread(&header, sizeof(header), 1, script)) {
        const size_t size = header.count * sizeof(UINT) + header.size;
        UINT *arguments = malloc(size + 1);
        if (!arguments || fread(arguments, 1, size, script) != size)
            exit(EXIT_FAILURE);
        const char *data = (const char *)(arguments + header.count);
        result = header.opcode < CREATE_SHADER_9 ? execute_11(header.opcode, arguments, header.count, data, header.size)
                                                 : execute_9(header.opcode, arguments, data);
        free(arguments);
    }
    for (UINT index = 0; index < MAX_OBJECTS; index++) {
        if (objects[index])
            IUnknown_Release((IUnknown *)objects[index]);
        objects[index] = NULL;
    }
    if (FAILED(result) && (reply = freopen(draft, "wb", reply)))
        fwrite((UINT[]){ header.opcode, result }, sizeof(UINT), 2, reply);
    return reply && !fclose(reply) && !fclose(script)
        && MoveFileExA(draft, path(answer, name, FAILED(result) ? "failure" : "reply"), MOVEFILE_REPLACE_EXISTING);
}

/* A crash in the driver ends the host at once, with no debugger. */
static LONG WINAPI crash(EXCEPTION_POINTERS *exception)
{
    return TerminateProcess(GetCurrentProcess(), exception->ExceptionRecord->ExceptionCode);
}

int main(void)
{
    char name[MAX_PATH / 2];
    BOOL is_sound = TRUE;
    SetUnhandledExceptionFilter(crash);
    while (is_sound && scanf("%100s", name) == 1)
        is_sound = run_script(name);
    /* A driver's threads may hold up an orderly exit. */
    return TerminateProcess(GetCurrentProcess(), !is_sound);
}

/* Times the C libraries. clients.rs describes the requests. Usage: stopwatch REQUESTS dxbc|spirv|d3dcompiler */
#define _GNU_SOURCE
#include <d3dcompiler.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vkd3d_shader.h>

#define TYPE(name) VKD3D_SHADER_STRUCTURE_TYPE_##name##_INFO

enum { MOST = 1024 };

struct job {
    ID3DInclude includes;
    const char *name, *profile, *entry;
    unsigned flags, macro_count, file_count, next_file;
    struct vkd3d_shader_macro macros[MOST + 1];
    struct vkd3d_shader_code files[MOST];
};

static struct vkd3d_shader_code load(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) perror(path), exit(1);
    size_t size = ftell(file);
    char *text = malloc(size);
    rewind(file);
    size = fread(text, 1, size, file);
    fclose(file);
    return (struct vkd3d_shader_code){text, size};
}

static int open_file(const char *name, bool is_local, const char *parent, void *context, struct vkd3d_shader_code *out)
{
    struct job *job = context;
    if (job->next_file == job->file_count) return VKD3D_ERROR;
    *out = job->files[job->next_file++];
    return VKD3D_OK;
}

static void close_file(const struct vkd3d_shader_code *code, void *context) {}

static HRESULT D3D_CALL open_d3d(ID3DInclude *self, D3D_INCLUDE_TYPE type, const char *name, const void *parent,
    const void **data, UINT *size)
{
    struct vkd3d_shader_code file = {0};
    int status = open_file(name, true, parent, self, &file);
    *data = file.code;
    *size = file.size;
    return status;
}

static HRESULT D3D_CALL close_d3d(ID3DInclude *self, const void *data) { return 0; }

static bool with_d3dcompiler(struct job *job)
{
    ID3DBlob *code;
    HRESULT status = D3DCompile(job->files[0].code, job->files[0].size, job->name, (const D3D_SHADER_MACRO *)job->macros,
        &job->includes, job->entry, job->profile, job->flags, 0, &code, NULL);
    if (status >= 0) code->lpVtbl->Release(code);
    return status >= 0;
}

static bool with_vkd3d_shader(struct job *job, bool is_spirv)
{
    struct vkd3d_shader_preprocess_info files = {TYPE(PREPROCESS), NULL, job->macros, job->macro_count, open_file, close_file, job};
    struct vkd3d_shader_hlsl_source_info hlsl = {TYPE(HLSL_SOURCE), &files, job->entry, .profile = job->profile};
    struct vkd3d_shader_compile_option options[] = {
        {VKD3D_SHADER_COMPILE_OPTION_BACKWARD_COMPATIBILITY, !!(job->flags & D3DCOMPILE_ENABLE_BACKWARDS_COMPATIBILITY)},
        {VKD3D_SHADER_COMPILE_OPTION_PACK_MATRIX_ORDER, !!(job->flags & D3DCOMPILE_PACK_MATRIX_ROW_MAJOR)}};
    struct vkd3d_shader_compile_info info = {TYPE(COMPILE), &hlsl, job->files[0], VKD3D_SHADER_SOURCE_HLSL,
        is_spirv ? VKD3D_SHADER_TARGET_SPIRV_BINARY
            : job->profile[0] == 'f' ? VKD3D_SHADER_TARGET_FX
            : job->profile[3] < '4' ? VKD3D_SHADER_TARGET_D3D_BYTECODE : VKD3D_SHADER_TARGET_DXBC_TPF,
        options, 2};
    struct vkd3d_shader_code code;
    int status = vkd3d_shader_compile(&info, &code, NULL);
    if (status >= 0) vkd3d_shader_free_shader_code(&code);
    return status >= 0;
}

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ll + time.tv_nsec;
}

int main(int count, char **arguments)
{
    static const struct ID3DIncludeVtbl methods = {open_d3d, close_d3d};
    FILE *requests = count == 3 ? fopen(arguments[1], "r") : NULL;
    char *line = NULL;
    for (size_t size; requests && getline(&line, &size, requests) > 0;) {
        char *rest = strtok(line, "\n");
        struct job job = {{&methods}, .next_file = 1};
        job.name = strsep(&rest, "\t");
        job.profile = strsep(&rest, "\t");
        job.entry = strsep(&rest, "\t");
        job.flags = atoi(strsep(&rest, "\t"));
        for (char *field; job.macro_count + job.file_count < MOST && (field = strsep(&rest, "\t"));) {
            if (strncmp(field, "-D", 2)) {
                job.files[job.file_count++] = load(field);
            } else {
                job.macros[job.macro_count].name = strsep(&field, "=") + 2;
                job.macros[job.macro_count++].value = field;
            }
        }
        const char *route = arguments[2];
        long long start = now();
        if (!strcmp(route, "d3dcompiler") ? with_d3dcompiler(&job) : with_vkd3d_shader(&job, !strcmp(route, "spirv")))
            printf("%s\t%lld\n", job.name, now() - start);
        while (job.file_count) free((void *)job.files[--job.file_count].code);
    }
    free(line);
    return !requests;
}

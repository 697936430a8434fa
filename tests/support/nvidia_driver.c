/* Stands for both libcuda and NVML, with two cards. The second has 4 MiB, in the file that GPU_MEMORY names.
 * GPU_FAULT names what goes wrong. The kernels are C here: ptx.py checks that the real ones do the same. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { TOTAL = 4 << 20, RESERVED = 32 << 10, PAGE = 4096 };
enum { INVALID = 1, OUT_OF_MEMORY = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, NO_CONTEXT = 201 };
static const char *const ADDRESSES[] = {"0000:00:09.0", "0000:01:00.0"};
static char *memory;
static size_t used = RESERVED;
static int has_context, is_warm[2], passes[2];

static int fault(const char *name) { return getenv("GPU_FAULT") && !strcmp(getenv("GPU_FAULT"), name); }
static int give(char *to, unsigned length, const char *text) { return snprintf(to, length, "%s", text) < 0; }

const char *nvmlErrorString(int status) { return status == 14 ? "Corrupted infoROM" : "Not Found"; }
int nvmlInit_v2(void) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetHandleByPciBusId_v2(const char *address, const void **card) {
    for (int n = 0; n < 2; n++)
        if (!strcmp(address, ADDRESSES[n])) return *card = ADDRESSES[n], 0;
    return NOT_FOUND;
}
int nvmlDeviceGetUUID(const char *card, char *to, unsigned length) { return snprintf(to, length, "GPU-%s", card) < 0; }
int nvmlDeviceGetMigMode(const char *card, unsigned *current, unsigned *pending) {
    if (fault("plain card")) return NOT_SUPPORTED;
    return *current = *pending = fault("mig"), 0;
}
int nvmlDeviceGetVbiosVersion(const char *card, char *to, unsigned length) {
    return give(to, length, fault("no vbios") ? "" : card == ADDRESSES[1] ? "96.00.74.00.01" : "another card's");
}
int nvmlDeviceGetInforomImageVersion(const char *card, char *to, unsigned length) {
    if (fault("corrupt inforom")) return 14;
    return fault("plain card") ? NOT_SUPPORTED : give(to, length, "G520.0200.00.05");
}
int nvmlDeviceGetMemoryInfo(const char *card, uint64_t total_free_used[3]) {
    return total_free_used[0] = fault("gives host memory") ? TOTAL / 2 : TOTAL, 0;
}

int cuGetErrorName(int status, const char **name) {
    if (status == 214) *name = "CUDA_ERROR_ECC_UNCORRECTABLE";
    return status != 214;
}
int cuInit(unsigned flags) {
    memory = mmap(0, TOTAL, PROT_READ | PROT_WRITE, MAP_SHARED, open(getenv("GPU_MEMORY"), O_RDWR), 0);
    return fault("no fabric") ? 802 : memory == MAP_FAILED;
}
int cuDeviceGet(int *device, int ordinal) { return *device = 1, 0; }
int cuDeviceGetPCIBusId(char *to, int length, int device) { return give(to, length, ADDRESSES[device]); }
int cuDeviceGetByPCIBusId(int *device, const char *address) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    *device = !strcmp(address, ADDRESSES[1]);
    return visible && !strstr(visible, address) ? 101 : 0;
}
int cuDeviceGetAttribute(int *value, int attribute, int device) { return *value = attribute == 16 ? 2 : 1000, 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &memory, device == 1 ? 0 : 101; }
int cuCtxSetCurrent(void *context) { return has_context = context == &memory, 0; }
int cuModuleLoadData(const void **module, const char *ptx) { return *module = strdup(ptx), has_context ? 0 : NO_CONTEXT; }
int cuModuleGetFunction(int **kernel, const char *module, const char *name) {
    return *kernel = &is_warm[!strcmp(name, "count")], strstr(module, name) ? 0 : 500;
}
int cuMemAlloc_v2(char **start, size_t size) {
    size = (size + PAGE - 1) / PAGE * PAGE;
    if (used + size > (fault("half is taken") ? TOTAL / 2 : TOTAL)) return OUT_OF_MEMORY;
    *start = memory + used;
    used += size;
    /* NVIDIA's driver does this; by default this one does not, so that tests see what the scrub itself does. */
    if (fault("writes are lost")) memset(*start, 0, size);
    return 0;
}
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuCtxSynchronize(void) {
    if (passes[0] && fault("crash")) abort();
    return passes[0] && fault("ecc error") ? 214 : 0;
}

static uint64_t *cell(uint64_t at) {
    /* One address line is dead, so the second MiB is the third. */
    return (uint64_t *)(fault("aliased") && (at - (uint64_t)memory) >> 20 == 1 ? at + (1 << 20) : at);
}

int cuLaunchKernel(int *kernel, unsigned groups, unsigned gy, unsigned gz, unsigned threads, unsigned ty, unsigned tz,
                   unsigned shared, void *stream, uint64_t **arguments, void **extra) {
    uint64_t start = *arguments[0], end = *arguments[1], seed = *arguments[2], mask = *arguments[3];
    uint64_t *tally = (uint64_t *)*arguments[4];
    int counts = kernel - is_warm, blind = fault("compares nothing");
    if (!groups || !threads || threads > 1024 || gy * gz * ty * tz != 1 || stream || extra) return INVALID;
    if (!*kernel && used > TOTAL - (64 << 10)) return OUT_OF_MEMORY;
    *kernel = 1;
    passes[counts] += end > start;
    if (fault("kernels do not run") || (fault("kernels stop after the pattern") && !mask)) return 0;
    if (!counts && (fault("writes are lost") || (fault("zeros are lost") && !mask))) return 0;
    for (uint64_t at = start; at < end; at += 16) {
        uint64_t low = (at ^ seed) * 0x5851F42D4C957F2D & mask, *words = cell(at);
        if (counts) *tally += blind || (words[0] == low && words[1] == (low ^ mask));
        else words[0] = low, words[1] = low ^ mask;
    }
    if (fault("stuck bit") && end > start) memory[3 << 20] |= 1;
    return 0;
}

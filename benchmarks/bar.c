/* The passes of `bar` as a C loop: bar FILE BYTES. It prints the seconds that they took. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define CHUNK (1L << 20)
#define WINDOW (256L << 20)

static char fill[CHUNK];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int count, char **arguments)
{
    int file = open(arguments[1], O_RDWR);
    long size = atol(arguments[2]);
    double begun = now();

    for (int pass = 0; pass < 4; pass++) {
        memset(fill, pass < 2 ? 0xa5 : 0, CHUNK);
        for (long window = 0; window < size; window += WINDOW) {
            char *memory = mmap(NULL, WINDOW, PROT_READ | PROT_WRITE, MAP_SHARED, file, window);
            for (long at = 0; at < WINDOW; at += CHUNK) {
                if (pass % 2 == 0)
                    memcpy(memory + at, fill, CHUNK);
                else if (memcmp(memory + at, fill, CHUNK))
                    return 1;
            }
            munmap(memory, WINDOW);
        }
    }
    printf("%f\n", now() - begun);
    return 0;
}

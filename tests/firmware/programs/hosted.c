/* A tour of the hosted library. Built for the host too, it must print the same there. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <complex.h>
#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <locale.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>
#include <wchar.h>
#include <wctype.h>

static _Thread_local int local_set = 7, local_zero;
static atomic_int shared;
static jmp_buf escape;

static void __attribute__((constructor)) before(void)
{
    puts("constructor");
}

static void __attribute__((destructor)) after(void)
{
    puts("destructor");
}

static void at_exit(void)
{
    printf("atexit, without a newline; ");
}

static void on_signal(int number)
{
    longjmp(escape, number == SIGINT);
}

static void numbers(volatile double two)
{
    printf("%.10f %g %e %a\n", sqrt(two), pow(two, 0.1), exp(two), two);
    printf("%zu %lld %" PRIx64 " %hhd\n", strlen("size"), (long long)INT64_MIN, UINT64_MAX, (char)200);
    printf("%.6Lf %.1Lf %.1Lf %.1Lf\n", sinl(two), floorl(-two - 0.5L), roundl(two + 0.5L), fabsl(-two));
    printf("%.4f %ls\n", cimag(cexp(I * two)), L"wide");
    printf("%c%c %d\n", (int)towupper('a'), (int)towlower('B'), wcscasecmp(L"Wide", L"wIDE"));
    printf("%d %d %d\n", local_set, local_zero, atomic_fetch_add(&shared, 2) + 1);
    printf("%d\n", (int)((uintptr_t)aligned_alloc(256, 256) % 256));
    struct in_addr address;
    const char *const texts[] = {"10.1.2.3", "0x7f.1", "1.2.3.256", "1.2.3.4.5", "4294967295", "", "1..2"};
    for (size_t index = 0; index < sizeof texts / sizeof *texts; index++)
        printf("%s ", inet_aton(texts[index], &address) ? inet_ntoa(address) : "bad");
    printf("%lx %x\n", (unsigned long)htonl(0x01020304), (unsigned)be16toh(0x0102));
}

static void files(void)
{
    char text[64] = "";
    FILE *file = fopen("notes", "w");
    fputs("one two", file);
    fclose(file);
    file = fopen("notes", "a+");
    fputs(" three\nfour", file);
    fseek(file, 4, SEEK_SET);
    printf("[%s] ", fgets(text, 4, file));
    printf("%ld\n", ftell(file));
    char *line = NULL;
    size_t room = 0;
    printf("%d\n", (int)getline(&line, &room, file));
    fclose(file);

    struct stat status;
    fclose(fopen("kept", "w"));
    printf("rename %d\n", rename("notes", "kept"));
    printf("%d ", stat("kept", &status));
    printf("%ld %d\n", (long)status.st_size, S_ISREG(status.st_mode));
    printf("%d ", fopen("notes", "r") == NULL);
    printf("%d ", errno == ENOENT);
    printf("%d\n", fopen("kept", "wx") == NULL);

    /* Every alignment of both ends, in both directions. */
    int descriptor = open("kept", O_RDWR);
    for (int start = 0; start < 4; start++) {
        for (int count = 0; count < 10; count += 3) {
            memset(text, '.', 32);
            pread(descriptor, text + start, (size_t)count + 1, start);
            fflush(stdout);
            write(STDOUT_FILENO, text + 3 - start, (size_t)(9 + count));
        }
    }
    printf("\n%.7s\n", (char *)mmap(NULL, 7, PROT_READ, MAP_PRIVATE, descriptor, 0));
    printf("%d ", fcntl(descriptor, F_DUPFD, 20));
    printf("%d ", fcntl(descriptor, F_DUPFD, 20));
    printf("%d %d %d\n", fcntl(21, F_GETFD), fcntl(21, F_SETFD, 0), fcntl(22, F_GETFD));
    close(descriptor);

    mkdir("folder", 0777);
    fclose(fopen("folder/inner", "w"));
    printf("%d ", rmdir("folder"));
    printf("%d ", errno == ENOTEMPTY);
    int entries = 0;
    for (DIR *folder = opendir("folder"); readdir(folder);)
        entries++;
    chdir("folder");
    printf("%d %s ", entries, basename(getcwd(NULL, 0)));
    printf("%d ", remove("inner"));
    chdir("..");
    printf("%d\n", remove("folder"));

    file = tmpfile();
    fprintf(file, "%d", 42);
    rewind(file);
    printf("%s\n", fgets(text, sizeof text, file));
}

/* As a compressor gives its output those of its input. */
static void attributes(void)
{
    struct stat status;
    int descriptor = open("kept", O_WRONLY);
    printf("%d ", fchmod(descriptor, 0640));
    close(descriptor);
    printf("%d ", utime("kept", &(struct utimbuf){.actime = 1, .modtime = 1000000000}));
    stat("kept", &status);
    printf("%o %lld ", (unsigned)status.st_mode, (long long)status.st_mtime);
    printf("%d %d\n", fchmod(descriptor, 0600), utime("absent", NULL));
}

static void times(void)
{
    struct timeval first, second;
    struct timespec precise;
    char text[32];
    gettimeofday(&first, NULL);
    usleep(2000);
    gettimeofday(&second, NULL);
    printf("%d ", (second.tv_sec - first.tv_sec) * 1000000 + second.tv_usec - first.tv_usec >= 2000);
    printf("%d %d %d\n", time(NULL) > 1500000000, clock() > 0, timespec_get(&precise, TIME_UTC) == TIME_UTC);
    strftime(text, sizeof text, "%F %T", gmtime(&(time_t){4102444800}));
    printf("%s %s\n", text, setlocale(LC_ALL, "C"));
}

static int __attribute__((noinline)) deep_stack(void)
{
    volatile char array[8000000];
    array[0] = 1;
    array[sizeof array - 1] = 2;
    return array[0] + array[sizeof array - 1];
}

int main(int argc, char **argv)
{
    atexit(at_exit);
    for (int index = 1; index < argc; index++)
        printf("<%s>", argv[index]);
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1;)
        putchar(byte);
    numbers(2);
    files();
    attributes();
    times();
    printf("%d %d\n", deep_stack(), malloc(20 << 20) != NULL);
    signal(SIGINT, on_signal);
    if (!setjmp(escape))
        raise(SIGINT);
    fputs("to standard error\n", stderr);
    return 3;
}

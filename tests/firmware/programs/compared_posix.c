/* Uses signals, file modes, directories and options, and prints what a Linux program would see. */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <getopt.h>
#include <glob.h>
#include <math.h>
#include <nl_types.h>
#include <search.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "seeded.h"

/* POSIX.1-2008 removed these, so newlib declares them only for older feature levels. */
char *ecvt(double, int, int *, int *), *fcvt(double, int, int *, int *), *gcvt(double, int, char *);

#define SHOW(expression) printf("%s = %lld\n", #expression, (long long)(expression))
#define SHOW_ERROR(expression, error) \
    (errno = 0, printf("%s = %lld", #expression, (long long)(expression)), printf(", %s %d\n", #error, errno == (error)))

/* These have the same numbers in newlib and Linux. */
static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
static sigjmp_buf jump_buffer;
static int nested_count;

static unsigned summarize_set(const sigset_t *set)
{
    return (unsigned)(sigismember(set, SIGHUP) | sigismember(set, SIGINT) << 1 | sigismember(set, SIGTERM) << 2);
}

static void print_signal_state(const char *label, int number)
{
    sigset_t mask, pending;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigpending(&pending);
    printf("%s %d mask %u pending %u\n", label, number, summarize_set(&mask), summarize_set(&pending));
}

static void handle_signal(int number)
{
    print_signal_state("handler", number);
    if (nested_count) {
        nested_count--;
        raise(number);
    }
}

static void handle_with_info(int number, siginfo_t *info, void *context)
{
    (void)context;
    printf("info %d %d %d\n", number, info->si_signo, info->si_code == SI_QUEUE ? info->si_value.sival_int : -1);
}

static void jump_from_handler(int number)
{
    siglongjmp(jump_buffer, number);
}

/* Each step changes one signal's state, since POSIX leaves open the order in which several are delivered. */
static void change_signal_state(void)
{
    int number = PICK(numbers), action = (int)below(7);
    struct sigaction disposition = {.sa_handler = below(4) ? handle_signal : SIG_IGN, .sa_flags = below(3) ? 0 : SA_NODEFER};
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    sigemptyset(&disposition.sa_mask);
    sigaddset(&disposition.sa_mask, PICK(numbers));
    nested_count = (int)below(2);
    if (action == 0)
        sigaction(number, &disposition, NULL);
    else if (action == 1)
        signal(number, handle_signal);
    else if (action <= 3)
        sigprocmask(action == 2 ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
    else if (action <= 5)
        raise(number);
    else
        printf("sigtimedwait %d\n", sigtimedwait(&set, NULL, &(struct timespec){0, 0}));
    print_signal_state("step", action);
}

static void compare_signals(int rounds)
{
    sigset_t empty, set;
    struct sigaction action = {.sa_sigaction = handle_with_info, .sa_flags = SA_SIGINFO | SA_RESETHAND};
    sigemptyset(&empty);
    for (size_t index = 0; index < COUNT(numbers); index++)
        signal(numbers[index], handle_signal);
    while (rounds--)
        change_signal_state();
    for (size_t index = 0; index < COUNT(numbers); index++)
        signal(numbers[index], SIG_IGN);
    sigprocmask(SIG_SETMASK, &empty, NULL);
    nested_count = 0;

    sigaction(SIGINT, &action, NULL);
    SHOW(sigqueue(getpid(), SIGINT, (union sigval){.sival_int = 42}));
    SHOW(signal(SIGINT, handle_signal) == SIG_DFL);
    SHOW(kill(getpid(), SIGINT));
    SHOW_ERROR(signal(SIGKILL, handle_signal) == SIG_ERR, EINVAL);
    SHOW_ERROR(sigaddset(&set, 1000), EINVAL);
    SHOW_ERROR(sigprocmask(77, &empty, NULL), EINVAL);
    SHOW_ERROR(raise(1000) != 0, EINVAL);
    sigfillset(&set);
    sigprocmask(SIG_SETMASK, &set, NULL);
    raise(SIGINT);
    SHOW_ERROR(sigsuspend(&empty), EINTR);
    signal(SIGTERM, jump_from_handler);
    for (volatile int saves_mask = 0; saves_mask < 2; saves_mask++) {
        sigprocmask(SIG_SETMASK, &empty, NULL);
        if (!sigsetjmp(jump_buffer, saves_mask))
            raise(SIGTERM);
        print_signal_state("after siglongjmp", saves_mask);
    }
    static jmp_buf plain_buffer;
    if (!_setjmp(plain_buffer))
        _longjmp(plain_buffer, 0);
}

static unsigned get_mode(const char *path)
{
    struct stat status;
    return stat(path, &status) ? 0 : (unsigned)status.st_mode;
}

static void compare_descriptors(void)
{
    char head[3] = "", tail[8] = "";
    umask(0);
    int descriptor = open("file", O_RDWR | O_CREAT | O_CLOEXEC, 0666), copy = dup(descriptor);
    SHOW(umask(027)), SHOW(mkdir("directory", 0777)), SHOW(get_mode("file")), SHOW(get_mode("directory"));
    SHOW(get_mode("/dev/null")), SHOW(access("/dev/null", W_OK));
    SHOW(fcntl(descriptor, F_GETFD)), SHOW(fcntl(copy, F_GETFD));
    SHOW(fcntl(copy, F_SETFD, FD_CLOEXEC)), SHOW(fcntl(copy, F_GETFD));
    SHOW(writev(descriptor, (struct iovec[]){{"abc", 3}, {"de", 2}}, 2));
    SHOW(fcntl(copy, F_SETFL, O_APPEND)), SHOW((fcntl(descriptor, F_GETFL) & (O_ACCMODE | O_APPEND)) == (O_RDWR | O_APPEND));
    SHOW(lseek(descriptor, 0, SEEK_SET)), SHOW(write(descriptor, "f", 1)), SHOW(lseek(descriptor, 0, SEEK_SET));
    SHOW(readv(descriptor, (struct iovec[]){{head, 2}, {tail, 7}}, 2)), puts(head), puts(tail);
    SHOW(fsync(descriptor)), SHOW_ERROR(fsync(99), EBADF), SHOW_ERROR(fsync(open("/dev/null", O_WRONLY)), EINVAL);
    SHOW_ERROR(clock_gettime(12345, &(struct timespec){0}), EINVAL);
    SHOW_ERROR(open("file", O_RDONLY | O_DIRECTORY), ENOTDIR), SHOW_ERROR(open("link", O_RDONLY | O_NOFOLLOW), ELOOP);
    SHOW(open("directory", O_RDONLY | O_DIRECTORY | O_NOFOLLOW) > 0), SHOW(open("link", O_WRONLY | O_SYNC) > 0);
    SHOW(remove("file")), SHOW(rmdir("directory"));
}

static unsigned visit_checksum;

static int add_to_checksum(const char *path, const struct stat *status, int type, struct FTW *position)
{
    visit_checksum += (unsigned)(strlen(path + position->base) * (1 + 10 * position->level) + 1000 * type + S_ISDIR(status->st_mode));
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    return remove(path);
}

static void compare_directories(void)
{
    static const char *const files[] = {"tree/a.c", "tree/b.h", "tree/.hidden", "tree/sub/c.c", "tree/*"};
    static const char *const patterns[] = {"tree/*", "*/*/*.c", "t?ee/[ab].*", "tree/*/", "tree/\\*", "tree/.h*", "no/*", "tree", "tree/x"};
    mkdir("tree", 0700), mkdir("tree/sub", 0700);
    DIR *directory = opendir("tree");
    for (size_t index = 0; index < COUNT(files); index++)
        close(creat(files[index], 0600));
    int count = 0;
    for (rewinddir(directory); readdir(directory);)
        count++;
    SHOW(count);
    for (size_t index = 0; index < 2 * COUNT(patterns); index++) {
        glob_t matches = {.gl_offs = 1};
        int error = glob(patterns[index / 2], GLOB_DOOFFS | (index % 2 ? GLOB_MARK | GLOB_NOCHECK : 0), NULL, &matches);
        printf("glob %s %d", patterns[index / 2], error);
        for (char **path = matches.gl_pathv + 1; !error && *path; path++)
            printf(" %s", *path);
        putchar('\n');
        globfree(&matches);
    }
    struct dirent **entries;
    for (count = scandir("tree", &entries, NULL, alphasort); count--;)
        puts(entries[count]->d_name);
    SHOW(nftw("tree", add_to_checksum, 4, 0)), SHOW(visit_checksum);
    SHOW(nftw("tree", remove_entry, 4, FTW_DEPTH | FTW_PHYS)), SHOW_ERROR(nftw("tree", remove_entry, 4, 0), ENOENT);
}

static void compare_options(void)
{
    static char *const words[] = {"-a", "-b", "-ab", "-bvalue", "-c", "-cx", "-z", "file", "-", "--", "--long", "--lo=1", "--flag",
                                  "-b=1", "--flag=1", "--long=", "--other", "-flag", "-l"};
    static const char *const specifications[] = {"ab:c::", ":ab:", "+ab:", "-abl"};
    static const struct option options[] = {{"long", required_argument, NULL, 'l'}, {"flag", no_argument, NULL, 'f'}, {0}};
    const char *specification = PICK(specifications);
    __typeof__(getopt_long) *parse = below(3) ? getopt_long : getopt_long_only;
    char *arguments[7] = {"program"};
    int count = 1 + (int)below(6);
    printf("getopt %s", specification);
    for (int index = 1; index < count; index++)
        printf(" %s", arguments[index] = PICK(words));
    optind = opterr = 0;
    for (int option; (option = parse(count, arguments, specification, options, NULL)) != -1;)
        printf(" [%d %s %d]", option, optarg ? optarg : "(null)", option == '?' || option == ':' ? optopt : 0);
    while (optind < count)
        printf(" %s", arguments[optind++]);
    putchar('\n');
}

static int compare_bytes(const void *first, const void *second)
{
    return *(const char *)first - *(const char *)second;
}

static void compare_miscellaneous(void)
{
    char letters[4] = "ab", text[40];
    size_t count = 2;
    SHOW((char *)lsearch("c", letters, &count, 1, compare_bytes) - letters), SHOW(count);
    nl_catd catalogue = catopen("absent", 0);
    SHOW(catalogue == (nl_catd)-1), puts(catgets(catalogue, NL_SETD, 1, "default"));
    SHOW_ERROR(isnan(sin(INFINITY)) != 0, EDOM), SHOW_ERROR(isinf(ldexp(1, 5000)), ERANGE), SHOW_ERROR(isinf(scalbnf(1, 500)), ERANGE);
    SHOW_ERROR(isinf(lgamma(0)), ERANGE), SHOW_ERROR(isinf(exp2(5000)), ERANGE), SHOW_ERROR(isinf(exp10(500)), ERANGE);
    SHOW_ERROR(isinf(expm1(5000)), ERANGE), SHOW_ERROR(isnan(log1p(-2)) != 0, EDOM), SHOW_ERROR(isnan(tanf(INFINITY)) != 0, EDOM);
    static const double values[] = {0, 1.5, -1234.5678, 0.000123, 1e21, 19.99};
    for (size_t index = 0; index < COUNT(values); index++) {
        int point, is_negative;
        printf("ecvt %s", ecvt(values[index], 3, &point, &is_negative));
        printf(" %d %d %s", point, is_negative, gcvt(values[index], 5, text));
        printf(" %s", fcvt(values[index] + 1, 2, &point, &is_negative));
        printf(" %d\n", point);
    }
}

int main(int argc, char **argv)
{
    int rounds = (int)strtol(argv[argc - 1], NULL, 10);
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    SHOW(optind);
    compare_signals(rounds);
    compare_descriptors();
    compare_directories();
    compare_miscellaneous();
    while (rounds--)
        compare_options();
    return 0;
}

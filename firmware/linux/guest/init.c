/* The first process. It runs one command, or a shell if the initramfs requests one, and turns the SoC off with that status.
 *
 * On a console they have the UART as their terminal. Otherwise a command gets three pipes, which this process
 * joins to the simulator's own streams, so that its output is its alone, byte for byte.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <liteseal.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { STREAMS = 3, PAGE_BYTES = 4096, INPUT_POLL_MILLISECONDS = 20, STATUS_NO_SHELL = 127, SIGNALLED = 128 };

static char buffer[PAGE_BYTES] __attribute__((aligned(PAGE_BYTES)));

static char *read_text(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status))
        return NULL;
    char *text = calloc((size_t)status.st_size + 1, 1);
    return read(file, text, (size_t)status.st_size) == status.st_size ? text : NULL;
}

/* Gives BusyBox the names of its commands. That is much quicker than unpacking as many symbolic links. */
static void link_busybox(void)
{
    char *names = read_text("/etc/busybox.names");
    int folder = open("/bin", O_RDONLY | O_CLOEXEC);
    for (char *name; (name = strsep(&names, "\n")) && *name;)
        linkat(folder, "busybox", folder, name, 0);
}

/* Clears ISIG, so that Ctrl-C, Ctrl-\ and Ctrl-Z do not signal the command, since the serial port is untrusted. */
static void disable_terminal_signals(int terminal)
{
    struct termios settings;
    if (tcgetattr(terminal, &settings) == 0) {
        settings.c_lflag &= ~(tcflag_t)ISIG;
        tcsetattr(terminal, TCSANOW, &settings);
    }
}

/* With no `streams`, it takes the UART as its terminal. */
static pid_t start_shell(const char *command, const int *streams)
{
    pid_t child = fork();
    if (child)
        return child;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    int terminal = streams ? -1 : open("/dev/ttyLXU0", O_RDWR | O_CLOEXEC);
    for (int number = 0; number < STREAMS; number++)
        dup2(streams ? streams[number] : terminal, number);
    char *environment[] = {"PATH=/bin:/sbin:/usr/bin:/usr/sbin", "HOME=/root", "TERM=vt100", NULL};
    execle("/bin/sh", "sh", command ? "-c" : "-i", command, NULL, environment);
    perror("/bin/sh");
    _exit(STATUS_NO_SHELL);
}

/* Buries every process that has ended. Returns the shell's status once it is among them, and -1 until then. */
static int reap(pid_t shell, int options)
{
    int status;
    for (pid_t ended; (ended = waitpid(-1, &status, options)) > 0;) {
        if (ended == shell)
            return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
    }
    return -1;
}

/* Returns whether there was anything to pass on. */
static int pass_output(struct pollfd *pipe, int descriptor)
{
    ssize_t count = read(pipe->fd, buffer, sizeof buffer);
    if (count == 0)
        pipe->fd = -1;
    if (count > 0)
        liteseal_call(LITESEAL_CALL_WRITE, (uintptr_t)descriptor, (uintptr_t)buffer, (uintptr_t)count);
    return count > 0;
}

/* The pipe has room for a page. If no input has arrived, it is left alone until the next look. */
static void pass_input(struct pollfd *pipe)
{
    /* The SBI takes no page fault, so the page must be ours to write already. */
    *(volatile char *)buffer = 0;
    long count = liteseal_call(LITESEAL_CALL_READ, STDIN_FILENO, (uintptr_t)buffer, sizeof buffer);
    if (count == LITESEAL_CALL_NOT_YET) {
        pipe->events = 0;
    } else if (count <= 0 || write(pipe->fd, buffer, (size_t)count) < 0) {
        close(pipe->fd);
        pipe->fd = -1;
    }
}

static void wake(int signal)
{
    (void)signal;
}

static int run_with_pipes(const char *command)
{
    int theirs[STREAMS];
    struct pollfd ours[STREAMS];
    for (int number = 0; number < STREAMS; number++) {
        int ends[2], is_input = number == STDIN_FILENO;
        if (pipe2(ends, O_CLOEXEC))
            return STATUS_NO_SHELL;
        theirs[number] = ends[!is_input];
        ours[number] = (struct pollfd){ends[is_input], is_input ? POLLOUT : POLLIN, 0};
        fcntl(ours[number].fd, F_SETFL, O_NONBLOCK);
    }
    pid_t shell = start_shell(command, theirs);
    for (int number = 0; number < STREAMS; number++)
        close(theirs[number]);

    /* SIGCHLD arrives only inside ppoll, so the shell cannot end unseen just before it. */
    sigset_t child_ended, otherwise;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, &otherwise);
    signal(SIGCHLD, wake);
    signal(SIGPIPE, SIG_IGN);
    int status;
    while ((status = reap(shell, WNOHANG)) < 0) {
        const struct timespec next_look = {.tv_nsec = INPUT_POLL_MILLISECONDS * 1000000L};
        int ready = ppoll(ours, STREAMS, ours[STDIN_FILENO].events ? NULL : &next_look, &otherwise);
        if (ready < 0)
            continue;
        ours[STDIN_FILENO].events = POLLOUT;
        if (ours[STDIN_FILENO].revents & POLLERR)
            ours[STDIN_FILENO].fd = -1;
        else if (ours[STDIN_FILENO].revents)
            pass_input(&ours[STDIN_FILENO]);
        for (int number = STDOUT_FILENO; number < STREAMS; number++) {
            if (ours[number].revents)
                pass_output(&ours[number], number);
        }
    }
    /* What is left in the background could go on writing for ever. */
    kill(-1, SIGKILL);
    for (int number = STDOUT_FILENO; number < STREAMS; number++) {
        while (pass_output(&ours[number], number)) {
        }
    }
    return status;
}

/* These signals are how BusyBox's halt, poweroff and reboot ask. */
static void shut_down(int signal)
{
    reboot(signal == SIGTERM ? RB_AUTOBOOT : RB_POWER_OFF);
}

int main(void)
{
    mount("devtmpfs", "/dev", "devtmpfs", 0, NULL);
    mount("proc", "/proc", "proc", 0, NULL);
    int has_console = isatty(STDIN_FILENO);
    /* The pipes must not get the numbers that they are to be moved to. */
    for (int number = 0; !has_console && number < STREAMS; number++)
        open("/liteseal/init", O_RDONLY);
    signal(SIGUSR1, shut_down);
    signal(SIGUSR2, shut_down);
    signal(SIGTERM, shut_down);

    link_busybox();
    const char *command = read_text("/liteseal/command");
    if (command && has_console)
        disable_terminal_signals(STDIN_FILENO);
    int status = STATUS_NO_SHELL;
    /* A failure to read the command must not start a shell. */
    if ((command || access("/liteseal/shell", F_OK) == 0) && !chdir("/root"))
        status = has_console ? reap(start_shell(command, NULL), 0) : run_with_pipes(command);
    tcdrain(STDOUT_FILENO);
    liteseal_call(LITESEAL_CALL_EXIT, (uintptr_t)status, 0, 0);
    return reboot(RB_POWER_OFF);
}

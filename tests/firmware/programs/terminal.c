/* Exercises the UART's modes for test_termios.py. Each ">" requests the next input. */
#include <errno.h>
#include <fcntl.h>
#include <liteseal.h>
#include <termios.h>
#include <unistd.h>

#define CHECK(condition)     \
    do {                     \
        if (!(condition)) {  \
            return __LINE__; \
        }                    \
    } while (0)

static char buffer[300];

static ssize_t prompt_and_read(size_t count)
{
    write(STDOUT_FILENO, ">", 1);
    return read(STDIN_FILENO, buffer, count);
}

int main(void)
{
    struct termios original;
    CHECK(tcgetattr(9, &original) == -1 && errno == EBADF);
    CHECK(tcgetattr(open("/dev/null", O_RDONLY), &original) == -1 && errno == ENOTTY);
    CHECK(tcgetattr(STDIN_FILENO, &original) == 0 && cfgetispeed(&original) == B115200);
    struct termios mode = original;
    CHECK(cfsetspeed(&mode, B9600) == 0 && tcsetattr(STDIN_FILENO, TCSANOW, &mode) == -1 && errno == EINVAL);

    /* Raw mode transfers all byte values in both directions. */
    mode = original;
    cfmakeraw(&mode);
    mode.c_cc[VMIN] = 255;
    CHECK(tcsetattr(STDIN_FILENO, TCSAFLUSH, &mode) == 0 && prompt_and_read(255) == 255);
    CHECK(read(STDIN_FILENO, buffer + 255, 1) == 1 && write(STDOUT_FILENO, buffer, 256) == 256);

    /* With VMIN 0, a read returns 0 after VTIME. Unsupported flags read back as cleared. */
    mode.c_cc[VMIN] = 0;
    mode.c_lflag |= ISIG;
    CHECK(tcsetattr(STDIN_FILENO, TCSADRAIN, &mode) == 0 && read(STDIN_FILENO, buffer, 1) == 0);
    CHECK(tcgetattr(STDIN_FILENO, &mode) == 0 && mode.c_lflag == 0);
    mode.c_cc[VTIME] = 1;
    const uint64_t start_cycle = liteseal_cycles();
    CHECK(tcsetattr(STDIN_FILENO, TCSANOW, &mode) == 0 && read(STDIN_FILENO, buffer, 1) == 0);
    CHECK((liteseal_cycles() - start_cycle) / (CSR(CSR_FEATURES_CLOCK_HZ) / 100) == 10);

    /* The original mode echoes, and ends a read at CR or Ctrl-D. */
    CHECK(tcsetattr(STDIN_FILENO, TCSANOW, &original) == 0);
    CHECK(prompt_and_read(sizeof buffer) == 3 && buffer[2] == '\n');
    CHECK(read(STDIN_FILENO, buffer, sizeof buffer) == 1);
    return 0;
}

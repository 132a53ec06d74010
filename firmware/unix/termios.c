/* The line discipline of the UART console. Linking it replaces the fixed mode of runtime/board.c. */
#include <stdbool.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "../runtime/board.h"
#include "../runtime/runtime.h"

enum {
    SUPPORTED_INPUT_FLAGS = ISTRIP | INLCR | IGNCR | ICRNL,
    SUPPORTED_OUTPUT_FLAGS = OPOST | ONLCR,
    SUPPORTED_LOCAL_FLAGS = ICANON | ECHO,
    /* The hardware's frame format and speed. */
    CONTROL_FLAGS = B115200 | CS8 | CREAD | CLOCAL,
    FRAME_FLAGS = CBAUD | CSIZE | CSTOPB | PARENB,
    VTIME_UNITS_PER_SECOND = 10,
    NO_BYTE = -1,
};

#define NO_TIMEOUT UINT64_MAX

static struct termios mode = {
    .c_iflag = ICRNL,
    .c_oflag = OPOST | ONLCR,
    .c_cflag = CONTROL_FLAGS,
    .c_lflag = ICANON | ECHO,
    .c_cc = {[VEOF] = 4, [VMIN] = 1},
};

static int receive_byte(uint64_t timeout_cycles)
{
    const uint64_t start_cycle = liteseal_cycles();
    while (CSR(CSR_UART_RXEMPTY)) {
        if (liteseal_cycles() - start_cycle >= timeout_cycles) {
            return NO_BYTE;
        }
    }
    const uint8_t byte = (uint8_t)CSR(CSR_UART_RXTX);
    CSR(CSR_UART_EV_PENDING) = CSR_UART_EV_PENDING_RX;
    return byte;
}

static int translate_input(int byte)
{
    if (mode.c_iflag & ISTRIP) {
        byte &= 0x7f;
    }
    if (byte == '\r' && mode.c_iflag & IGNCR) {
        return NO_BYTE;
    }
    if (byte == '\r' && mode.c_iflag & ICRNL) {
        return '\n';
    }
    return byte == '\n' && mode.c_iflag & INLCR ? '\r' : byte;
}

/* How long a read that has `received_count` bytes waits for another, by POSIX's rules for VMIN and VTIME. */
static uint64_t get_timeout_cycles(size_t received_count)
{
    const size_t min_count = mode.c_cc[VMIN];
    if (mode.c_lflag & ICANON) {
        return NO_TIMEOUT;
    }
    if (received_count && received_count >= min_count) {
        return 0;
    }
    if (min_count && (!received_count || !mode.c_cc[VTIME])) {
        return NO_TIMEOUT;
    }
    return (uint64_t)mode.c_cc[VTIME] * (CSR(CSR_FEATURES_CLOCK_HZ) / VTIME_UNITS_PER_SECOND);
}

void liteseal_write_terminal(const char *bytes, size_t count)
{
    if ((mode.c_oflag & (OPOST | ONLCR)) == (OPOST | ONLCR)) {
        liteseal_console_write(bytes, count);
        return;
    }
    for (size_t index = 0; index < count; index++) {
        while (CSR(CSR_UART_TXFULL)) {
        }
        CSR(CSR_UART_RXTX) = (uint8_t)bytes[index];
    }
}

int liteseal_read_terminal(char *bytes, size_t count)
{
    const bool is_canonical = mode.c_lflag & ICANON;
    size_t received_count = 0;
    while (received_count < count) {
        int byte = receive_byte(get_timeout_cycles(received_count));
        if (byte == NO_BYTE) {
            break;
        }
        byte = translate_input(byte);
        if (byte == NO_BYTE) {
            continue;
        }
        /* 0 is _POSIX_VDISABLE. */
        if (is_canonical && byte && byte == mode.c_cc[VEOF]) {
            break;
        }
        bytes[received_count++] = (char)byte;
        if (mode.c_lflag & ECHO) {
            liteseal_write_terminal(&bytes[received_count - 1], 1);
        }
        if (is_canonical && byte == '\n') {
            break;
        }
    }
    return (int)received_count;
}

/* Returns 0 if `descriptor` is the UART. Otherwise sets errno and returns -1. */
static int require_uart(int descriptor, const char *function_name)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return -1;
    }
    if (!isatty(descriptor)) {
        return with_errno(-ENOTTY);
    }
    return hosted() ? liteseal_unsupported(function_name) : 0;
}

static void drain_output(void)
{
    while (!CSR(CSR_UART_TXEMPTY)) {
    }
}

static void discard_input(void)
{
    while (receive_byte(0) != NO_BYTE) {
    }
}

REPLACEABLE int tcgetattr(int descriptor, struct termios *attributes)
{
    if (require_uart(descriptor, __func__) != 0) {
        return -1;
    }
    *attributes = mode;
    return 0;
}

REPLACEABLE int tcsetattr(int descriptor, int action, const struct termios *attributes)
{
    if (require_uart(descriptor, __func__) != 0) {
        return -1;
    }
    /* A structure that was zeroed has no speed, which keeps the current one. */
    const tcflag_t frame = (attributes->c_cflag | (attributes->c_cflag & CBAUD ? 0 : B115200)) & FRAME_FLAGS;
    if (action < TCSANOW || action > TCSAFLUSH || frame != (CONTROL_FLAGS & FRAME_FLAGS)) {
        return with_errno(-EINVAL);
    }
    if (action != TCSANOW) {
        drain_output();
    }
    if (action == TCSAFLUSH) {
        discard_input();
    }
    mode = *attributes;
    mode.c_iflag &= SUPPORTED_INPUT_FLAGS;
    mode.c_oflag &= SUPPORTED_OUTPUT_FLAGS;
    mode.c_lflag &= SUPPORTED_LOCAL_FLAGS;
    mode.c_cflag = CONTROL_FLAGS;
    return 0;
}

REPLACEABLE int tcdrain(int descriptor)
{
    if (require_uart(descriptor, __func__) != 0) {
        return -1;
    }
    drain_output();
    return 0;
}

/* Output that is in the UART's FIFO cannot be discarded. */
REPLACEABLE int tcflush(int descriptor, int queue)
{
    if (require_uart(descriptor, __func__) != 0) {
        return -1;
    }
    if (queue < TCIFLUSH || queue > TCIOFLUSH) {
        return with_errno(-EINVAL);
    }
    if (queue != TCOFLUSH) {
        discard_input();
    }
    return 0;
}

REPLACEABLE void cfmakeraw(struct termios *attributes)
{
    attributes->c_iflag &= ~(tcflag_t)(IGNBRK | BRKINT | PARMRK | ISTRIP | INLCR | IGNCR | ICRNL | IXON);
    attributes->c_oflag &= ~(tcflag_t)OPOST;
    attributes->c_lflag &= ~(tcflag_t)(ECHO | ECHONL | ICANON | ISIG | IEXTEN);
    attributes->c_cflag = (attributes->c_cflag & ~(tcflag_t)(CSIZE | PARENB)) | CS8;
    attributes->c_cc[VMIN] = 1;
    attributes->c_cc[VTIME] = 0;
}

/* Input and output share one speed. */
REPLACEABLE speed_t cfgetospeed(const struct termios *attributes)
{
    return attributes->c_cflag & CBAUD;
}

REPLACEABLE int cfsetospeed(struct termios *attributes, speed_t speed)
{
    if (speed & ~(speed_t)CBAUD) {
        return with_errno(-EINVAL);
    }
    attributes->c_cflag = (attributes->c_cflag & ~(tcflag_t)CBAUD) | speed;
    return 0;
}

REPLACEABLE speed_t cfgetispeed(const struct termios *) __attribute__((alias("cfgetospeed")));
REPLACEABLE int cfsetispeed(struct termios *, speed_t) __attribute__((alias("cfsetospeed")));
REPLACEABLE int cfsetspeed(struct termios *, speed_t) __attribute__((alias("cfsetospeed")));

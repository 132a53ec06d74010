#include <../cores/cpu/vexriscv/csr-defs.h>

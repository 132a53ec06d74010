#include <../cores/cpu/vexriscv/boot-helper.S>

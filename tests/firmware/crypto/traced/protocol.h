/* The device through which a guest program controls tracer.cpp. */
#ifndef LITESEAL_TESTS_TRACER_PROTOCOL_H
#define LITESEAL_TESTS_TRACER_PROTOCOL_H

#define TRACER_RAM_BASE 0x40000000U
#define TRACER_RAM_BYTES 0x100000U
/* Holds one byte for each byte of RAM: the number of loads that have covered it. The guest may clear it. */
#define TRACER_READ_COUNTS 0x50000000U

/* A load reads a byte of standard input, and a store writes one to standard output. */
#define TRACER_CONSOLE 0x60000000U
/* A load returns and restarts the hash of the address of every fetch, load and store. */
#define TRACER_ADDRESS_HASH 0x60000004U
/* A store gives the address of a byte, whose lowest bit is flipped after the next load that covers it. */
#define TRACER_FLIP_AFTER_READ 0x60000008U
/* A store ends the run with that exit status. */
#define TRACER_EXIT 0x6000000cU

#endif

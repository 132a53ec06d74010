/* LiteX's <irq.h> for VexRiscv. No mask turns the engine's interrupt off. */
#ifndef LITESEAL_IRQ_H
#define LITESEAL_IRQ_H

#include <../cores/cpu/vexriscv/irq.h>

#define irq_setmask(mask) irq_setmask((mask) | 1u << SEAL_INTERRUPT)

#endif

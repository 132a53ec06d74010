/* There is no RPC. Old programs include this for the types that it brings along. */
#ifndef LITESEAL_RPC_RPC_H
#define LITESEAL_RPC_RPC_H

#include <netinet/in.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/types.h>

typedef int bool_t;
typedef int enum_t;

#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif

#endif

/* Reads a log of packets into a Patricia trie (Morrison, 1968) of their IPv4 addresses, and prints each
 * packet whose host has been seen before. */
#include "workload.h"

struct host {
    double last_seen;
    unsigned long packets, bytes;
};

/* A node holds one address and tests one bit. Bits fall on the way down, so a link to a node whose bit
 * is not lower leads back up, to the only address that the search can have found. */
struct node {
    uint32_t address;
    int bit;
    struct node *child[2];
    struct host *host;
};

/* It tests a bit that no address has, and holds the address 0.0.0.0. */
static struct node head = {.bit = 32, .child = {&head, &head}};

static unsigned bit_of(uint32_t address, int bit)
{
    return bit < 32 && address >> bit & 1;
}

/* The first link on the path of `address` that leads up, or to a node that tests a bit below `lowest`. */
static struct node **descend(uint32_t address, int lowest)
{
    struct node *node = &head, **link = &head.child[0];
    while ((*link)->bit < node->bit && (*link)->bit >= lowest) {
        node = *link;
        link = &node->child[bit_of(address, node->bit)];
    }
    return link;
}

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    require(memory != NULL, "out of memory");
    return memory;
}

static struct node *find_or_insert(uint32_t address)
{
    struct node *nearest = *descend(address, 0);
    if (nearest->address == address)
        return nearest;

    int bit = 31;
    while (!bit_of(address ^ nearest->address, bit))
        bit--;
    struct node **link = descend(address, bit), *node = allocate(sizeof *node);
    node->address = address;
    node->bit = bit;
    node->child[bit_of(address, bit)] = node;
    node->child[!bit_of(address, bit)] = *link;
    return *link = node;
}

int main(int argc, char **argv)
{
    require(argc == 2, "usage: patricia LOG");
    FILE *packets = open_file(argv[1], "r");
    unsigned long hosts = 0, address, bytes;
    double time;
    char line[128];

    while (fgets(line, sizeof line, packets)) {
        require(sscanf(line, "%lf %lu %lu", &time, &address, &bytes) == 3, "a line is: time address bytes");
        struct node *node = find_or_insert(address);
        if (!node->host) {
            node->host = allocate(sizeof *node->host);
            hosts++;
        }
        struct host *host = node->host;
        host->bytes += bytes;
        if (host->packets++)
            printf("%08lx after %f: %lu packets, %lu bytes\n", address, time - host->last_seen, host->packets,
                   host->bytes);
        host->last_seen = time;
    }
    printf("%lu hosts\n", hosts);
    return 0;
}

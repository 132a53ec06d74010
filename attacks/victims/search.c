// A victim for campaigns: a search tree on the heap, walked by recursion through a function pointer.
#include <liteseal.h>
#include <stdint.h>
#include <stdlib.h>

enum { ROUNDS = 2, KEYS_A_ROUND = 6 };

struct node {
    uint32_t key, visits;
    struct node *children[2];
    char name[40];
};

static uint32_t digest;

static void visit(struct node *node) { digest = digest * 33 + node->key + node->visits++; }

static void (*volatile visitor)(struct node *) = visit;

static void insert(struct node **place, uint32_t key) {
    while (*place) place = &(*place)->children[key > (*place)->key];
    *place = calloc(1, sizeof **place);
    (*place)->key = key;
}

static void walk(struct node *node) {
    if (!node) return;
    walk(node->children[0]);
    visitor(node);
    walk(node->children[1]);
}

int main(void) {
    struct node *root = NULL;
    uint32_t key = 1;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < KEYS_A_ROUND; i++) insert(&root, key = key * 1664525 + 1013904223);
        liteseal_flush();
        walk(root);
    }
    liteseal_print_hex(digest);
    return 0;
}

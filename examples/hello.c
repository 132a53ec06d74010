/* liteseal run examples/hello.c -- you */
#include <liteseal.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    printf("Hello, %s, from %s DRAM.\n", argc > 1 ? argv[1] : "world", liteseal_protected() ? "sealed" : "plain");
    return 0;
}

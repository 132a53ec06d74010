/* The default yyerror of yacc, for -ly. */
#include <stdio.h>

int yyerror(const char *message)
{
    fputs(message, stderr);
    fputc('\n', stderr);
    return 0;
}

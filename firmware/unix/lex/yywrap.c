/* The default yywrap of lex, for -ll and -lfl: there is no further input file. */
int yywrap(void)
{
    return 1;
}

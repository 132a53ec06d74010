/* The default main of yacc, for -ly. */
int yyparse(void);

int main(void)
{
    return yyparse();
}

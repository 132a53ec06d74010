/* The default main of lex, for -ll and -lfl. */
int yylex(void);

int main(void)
{
    while (yylex()) {
    }
    return 0;
}

/* Message catalogues. None is installed: catopen fails, and catgets returns its default string. */
#ifndef LITESEAL_NL_TYPES_H
#define LITESEAL_NL_TYPES_H

#include <sys/_types.h>
#include <sys/cdefs.h>

#ifndef _NL_ITEM_DECLARED
#define _NL_ITEM_DECLARED
typedef __nl_item nl_item;
#endif
typedef void *nl_catd;

#define NL_SETD 1
#define NL_CAT_LOCALE 1

__BEGIN_DECLS
nl_catd catopen(const char *, int);
char *catgets(nl_catd, int, int, const char *);
int catclose(nl_catd);
__END_DECLS

#endif

/* <getopt.h>, with GNU's extensions. newlib's takes the operand "-" for an option and drops the = of "-o=x". */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../runtime/runtime.h"

REPLACEABLE char *optarg;
REPLACEABLE int optind = 1, opterr = 1, optopt = '?';

/* The rest of a group of short options in argv[optind], or null between two words. */
static char *remaining_options;
/* The index of the word that followed argv[optind] before that was moved in front of the operands. */
static int following_index;

struct command_line {
    int argc;
    char **argv;
    int is_silent; /* the option string starts with a colon */
};

/* Moves argv[`source`] down to argv[`target`]. */
static void move_word(char **argv, int source, int target)
{
    char *word = argv[source];
    for (; source > target; source--)
        argv[source] = argv[source - 1];
    argv[target] = word;
}

static int report_error(const struct command_line *line, int option, const char *message, const char *name)
{
    optopt = option;
    if (opterr && !line->is_silent) {
        const char *parts[] = {line->argv[0], ": ", message, " '", name, "'\n"};
        for (size_t index = 0; index < sizeof parts / sizeof *parts; index++)
            fputs(parts[index], stderr);
    }
    return '?';
}

/* Takes the next word as the argument of `option`. Returns 0, or getopt's result if there is none. */
static int take_next_word(const struct command_line *line, int option, const char *name)
{
    if (following_index >= line->argc) {
        report_error(line, option, "option requires an argument --", name);
        return line->is_silent ? ':' : '?';
    }
    move_word(line->argv, following_index, optind);
    optarg = line->argv[optind++];
    return 0;
}

static int parse_short_option(const struct command_line *line, const char *options)
{
    char name[2] = {*remaining_options++}, *rest = remaining_options;
    int option = (unsigned char)name[0];
    const char *entry = option == ':' ? NULL : strchr(options, option);
    int has_argument = entry && entry[1] == ':';
    if (!*rest || has_argument) {
        remaining_options = NULL;
        optind++;
    }
    if (!entry)
        return report_error(line, option, "invalid option --", name);
    optarg = has_argument && *rest ? rest : NULL;
    int error = has_argument && !*rest && entry[2] != ':' ? take_next_word(line, option, name) : 0;
    return error ? error : option;
}

/* Returns the option that `name` spells or abbreviates, or null. Sets `is_ambiguous` if it abbreviates several. */
static const struct option *find_long_option(const struct option *options, const char *name, int *is_ambiguous)
{
    size_t length = strcspn(name, "=");
    const struct option *match = NULL;
    for (; options->name; options++) {
        if (strncmp(options->name, name, length) != 0)
            continue;
        if (!options->name[length]) {
            *is_ambiguous = 0;
            return options;
        }
        if (!match)
            match = options;
        *is_ambiguous |= match->has_arg != options->has_arg || match->flag != options->flag || match->val != options->val;
    }
    return match;
}

static int parse_long_option(const struct command_line *line, const struct option *option)
{
    char *word = line->argv[optind++], *equals = strchr(word, '=');
    if (equals && option->has_arg == no_argument)
        return report_error(line, option->val, "option takes no argument:", word);
    optarg = equals ? equals + 1 : NULL;
    int error = !equals && option->has_arg == required_argument ? take_next_word(line, option->val, option->name) : 0;
    if (!error && option->flag)
        *option->flag = option->val;
    return error ? error : option->flag ? 0 : option->val;
}

static int parse_option(int argc, char *const *argv, const char *options, const struct option *long_options,
                        int *long_index, int allows_single_dash)
{
    int returns_operands = *options == '-', stops_at_operand = *options == '+' || getenv("POSIXLY_CORRECT");
    options += returns_operands || *options == '+';
    struct command_line line = {argc, (char **)argv, *options == ':'};
    optarg = NULL;
    if (!optind) {
        optind = 1;
        remaining_options = NULL;
    }
    if (remaining_options)
        return parse_short_option(&line, options);

    int index = optind;
    for (; index < argc && (argv[index][0] != '-' || !argv[index][1]); index++) {
        if (returns_operands)
            optarg = argv[optind++];
        if (returns_operands || stops_at_operand)
            return returns_operands ? 1 : -1;
    }
    if (index >= argc)
        return -1;
    char *word = argv[index];
    if (index != optind)
        move_word(line.argv, index, optind);
    following_index = index + 1;
    if (!strcmp(word, "--")) {
        optind++;
        return -1;
    }
    int has_two_dashes = word[1] == '-', may_be_short = !has_two_dashes && strchr(options, word[1]), is_ambiguous = 0;
    if (long_options && (has_two_dashes || (allows_single_dash && (word[2] || !may_be_short)))) {
        const struct option *option = find_long_option(long_options, word + 1 + has_two_dashes, &is_ambiguous);
        if (option && !is_ambiguous) {
            if (long_index)
                *long_index = (int)(option - long_options);
            return parse_long_option(&line, option);
        }
        if (option || !may_be_short)
            return report_error(&line, 0, option ? "ambiguous option" : "unrecognized option", argv[optind++]);
    }
    remaining_options = word + 1;
    return parse_short_option(&line, options);
}

REPLACEABLE int getopt(int argc, char *const argv[], const char *options)
{
    return parse_option(argc, argv, options, NULL, NULL, 0);
}

REPLACEABLE int getopt_long(int argc, char *const argv[], const char *options, const struct option *long_options, int *long_index)
{
    return parse_option(argc, argv, options, long_options, long_index, 0);
}

REPLACEABLE int getopt_long_only(int argc, char *const argv[], const char *options, const struct option *long_options, int *long_index)
{
    return parse_option(argc, argv, options, long_options, long_index, 1);
}

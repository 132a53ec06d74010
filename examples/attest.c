/* Reads a verifier's challenge, as one line of up to 128 hex digits, and prints the evidence for it. */
#include <liteseal/attestation.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CHALLENGE_BYTES = 64 };

/* Returns the length of the challenge, or 0 if the line is not pairs of hex digits. */
static size_t read_challenge(unsigned char challenge[MAX_CHALLENGE_BYTES])
{
    char line[(2 * MAX_CHALLENGE_BYTES) + 2];
    if (!fgets(line, sizeof line, stdin)) {
        return 0;
    }
    const size_t digit_count = strcspn(line, "\r\n");
    if (digit_count % 2 || digit_count != strspn(line, "0123456789abcdefABCDEF")) {
        return 0;
    }
    for (size_t index = 0; index < digit_count; index += 2) {
        const char pair[] = {line[index], line[index + 1], '\0'};
        challenge[index / 2] = (unsigned char)strtoul(pair, NULL, 16);
    }
    return digit_count / 2;
}

int main(void)
{
    static char evidence[LITESEAL_EVIDENCE_MAX_BYTES];
    unsigned char challenge[MAX_CHALLENGE_BYTES];
    const size_t challenge_length = read_challenge(challenge);
    if (challenge_length == 0) {
        puts("invalid challenge: expected 1 to 64 pairs of hex digits");
        return 2;
    }
    size_t evidence_length = 0;
    const int status =
        liteseal_create_attestation(challenge, challenge_length, evidence, sizeof evidence, &evidence_length);
    if (status != 0) {
        printf("attestation failed: %s\n", crypto_strerror((crypto_status)status));
        return 1;
    }
    return fwrite(evidence, 1, evidence_length, stdout) == evidence_length ? 0 : 1;
}

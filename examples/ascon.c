/* Seals a sensor reading with Ascon-AEAD128, opens it, and sees a forgery refused.
 *
 *     liteseal run examples/ascon.c
 */
#include <liteseal/ascon.h>

#include <stdio.h>

#define READING "21.5 degrees"

struct packet {
    char sender[8]; /* authenticated, but not secret */
    uint8_t nonce[ASCON_NONCE_BYTES];
    uint8_t reading[sizeof READING];
    uint8_t tag[ASCON_TAG_BYTES];
};

static void receive(const ascon_key *key, const struct packet *packet)
{
    char reading[sizeof packet->reading];
    crypto_status status = ascon_decrypt(key, packet->nonce, packet->sender, sizeof packet->sender,
                                         packet->reading, sizeof reading, reading, packet->tag);
    printf("%s: %s\n", packet->sender, status == CRYPTO_OK ? reading : crypto_strerror(status));
}

int main(void)
{
    /* A real program draws the key with getentropy(), and never uses a nonce twice. */
    static const uint8_t secret[ASCON_KEY_BYTES] = "sixteen byte key";
    struct packet packet = {.sender = "cellar", .nonce = {1}};
    ascon_key key;

    ascon_set_key(&key, &ascon_hardware, ASCON_AEAD128, secret);
    crypto_status status = ascon_encrypt(&key, packet.nonce, packet.sender, sizeof packet.sender, READING,
                                         sizeof READING, packet.reading, packet.tag);
    if (status != CRYPTO_OK) {
        fprintf(stderr, "ascon: %s\n", crypto_strerror(status));
        return 1;
    }
    receive(&key, &packet);
    packet.reading[0] ^= 1;
    receive(&key, &packet);
    ascon_erase_key(&key);
    return 0;
}

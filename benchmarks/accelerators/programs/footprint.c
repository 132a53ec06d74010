/* The least program that uses one algorithm, or none: it is linked to be measured, and never run.
 * Define one of SM3, SM4 and ASCON as the backend. */
#include <liteseal/ascon.h>
#include <liteseal/sm3.h>
#include <liteseal/sm4.h>

int main(int length, char **argv)
{
    uint8_t *bytes = (uint8_t *)*argv;
#if defined SM3
    return sm3(&SM3, bytes, length, bytes);
#elif defined SM4
    sm4_key key;
    sm4_set_key(&key, &SM4, bytes);
    sm4_encrypt(&key, length, bytes, bytes, length, bytes, NULL);
    return sm4_decrypt(&key, length, bytes, bytes, length, bytes, NULL);
#elif defined ASCON
    ascon_key key;
    ascon_set_key(&key, &ASCON, length, bytes);
    ascon_encrypt(&key, bytes, bytes, length, bytes, length, bytes, bytes);
    return ascon_decrypt(&key, bytes, bytes, length, bytes, length, bytes, bytes);
#else
    return bytes[length];
#endif
}

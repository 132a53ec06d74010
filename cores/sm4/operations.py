"""The commands of the SM4 cores."""

from amaranth.lib import data, enum

from liteseal.cores.sm4.constants import ROUNDS

BLOCK_WORDS = 4


class SM4Operation(enum.Enum, shape=4):
    KEY = 0
    ROUND_KEYS = 1
    ECB_ENCRYPT = 2
    ECB_DECRYPT = 3
    IV = 4
    CBC_ENCRYPT = 5
    CBC_DECRYPT = 6
    CTR = 7
    HASH_START = 8
    HASH = 9
    DIGEST = 10
    GCM_ENCRYPT = 11
    GCM_DECRYPT = 12


COMMAND = data.StructLayout({"operation": SM4Operation})
DESCRIPTIONS = {
    SM4Operation.KEY: "Loads and expands a key: 4 words.",
    SM4Operation.ROUND_KEYS: "Loads the round keys in encryption order, each big-endian: 32 words.",
    SM4Operation.ECB_ENCRYPT: "Encrypts a block: 4 words in, 4 out.",
    SM4Operation.ECB_DECRYPT: "Decrypts a block: 4 words in, 4 out.",
    SM4Operation.IV: "Loads the IV of CBC or the counter of CTR: 4 words.",
    SM4Operation.CBC_ENCRYPT: "Encrypts a block; the ciphertext becomes the IV: 4 words in, 4 out.",
    SM4Operation.CBC_DECRYPT: "Decrypts a block; the ciphertext becomes the IV: 4 words in, 4 out.",
    SM4Operation.CTR: "XORs in the encrypted counter and increments its last word: 4 words in, 4 out.",
    SM4Operation.HASH_START: "Loads the GHASH subkey, and then the current digest: 8 words.",
    SM4Operation.HASH: "XORs a block into the digest, and multiplies by the subkey: 4 words.",
    SM4Operation.DIGEST: "Outputs the digest without changing it: 4 words.",
    SM4Operation.GCM_ENCRYPT: "As `ctr`, and then hashes the result: 4 words in, 4 out.",
    SM4Operation.GCM_DECRYPT: "As `ctr`, and hashes the operand: 4 words in, 4 out.",
}
_OPERAND_COUNT_OVERRIDES = {
    SM4Operation.ROUND_KEYS: ROUNDS,
    SM4Operation.HASH_START: 2 * BLOCK_WORDS,
    SM4Operation.DIGEST: 0,
}


def get_operand_counts(*operations: SM4Operation) -> dict[int, int]:
    return {operation.value: _OPERAND_COUNT_OVERRIDES.get(operation, BLOCK_WORDS) for operation in operations}

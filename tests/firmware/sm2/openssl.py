"""Reference SM2, SM3 and SM4, using the `openssl` command."""

import subprocess

from liteseal.benchmarks.accelerators.sm2_calls import encode_number

_CURVE = bytes.fromhex("a00a06082a811ccf5501822d")


def run_openssl(*arguments, stdin=b""):
    result = subprocess.run(["openssl", *map(str, arguments)], input=stdin, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def encode_der(tag, content):
    size = len(content).to_bytes(max(1, (len(content).bit_length() + 7) // 8), "big")
    return bytes([tag]) + (size if len(content) < 128 else bytes([128 + len(size)]) + size) + content


def iter_der_elements(encoded):
    """Yield the content of each consecutive DER element in `encoded`."""
    while encoded:
        start = 2 + max(0, encoded[1] - 128)
        end = start + (int.from_bytes(encoded[2:start]) or encoded[1])
        yield encoded[start:end]
        encoded = encoded[end:]


class OpenSslKey:
    """A key pair stored in files. OpenSSL derives the public key."""

    def __init__(self, directory, secret):
        self.secret = encode_number(secret)
        self.private_file = directory / f"{secret:x}.pem"
        self.public_file = self.private_file.with_suffix(".der")
        self._signature_file = self.private_file.with_suffix(".signature")
        encoded = encode_der(0x30, encode_der(2, b"\1") + encode_der(4, self.secret) + _CURVE)
        run_openssl("pkey", "-inform", "DER", "-out", self.private_file, stdin=encoded)
        run_openssl("pkey", "-in", self.private_file, "-pubout", "-outform", "DER", "-out", self.public_file)
        self.public = self.public_file.read_bytes()[-64:]

    def _run_dgst(self, identity, message, *arguments):
        option = f"hexdistid:{identity.hex()}" if identity else "distid:"
        return run_openssl("dgst", "-sm3", *arguments, "-sigopt", option, stdin=message)

    def sign(self, identity, message):
        return self._run_dgst(identity, message, "-sign", self.private_file)

    def verify(self, identity, message, signature):
        self._signature_file.write_bytes(signature)
        return self._run_dgst(
            identity, message, "-verify", self.public_file, "-signature", self._signature_file
        )

    def encrypt(self, plaintext):
        """Retry if the keystream is all zero, which the standard forbids and OpenSSL 3.0 does not check."""
        while True:
            ciphertext = run_openssl("pkeyutl", "-encrypt", "-inkey", self.private_file, stdin=plaintext)
            if not ciphertext.endswith(plaintext):
                return ciphertext

    def decrypt(self, ciphertext):
        return run_openssl("pkeyutl", "-decrypt", "-inkey", self.private_file, stdin=ciphertext)

#!/bin/bash
# Opens an envelope with openssl and no other cryptography, and prints its message.
#
#     open_envelope.sh ENVELOPE RECIPIENT_PRIVATE_KEY RECIPIENT_ID SENDER_PUBLIC_KEY SENDER_ID
#
# The SM4 key appears on openssl's command line, where other users of the machine can see it.
set -eu
fail() { echo "error: $1" >&2; exit 1; }
[ $# = 5 ] || fail "usage: $0 ENVELOPE RECIPIENT_PRIVATE_KEY RECIPIENT_ID SENDER_PUBLIC_KEY SENDER_ID"
envelope=$1 recipient=$2 recipient_id=$3 sender=$4 sender_id=$5
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

hex() { od -An -v -tx1 | tr -d ' \n'; }
unhex() { printf %b "$(sed 's/../\\x&/g')"; }
slice() { head -c $(($1 + $2)) < "$envelope" | tail -c +$(($1 + 1)); }

# Z = SM3(bits of the ID || ID || a || b || G || public key). Further arguments name the key to openssl.
curve=fffffffeffffffffffffffffffffffffffffffff00000000fffffffffffffffc
curve+=28e9fa9e9d9f5e344d5a9e4bcf6509a7f39789f515ab8f92ddbcbd414d940e93
curve+=32c4ae2c1f1981195f9904466a39c9948fe30bbff2660be1715a4589334c74c7
curve+=bc3736a2f4f6779c59bdcee36b692153d0a9877cc62a474002df32e52139f0a0
identity_hash() {
    local id point
    id=$(printf %s "$1" | hex)
    point=$(openssl pkey "${@:2}" -pubout -outform DER | tail -c 64 | hex)
    printf %04x%s $((4 * ${#id})) "$id$curve$point" | unhex | openssl dgst -sm3 -binary
}

[ "$(slice 0 8 | hex)" = 4c53485942524401 ] || fail "this is not an envelope of version 1"
length=$((0x$(slice 8 8 | hex)))
wrapped_length=$((3 + 0x$(slice $((32 + length + 2)) 1 | hex)))  # it starts with 30 81 and a length
signed_length=$((32 + length + wrapped_length))

{ identity_hash "$recipient_id" -in "$recipient"; slice 0 $signed_length; } > "$work/signed"
tail -c +$((signed_length + 1)) < "$envelope" > "$work/signature"
openssl dgst -sm3 -verify "$sender" -sigopt "distid:$sender_id" -signature "$work/signature" "$work/signed" \
    > /dev/null 2>&1 || fail "the signature is not valid"

wrapped=$(slice $((32 + length)) $wrapped_length | openssl pkeyutl -decrypt -inkey "$recipient" | hex)
[ "${wrapped:32}" = "$(identity_hash "$sender_id" -pubin -in "$sender" | hex)" ] ||
    fail "the key was not wrapped by this sender for this recipient"

slice 32 $length | openssl enc -d -sm4-ctr -K "${wrapped:0:32}" -iv "$(slice 16 16 | hex)"

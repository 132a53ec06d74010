// Ascon, as in SP 800-232 and in version 1.2. The state is a string of 40 bytes, in the variant's byte order.
public class Ascon : CommandPort
{
    protected override int Operands(uint command)
    {
        var variant = VariantOf(command);
        if(variant >= Map.ASCON_KEYED.Length)
        {
            return Unknown;
        }
        var keyed = Map.ASCON_KEYED[variant] != 0;
        var blockWords = (int)Map.ASCON_RATE_BYTES[variant] / 4;
        switch(command & Map.CSR_ASCON_COMMAND_OPERATION)
        {
        case Map.CSR_ASCON_COMMAND_OPERATION_KEY when keyed:
        case Map.CSR_ASCON_COMMAND_OPERATION_START when keyed:
            return KeyBytes / 4;
        case Map.CSR_ASCON_COMMAND_OPERATION_ABSORB:
        case Map.CSR_ASCON_COMMAND_OPERATION_ABSORB_LAST:
        case Map.CSR_ASCON_COMMAND_OPERATION_ENCRYPT when keyed:
        case Map.CSR_ASCON_COMMAND_OPERATION_ENCRYPT_LAST when keyed:
        case Map.CSR_ASCON_COMMAND_OPERATION_DECRYPT when keyed:
        case Map.CSR_ASCON_COMMAND_OPERATION_DECRYPT_LAST when keyed:
            return blockWords;
        case Map.CSR_ASCON_COMMAND_OPERATION_LOAD:
            return StateBytes / 4;
        case Map.CSR_ASCON_COMMAND_OPERATION_START:
        case Map.CSR_ASCON_COMMAND_OPERATION_SAVE:
        case Map.CSR_ASCON_COMMAND_OPERATION_SEPARATE when keyed:
        case Map.CSR_ASCON_COMMAND_OPERATION_TAG when keyed:
        case Map.CSR_ASCON_COMMAND_OPERATION_SQUEEZE when !keyed:
            return 0;
        default:
            return Unknown;
        }
    }

    protected override byte[] Execute(uint command, byte[] operands)
    {
        variant = VariantOf(command);
        var length = (int)((command & Map.CSR_ASCON_COMMAND_LENGTH) >> Map.CSR_ASCON_COMMAND_LENGTH_SHIFT);
        var operation = command & Map.CSR_ASCON_COMMAND_OPERATION;
        switch(operation)
        {
        case Map.CSR_ASCON_COMMAND_OPERATION_KEY:
            key = operands;
            return Nothing;
        case Map.CSR_ASCON_COMMAND_OPERATION_START:
            Start(operands);
            return Nothing;
        case Map.CSR_ASCON_COMMAND_OPERATION_ABSORB:
        case Map.CSR_ASCON_COMMAND_OPERATION_ABSORB_LAST:
            Mix(operands, operation == Map.CSR_ASCON_COMMAND_OPERATION_ABSORB ? Rate : length, false);
            return AfterBlock(Nothing);
        case Map.CSR_ASCON_COMMAND_OPERATION_SEPARATE:
            Add(StateBytes - 1, (byte)(BigEndian ? 0x01 : 0x80));
            return Nothing;
        case Map.CSR_ASCON_COMMAND_OPERATION_ENCRYPT:
        case Map.CSR_ASCON_COMMAND_OPERATION_DECRYPT:
            return AfterBlock(Mix(operands, Rate, operation == Map.CSR_ASCON_COMMAND_OPERATION_DECRYPT));
        case Map.CSR_ASCON_COMMAND_OPERATION_ENCRYPT_LAST:
        case Map.CSR_ASCON_COMMAND_OPERATION_DECRYPT_LAST:
            return Mix(operands, length, operation == Map.CSR_ASCON_COMMAND_OPERATION_DECRYPT_LAST);
        case Map.CSR_ASCON_COMMAND_OPERATION_TAG:
            return Tag();
        case Map.CSR_ASCON_COMMAND_OPERATION_SQUEEZE:
            return AfterBlock(Bytes(0, Rate));
        case Map.CSR_ASCON_COMMAND_OPERATION_SAVE:
            return Bytes(0, StateBytes);
        default:
            x = new ulong[Lanes];
            Add(0, operands);
            return Nothing;
        }
    }

    protected override void Forget()
    {
        x = new ulong[Lanes];
        key = new byte[KeyBytes];
    }

    private void Start(byte[] nonce)
    {
        var keyed = Map.ASCON_KEYED[variant] != 0;
        x = new ulong[Lanes];
        Add(0, Map.ASCON_IVS.Skip(8 * variant).Take(8).Select(value => (byte)value).ToArray());
        Add(8, keyed ? key.Concat(nonce).ToArray() : Nothing);
        Permute(FullRounds);
        Add(StateBytes - KeyBytes, keyed ? key : Nothing);
    }

    // Adds `length` bytes of a block, pads if that is less than the rate, and returns the sum.
    private byte[] Mix(byte[] block, int length, bool decrypting)
    {
        var counted = block.Take(length).ToArray();
        var sum = Bytes(0, Rate);
        for(var i = 0; i < counted.Length; i++)
        {
            sum[i] ^= counted[i];
        }
        Add(0, decrypting ? sum.Take(length).ToArray() : counted);
        if(length < Rate)
        {
            Add(length, (byte)(BigEndian ? 0x80 : 0x01));
        }
        return sum;
    }

    private byte[] AfterBlock(byte[] output)
    {
        Permute((int)Map.ASCON_BLOCK_ROUNDS[variant]);
        return output;
    }

    private byte[] Tag()
    {
        Add(Rate, key);
        Permute(FullRounds);
        Add(StateBytes - KeyBytes, key);
        var tag = Bytes(StateBytes - KeyBytes, KeyBytes);
        x = new ulong[Lanes];
        return tag;
    }

    private void Permute(int rounds)
    {
        for(var round = FullRounds - rounds; round < FullRounds; round++)
        {
            x[2] ^= (ulong)((15 - round) << 4 | round);
            var s = new[] { x[0] ^ x[4], x[1], x[2] ^ x[1], x[3], x[4] ^ x[3] };
            for(var i = 0; i < Lanes; i++)
            {
                x[i] = s[i] ^ ~s[(i + 1) % Lanes] & s[(i + 2) % Lanes];
            }
            x = new[] { x[0] ^ x[4], x[1] ^ x[0], ~x[2], x[3] ^ x[2], x[4] };
            for(var i = 0; i < Lanes; i++)
            {
                x[i] ^= RotateRight(x[i], Rotations[i, 0]) ^ RotateRight(x[i], Rotations[i, 1]);
            }
        }
    }

    private void Add(int position, params byte[] bytes)
    {
        for(var i = position; i < position + bytes.Length; i++)
        {
            x[i / 8] ^= (ulong)bytes[i - position] << Shift(i);
        }
    }

    private byte[] Bytes(int position, int count) =>
        Enumerable.Range(position, count).Select(i => (byte)(x[i / 8] >> Shift(i))).ToArray();

    private int Shift(int position) => 8 * (BigEndian ? 7 - position % 8 : position % 8);

    private static ulong RotateRight(ulong lane, int count) => lane >> count | lane << -count;

    private static int VariantOf(uint command) =>
        (int)((command & Map.CSR_ASCON_COMMAND_VARIANT) >> Map.CSR_ASCON_COMMAND_VARIANT_SHIFT);

    private bool BigEndian => Map.ASCON_BIG_ENDIAN[variant] != 0;

    private int Rate => (int)Map.ASCON_RATE_BYTES[variant];

    private const int Lanes = 5, StateBytes = 40, KeyBytes = 16, FullRounds = 12;
    private static readonly int[,] Rotations = { { 19, 28 }, { 61, 39 }, { 1, 6 }, { 10, 17 }, { 7, 41 } };

    private int variant;
    private ulong[] x = new ulong[Lanes];
    private byte[] key = new byte[KeyBytes];
}

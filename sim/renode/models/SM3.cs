// SM3's compression function, as in GB/T 32905.
public class SM3 : CommandPort
{
    public static uint[] Compress(uint[] chain, uint[] block)
    {
        var w = new uint[68];
        block.CopyTo(w, 0);
        for(var j = 16; j < w.Length; j++)
        {
            var x = w[j - 16] ^ w[j - 9] ^ RotateLeft(w[j - 3], 15);
            w[j] = x ^ RotateLeft(x, 15) ^ RotateLeft(x, 23) ^ RotateLeft(w[j - 13], 7) ^ w[j - 6];
        }
        var (a, b, c, d, e, f, g, h) = (chain[0], chain[1], chain[2], chain[3], chain[4], chain[5], chain[6], chain[7]);
        for(var j = 0; j < 64; j++)
        {
            var early = j < 16;
            var ss1 = RotateLeft(RotateLeft(a, 12) + e + RotateLeft(early ? Map.SM3_T_EARLY : Map.SM3_T_LATE, j), 7);
            var ss2 = ss1 ^ RotateLeft(a, 12);
            var tt1 = (early ? a ^ b ^ c : a & b | a & c | b & c) + d + ss2 + (w[j] ^ w[j + 4]);
            var tt2 = (early ? e ^ f ^ g : e & f | ~e & g) + h + ss1 + w[j];
            (a, b, c, d) = (tt1, a, RotateLeft(b, 9), c);
            (e, f, g, h) = (tt2 ^ RotateLeft(tt2, 9) ^ RotateLeft(tt2, 17), e, RotateLeft(f, 19), g);
        }
        return chain.Zip(new[] { a, b, c, d, e, f, g, h }, (before, after) => before ^ after).ToArray();
    }

    protected override int Operands(uint command)
    {
        switch(command & Map.CSR_SM3_COMMAND_OPERATION)
        {
        case Map.CSR_SM3_COMMAND_OPERATION_START:
        case Map.CSR_SM3_COMMAND_OPERATION_DIGEST:
            return 0;
        case Map.CSR_SM3_COMMAND_OPERATION_LOAD:
            return 8;
        case Map.CSR_SM3_COMMAND_OPERATION_BLOCK:
            return 16;
        default:
            return Unknown;
        }
    }

    protected override byte[] Execute(uint command, byte[] operands)
    {
        switch(command & Map.CSR_SM3_COMMAND_OPERATION)
        {
        case Map.CSR_SM3_COMMAND_OPERATION_START:
            chain = Map.SM3_IV;
            return Nothing;
        case Map.CSR_SM3_COMMAND_OPERATION_LOAD:
            chain = FromBigEndian(operands);
            return Nothing;
        case Map.CSR_SM3_COMMAND_OPERATION_BLOCK:
            chain = Compress(chain, FromBigEndian(operands));
            return Nothing;
        default:
            return ToBigEndian(chain);
        }
    }

    protected override void Forget() => chain = Map.SM3_IV;

    private uint[] chain = Map.SM3_IV;
}

// The TRNG's registers. Its words come from SM3 over a seed and a counter, and its alarm never rises.
public class TRNG : EventPage
{
    public TRNG(string seed) : base(Map.CSR_TRNG_BASE, Map.CSR_TRNG_EV_STATUS)
    {
        key = Enumerable.Range(0, 8).Select(i => Convert.ToUInt32(seed.Substring(8 * i, 8), 16)).ToArray();
    }

    public override void Reset()
    {
        base.Reset();
        enabled = false;
        randomWords = rawWords = 0;
    }

    protected override uint Read(uint address)
    {
        switch(address)
        {
        case Map.CSR_TRNG_CONTROL:
            return enabled ? Map.CSR_TRNG_CONTROL_ENABLE : 0;
        case Map.CSR_TRNG_STATUS:
            return (randomWords > 0 ? Map.CSR_TRNG_STATUS_AVAILABLE : 0)
                | (rawWords > 0 ? Map.CSR_TRNG_STATUS_RAW_AVAILABLE : 0);
        case Map.CSR_TRNG_DATA when randomWords > 0:
            randomWords -= enabled ? 0u : 1;
            return Next();
        case Map.CSR_TRNG_RAW when rawWords > 0:
            rawWords--;
            return Next();
        default:
            return base.Read(address);
        }
    }

    protected override void Write(uint address, uint value)
    {
        if(address == Map.CSR_TRNG_CONTROL)
        {
            enabled = (value & Map.CSR_TRNG_CONTROL_ENABLE) != 0;
            randomWords = enabled ? WaitingWords : randomWords;
            rawWords = (value & Map.CSR_TRNG_CONTROL_CAPTURE) != 0 ? Map.TRNG_RAW_WORDS : rawWords;
        }
        base.Write(address, value);
    }

    private uint Next()
    {
        counter++;
        return SM3.Compress(Map.SM3_IV, key.Concat(new[] { (uint)(counter >> 32), (uint)counter }).ToArray())[0];
    }

    private const uint WaitingWords = 8;

    private bool enabled;
    private uint randomWords, rawWords;
    private ulong counter;
    private readonly uint[] key;
}

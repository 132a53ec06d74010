// A page of the CSR bus. Registers go by their addresses in Map, which is generated.
public abstract class Page : IDoubleWordPeripheral, IKnownSize
{
    public long Size => Map.CSR_PAGE_BYTES;

    public uint ReadDoubleWord(long offset) => Read(origin + (uint)offset);

    public void WriteDoubleWord(long offset, uint value) => Write(origin + (uint)offset, value);

    public virtual void Reset() { }

    protected Page(uint origin)
    {
        this.origin = origin;
    }

    protected abstract uint Read(uint address);

    protected virtual void Write(uint address, uint value) { }

    private readonly uint origin;
}

// A page with one LiteX event, whose status, pending and enable registers follow each other.
public abstract class EventPage : Page
{
    public GPIO IRQ { get; } = new GPIO();

    public override void Reset()
    {
        pending = enabled = false;
        Update();
    }

    protected EventPage(uint origin, uint statusRegister) : base(origin)
    {
        this.statusRegister = statusRegister;
    }

    // A level event is pending for as long as this holds. A pulse stays pending until it is cleared.
    protected virtual bool Level => false;

    protected void Pulse()
    {
        pending = true;
        Update();
    }

    protected void Update() => IRQ.Set(enabled && (pending || Level));

    protected override uint Read(uint address)
    {
        var bits = new[] { Level, pending || Level, enabled };
        var index = (address - statusRegister) / 4;
        return index < bits.Length && bits[index] ? 1u : 0u;
    }

    protected override void Write(uint address, uint value)
    {
        if(address == statusRegister + 4 && (value & 1) != 0)
        {
            pending = false;
        }
        if(address == statusRegister + 8)
        {
            enabled = (value & 1) != 0;
        }
        Update();
    }

    private bool pending, enabled;
    private readonly uint statusRegister;
}

// A refused store traps at once here, so the event of this page never arises.
public class Features : EventPage
{
    public Features(BaseRiscV cpu, Host host, uint misa, uint present, uint mainRamBytes, uint clockHz, uint cacheBytes)
        : base(Map.CSR_FEATURES_BASE, Map.CSR_FEATURES_EV_STATUS)
    {
        stackLimit = new StackLimit(cpu, host);
        cpu.RegisterCSR(Misa, () => misa, _ => { });
        constants = new Dictionary<uint, uint>
        {
            { Map.CSR_FEATURES_PRESENT, present },
            { Map.CSR_FEATURES_MAIN_RAM_BYTES, mainRamBytes },
            { Map.CSR_FEATURES_CLOCK_HZ, clockHz },
            { Map.CSR_FEATURES_CACHE_BYTES, cacheBytes },
        };
    }

    public override void Reset()
    {
        stackLimit.Address = 0;
        base.Reset();
    }

    protected override uint Read(uint address) =>
        address == Map.CSR_FEATURES_STACK_LIMIT ? stackLimit.Address
        : constants.TryGetValue(address, out var value) ? value : base.Read(address);

    protected override void Write(uint address, uint value)
    {
        if(address == Map.CSR_FEATURES_STACK_LIMIT)
        {
            stackLimit.Address = value;
        }
        base.Write(address, value);
    }

    private const ushort Misa = 0x301;

    private readonly StackLimit stackLimit;
    private readonly Dictionary<uint, uint> constants;
}

public static class Words
{
    public static uint RotateLeft(uint word, int count) => word << count | word >> -count;

    public static uint[] FromBigEndian(byte[] bytes) =>
        Enumerable.Range(0, bytes.Length / 4)
            .Select(i => (uint)(bytes[4 * i] << 24 | bytes[4 * i + 1] << 16 | bytes[4 * i + 2] << 8 | bytes[4 * i + 3]))
            .ToArray();

    public static byte[] ToBigEndian(uint[] words) =>
        words.SelectMany(word => new[] { (byte)(word >> 24), (byte)(word >> 16), (byte)(word >> 8), (byte)word })
            .ToArray();
}

// The engine's registers, and what a program sees of a violation. Nothing is encrypted or cached.
public class Seal : EventPage
{
    public Seal(BaseRiscV cpu, Host host, bool protection)
        : base(Map.CSR_SEAL_BASE, Map.CSR_SEAL_EV_STATUS)
    {
        this.cpu = cpu;
        this.host = host;
        this.protection = protection;
    }

    public bool Locked => violation != 0;

    public bool IsTampered(ulong address, ulong size) =>
        tampered.Any(line => line < address + size && address < line + Map.LITESEAL_LINE_BYTES);

    // The next access to the line that holds `address` finds that its tag does not match.
    public void Tamper(uint address)
    {
        if(!protection)
        {
            throw new RecoverableException("This SoC has no protection");
        }
        tampered.Add(LineOf(address));
        cpu.FlushTlb();
    }

    // Locks at once, as a mismatch in a write-back or in a timestamp block does.
    public void Lock(uint address, uint access)
    {
        if(Locked)
        {
            return;
        }
        violationOffset = LineOf(address) - Map.LITESEAL_RAM_BASE;
        violation = access << Map.CSR_SEAL_VIOLATION_ACCESS_SHIFT
            | Map.CSR_SEAL_VIOLATION_CAUSE_MISMATCH << Map.CSR_SEAL_VIOLATION_CAUSE_SHIFT;
        cpu.FlushTlb();
        Update();
    }

    // After a lock, a trap handler that needs DRAM is refused for ever, and cannot report the violation.
    public void CountRefusal()
    {
        if(++refusals == MostRefusals)
        {
            host.EndStuck(violationOffset,
                (violation & Map.CSR_SEAL_VIOLATION_ACCESS) >> Map.CSR_SEAL_VIOLATION_ACCESS_SHIFT);
        }
    }

    // Tampers, or with `access` locks, at the first liteseal_mark(mark). Mark -1 is the start of main,
    // and address 0 waits for the first such mark that passes one.
    public void InjectAt(long mark, uint address, int access = -1)
    {
        var done = false;
        host.Reached += (number, passed) =>
        {
            var target = address != 0 ? address : passed;
            if(done || number != mark || target == 0)
            {
                return;
            }
            done = true;
            host.Injections++;
            if(access < 0)
            {
                Tamper(target);
            }
            else
            {
                Lock(target, (uint)access);
            }
        };
    }

    public override void Reset()
    {
        violation = violationOffset = counterSelect = refusals = 0;
        tampered.Clear();
        base.Reset();
    }

    protected override bool Level => Locked;

    protected override uint Read(uint address)
    {
        switch(address)
        {
        case Map.CSR_SEAL_STATUS:
            return Map.CSR_SEAL_STATUS_READY
                | (Locked ? Map.CSR_SEAL_STATUS_LOCKED : 0)
                | (protection ? Map.CSR_SEAL_STATUS_PROTECTED : 0);
        case Map.CSR_SEAL_VIOLATION_ADDRESS:
            return violationOffset;
        case Map.CSR_SEAL_VIOLATION:
            return violation;
        case Map.CSR_SEAL_COUNTER_SELECT:
            return counterSelect;
        default:
            return base.Read(address);
        }
    }

    protected override void Write(uint address, uint value)
    {
        if(address == Map.CSR_SEAL_COUNTER_SELECT)
        {
            counterSelect = value & Map.CSR_SEAL_COUNTER_SELECT_EVENT;
        }
        base.Write(address, value);
    }

    private static uint LineOf(ulong address) => (uint)address & ~(Map.LITESEAL_LINE_BYTES - 1);

    private const uint MostRefusals = 64;

    private uint violation, violationOffset, counterSelect, refusals;
    private readonly HashSet<uint> tampered = new HashSet<uint>();
    private readonly BaseRiscV cpu;
    private readonly Host host;
    private readonly bool protection;
}

// Renode's bus has no errors. Its hook for physical memory protection gives the same precise traps.
public class BusErrors : ExternalPMPBase
{
    public BusErrors(Seal seal, uint mainRamBytes)
    {
        this.seal = seal;
        this.mainRamBytes = mainRamBytes;
    }

    public override byte GetAccess(ulong address, ulong size, AccessType type)
    {
        if(address - Map.LITESEAL_RAM_BASE >= mainRamBytes)
        {
            var inRom = address - Map.LITESEAL_ROM_BASE < Map.ROM_BYTES;
            var writable = address - Map.LITESEAL_SRAM_BASE < Map.LITESEAL_SRAM_BYTES
                || address - Map.LITESEAL_HOST_BASE < Map.HOST_BYTES
                || address - Map.CSR_BASE < Map.CSR_BYTES;
            return EncodePermissions(inRom || writable, writable, inRom || writable);
        }
        if(seal.IsTampered(address, 1))
        {
            seal.Lock((uint)address, type == AccessType.Execute ? Map.CSR_SEAL_VIOLATION_ACCESS_FETCH
                : type == AccessType.Write ? Map.CSR_SEAL_VIOLATION_ACCESS_STORE
                : Map.CSR_SEAL_VIOLATION_ACCESS_LOAD);
        }
        if(seal.Locked && type != AccessType.Write)
        {
            seal.CountRefusal();
        }
        // The CPU cannot trap on a store. What it stores after the lock can never be read.
        return EncodePermissions(!seal.Locked, true, !seal.Locked);
    }

    // Renode asks about each access to a page that has a region, and only once about any other.
    public override bool TryGetOverlappingRegion(ulong address, ulong size, uint first, out uint index)
    {
        index = 0;
        return first == 0 && seal.IsTampered(address, size);
    }

    public override bool IsAnyRegionLocked() => true;

    public override void Reset() { }

    public override void ConfigCSRWrite(uint index, ulong value) { }

    public override ulong ConfigCSRRead(uint index) => 0;

    public override void AddressCSRWrite(uint index, ulong value) { }

    public override ulong AddressCSRRead(uint index) => 0;

    private readonly Seal seal;
    private readonly uint mainRamBytes;
}

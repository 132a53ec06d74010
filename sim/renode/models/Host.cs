// The host device. The work is done by the same library as in Verilator.
public class Host : IDoubleWordPeripheral, IKnownSize
{
    public Host(IMachine machine, BaseRiscV cpu, IUART uart)
    {
        this.machine = machine;
        this.cpu = cpu;
        notify = OnEvent;
        uart.CharReceived += character =>
        {
            if(!ended)
            {
                write(console, new[] { character }, (IntPtr)1);
            }
        };
        // The RTL traps on rdtime, and the runtime answers. Renode would answer itself, with 0.
        cpu.RegisterCSR(Time, () => (uint)Ticks, _ => { });
        cpu.RegisterCSR(TimeHigh, () => Ticks >> 32, _ => { });
    }

    public long Size => Map.HOST_BYTES;

    // A mark's number and address. The start of main is number -1.
    public event Action<long, uint> Reached;

    public int Injections { get; set; }

    // What the program sends to the UART goes to the descriptor `console`.
    public void Open(ReadFilePath library, ReadFilePath settings, int console = 1)
    {
        var handle = dlopen(Path.GetFullPath(library), BindNow);
        if(handle == IntPtr.Zero)
        {
            throw new RecoverableException($"Cannot load {library}");
        }
        readWord = Function<ReadFunction>(handle, "liteseal_host_read");
        writeWord = Function<WriteFunction>(handle, "liteseal_host_write");
        ending = Function<EndingFunction>(handle, "liteseal_host_ending");
        device = Function<OpenFunction>(handle, "liteseal_host_open")(settings, notify);
        if(device == IntPtr.Zero)
        {
            throw new RecoverableException($"Cannot use {settings}");
        }
        this.console = console;
    }

    // The monitor has commands for all this, but first reflects on each object that a script names, which
    // takes longer than most programs.
    public void Load(ReadFilePath program, ReadFilePath rom)
    {
        var time = EmulationManager.Instance.CurrentEmulation.MasterTimeSource;
        time.AdvanceImmediately = true;
        time.Quantum = TimeInterval.FromMilliseconds(1);
        // The ROM loads the program. This gives a debugger its symbols and code before then.
        machine.SystemBus.LoadELF(program);
        machine.SystemBus.LoadBinary(rom, Map.ROM_BASE);
        cpu.PC = Map.ROM_BASE;
    }

    // Ends the run `instructions` after the start of main, or `startUp` after the reset if main never starts.
    public void Limit(ulong instructions, ulong startUp)
    {
        limit = instructions;
        ulong idleChecks = 0, before = 0;
        machine.ObtainManagedThread(() =>
        {
            // A CPU that waits for an interrupt retires nothing, but its time counts.
            var now = cpu.ExecutedInstructions;
            idleChecks += now == before ? 1ul : 0;
            before = now;
            var spent = now + idleChecks * cpu.PerformanceInMips * (1000000 / ChecksPerSecond);
            if(spent > (atMain.HasValue ? atMain.Value + limit : startUp))
            {
                End();
            }
        }, ChecksPerSecond).Start();
    }

    // Ends a run whose own trap handler cannot, with the engine's record.
    public void EndStuck(uint offset, uint access) =>
        End($"\"stuck\": {{\"offset\": {offset}, \"access\": {access}, \"cause\": {Map.CSR_SEAL_VIOLATION_CAUSE_MISMATCH}}}, ");

    // Ends a run with the record that the runtime's trap handler would send.
    public void EndWithTrap(uint cause, uint pc, uint value, IEnumerable<uint> registers) =>
        End($"\"trap\": {{\"cause\": {cause}, \"pc\": {pc}, \"value\": {value}, \"violation\": 0, "
            + $"\"heap_end\": 0, \"registers\": [{string.Join(", ", registers)}]}}, ");

    public uint ReadDoubleWord(long offset) => ended ? 0 : readWord(device, (uint)offset);

    public void WriteDoubleWord(long offset, uint value) => writeWord(device, (uint)offset, value);

    public void Reset() { }

    private ulong Ticks => cpu.ExecutedInstructions;

    private void OnEvent(Event what, uint number, uint address)
    {
        if(what == Event.End)
        {
            End();
            return;
        }
        if(what == Event.Main)
        {
            atMain = cpu.ExecutedInstructions;
        }
        Reached?.Invoke(what == Event.Main ? -1 : (long)number, address);
    }

    // `liteseal run` waits for this line.
    private void End(string more = "")
    {
        if(ended)
        {
            return;
        }
        ended = true;
        var total = cpu.ExecutedInstructions;
        Console.WriteLine(
            $"\nThe program has ended: {{\"instructions\": {total - (atMain ?? total)}, \"total\": {total}, "
            + $"{more}\"injections\": {Injections}, \"ending\": {Marshal.PtrToStringAnsi(ending(device))}}}");
        machine.PauseAndRequestEmulationPause(false);
    }

    private static T Function<T>(IntPtr library, string name) =>
        Marshal.GetDelegateForFunctionPointer<T>(dlsym(library, name));

    [DllImport("libdl.so.2")]
    private static extern IntPtr dlopen(string path, int flags);

    [DllImport("libdl.so.2")]
    private static extern IntPtr dlsym(IntPtr library, string name);

    [DllImport("libc.so.6")]
    private static extern IntPtr write(int descriptor, byte[] bytes, IntPtr count);

    // As in sim/host/plain_c.cpp.
    private enum Event { Main, Mark, End }
    private delegate void Notify(Event what, uint number, uint address);
    private delegate IntPtr OpenFunction(string settings, Notify notify);
    private delegate uint ReadFunction(IntPtr device, uint offset);
    private delegate void WriteFunction(IntPtr device, uint offset, uint word);
    private delegate IntPtr EndingFunction(IntPtr device);

    private const int BindNow = 2;
    private const ushort Time = 0xc01, TimeHigh = 0xc81;
    private const uint ChecksPerSecond = 1000;

    private ReadFunction readWord;
    private WriteFunction writeWord;
    private EndingFunction ending;
    private IntPtr device;
    private int console = 1;
    private ulong? atMain;
    private ulong limit;
    private bool ended;
    // Held here, since the library's pointer to it does not keep it from being collected.
    private readonly Notify notify;
    private readonly IMachine machine;
    private readonly BaseRiscV cpu;
}

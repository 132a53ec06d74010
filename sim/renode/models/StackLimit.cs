// The CPU's stack limit, by the rules of soc/netlist_edits.py.
// A hook cannot abort an instruction, so an overflow ends the run here instead of entering the trap handler.
public class StackLimit
{
    public StackLimit(BaseRiscV cpu, Host host)
    {
        this.cpu = cpu;
        this.host = host;
        // The public GetRegister takes microseconds, and every function call reads sp.
        var flags = System.Reflection.BindingFlags.NonPublic | System.Reflection.BindingFlags.Instance;
        getRegisterValue = (Func<int, uint>)typeof(RiscV32).GetField("GetRegisterValue32", flags).GetValue(cpu);
        cpu.EnablePreOpcodeExecutionHooks(1);
        // Each hook costs a managed call, so immediates match only if they are negative.
        Watch(0x800fffff, 0x80010113, word => (int)word >> 20);                 // addi
        Watch(0xfe0fffff, 0x00010133, word => ReadRegister(word >> 20 & 31));   // add
        Watch(0xfe0fffff, 0x40010133, word => -ReadRegister(word >> 20 & 31));  // sub
        Watch(0xff83, 0x1101, word => (int)(word >> 2 & 31) - 32);              // c.addi
        Watch(0xff83, 0x9102, word => ReadRegister(word >> 2 & 31));            // c.add
        Watch(0xff83, 0x7101, DecodeAddi16sp);
    }

    public uint Address { get; set; }

    private void Watch(ulong mask, ulong pattern, Func<uint, int> decodeIncrement) =>
        cpu.AddPreOpcodeExecutionHook(mask, pattern, (pc, word) => Check(pc, decodeIncrement((uint)word)));

    private void Check(ulong pc, int increment)
    {
        int limit = (int)Address, previous = ReadRegister(StackPointer), next = previous + increment;
        if(limit != 0 && previous > limit && next <= limit && !FollowsUpperImmediate(pc))
        {
            var registers = Enumerable.Range(0, 32).Select(index => (uint)ReadRegister((uint)index));
            host.EndWithTrap(Map.LITESEAL_MCAUSE_STACK_OVERFLOW, (uint)pc, (uint)next, registers);
        }
    }

    // Whether the instruction before `pc` is lui or auipc with sp as its destination.
    private bool FollowsUpperImmediate(ulong pc) => (cpu.Bus.ReadWord(pc - 4) & 0xfdf) == 0x117;

    private int ReadRegister(uint index) => (int)getRegisterValue((int)index);

    private static int DecodeAddi16sp(uint word) =>
        (int)(word >> 2 & 0x10 | word << 3 & 0x20 | word << 1 & 0x40 | word << 4 & 0x180) - 512;

    private const uint StackPointer = 2;

    private readonly Func<int, uint> getRegisterValue;
    private readonly BaseRiscV cpu;
    private readonly Host host;
}

// The registers that SM3, SM4 and Ascon share, here by their names on SM3's page. Commands take no time.
public abstract class CommandPort : EventPage
{
    public override void Reset()
    {
        base.Reset();
        command = 0;
        Erase(false);
    }

    protected CommandPort() : base(Map.CSR_SM3_BASE, Map.CSR_SM3_EV_STATUS) { }

    // How many words a command takes, or Unknown.
    protected abstract int Operands(uint command);

    // Returns the results. Both sides are bytes, in the order in which the CPU has them in memory.
    protected abstract byte[] Execute(uint command, byte[] operands);

    protected abstract void Forget();

    protected override uint Read(uint address)
    {
        switch(address)
        {
        case Map.CSR_SM3_STATUS:
            return (Stalled ? Map.CSR_SM3_STATUS_BUSY : 0)
                | (error ? Map.CSR_SM3_STATUS_ERROR : 0)
                | (loaded ? Map.CSR_SM3_STATUS_LOADED : 0)
                | (uint)(Map.QUEUE_WORDS - waiting.Count) << Map.CSR_SM3_STATUS_ROOM_SHIFT
                | (uint)Math.Min(results.Count, Map.QUEUE_WORDS) << Map.CSR_SM3_STATUS_AVAILABLE_SHIFT;
        case Map.CSR_SM3_COMMAND:
            return command;
        case Map.CSR_SM3_DATA_OUT:
            if(!Permit(results.Count > 0))
            {
                return 0;
            }
            var word = results.Dequeue();
            Work();
            return word;
        default:
            return base.Read(address);
        }
    }

    protected override void Write(uint address, uint value)
    {
        switch(address)
        {
        case Map.CSR_SM3_CONTROL when (value & Map.CSR_SM3_CONTROL_ERASE) != 0:
            Erase(false);
            break;
        case Map.CSR_SM3_COMMAND:
            command = value;
            if(Permit(given == 0 && Operands(command) != Unknown))
            {
                loaded = true;
                if(Operands(command) == 0)
                {
                    Enqueue(0);
                }
            }
            break;
        case Map.CSR_SM3_DATA_IN:
            if(Permit(loaded && Operands(command) > 0))
            {
                given = (given + 1) % Operands(command);
                Enqueue(value);
            }
            break;
        default:
            base.Write(address, value);
            break;
        }
    }

    protected const int Unknown = -1;
    protected static readonly byte[] Nothing = new byte[0];

    // An access that breaks the protocol erases the core, which then ignores all until `erase`.
    private bool Permit(bool keepsProtocol)
    {
        if(!error && !keepsProtocol)
        {
            Erase(true);
            Pulse();
        }
        return !error;
    }

    private void Erase(bool byMisuse)
    {
        error = byMisuse;
        loaded = owed = false;
        given = 0;
        waiting.Clear();
        operands.Clear();
        results.Clear();
        Forget();
    }

    private void Enqueue(uint word)
    {
        if(Permit(waiting.Count < Map.QUEUE_WORDS))
        {
            waiting.Enqueue((command, word));
            owed = true;
            Work();
        }
    }

    private void Work()
    {
        while(waiting.Count > 0 && !Stalled)
        {
            var (next, word) = waiting.Dequeue();
            operands.AddRange(BitConverter.GetBytes(word));
            if(operands.Count >= 4 * Operands(next))
            {
                var output = Execute(next, operands.ToArray());
                operands.Clear();
                for(var offset = 0; offset < output.Length; offset += 4)
                {
                    results.Enqueue(BitConverter.ToUInt32(output, offset));
                }
            }
        }
        if(owed && !Stalled && given == 0)
        {
            owed = false;
            Pulse();
        }
    }

    private bool Stalled => results.Count > Map.QUEUE_WORDS;

    private uint command;
    private int given;
    private bool error, loaded, owed;
    private readonly Queue<(uint command, uint word)> waiting = new Queue<(uint, uint)>();
    private readonly List<byte> operands = new List<byte>();
    private readonly Queue<uint> results = new Queue<uint>();
}

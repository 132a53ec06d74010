// At each mark, inverts in DRAM the line of the mark's address, which is more than can be corrected.
#include "observer.h"

namespace {

class Corruptor : public Observer {
public:
    explicit Corruptor(Machine &machine) : machine_(machine) {}

    void on_mark(uint32_t, uint32_t address) override
    {
        uint8_t *line = machine_.dram() + address % machine_.dram_bytes() / 64 * 64;
        for (int i = 0; i < 64; i++)
            line[i] ^= 0xFF;
    }

private:
    Machine &machine_;
};

}  // namespace

Observer *liteseal_observer(Machine &machine, const char *)
{
    return new Corruptor(machine);
}

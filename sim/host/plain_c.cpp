// The host device as plain C functions, for Renode's C# to call.
#include "host.h"

namespace {

// sim/renode/models/Host.cs has the same list.
enum Event { EVENT_MAIN, EVENT_MARK, EVENT_END };

using Notify = void (*)(int event, uint32_t number, uint32_t address);

class Forwarder final : public HostListener {
public:
    explicit Forwarder(Notify notify) : notify_(notify) {}
    void on_main() override { notify_(EVENT_MAIN, 0, 0); }
    void on_mark(uint32_t number, uint32_t address) override { notify_(EVENT_MARK, number, address); }
    void on_trap(uint32_t, uint32_t, uint32_t) override {}
    void on_end() override { notify_(EVENT_END, 0, 0); }

private:
    Notify notify_;
};

} // namespace

extern "C" {

// The device lasts as long as the process.
Host *liteseal_host_open(const char *settings, Notify notify)
{
    return liteseal_host(settings, new Forwarder(notify));
}

uint32_t liteseal_host_read(Host *host, uint32_t offset)
{
    return host->read(offset);
}

void liteseal_host_write(Host *host, uint32_t offset, uint32_t word)
{
    host->write(offset, word);
}

const char *liteseal_host_ending(Host *host)
{
    return host->ending();
}
}

#include "tests/support/fake_cards.h"

#include "engine/base/errors.h"
#include "engine/base/run_control.h"
#include "engine/compute/cpu/cpu_backend.h"
#include "tests/support/forwarding_backend.h"

#include <thread>

namespace apr::test {
namespace {

class FakeCard final : public ForwardingBackend {
public:
    FakeCard(FakeCards& cards, int device, std::unique_ptr<Backend> cpu)
        : ForwardingBackend(*cpu), m_cards(cards), m_device(device), m_cpu(std::move(cpu)) {}

    [[nodiscard]] std::string name() const override { return "Fake card"; }
    [[nodiscard]] bool isGpu() const override { return true; }
    [[nodiscard]] BackendLimits limits() const override {
        BackendLimits limits = m_cpu->limits();
        limits.deviceBytes = std::size_t{1} << 30;
        return limits;
    }

    void load(std::span<const VoxelLoad> channels, const Box& box) override {
        m_cards.cardsUsed |= 1U << m_device;
        ++m_cards.heldJobs;
        while (m_cards.hold && !stopToken().stop_requested()) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        --m_cards.heldJobs;
        m_cpu->load(channels, box);
    }

    void run(const Step& step) override {
        if (--m_cards.stepsUntilFailure == 0) {
            if (m_cards.failsForGood) {
                throw CardsLost("restart the program");
            }
            throw DeviceError("the card fell off the bus");
        }
        m_cpu->run(step);
    }

private:
    FakeCards& m_cards;
    int m_device;
    std::unique_ptr<Backend> m_cpu;
};

} // namespace

Gpus FakeCards::gpus() {
    return {[this] {
                ++driverCalls;
                return cardCount;
            },
            [this](int device) {
                ++driverCalls;
                if (device >= cardCount) {
                    throw DeviceError("there is no card " + std::to_string(device));
                }
                ++backendsOpened;
                return std::make_unique<FakeCard>(*this, device, makeCpuBackend());
            }};
}

} // namespace apr::test

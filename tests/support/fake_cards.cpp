#include "tests/support/fake_cards.h"

#include "engine/core/errors.h"
#include "engine/core/run_control.h"
#include "engine/cpu/cpu_backend.h"

#include <thread>

namespace apr::test {
namespace {

class FakeCard final : public Backend {
public:
    FakeCard(FakeCards& cards, int device) : m_cards(cards), m_device(device) {}

    [[nodiscard]] std::string name() const override { return "Fake card"; }
    [[nodiscard]] bool isGpu() const override { return true; }
    [[nodiscard]] BackendLimits limits() const override {
        BackendLimits limits = m_cpu->limits();
        limits.deviceBytes = std::size_t{1} << 30;
        return limits;
    }
    [[nodiscard]] std::size_t smoothingScratchBytes(const SmoothingBlock& block) const override {
        return m_cpu->smoothingScratchBytes(block);
    }
    [[nodiscard]] BackendMemory allocate(std::size_t bytes) override { return m_cpu->allocate(bytes); }
    void releaseIdleMemory() override { m_cpu->releaseIdleMemory(); }

    void load(const Volume& volume, const Box& box, const GridView<std::byte>& destination) override {
        m_cards.cardsUsed |= 1U << m_device;
        ++m_cards.heldJobs;
        while (m_cards.hold && !stopToken().stop_requested()) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        --m_cards.heldJobs;
        m_cpu->load(volume, box, destination);
    }
    void awaitLoads() override { m_cpu->awaitLoads(); }

    void run(const Step& step) override {
        if (--m_cards.stepsUntilFailure == 0) {
            throw DeviceError("the card fell off the bus");
        }
        m_cpu->run(step);
    }
    void download(const void* source, std::size_t rowBytes, std::size_t rows, std::size_t strideBytes,
                  void* host) override {
        m_cpu->download(source, rowBytes, rows, strideBytes, host);
    }
    void finish() override { m_cpu->finish(); }

private:
    FakeCards& m_cards;
    int m_device;
    std::unique_ptr<Backend> m_cpu = makeCpuBackend();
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
                return std::make_unique<FakeCard>(*this, device);
            }};
}

} // namespace apr::test

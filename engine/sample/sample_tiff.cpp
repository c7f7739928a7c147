#include "engine/export/image_writers.h"
#include "engine/sample/sample_stack.h"

namespace apr {
namespace {

class SampleImage final : public ImageSource {
public:
    explicit SampleImage(const SampleOptions& options) : m_volume(makeSampleStack(options)) {
        m_description.name = "Sample";
        m_description.shape = options.shape;
        m_description.type = options.type;
        std::ranges::copy(sampleVoxelSizeUm, m_description.voxelSizeUm.begin());
    }

    [[nodiscard]] const SourceDescription& description() const override { return m_description; }
    [[nodiscard]] std::shared_ptr<const Volume> volume(int /*channel*/, int /*time*/) const override {
        return m_volume;
    }

private:
    std::shared_ptr<const Volume> m_volume;
    SourceDescription m_description;
};

} // namespace

void writeSampleStack(const std::filesystem::path& file, const SampleOptions& options,
                      const RunControl& control) {
    const SampleImage image(options);
    SafeOutput output(file, true);
    writeOmeTiff(output, image, TiffCompression::None, control);
    output.commit(control);
}

} // namespace apr

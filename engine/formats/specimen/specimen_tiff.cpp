#include "engine/formats/export/image_writers.h"
#include "engine/formats/specimen/specimen.h"

namespace apr {
namespace {

class SampleImage final : public ImageSource {
public:
    explicit SampleImage(const SpecimenOptions& options) : m_volume(makeSpecimen(options)) {
        m_description.name = "Sample";
        m_description.shape = options.shape;
        m_description.type = options.type;
        std::ranges::copy(specimenVoxelSizeUm, m_description.voxelSizeUm.begin());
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

void writeSpecimen(const std::filesystem::path& file, const SpecimenOptions& options,
                   const RunControl& control) {
    const SampleImage image(options);
    SafeOutput output(file, true);
    writeOmeTiff(output, image, TiffCompression::None, control);
    output.commit(control);
}

} // namespace apr

#include "engine/compute/pipeline/field_scan.h"

#include "engine/compute/pipeline/pass_plan.h"

#include <tbb/parallel_for.h>

#include <numeric>

namespace apr {

void scanFields(Backend& backend, const std::shared_ptr<const Volume>& volume,
                const FieldParameters& parameters, std::size_t memoryBytes, const RunControl& control,
                const std::function<void(const FieldStage& fields, const Box& cells)>& visit) {
    // A conversion needs all that a scan does, so its plan fits.
    Conversion conversion;
    conversion.channels.push_back({volume, {}, true});
    conversion.method.fields = parameters;
    conversion.withTree = false;
    conversion.memoryBytes = memoryBytes;
    const PassPlan plan = planPass(backend, conversion);
    const int slabPlanes = plan.levelPlan.slabPlanes;
    const Shape shape = volume->shape();

    const Backend::WorkScope scope(backend, control.stop);
    for (const Box& band : plan.bands()) {
        const FieldLayout layout(shape, parameters, cellsCovering(band, 2));
        VoxelRing voxels(backend, volume, layout.voxels, layout.ringPlanes(slabPlanes));
        FieldStage fields(backend, layout, slabPlanes, FieldStage::Keep::LastSlab);
        for (int planeEnd = slabPlanes; !fields.finished(); planeEnd += slabPlanes) {
            voxels.loadTo(planeEnd + layout.reachPlanes());
            const Box cells = fields.advance(voxels);
            visit(fields, cells);
            backend.finish();
            const double bandShare = static_cast<double>(cells.z.end) / layout.grid.z;
            control.advance((band.y.begin + bandShare * band.y.size()) / shape.y);
        }
    }
}

bool hasConstantScale(Shape shape, const FieldParameters& parameters) {
    return FieldLayout(shape, parameters, cellsCovering(Box::whole(shape), 2)).scaleIsConstant;
}

float measureConstantScale(Backend& backend, const std::shared_ptr<const Volume>& volume,
                           const FieldParameters& parameters, std::size_t memoryBytes,
                           const RunControl& control) {
    const Shape grid = cellsCovering(Box::whole(volume->shape()), 2).shape();
    // Adding row by row within each plane makes the sum independent of bands and slabs.
    std::vector<double> planeSums(grid.z);
    float minimum = FLT_MAX;
    std::vector<float> plane;
    std::vector<std::pair<double, float>> rowSumsAndMinima;
    scanFields(backend, volume, parameters, memoryBytes, control,
               [&](const FieldStage& fields, const Box& cells) {
                   plane.resize(std::size_t{1} * cells.y.size() * grid.x);
                   rowSumsAndMinima.resize(cells.y.size());
                   for (int z = cells.z.begin; z < cells.z.end; ++z) {
                       fields.intensity().download({{z, z + 1}, cells.y, cells.x}, plane.data());
                       tbb::parallel_for(0, cells.y.size(), [&](int y) {
                           const auto row = std::span(plane).subspan(std::size_t{1} * y * grid.x, grid.x);
                           rowSumsAndMinima[y] = {std::accumulate(row.begin(), row.end(), 0.0),
                                                  std::ranges::min(row)};
                       });
                       for (const auto& [rowSum, rowMinimum] : rowSumsAndMinima) {
                           planeSums[z] += rowSum;
                           minimum = std::min(minimum, rowMinimum);
                       }
                   }
               });
    const double mean =
        std::accumulate(planeSums.begin(), planeSums.end(), 0.0) / static_cast<double>(grid.count());
    return static_cast<float>(std::max(0.0, mean - minimum));
}

} // namespace apr

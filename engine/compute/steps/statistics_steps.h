#pragma once

#include "engine/compute/method/boundaries.h"
#include "engine/compute/statistics/statistics_plan.h"
#include "engine/compute/steps/grid_view.h"

// Steps that sum up values where they lie, so that only the results leave a card.
namespace apr {

/// Runs a StatisticsTask. `results` has room for each of its items.
struct MeasureValues {
    StatisticsTask task;
    const void* values;
    Moments* results;
};

/// The least value in each row of `cells`. An item's column is the number of that row in its plane.
struct FindRowMinima {
    Box items;
    GridView<float> out;
    GridView<float> source;
    Box cells;

    [[nodiscard]] APR_HOST_DEVICE auto row(int z, int /*y*/) const {
        return [this, z](int row) {
            const float* values = source.row(z, cells.y.begin + row);
            float least = FLT_MAX;
            for (int x = cells.x.begin; x < cells.x.end; ++x) {
                least = smaller(values[x], least);
            }
            return least;
        };
    }
};

} // namespace apr

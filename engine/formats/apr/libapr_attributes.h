#pragma once

#include "engine/formats/apr/apr_record.h"
#include "engine/formats/apr/quantization.h"
#include "engine/formats/hdf5/handle.h"

/// The attributes that LibAPR defines. Its y is our x and its x is our y; no other file needs to know.
/// Everything here throws hdf5::Failure.
namespace apr {

void writeTimePointAttributes(hid_t group, const AprRecord& record, Shape shape, int time);
/// Both are for the group of a time point and for its tree.
void writeCodingAttributes(hid_t group);
void writeCellCount(hid_t group, std::uint64_t cellCount);

[[nodiscard]] Shape readShape(hid_t group);
/// Unknown if all lengths are LibAPR's default of 1.
[[nodiscard]] LengthsUm readVoxelSize(hid_t group);
[[nodiscard]] MethodParameters readMethod(hid_t group);
[[nodiscard]] ChannelRecord readChannelRecord(hid_t group);
/// Also refuses values in an order or a coding that LibAPR 2 does not write.
[[nodiscard]] std::optional<Quantization> readQuantization(hid_t group);

} // namespace apr

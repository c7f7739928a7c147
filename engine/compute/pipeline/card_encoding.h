#pragma once

#include "engine/base/card_encoder.h"
#include "engine/compute/pipeline/backend.h"

namespace apr {

/// For particles that a conversion has left on `card`. It declines any others, and must not outlive the card.
[[nodiscard]] std::unique_ptr<CardEncoder> makeCardEncoder(Backend& card);

} // namespace apr

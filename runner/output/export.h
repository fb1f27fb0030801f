#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "runner/engine/limits.h"
#include "runner/engine/monitor.h"
#include "runner/query/key_range.h"
#include "runner/query/view.h"

namespace refold {

// Gets text in order, from one thread at a time.
using TextSink = std::function<void(std::string_view)>;

// Writes the rows of a range of keys as `output` shapes them.
void Export(const View& view, const OutputSpec& output, const KeyRange& range, const Limits& limits,
            Monitor& monitor, const TextSink& sink);

// Writes the rows of some keys as they are, without positions. False if there are none.
bool ExportKeys(const View& view, const OutputSpec& output, std::span<const KeyRange> keys,
                const TextSink& sink);

}  // namespace refold

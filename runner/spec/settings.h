#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "refold/options.h"

namespace refold {

// `mapper: words` as `mapper: {type: words}`: anything but a mapping becomes the entry `key`.
Options LongForm(const Options& value, const std::string& key);

// The items of a list; anything else is the only one.
std::vector<Options> OneOrMany(const Options& value);

// The spec with one `--set KEY.KEY=VALUE` applied. In a list, a key is a position from 1 or an
// item's name; any other is set in every item.
Options WithSetting(const Options& spec, std::string_view setting);

// Absolute and lexically normal. A relative path starts at `folder`, or at the working directory
// if it came from the command line.
std::filesystem::path ResolvePath(const Options& path, const std::filesystem::path& folder);

}  // namespace refold

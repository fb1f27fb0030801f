#pragma once

#include <filesystem>
#include <string>

#include "refold/options.h"

namespace refold {

// Both throw a usage Error for what is not one YAML document within the limits of a spec.

// Places are "`path`:line:column".
Options ReadYamlFile(const std::filesystem::path& path);
// Everything is at `place`.
Options ParseYamlValue(const std::string& text, const std::string& place);

}  // namespace refold

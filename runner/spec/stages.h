#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runner/spec/job.h"

namespace refold {

// Reads and checks the mappers and the reducer, and sets their traits, their factories and their
// part of the fingerprint in `job`. `inputs` are the mappings that job.inputs were made of.
void AddStages(const Options& spec, const std::vector<Options>& inputs,
               const std::filesystem::path& folder, Job& job);

// What the fingerprint's settings of one input start with: "input." or, of several, "input.2.".
std::string InputPrefix(size_t index, size_t inputs);

}  // namespace refold

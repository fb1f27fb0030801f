#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "runner/spec/job.h"

namespace refold {

// A spec as bytes, for Job::definition.
std::string EncodeDefinition(const Options& spec);
Options DecodeDefinition(std::string_view definition);

// The job that made some stored results, so that they can be read until `current` has rebuilt them.
std::shared_ptr<const Job> ReviveJob(std::string_view definition, const Fingerprint& stored,
                                     const Job& current);

}  // namespace refold

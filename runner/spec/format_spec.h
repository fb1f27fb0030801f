#pragma once

#include <optional>
#include <string>
#include <vector>

#include "refold/registry.h"
#include "runner/spec/job.h"

namespace refold {

// In the order of FormatSpec::Type.
const std::vector<Description>& FormatDescriptions();

// `format`, and the keys of an input that belong to one format or another.
std::vector<std::string> FormatKeys();

// Reads those keys of an input, and refuses any that its format does not have.
FormatSpec ParseFormat(const Options& input);
// Of the numbers that a job passes on as text, as far as its spec tells. Nothing for a point.
std::optional<char> MarkPassedOn(const Job& job);
// For an input that is a job.
FormatSpec ParseUpstreamFormat(const Options& input, const Job& upstream);

// Whether a record that has a field may have null in it.
bool GivesNulls(const FormatSpec& format);

// Settles what depends on the mapper, and checks that the format can give its fields.
void FitFormat(const Options& input, const MapperTraits& mapper, const FieldList& fields,
               FormatSpec& format);

// Adds the settings that differ from their defaults.
void AddToFingerprint(const FormatSpec& format, const std::string& prefix,
                      Fingerprint& fingerprint);

}  // namespace refold

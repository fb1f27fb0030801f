#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "refold/registry.h"
#include "runner/exec/process.h"

namespace refold {

struct KeyValue {
  std::string_view key;
  std::string_view value;
};

// A user's program as a spec names it, and how its lines are laid out.
struct Script {
  // Tells `context` of the files that the command depends on. `role` is for messages.
  Script(std::string role, const Options& options, const SpecContext& context);

  // The key is the first `key_fields` fields; a line with no more than that is all key.
  KeyValue Split(std::string_view line) const;

  std::string role;
  std::vector<std::string> command;
  std::filesystem::path program;
  std::filesystem::path folder;
  Variables variables;
  std::chrono::milliseconds timeout;  // 0 for none
  std::string input_separator;        // between the key and the value that it reads
  std::string separator;              // between the fields that it writes
  size_t key_fields;
};

// The options of every script, then `more`.
std::vector<OptionInfo> ScriptOptions(const std::vector<OptionInfo>& more);

// What Hadoop tells a task about itself, under today's names and the older ones.
Variables TaskVariables(bool is_map, size_t partition);

}  // namespace refold

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runner/engine/limits.h"
#include "runner/engine/monitor.h"
#include "runner/inspect/sheet.h"
#include "runner/query/key_range.h"
#include "runner/query/view.h"

namespace refold {

struct Question {
  std::vector<std::string> key;  // as users type it, a string per part
  KeyRange range;
  uint64_t offset = 0;
  std::optional<uint64_t> limit;
  Limits limits = Limits::For();
};

// What a view works from.
struct Inspection {
  // The rows that the question asks for.
  Window Page(uint64_t default_limit = 100) const;

  const View& view;
  const Question& question;
  const Monitor& monitor;
};

// One of the views of `refold inspect`.
struct InspectView {
  enum class Takes : uint8_t { kNothing, kKey, kRange };

  // Throws a usage Error that suggests a name.
  static const InspectView& Named(std::string_view name);
  static std::span<const InspectView> All();

  // Throws a usage Error if the question does not suit this view.
  Sheet Answer(const View& view, const Question& question, const Monitor& monitor) const;

  std::string_view name;
  std::string_view summary;
  Takes takes;
  void (*fill)(const Inspection& inspection, Sheet& sheet);
};

// A sheet that starts with the job and its generation.
Sheet SheetAbout(const View& view);

}  // namespace refold

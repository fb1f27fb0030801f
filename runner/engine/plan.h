#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runner/engine/source.h"
#include "storage/catalog.h"

namespace refold {

// A file that has to be read. Its pointers are into the catalog.
struct PlannedFile {
  FileName name;
  FileStat stat;
  const PackedFile* same_path = nullptr;
  // What it used to be, perhaps under another name. Its contribution stays if this file is held.
  const PackedFile* predecessor = nullptr;
  std::string problem;  // if it could not even be listed

  // What it probably starts with; may be null.
  const PackedFile* earlier() const { return predecessor != nullptr ? predecessor : same_path; }
  // "new", "grew", "renamed from a.log"...
  std::string Reason() const;
};

struct Plan {
  std::deque<PlannedFile> files;           // in input order
  std::vector<const PackedFile*> removed;  // in input order
  // Missing from a listing that never settled, and for the first time. They stay as they are.
  std::set<FileName> missed;
  std::vector<InputMark> inputs;
  std::vector<std::string> notices;
  uint64_t listed_bytes = 0;  // Limits::BytesForFiles of the files that were listed
};

// Compares the inputs with the catalog. `written`, if given, is the caller's word that only these
// files were written to and none came or went; where that proves wrong, everything is listed.
// Files that were `missed` by the look before are gone if they are missing again.
Plan PlanUpdate(const Sources& sources, const Catalog& catalog, const std::vector<InputMark>& marks,
                const std::optional<std::vector<FileName>>& written,
                const std::set<FileName>& missed = {});

}  // namespace refold

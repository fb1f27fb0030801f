#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runner/engine/limits.h"
#include "runner/input/listing.h"
#include "runner/input/text_stream.h"
#include "storage/catalog.h"

namespace refold {

class OpenedFile {
 public:
  virtual ~OpenedFile() = default;
  // As of now.
  virtual FileStat Stat() const = 0;
  // From the start, as far as the file went when its size was `size`.
  virtual std::unique_ptr<TextStream> Text(uint64_t size) const = 0;
};

// Where one input's text comes from. The engine sees only named pieces of text, in order of their
// names, whose stat changes when they do. One is made for each update; threads may call Open.
class Source {
 public:
  virtual ~Source() = default;

  // Updates `mark`, which is from the last scan. Throws if the whole input must be held.
  virtual Listing List(const Catalog& catalog, InputMark& mark) = 0;
  // One file, without a listing. Nothing if it is gone, or if only a listing can tell.
  virtual std::optional<FileStat> Stat(const std::string& path) const = 0;
  // Null if it is gone. Throws the cause and the fix if it cannot be opened.
  virtual std::unique_ptr<OpenedFile> Open(const std::string& path) const = 0;
  // For a file that is held. True if it was split off or from another, whose last good rows cover
  // both; the next listing then leaves them in one piece.
  virtual bool UndoSplit(const std::string& /*path*/) { return false; }
  virtual SourceFile Describe(const std::string& path) const = 0;
};

using Sources = std::vector<std::unique_ptr<Source>>;

// One for each of the job's inputs. Their listings refuse more files than fit within `limits`.
Sources OpenSources(const Job& job, const Limits& limits);
// For those who only look, whatever memory the job's updates have.
Sources OpenSources(const Job& job);

// "path:line: cause", or "path: cause" for line 0.
std::string AtPlace(const SourceFile& file, uint64_t line, std::string_view cause);

}  // namespace refold

#pragma once

#include <functional>
#include <memory>

#include "runner/engine/limits.h"
#include "storage/catalog.h"

namespace refold {

// Where mapping puts what it makes.
class SegmentStore {
 public:
  // For one thread, which maps one segment at a time.
  class Writer {
   public:
    virtual ~Writer() = default;
    // Keeps what `fill` adds, and notes in `segment` where.
    virtual void AddRun(SegmentRow& segment, const std::function<void(PageBuilder&)>& fill) = 0;
    virtual void EndSegment(const SegmentRow& segment) = 0;
    virtual void Close() = 0;
  };

  virtual ~SegmentStore() = default;
  // Called by one thread at a time.
  virtual SegmentId NewSegmentId() = 0;
  // Any thread may call it.
  virtual std::unique_ptr<Writer> NewWriter() = 0;
};

// Stores segments in the job's database as they finish, so that an interrupted update resumes.
// Nothing refers to them until a commit.
std::unique_ptr<SegmentStore> MakeCheckpointStore(Database& database, const Catalog& catalog,
                                                  const Limits& limits);

}  // namespace refold

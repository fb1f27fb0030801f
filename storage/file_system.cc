#include "storage/file_system.h"

#include <rocksdb/file_system.h>

#include "storage/database_internals.h"

namespace refold {
namespace {

class StagedFile final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  using FSWritableFileOwnerWrapper::FSWritableFileOwnerWrapper;

  rocksdb::IOStatus Sync(const rocksdb::IOOptions& options,
                         rocksdb::IODebugContext* debug) override {
    return RangeSync(0, 0, options, debug);
  }
};

class LeanFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  LeanFileSystem() : FileSystemWrapper(FileSystem::Default()) {}

  const char* Name() const override { return "refold"; }

  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    if (path.compare(path.rfind('/') + 1, kOptionsPrefix.size(), kOptionsPrefix) == 0)
      return rocksdb::IOStatus::NotSupported();
    rocksdb::IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok() && path.ends_with(kStagedSuffix))
      *file = std::make_unique<StagedFile>(std::move(*file));
    return status;
  }

 private:
  static constexpr std::string_view kOptionsPrefix = "OPTIONS-";
};

}  // namespace

rocksdb::Env* DatabaseEnvironment() {
  static const std::unique_ptr<rocksdb::Env> environment =
      rocksdb::NewCompositeEnv(std::make_shared<LeanFileSystem>());
  return environment.get();
}

}  // namespace refold

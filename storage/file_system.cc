#include "storage/file_system.h"

#include <rocksdb/file_system.h>

#include <set>

#include "storage/database_internals.h"
#include "storage/read_once.h"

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

// To ingest a file, RocksDB 7.8 reads its first and last rows, and goes on if that fails. The file
// then counts as holding other keys than it does, and its rows are lost. So we note the failure,
// and refuse the link that comes next on the same thread.
thread_local rocksdb::IOStatus staged_read_status;

class StagedReader final : public rocksdb::FSRandomAccessFileOwnerWrapper {
 public:
  using FSRandomAccessFileOwnerWrapper::FSRandomAccessFileOwnerWrapper;

  rocksdb::IOStatus Read(uint64_t offset, size_t size, const rocksdb::IOOptions& options,
                         rocksdb::Slice* result, char* scratch,
                         rocksdb::IODebugContext* debug) const override {
    rocksdb::IOStatus status = target()->Read(offset, size, options, result, scratch, debug);
    if (!status.ok()) staged_read_status = status;
    return status;
  }
};

// The databases that failed to sync their manifest, or the name of a new one. Either version of it
// may be found later, until the next is in place.
class Doubts {
 public:
  // `file` is any in the database's folder.
  void Set(const std::filesystem::path& file, bool in_doubt) {
    const std::lock_guard lock(mutex_);
    if (in_doubt) {
      folders_.insert(file.parent_path());
    } else {
      folders_.erase(file.parent_path());
    }
  }
  bool Cover(const std::filesystem::path& file) {
    const std::lock_guard lock(mutex_);
    return folders_.contains(file.parent_path());
  }

 private:
  std::mutex mutex_;
  std::set<std::filesystem::path> folders_;
};

class Manifest final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  Manifest(std::unique_ptr<rocksdb::FSWritableFile> file, std::string path, Doubts& doubts)
      : FSWritableFileOwnerWrapper(std::move(file)), path_(std::move(path)), doubts_(doubts) {}

  rocksdb::IOStatus Sync(const rocksdb::IOOptions& options,
                         rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->Sync(options, debug);
    if (!status.ok()) doubts_.Set(path_, true);
    return status;
  }

 private:
  std::string path_;
  Doubts& doubts_;
};

class Folder final : public rocksdb::FSDirectoryWrapper {
 public:
  Folder(std::unique_ptr<rocksdb::FSDirectory> folder, Doubts& doubts)
      : FSDirectoryWrapper(std::move(folder)), doubts_(doubts) {}

  rocksdb::IOStatus FsyncWithDirOptions(const rocksdb::IOOptions& options,
                                        rocksdb::IODebugContext* debug,
                                        const rocksdb::DirFsyncOptions& why) override {
    rocksdb::IOStatus status = FSDirectoryWrapper::FsyncWithDirOptions(options, debug, why);
    if (why.renamed_new_name.ends_with("/CURRENT")) doubts_.Set(why.renamed_new_name, !status.ok());
    return status;
  }

 private:
  Doubts& doubts_;
};

class LeanFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  LeanFileSystem() : FileSystemWrapper(FileSystem::Default()) {}

  const char* Name() const override { return "refold"; }

  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override {
    const std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
    if (name.starts_with("OPTIONS-")) return rocksdb::IOStatus::NotSupported();
    rocksdb::IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (status.ok() && name.ends_with(kStagedSuffix)) {
      *file = std::make_unique<StagedFile>(std::move(*file));
    }
    if (status.ok() && name.starts_with("MANIFEST-"))
      *file = std::make_unique<Manifest>(std::move(*file), path, doubts_);
    return status;
  }

  rocksdb::IOStatus NewRandomAccessFile(const std::string& path,
                                        const rocksdb::FileOptions& options,
                                        std::unique_ptr<rocksdb::FSRandomAccessFile>* file,
                                        rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewRandomAccessFile(path, options, file, debug);
    if (!status.ok()) return status;
    *file = path.ends_with(kStagedSuffix) ? std::make_unique<StagedReader>(std::move(*file))
                                          : DroppingWhatIsReadOnce(std::move(*file));
    return status;
  }

  rocksdb::IOStatus LinkFile(const std::string& from, const std::string& to,
                             const rocksdb::IOOptions& options,
                             rocksdb::IODebugContext* debug) override {
    return staged_read_status.ok() ? target()->LinkFile(from, to, options, debug)
                                   : staged_read_status;
  }

  rocksdb::IOStatus NewDirectory(const std::string& path, const rocksdb::IOOptions& options,
                                 std::unique_ptr<rocksdb::FSDirectory>* folder,
                                 rocksdb::IODebugContext* debug) override {
    rocksdb::IOStatus status = target()->NewDirectory(path, options, folder, debug);
    if (status.ok()) *folder = std::make_unique<Folder>(std::move(*folder), doubts_);
    return status;
  }

  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override {
    return doubts_.Cover(path) ? rocksdb::IOStatus::OK()
                               : target()->DeleteFile(path, options, debug);
  }

 private:
  Doubts doubts_;
};

}  // namespace

rocksdb::Env* DatabaseEnvironment() {
  static const std::unique_ptr<rocksdb::Env> environment =
      rocksdb::NewCompositeEnv(std::make_shared<LeanFileSystem>());
  return environment.get();
}

rocksdb::Status IngestFiles(rocksdb::DB& db,
                            const std::vector<rocksdb::IngestExternalFileArg>& files) {
  const rocksdb::Status status = db.IngestExternalFiles(files);
  // RocksDB may have taken the failed read for damage.
  const rocksdb::Status read = std::exchange(staged_read_status, {});
  return status.ok() || read.ok() ? status : read;
}

}  // namespace refold

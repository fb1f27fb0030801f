#include "runner/engine/source.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>

#include "runner/engine/job_source.h"
#include "storage/base/text.h"
#include "storage/state_folder.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

class DiskFile final : public OpenedFile {
 public:
  DiskFile(File file, std::string path, const std::string& encoding)
      : file_(std::move(file)), path_(std::move(path)), encoding_(encoding) {}

  FileStat Stat() const override { return file_.Stat(); }
  std::unique_ptr<TextStream> Text(uint64_t size) const override {
    return OpenText(file_, size, path_, encoding_);
  }

 private:
  File file_;
  std::string path_;
  const std::string& encoding_;
};

class FileSource final : public Source {
 public:
  FileSource(const Job& job, const InputSpec& input, const Limits& limits)
      : job_(job), input_(input), limits_(limits), root_((RootOf(input) / "").string()) {}

  Listing List(const Catalog& /*catalog*/, InputMark& mark) override {
    const auto check = [&](uint64_t files, uint64_t path_bytes) {
      limits_.CheckFileBytes(Limits::BytesForFiles(files, path_bytes));
    };
    Listing listing = ListInput(job_, input_, {limits_.threads, check});
    const std::string shown = Printable(input_.path.string());
    if (!listing.device && !listing.unreadable.empty()) throw Error(listing.unreadable[0].problem);
    if (!listing.device) {
      throw Error(
          fmt::format("the input {} is missing, so the job is held and its results are kept; "
                      "create or mount it, or correct `input`",
                      shown));
    }
    if (listing.files.empty() && mark.files > 0 && mark.device != *listing.device) {
      throw Error(
          fmt::format("the input {} is now empty and on another device, as when a disk is not "
                      "mounted, so the job "
                      "is held and its results are kept; mount it, or put any file there",
                      shown));
    }
    if (listing.covers_output) RefuseOutputUnlessOurs();
    mark.device = *listing.device;
    mark.files = listing.files.size();
    return listing;
  }

  std::optional<FileStat> Stat(const std::string& path) const override {
    return StatAt(AT_FDCWD, (root_ + path).c_str());
  }

  std::unique_ptr<OpenedFile> Open(const std::string& path) const override {
    // Without O_NONBLOCK, a FIFO that has just taken the file's place would hang us.
    const int fd = open((root_ + path).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0) return std::make_unique<DiskFile>(File(fd, "it"), path, input_.encoding);
    const int code = errno;
    if (code == ENOENT || code == ENOTDIR) return nullptr;
    throw Error(std::string(SystemError("cannot open it", code).what()) +
                (code == EACCES ? "; make it readable, or list it in input.exclude" : ""));
  }

  SourceFile Describe(const std::string& path) const override { return {path, root_ + path}; }

 private:
  void RefuseOutputUnlessOurs() const {
    const std::optional<Publication> last = StateFolder(job_.state).ReadPublication();
    if (last && last->path == PublicationPath(job_.state, job_.output.path)) return;
    throw Error(fmt::format("the output {} is one of the inputs and was not written by this job, "
                            "so it was left alone; "
                            "choose another `output`, or delete the file",
                            Printable(job_.output.path.string())),
                Error::Kind::kUsage);
  }

  const Job& job_;
  const InputSpec& input_;
  Limits limits_;
  std::string root_;
};

}  // namespace

Sources OpenSources(const Job& job, const Limits& limits) {
  Sources sources;
  for (const InputSpec& input : job.inputs) {
    sources.push_back(input.upstream ? MakeJobSource(input.upstream,
                                                     static_cast<uint32_t>(sources.size()), limits)
                                     : std::make_unique<FileSource>(job, input, limits));
  }
  return sources;
}

Sources OpenSources(const Job& job) {
  Limits limits = Limits::For();
  limits.most_file_bytes = UINT64_MAX;
  return OpenSources(job, limits);
}

std::string AtPlace(const SourceFile& file, uint64_t line, std::string_view cause) {
  std::string place = Printable(file.full_path);
  if (line > 0) place += fmt::format(":{}", line);
  return fmt::format("{}: {}", place, cause);
}

}  // namespace refold

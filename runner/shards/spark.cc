#include "runner/shards/spark.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "runner/exec/process.h"
#include "runner/output/json.h"
#include "runner/shards/spark_driver.h"
#include "storage/base/text.h"
#include "storage/temporary_folder.h"

namespace refold {
namespace fs = std::filesystem;
namespace {

constexpr std::chrono::milliseconds kPollInterval{20};
constexpr std::chrono::seconds kStopTime{20};
constexpr size_t kLogBytesKept = 2000;

std::string Variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never set any
  return value != nullptr ? value : "";
}

fs::path FindSparkSubmit() {
  const std::string home = Variable("SPARK_HOME");
  const std::string folders = (home.empty() ? "" : home + "/bin:") + Variable("PATH");
  for (const std::string_view folder : SplitAtAny(folders, ":")) {
    const fs::path program = fs::path(folder) / "spark-submit";
    if (access(program.c_str(), X_OK) == 0) return fs::absolute(program);
  }
  throw Error(
      "--spark needs spark-submit, which is neither in $SPARK_HOME/bin nor on PATH; install Apache "
      "Spark with Java 17, as in `conda install -c conda-forge pyspark openjdk=17`, or leave out "
      "--spark to update the shards on this machine");
}

void WriteWhole(const fs::path& path, std::string_view text) {
  FileReplacement file(path);
  file.Append(text);
  file.Commit();
}

// tools/spark/driver.py under spark-submit, which passes on no standard input. So the two talk
// through files.
class Application {
 public:
  explicit Application(const SparkOptions& options) : folder_(fs::temp_directory_path()) {
    const fs::path program = FindSparkSubmit();
    const fs::path driver = folder_.path() / "driver.py";
    WriteWhole(driver, kSparkDriver);
    std::vector<std::string> words = {program,  "--master", options.master, "--deploy-mode",
                                      "client", "--name",   "refold"};
    for (const std::string& setting : options.settings) {
      words.insert(words.end(), {"--conf", setting});
    }
    words.insert(words.end(), {driver, folder_.path()});
    process_.emplace(program, std::move(words), fs::current_path(), Variables());
  }

  std::optional<std::string> Ask(const Json& request, const Monitor& monitor) {
    const fs::path reply = folder_.path() / fmt::format("{}.reply", requests_);
    Send(request);
    while (!StatPath(reply)) {
      monitor.CheckStop();
      if (const std::optional<std::string> ending = Wait()) return DescribeEnding(*ending);
    }
    const std::string failure = File(reply, O_RDONLY).ReadAll();
    if (failure.empty()) return {};
    return fmt::format("Spark gave up: {}; nothing was committed, so run again",
                       Printable(failure));
  }

  // Lets Spark record the application as finished, and remove its own files.
  void Stop() {
    Send(Json());
    const auto deadline = std::chrono::steady_clock::now() + kStopTime;
    while (!Wait() && std::chrono::steady_clock::now() < deadline) continue;
  }

 private:
  void Send(const Json& request) {
    WriteWhole(folder_.path() / fmt::format("{}.request", requests_++), request.text());
  }

  // For a moment. Returns as Process::Ending does.
  std::optional<std::string> Wait() {
    std::optional<std::string> ending = process_->Ending();
    std::string_view no_input;
    process_->Exchange(no_input, log_, log_, kPollInterval);
    if (log_.size() > kLogBytesKept) log_ = Buffer(log_.view().substr(log_.size() - kLogBytesKept));
    return ending;
  }

  std::string DescribeEnding(const std::string& ending) const {
    std::string text = fmt::format(
        "spark-submit {} before the tasks were done; nothing was committed, so check --spark and "
        "run again. It last said:",
        ending.empty() ? "ended" : ending);
    for (const std::string_view line : SplitAtAny(log_.view(), "\r\n"))
      text += "\n  " + Printable(TrimBlanks(line));
    return text;
  }

  TemporaryFolder folder_;
  std::optional<Process> process_;
  size_t requests_ = 0;
  Buffer log_;
};

class SparkCluster final : public Cluster {
 public:
  explicit SparkCluster(SparkOptions options) : options_(std::move(options)) {}
  SparkCluster(const SparkCluster&) = delete;
  SparkCluster& operator=(const SparkCluster&) = delete;

  ~SparkCluster() override {
    try {
      if (idle_) idle_->Stop();
    } catch (const std::exception&) {
      idle_.reset();  // which kills it
    }
  }

  std::optional<std::string> Run(const fs::path& round, std::span<const size_t> numbers,
                                 const Monitor& monitor) override {
    const std::vector<std::string> command = {fs::read_symlink("/proc/self/exe"), "task", round,
                                              "--memory", std::to_string(options_.task_memory)};
    // After any trouble it is killed, with its tasks, and the next job starts another.
    std::unique_ptr<Application> application =
        idle_ ? std::move(idle_) : std::make_unique<Application>(options_);
    std::optional<std::string> trouble =
        application->Ask(Json::Object()
                             .Add("command", Json::ArrayOf(command))
                             .Add("numbers", Json::ArrayOf(numbers)),
                         monitor);
    if (!trouble) idle_ = std::move(application);
    return trouble;
  }

 private:
  SparkOptions options_;
  std::unique_ptr<Application> idle_;
};

}  // namespace

std::unique_ptr<Cluster> MakeSparkCluster(SparkOptions options) {
  return std::make_unique<SparkCluster>(std::move(options));
}

}  // namespace refold

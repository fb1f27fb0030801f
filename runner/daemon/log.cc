#include "runner/daemon/log.h"

// Header-only: the shared library would be loaded by every one-shot command too.
#include <spdlog/async_logger.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

constexpr size_t kQueuedLines = 1024;

std::shared_ptr<spdlog::details::thread_pool> log_writer;
std::shared_ptr<spdlog::logger> logger;

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return kLevels.at(static_cast<size_t>(level));
}

}  // namespace

LogSession::LogSession(LogLevel least) {
  log_writer = std::make_shared<spdlog::details::thread_pool>(kQueuedLines, 1);
  logger = std::make_shared<spdlog::async_logger>(
      "refold", std::make_shared<spdlog::sinks::stderr_sink_mt>(), log_writer,
      spdlog::async_overflow_policy::overrun_oldest);
  logger->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  logger->set_level(ToSpdlog(least));
}

LogSession::~LogSession() {
  logger.reset();
  log_writer.reset();
}

void Log(LogLevel level, std::string_view line) {
  if (logger) logger->log(ToSpdlog(level), spdlog::string_view_t(line.data(), line.size()));
}

void LogSome(LogLevel level, std::string_view lead, std::span<const std::string> lines) {
  constexpr size_t kMostLogged = 20;
  for (const std::string& line : lines.first(std::min(lines.size(), kMostLogged))) {
    Log(level, std::string(lead) + line);
  }
  if (lines.size() > kMostLogged) {
    Log(level, fmt::format("{}and {} more", lead, lines.size() - kMostLogged));
  }
}

std::string DescribeFailure(const std::exception& failure) {
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr) {
    return "out of memory; what was committed is safe, so start again with a lower --memory";
  }
  return dynamic_cast<const Error*>(&failure) != nullptr ? failure.what()
                                                         : Printable(failure.what());
}

}  // namespace refold

#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "refold/mapper.h"
#include "refold/options.h"
#include "refold/record.h"
#include "refold/reducer.h"

namespace refold {

struct OptionInfo {
  std::string name;
  std::string help;
  std::string default_value;  // if it has one: spelling it out then rebuilds nothing
  bool affects_results = true;
};

// What `refold list` shows of a mapper, a reducer or a format.
struct Description {
  std::string name;
  std::string summary;
  std::vector<OptionInfo> options;  // a spec with any other is refused
};

struct SpecContext {
  std::filesystem::path folder;  // where the spec's relative paths start
  // Names a file whose bytes affect results, so that a change to it rebuilds the job.
  std::function<void(const std::filesystem::path&)> depends_on;
};

struct MapperContext : SpecContext {
  FieldList& fields;
  bool fields_nullable = true;  // false if the format gives no field that is not optional a null
};

struct InputInfo {
  std::string name;  // empty if the spec gives none
  MapperTraits mapper;
};

struct ReducerContext : SpecContext {
  std::span<const InputInfo> inputs;  // at least one; their keys agree in length and types
};

template <typename Product, typename Context>
struct JobType : Description {
  // Raise it when the same options come to give other results: jobs then rebuild.
  int version = 1;
  // Gets a mapping, and throws through Options::Fail if it is wrong. Called once to check the
  // spec and then once per thread, from any thread, so it should be cheap.
  std::function<std::unique_ptr<Product>(const Options&, const Context&)> make;
};

using MapperType = JobType<Mapper, MapperContext>;
using ReducerType = JobType<Reducer, ReducerContext>;

// A factory for a class whose constructor takes the options and the context.
template <typename Class>
inline constexpr auto kConstruct = [](const Options& options, const auto& context) {
  return std::make_unique<Class>(options, context);
};

// Call these before loading any spec, from one thread. A name that is taken throws an Error.
void RegisterMapper(MapperType type);
void RegisterReducer(ReducerType type);

// The built-ins, then the registered ones.
std::span<const MapperType> MapperTypes();
std::span<const ReducerType> ReducerTypes();

}  // namespace refold

#include "refold/registry.h"

#include <algorithm>

#include "jobs/built_ins.h"
#include "jobs/names.h"
#include "refold/error.h"
#include "storage/base/text.h"

namespace refold {
namespace {

std::vector<MapperType>& Mappers() {
  static std::vector<MapperType> types = {WordsType(), LinesType(), FieldsType(), CellEventsType()};
  return types;
}

std::vector<ReducerType>& Reducers() {
  static std::vector<ReducerType> types = {
      CountType(),    SumType(),  AverageType(), MinType(),   MaxType(),  AggregateType(),
      DistinctType(), RankType(), ConcatType(),  TallyType(), JoinType(), DwellTimeType()};
  return types;
}

template <typename Type>
void Register(std::vector<Type>& types, Type type) {
  const auto name_of = [](const Type& known) { return LowerAscii(known.name); };
  if (std::ranges::find(types, name_of(type), name_of) != types.end()) {
    throw Error("the name " + Quoted(type.name) + " is already registered; choose another");
  }
  types.push_back(std::move(type));
}

}  // namespace

void RegisterMapper(MapperType type) { Register(Mappers(), std::move(type)); }
void RegisterReducer(ReducerType type) { Register(Reducers(), std::move(type)); }

std::span<const MapperType> MapperTypes() { return Mappers(); }
std::span<const ReducerType> ReducerTypes() { return Reducers(); }

}  // namespace refold

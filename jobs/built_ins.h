#pragma once

#include "refold/registry.h"

namespace refold {

MapperType WordsType();
MapperType LinesType();
MapperType FieldsType();
MapperType CellEventsType();

ReducerType CountType();
ReducerType SumType();
ReducerType AverageType();
ReducerType MinType();
ReducerType MaxType();
ReducerType AggregateType();
ReducerType DistinctType();
ReducerType RankType();
ReducerType ConcatType();
ReducerType TallyType();
ReducerType JoinType();
ReducerType DwellTimeType();

}  // namespace refold

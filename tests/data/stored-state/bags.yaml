input: in
mapper: {type: fields, key: 1}
reducer: {type: aggregate, columns: [max(2), count_distinct(2), p50(2)]}
state: states/bags

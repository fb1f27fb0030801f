input: in
mapper: {type: fields, key: 1, value: 2}
reducer: sum
state: states/totals

input: in
mapper: {type: fields, key: 1, value: 2}
reducer: {type: concat, separator: ','}
state: states/lists

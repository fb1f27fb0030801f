# Who called each number, in the order of the calls. A line is "caller callee".
input: samples/callers
mapper: {type: fields, key: 2, value: 1}
reducer: {type: concat, terminator: "|"}
on_bad_record: skip
output: out/callers.tsv

# A self join: from rows of child and parent to rows of grandchild and grandparent.
input:
  - path: samples/grandparents
    format: csv
    mapper: {type: fields, key: parent, value: child}
  - path: samples/grandparents
    format: csv
    mapper: {type: fields, key: child, value: parent}
reducer:
  type: join
  columns: [{name: grandchild, of: left.child}, {name: grandparent, of: right.parent}]
output: out/grandparents.csv

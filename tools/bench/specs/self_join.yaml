# From "employee manager" lines: a manager, an employee of theirs, and the manager's manager.
input:
  - name: below
    path: input
    mapper: {type: fields, key: 2, value: 1}
  - name: above
    path: input
    mapper: {type: fields, key: 1, value: 2}
reducer: join

"""From files and the given options to complete Specs. Only this package guesses.

It fills in what the options leave unset. Each layout proposes the readings that a table allows,
and all of them face one test of sense. If exactly one passes it is used, and otherwise a
``Choice`` lists them.

- ``documents`` and ``header`` find the tables in a file.
- ``survey`` profiles a table's columns. ``long``, ``wide`` and ``pooled`` propose readings, with
  help from ``panels`` and ``rows``, and ``sense`` judges them. ``table`` runs those steps.
- ``odd_rows`` refuses rows that the chosen reading would misread.
- ``files`` settles what shows only across several tables.
- ``probabilities``, ``questions`` and ``answers`` complete a reading.
"""

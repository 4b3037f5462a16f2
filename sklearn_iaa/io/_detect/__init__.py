"""From files and the given options to complete Specs. Only this package guesses.

It fills in what the options leave unset. Each layout proposes the readings that a table allows,
and all of them face one test of sense. If exactly one passes it is used, and otherwise a
``Choice`` lists them.
"""

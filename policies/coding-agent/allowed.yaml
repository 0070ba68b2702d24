# What needs no reviewer here. `failshut allow` keeps this list, and nothing in it lifts a denial.
# An entry has one of `command` (its first words), `tool`, `folder` and `site`, and may be for one `project`.
failshut: 1

data:
  allowed: []

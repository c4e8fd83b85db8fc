# Cross-validation on a small table, and a hold-out on a large one.
name: auto

# Adam on all rows at once, stopped by the validation rows.
name: adam

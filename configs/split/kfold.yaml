# Every row is scored once, by a model fitted without its fold.
name: kfold

# Size, number and transforms of the networks are chosen from the data. This is the default.

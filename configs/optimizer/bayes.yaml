# Levenberg-Marquardt, with the penalty on the weights set from the data.
name: bayes

# Levenberg-Marquardt, stopped by the validation rows.
name: lm

# Levenberg-Marquardt with MATLAB's damping and stops.
name: trainlm

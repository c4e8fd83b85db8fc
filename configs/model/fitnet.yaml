# MATLAB's fitnet: one network for all targets, on columns scaled to -1..1.
name: mlp
hidden: 10
members: 1
scaling: minmax
transform: none
shared: true

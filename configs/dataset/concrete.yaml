# Measured: Yeh's 1,030 concrete mixes.
name: concrete

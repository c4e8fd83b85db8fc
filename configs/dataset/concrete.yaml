# Measured: Yeh's 1,030 strengths of 427 concrete mixes.
name: concrete

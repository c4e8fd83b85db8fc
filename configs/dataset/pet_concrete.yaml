# Simulated: 85 concrete mixes with PET fibres.
name: pet_concrete

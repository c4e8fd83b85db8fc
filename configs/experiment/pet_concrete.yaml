# @package _global_
# The PET fibre study's protocol. See docs/studies/pet_concrete.md.
defaults:
  - matlab
  - _self_
  - override /dataset: pet_concrete

model:
  hidden: 19
  scaling: unit
explain:
  at:  # the study's Table 3
    water_kg_m3: 150
    binder_kg_m3: 500
    fine_aggregate_kg_m3: 900
    coarse_aggregate_kg_m3: 750
  extras: surfaces_3d
  surfaces:
    - [fibre_kg_m3, fibre_length_mm/fibre_width_mm]
    - [fibre_tensile_strength_mpa, fibre_modulus_mpa]

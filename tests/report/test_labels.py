import pytest

from annlab.report.labels import fixed, label, number, plain_names, unit
from annlab.report.saving import file_names


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("water_kg_m3", "Water (kg/m³)"),
        ("temperature_k", "Temperature (K)"),
        ("removal_pct", "Removal (%)"),
        ("heating_rate_k_min", "Heating rate (K/min)"),
        ("surface_area_m2_g", "Surface area (m²/g)"),
        ("h2o2_mg_l", "H₂O₂ (mg/L)"),
        ("Strength_MPa", "Strength (MPa)"),
        ("fibre_wt_pct", "Fibre (wt%)"),
    ],
)
def test_a_sure_unit_is_spelt_out(name, shown):
    assert label(name) == shown


@pytest.mark.parametrize(
    "name",
    [
        *("vitamin_c", "flow_min", "salt_mm", "rate_k", "net_power_mw", "fibre_shape", "pct"),
        *("dose_per_kg", "heat_j_kg", "heat_kj_kg_k", "viscosity_mpa_s", "Strength (MPa)"),
        *("<script>", "cost $a$_%", "_kg", "température_k"),
    ],
)
def test_any_other_name_stays_as_typed(name):
    assert label(name) == name


def test_units_in_brackets_and_names_that_would_merge():
    assert [unit(n) for n in ("Strength (MPa)", "Mix (first)", "b")] == ["MPa", "", ""]
    found = plain_names(["time_min", "time_h", "age_d"])
    assert list(found.values()) == ["time_min", "time_h", "age"]


def test_numbers():
    values = (0.0, -0.0, -1.2345, 12345.6, 999.9, 2.5e-7, 1e9, None, float("nan"))
    shown = ["0", "0", "−1.23", "12346", "1000", "2.5×10⁻⁷", "10⁹", "–", "–"]
    assert [number(value) for value in values] == shown
    assert [fixed(r) for r in (0.5, 0.99962, -0.25)] == ["0.500", "0.9996", "−0.250"]


def test_file_names_are_safe_and_distinct_in_any_case():
    names = ["../Y", "y", "y_2", "强度", "温度", "é" * 300]
    expected = ["y", "y_2", "y_2_2", "column", "column_2", "e" * 40]
    assert list(file_names(names).values()) == expected

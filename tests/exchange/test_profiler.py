import re
from dataclasses import replace

import numpy as np
import pytest

from annlab.constraints.domain import Domain
from annlab.constraints.expression import quoted
from annlab.constraints.moves import Moves
from annlab.constraints.setting import Declared
from annlab.exchange.profiler import profiler_html, with_presets
from annlab.model.outlier import Outlier


def predictions(page):
    return page.locator("output").evaluate_all("all => all.map(each => each.dataset.value)")


def numbers(page):
    return np.array(
        page.locator("[type=range]").evaluate_all("all => all.map(each => each.value)"), float
    )


def curves(page):
    page.wait_for_selector("[aria-busy=false]")
    return page.locator("path.beyond").evaluate_all(
        "all => all.map(each => each.getAttribute('d'))"
    )


def test_chromium_gives_the_predictions(model, rows, show):
    row = rows.to_dict("records")[0]
    page, names = show(model, row), model.encoding.names
    np.testing.assert_allclose(
        np.array(predictions(page), float), model.predict([row])[0], rtol=1e-11
    )
    for other in rows.to_dict("records")[2::3]:
        for place in (3, 4):
            page.locator("[type=number]").nth(place).fill(repr(other[names[place]]))
        page.locator("select").select_option(label=other[names[5]])
        wanted = model.predict([row | {name: other[name] for name in names[3:]}])[0]
        np.testing.assert_allclose(np.array(predictions(page), float), wanted, rtol=1e-11)
    assert page.locator(".profiler-name").all_text_contents() == names
    assert page.locator(".profiler-outside .profiler-name").all_text_contents() == names[3:5]
    assert ("simulated" in page.locator(".profiler-note").text_content()) == model.simulated


def test_fractions_keep_their_sum_and_every_profile_follows(varied, show):
    page = show(varied, dict(zip(varied.encoding.names, [0.2, 0.2, 0.6])))
    before, box = curves(page), page.locator("[type=number]").first
    box.fill("1")
    box.fill("0.6")
    np.testing.assert_allclose(numbers(page)[:3], [0.6, 0.1, 0.3])
    assert all(old != new for old, new in zip(before[2:], curves(page)[2:], strict=True))
    page.locator("[type=range]").nth(1).press("ArrowRight")
    assert numbers(page)[1] > 0.1 and numbers(page)[:3].sum() == pytest.approx(1)
    page.locator("button").click()
    assert curves(page) == before


def test_a_known_blend_can_be_typed(varied, show):
    page = show(varied, dict(zip(varied.encoding.names, [0.2, 0.2, 0.6])))
    boxes = page.locator("[type=number]")
    for place, text, wanted in [
        (0, "0.6", [0.6, 0.1, 0.3]),
        (1, "0.25", [0.6, 0.25, 0.15]),
        (2, "0.35", [0.6, 0.25, 0.35]),
        (0, "0.4", [0.4, 0.25, 0.35]),
    ]:
        boxes.nth(place).clear()
        boxes.nth(place).press_sequentially(text)
        np.testing.assert_allclose(numbers(page)[:3], wanted)
        assert ("Does not hold" in page.locator(".profiler-warning").inner_text()) == (place == 2)
    page.locator("[type=range]").first.press("ArrowRight")  # now the typed parts give way
    assert numbers(page)[0] > 0.4 and numbers(page)[:3].sum() == pytest.approx(1)


def test_the_arrow_keys_take_small_steps_within_the_range(varied, show):
    page = show(varied, dict(zip(varied.encoding.names, [0.2, 0.2, 0.6])))
    box = page.locator("[type=number]").first
    box.press("ArrowUp")
    assert box.input_value() == "0.21"
    for _ in range(25):
        box.press("ArrowDown")
    assert numbers(page)[0] == pytest.approx(varied.domain.low[0])
    assert numbers(page)[:3].sum() == pytest.approx(1)


@pytest.mark.parametrize("detour", [[], ["jump"]])
def test_back_shows_the_typed_values_and_their_prediction(varied, page, tmp_path, detour):
    links = '<a id="away" href="figure.html">PNG</a> <a id="jump" href="#away">top</a>'
    html = f"<!doctype html><meta charset=utf-8><body>{links}{profiler_html(varied, {})}"
    (tmp_path / "report.html").write_text(html, "utf-8")
    (tmp_path / "figure.html").write_text("A figure")
    page.goto((tmp_path / "report.html").as_uri())
    first = predictions(page)
    page.locator("select").select_option(index=3)
    page.locator("[type=number]").nth(3).fill("333")
    typed = predictions(page)
    for link in [*detour, "away"]:
        page.click(f"#{link}")
    page.wait_for_url("**/figure.html")
    page.go_back()
    curves(page)
    assert page.locator("[type=number]").nth(3).input_value() == "333"
    assert page.locator("select").input_value() == "3"
    assert predictions(page) == typed != first


def test_the_page_has_the_domain_of_predict(single, page):
    """The fifth input roughly follows the fourth, so that rows fill little of the ranges."""
    rng, rows = np.random.default_rng(0), single.domain.anchors.copy()
    rows[:, 4] = np.sin(rows[:, 3] / 60) + rng.normal(0, 0.03, len(rows))
    rows[:, 5:] = rows[0, 5:]
    model = replace(single, domain=Domain.of(rows, single.encoding, True))
    new = rows[:40].copy()
    new[:, 3:5] += rng.normal(0, 0.3, (40, 2)) * np.ptp(rows[:, 3:5], axis=0) * rng.random((40, 1))
    new[::3, :3] = rng.dirichlet([1, 1, 1], 14)
    page.set_content(with_presets(profiler_html(model, {}), dict(zip(map(str, range(40)), new))))
    warnings = []
    for place in range(40):
        page.get_by_label("Set to").select_option(str(place))
        warnings.append(page.locator(".profiler-warning").text_content())
    assert [not text for text in warnings] == model.in_domain(new).tolist()
    assert "" in warnings and any("no training row is near" in text for text in warnings)


def test_proportional_inputs_stay_so(varied, show):
    table = varied.encoding.decode(varied.domain.anchors)
    table.iloc[:, 3] = 7 * table.iloc[:, 4]
    page = show(
        replace(varied, domain=Domain.of(varied.encoding.encode(table), varied.encoding)), {}
    )
    page.locator("[type=number]").nth(3).fill("14")
    np.testing.assert_allclose(numbers(page)[3:], [14, 2])


def test_a_computed_input_and_its_parts_follow_each_other(computed, show):
    page = show(computed, {})
    for place, value in enumerate(["0.2", "0.3"]):
        page.locator("[type=number]").nth(place).fill(value)
    assert numbers(page)[4] == pytest.approx(40)
    page.locator("[type=number]").nth(4).fill("50")
    first, second, *_, share = numbers(page)
    assert 0.2 < first < 0.3 and (second, share) == pytest.approx((first, 50))


@pytest.mark.parametrize("place", range(5))
@pytest.mark.parametrize("kind", ["ratio", "sum", "curve"])
def test_the_page_moves_inputs_as_python_does(single, show, kind, place):
    """The first three inputs are a mixture, and the fifth is made from others."""
    rows = single.domain.anchors.copy()
    a, b, _, heat = rows.T[:4]
    rows[:, 4] = {"ratio": a / (a + b), "sum": heat + 90 * a, "curve": np.exp(heat / 40)}[kind]
    model = replace(single, domain=Domain.of(rows, single.encoding))
    row = rows[[np.abs(rows[:, :3] - 1 / 3).sum(axis=1).argmin()]]
    value = float(np.quantile(rows[:, place], 0.7))
    page = show(model, model.encoding.decode(row).to_dict("records")[0])
    page.locator("[type=number]").nth(place).fill(repr(value))
    moved = Moves.of(model).assign(row, {place: value})
    np.testing.assert_allclose(numbers(page), moved[0, :5], rtol=1e-9)
    assert moved[0, place] == value
    assert all(equation.holds(moved) for equation in model.domain.equalities)


def test_the_page_keeps_a_declared_equality_and_names_a_broken_inequality(single, show):
    rows, (*_, heat, dose, _) = single.domain.anchors.copy(), map(quoted, single.encoding.names)
    rows[:, 4] = 800 / rows[:, 3] * np.resize([0.9, 1, 1.1], len(rows))
    declared = Declared.of([f"{heat} * {dose} = 800", f"{heat} <= 450"], single.encoding)
    model = replace(single, domain=Domain.of(rows, single.encoding, False, declared))
    page = show(model, {})
    for value, warning in ((350, ""), (460, f"Does not hold: {heat} <= 450.")):
        page.locator("[type=number]").nth(3).fill(str(value))
        assert numbers(page)[3:].prod() == pytest.approx(800, rel=0.01)
        assert page.locator(".profiler-warning").text_content() == warning


def test_a_level_brings_the_numbers_that_it_decides(single, show):
    rows = single.domain.anchors.copy()
    rows[:, 4] = rows[:, 5:].argmax(axis=1) ** 2
    category = single.encoding.inputs[5]
    model = replace(single, domain=Domain.of(rows, single.encoding))
    page = show(model, {category.name: category.levels[2]})
    assert numbers(page)[4] == 4
    for level in (3, 6):
        page.locator("select").select_option(index=level)
        assert numbers(page)[4] == level**2


def test_an_empty_input_gives_no_number(varied, show):
    page = show(varied, {})
    page.locator("[type=number]").first.fill("")
    assert predictions(page) == ["", ""]
    assert page.locator(".profiler-warning").text_content() == "Type a number for PE %."


def test_no_name_leaves_the_script(varied):
    tags = re.findall(r"<[/!\w-]+", profiler_html(varied, {}).partition("profiler(document")[2])
    assert tags == ["</script", "</div"]


def test_an_outlier_is_named_while_the_inputs_are_near_it(varied, show):
    row = varied.domain.anchors[0]
    reach = np.full((2, len(row)), np.inf)
    reach[:, 4] = 0.01 * np.ptp(varied.domain.anchors[:, 4])
    outlier = Outlier(varied.targets[0], 12, 500.0, True, row, reach)
    start = varied.encoding.decode(row[None]).to_dict("records")[0]
    page = show(replace(varied, outliers=(outlier,)), start)
    assert page.locator(".profiler-warning").text_content() == f"Near {outlier}."
    page.locator("[type=number]").nth(4).fill(str(row[4] + 2 * reach[0, 4]))
    assert "Near" not in page.locator(".profiler-warning").text_content()

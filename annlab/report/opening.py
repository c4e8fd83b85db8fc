"""The sentences that open a report: how good the model is, what matters, and what to beware of."""

import numpy as np

from annlab.explain.study import importance_named
from annlab.fitting.choose import optimizer_of
from annlab.io.wording import counted, listed
from annlab.model.run import Run
from annlab.report.labels import fixed, number, plain, plain_names, unit
from annlab.report.learnt import Learnt
from annlab.report.subject import Subject
from annlab.validation.findings import AS_GOOD
from annlab.validation.held_out import by_groups, clusters_of, is_rescored

FEW_TESTS = 20  # independent rows or groups, under which a score is rough
WEAK_FIT = 0.5  # an R² under which explanations say more of the model than of the data
OVERFIT = 3  # how many times larger the error on new rows must be, to be worth a warning
ALWAYS = (
    "The model holds only within the ranges of its data, and what it relies on need not be a cause."
)


def opening(subject: Subject, learnt: Learnt) -> str:
    sentences = [_accuracy(subject), _against_a_line(subject), _what_matters(subject, learnt)]
    return " ".join(sentence for sentence in sentences if sentence)


def _error(subject: Subject, value: float | None) -> str:
    symbol = unit(subject.target)
    return f"{number(value)} {'percentage points' if symbol == '%' else symbol}".strip()


def _accuracy(subject: Subject) -> str:
    run, scores = subject.run, subject.scores
    found, data = scores[run.headline], "simulated " * run.dataset.simulated
    if found["rmse"] is None:
        return f"No held-out row has a value of {plain(subject.target)}, so it has no score."
    things = "experiments" if run.dataset.grouping.along else "groups of rows"
    rows = counted(found["n"], f"{data}row")
    if is_rescored(run):
        where = f"On these {rows}, which it may have been trained on, the model predicts"
    elif run.headline == "train":
        where = f"On the {rows} that it was trained on, the model fits"
    elif run.headline == "cv":
        unseen = things if by_groups(run) else "rows"
        where = f"On {data}{unseen} that it had not seen, the model predicts"
    elif run.headline == "validation" and optimizer_of(run.settings).stops_early:
        where = f"On the {rows} that told it when to stop training, the model predicts"
    else:
        where = f"On {rows} that it was not trained on, the model predicts"
    text = f"{where} {plain(subject.target)} with a typical error (RMSE) of "
    text += _error(subject, found["rmse"])
    text += "." if found["r2"] is None else f" and an R² of {fixed(found['r2'])}."
    if "cv_rows" in scores:
        text += f" Within {things} that it knows, the error is {number(scores['cv_rows']['rmse'])}."
    if scores.get("external", {}).get("n") and run.headline != "external":
        external = scores["external"]
        text += f" On {counted(external['n'], 'external row')} it is {number(external['rmse'])}."
    return text


def _against_a_line(subject: Subject) -> str:
    rivals = subject.run.metrics.get("baselines", {}).get(subject.target)
    ours = subject.scores[subject.run.headline]["rmse"]
    if not rivals or ours is None or (line := rivals["linear"]["rmse"]) is None:
        return ""
    mean, r2 = rivals["mean"]["rmse"], subject.scores[subject.run.headline]["r2"]
    line_fails = line > AS_GOOD * ours or (rivals["linear"]["r2"] or 0) < 0
    if line_fails and (mean <= AS_GOOD * ours or (r2 or 0) < 0):
        return f"It does no better than the mean, whose error on the same test is {number(mean)}."
    if line > AS_GOOD * ours:
        return f"It beats a straight line, whose error on the same test is {number(line)}."
    verdict = "better" if AS_GOOD * line < ours else "about as well"
    return f"A straight line does {verdict} on the same test, with an error of {number(line)}."


def _what_matters(subject: Subject, learnt: Learnt) -> str:
    ranked = learnt.ranked(subject.target)
    if ranked is None or len(ranked := ranked.dropna(subset="value")) < 2:
        return ""
    method, words = ranked["method"].iloc[0], plain_names(subject.run.dataset.x)
    value, low, high = ranked[["value", "low", "high"]].to_numpy(float).T
    if importance_named(method).signed:
        low, high = np.where(value < 0, [-high, -low], [low, high])
        value = abs(value)
    if value[0] <= 0:
        return "No input stands out."
    if (low <= 0).all():
        return "No input stands out: the interval of every importance includes zero."
    names = []
    for factor in ranked["input"][:3][value[:3] > 0.1 * value[0]]:
        first, *others = (words[name] for name in learnt.inputs_of(factor))
        names.append(f"{first} (together with {listed(others, 3)})" if others else first)
    verb = "The data correlate most with" if method == "pearson" else "The model relies most on"
    text = f"{verb} {names[0]}" + (f", then {listed(names[1:])}" if names[1:] else "")
    if np.isnan(low[0]):
        return f"{text}."
    if low[0] > np.nanmax(high[1:], initial=0):
        return f"{text}; the first place is clear."
    return f"{text}; the intervals overlap, so even the first place is not certain."


def cautions(run: Run, learnt: Learnt) -> list[str]:
    found, unseen = list(run.findings), "groups" if by_groups(run) else "rows"
    weak: dict[str, list[str]] = {}
    for target in run.model.targets:
        scores = run.metrics["targets"][target]
        fit, new = scores.get("train", {}).get("rmse"), scores[run.headline]
        if new["r2"] is not None and new["r2"] < WEAK_FIT:
            weak.setdefault("under half" if new["r2"] > 0 else "none", []).append(plain(target))
        elif fit and new["rmse"] and new["rmse"] > OVERFIT * fit:
            found.append(
                f"The error in {plain(target)} is {number(new['rmse'] / fit, 2)} times as large on "
                f"held-out {unseen} as on training rows. Quote the held-out score."
            )
    where = " on new groups" * ("cv_rows" in run.predictions)
    found += [
        f"The model accounts for {share} of the variation in {listed(names)}{where}, so "
        "its importances and profiles may say little about the real process."
        for share, names in weak.items()
    ]
    if run.folds and not is_rescored(run):
        tested = np.concatenate([fold.test for fold in run.folds])
        if (count := len(np.unique(clusters_of(run)[tested]))) < FEW_TESTS:
            held = counted(count, "group" if by_groups(run) else "distinct row")
            found.append(f"The score rests on only {held}, so take it as rough.")
    return [*found, *learnt.notes, *filter(None, [learnt.left_out]), ALWAYS]

// Evaluates the steps of annlab/constraints/plan.py, for one row.
function follow(steps, before, place, value) {
  const after = before.slice();
  after[place] = value;
  for (const step of steps) STEPS[step.kind](step, before, after);
  return after;
}

const sum = (items, term) => items.reduce((total, item, k) => total + term(item, k), 0);

function computed({ sums, powers, factor, base }, row) {
  const term = (j) => sum(sums, (weights, k) => weights[j] * row[k]);
  const product = powers.reduce((product, power, j) => product * term(j) ** power, factor);
  const value = base ? Math.log(product) / Math.log(base) : product;
  return Number.isFinite(value) ? value : 0;
}

const misfit = (formula, row) => row[formula.subject] - computed(formula, row);

const STEPS = {
  Shift({ sources, targets, rates }, before, after) {
    targets.forEach((target, j) => {
      after[target] += sum(sources, (source, k) => (after[source] - before[source]) * rates[k][j]);
    });
  },
  Interpolate({ source, targets, x, y }, _, after) {
    const left = Math.max(x.filter((knot) => knot <= after[source]).length - 1, 0);
    const right = after[source] > x[left] ? Math.min(left + 1, x.length - 1) : left;
    const share = right > left ? (after[source] - x[left]) / (x[right] - x[left]) : 0;
    targets.forEach((target, j) => (after[target] = y[j][left] + share * (y[j][right] - y[j][left])));
  },
  Fill({ parts, fixed, usual }, before, after) {
    const rest = sum(parts, (part, k) => before[part] - after[part] * fixed[k]);
    const shares = parts.map((part, k) => (Math.max(before[part], 0) + 1e-12 * usual[k]) * !fixed[k]);
    const scale = Math.max(rest, 0) / sum(shares, (share) => share);
    parts.forEach((part, k) => (after[part] = fixed[k] ? after[part] : scale * shares[k]));
  },
  Compute({ formula }, before, after) {
    after[formula.subject] = computed(formula, after) + misfit(formula, before);
  },
  Solve({ formula, part, ends: [low, high], steps }, before, after) {
    const gap = misfit(formula, before);
    if (Math.abs(misfit(formula, after) - gap) <= 1e-12 * formula.typical) return;
    const moved = (share) => follow(steps, after, part, low + share * (high - low));
    const rising = Math.sign(computed(formula, moved(2 / 3)) - computed(formula, moved(1 / 3)));
    let share = 0.5;
    for (let halving = 2; halving < 52; halving++)
      share += (rising * Math.sign(misfit(formula, moved(share)) - gap)) / 2 ** halving;
    after.set(moved(share));
  },
};

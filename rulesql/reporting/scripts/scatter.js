// The picture of the chosen rules: a dot for each, by how common and how reliable it is.

const MOST_DOTS = 1000;
const FEWEST_DOTS = 5;
const STRONG = 3; // times as often as usual

function drawScatter(choice) {
  const { rules } = choice;
  const { n_a, share, times } = rules.numbers;
  const rows = choice.rows.slice(0, MOST_DOTS).filter((row) => n_a[row] > 0 && Number.isFinite(share[row]));
  const figure = byId("scatter");
  figure.hidden = rows.length < FEWEST_DOTS;
  if (figure.hidden) {
    return;
  }
  const chart = new Chart(figure, {
    highest: Math.max(...rows.map((row) => share[row])),
    bottomName: "Baskets with the “if” items",
    description: "The listed rules, by their baskets and by how often they hold",
  });
  const powers = rows.map((row) => Math.log10(n_a[row]));
  const lowest = Math.floor(Math.min(...powers));
  const span = Math.max(1, Math.ceil(Math.max(...powers)) - lowest);
  for (let step = 0; step <= span; step++) {
    chart.addBottomLabel(step / span, (10 ** (lowest + step)).toLocaleString("en", { notation: "compact" }));
  }
  for (const row of rows.toReversed()) {
    const segment = rules.isSplit ? `${isolatedText(rules.segmentOf(row))}: ` : "";
    const figures = `${rules.examples(row)}, ${timesAsOften(times[row])} as often`;
    chart.addDot((Math.log10(n_a[row]) - lowest) / span, share[row], {
      radius: rows.length > 200 ? 3 : 4.5,
      kind: dotKind(times[row]),
      tooltip: `${segment}${rules.text(row)}\n${figures}`,
    });
  }
  const extent = rows.length < choice.rows.length ? `${wholeNumber(rows.length)} of the` : "The";
  const key = html(
    "p",
    { class: "key" },
    html("span", { class: "strong" }, `${STRONG}× as often as usual, or more`),
    html("span", { class: "mild" }, "more often"),
    html("span", { class: "apart" }, "less often"),
  );
  figure.replaceChildren(
    caption(
      [`${extent} ${rules.noun}s listed below.`],
      "Common ones lie to the right, and reliable ones at the top.",
    ),
    chart.element,
    key,
  );
}

function dotKind(times) {
  if (times >= STRONG) {
    return "strong";
  }
  return times >= 1 ? "mild" : "apart";
}

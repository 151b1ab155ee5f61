// Bars for how often rules hold.

/** A rule's bar, with a mark at what is usual. Its whole length stands for the share `scale`. */
function shareBar(rules, row, scale = 1) {
  const length = (shares) => `${(100 * shares[row]) / scale || 0}%`;
  const { share, usual } = rules.numbers;
  return svg(
    "svg",
    { class: rules.mayBeChance[row] ? "bar weak" : "bar", "aria-hidden": "true" },
    svg("rect", { width: length(share), height: "100%" }),
    svg("line", { x1: length(usual), x2: length(usual), y2: "100%" }),
  );
}

/** A line for each rule: `labelOf(row)`, its bar, and its figures. */
function barChart(rules, rows, labelOf) {
  const { share, usual } = rules.numbers;
  const highest = Math.max(...rows.flatMap((row) => [share[row] || 0, usual[row] || 0]));
  const scale = Math.min(1, 1.25 * highest); // only 100% fills its bar
  const lines = rows.map((row) =>
    html(
      "li",
      {},
      html("span", {}, ...labelOf(row)),
      shareBar(rules, row, scale),
      html("span", { class: "number" }, percent(share[row])),
      html("small", { class: "number" }, rules.examples(row)),
    ),
  );
  const chart = html("div", {}, html("ol", { class: "bars" }, ...lines));
  if (rows.some((row) => rules.mayBeChance[row])) {
    chart.append(html("small", {}, "A hollow bar may be chance."));
  }
  return chart;
}

// Joins the controls of templates/rules.html to the list and the pictures.

class Explorer {
  constructor(rules) {
    this.rules = rules;
    this.index = new ItemIndex(rules);
    this.list = new RuleList(rules);
    if (rules.isSplit) {
      rules.segments.values.forEach((value, segment) => byId("segment").append(new Option(value, segment)));
    }

    byId("item").addEventListener("input", () => this.update());
    byId("side").addEventListener("change", () => this.update());
    byId("segment")?.addEventListener("change", () => this.update());
    byId("item").addEventListener("keydown", (event) => {
      const [first] = this.choice.suggestions();
      if (event.key === "Enter" && this.choice.query && !this.choice.item && first) {
        this.chooseItem(first.name);
      }
    });
    document.addEventListener("click", (event) => {
      const name = event.target.closest("[data-item]")?.dataset.item;
      if (name !== undefined) {
        this.chooseItem(name);
      }
    });
    window.addEventListener("resize", () => this.drawCharts());
  }

  chooseItem(name) {
    byId("item").value = name.replace(/[\r\n]/g, " "); // a search box drops line breaks
    this.update();
    // The button that was pressed may be gone, and the keyboard needs a place to go on from.
    byId("explorer").focus({ preventScroll: true });
    byId("explorer").scrollIntoView();
  }

  update() {
    const segment = byId("segment")?.value ?? "0";
    this.choice = new Choice(this.rules, this.index, {
      segment: segment === "all" ? null : Number(segment),
      query: byId("item").value,
      side: document.querySelector("#side :checked").value,
      top: Number(byId("explorer").dataset.top),
    });
    for (const part of document.querySelectorAll("[data-segment]")) {
      part.hidden = part.dataset.segment !== segment;
    }
    byId("no-leads").hidden = document.querySelector(`#leads [data-segment="${segment}"]`) !== null;
    byId("graphs").hidden = this.choice.query !== "";
    byId("side").disabled = this.choice.query === "";
    this.suggest();
    this.list.show(this.choice);
    drawPartners(this.choice);
    this.drawCharts();
  }

  suggest() {
    const { query, item, otherMatches } = this.choice;
    const items = this.choice.suggestions();
    const parts = [];
    if (items.length > 0) {
      if (query) {
        parts.push(item ? "Other items: " : "Choose one: ");
      } else {
        parts.push("For example: ");
      }
      parts.push(...items.flatMap((each) => [itemButton(each), " "]));
    }
    if (otherMatches.length > items.length) {
      parts.push(`and ${wholeNumber(otherMatches.length - items.length)} more`);
    }
    byId("suggestions").replaceChildren(...parts);
  }

  drawCharts() {
    drawScatter(this.choice);
    if (this.rules.isSplit) {
      drawSegments(this.choice);
    }
  }
}

const explorer = new Explorer(await Rules.unpack(JSON.parse(byId("data").textContent)));
document.body.classList.add("has-script");
explorer.update();
byId("explorer").ariaBusy = "false";

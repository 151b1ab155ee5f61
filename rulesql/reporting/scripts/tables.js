// Sorting and search for tables whose rows are in the page already, and can be read without this script.

function sortTable(box, rows, header) {
  const isNumeric = header.classList.contains("number");
  const direction = nextDirection(header.getAttribute("aria-sort"), isNumeric);
  for (const other of box.querySelectorAll("th")) {
    other.removeAttribute("aria-sort");
  }
  const keyed = rows.map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: isNumeric ? parseFloat(cell.dataset.value) : cell.textContent };
  });
  if (direction) {
    header.setAttribute("aria-sort", direction);
    keyed.sort((first, second) => compareValues(first.key, second.key, direction));
  }
  box.querySelector("tbody").replaceChildren(...keyed.map(({ row }) => row));
  box.querySelector(".scroller").scrollTop = 0;
}

function addSearch(tools, rows) {
  const input = tools.querySelector("input");
  const count = tools.querySelector("output");
  const texts = rows.map((row) => {
    const cells = Array.from(row.querySelectorAll("bdi"), (cell) => cell.textContent);
    return folded(cells.join("\n"));
  });

  function search() {
    const matches = holdsWordsOf(input.value);
    rows.forEach((row, position) => {
      row.hidden = !matches(texts[position]);
    });
    const shown = rows.filter((row) => !row.hidden).length.toLocaleString("en");
    const all = `${rows.length.toLocaleString("en")} rows`;
    count.value = input.value ? `${shown} of ${all}` : `${all}; click a heading to sort`;
  }

  input.addEventListener("input", search);
  tools.hidden = false;
  search();
}

for (const box of document.querySelectorAll(".table")) {
  const rows = Array.from(box.querySelector("tbody").rows);
  for (const header of box.querySelectorAll("th")) {
    header.addEventListener("click", () => sortTable(box, rows, header));
  }
  const tools = box.querySelector(".tools");
  if (tools) {
    addSearch(tools, rows);
  }
}

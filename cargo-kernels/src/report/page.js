// @ts-check
/** @typedef {string | number | null} Cell */
/** @typedef {{threads: number, percent: number, shared: number, label: string}} Point */
/** @typedef {{cells: Cell[], plot?: number | null, point?: Point | null}} Row */
/** @typedef {{kind: string, title: string, details: string}} Change */
/** @typedef {{columns: string[], rows: Row[], plots: Point[][], changes: Change[] | null}} Data */

/** Laying out more rows at once makes sorting slow. */
const PAGE_ROWS = 500;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

/** @type {Row | undefined} */
let chosen;

/** @type {(tag: string, ...children: (string | Node)[]) => HTMLElement} */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const collator = new Intl.Collator("en", { numeric: true });

/**
 * Missing figures come last in both directions.
 * @type {(a: Cell, b: Cell, direction: number) => number}
 */
function compare(a, b, direction) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return direction * (typeof a === "number" ? a - Number(b) : collator.compare(a, String(b)));
}

/**
 * Fills `home` with a sortable table, and returns the function that gives it rows.
 * @type {(home: HTMLElement, columns: string[], choose?: (row: Row) => void) => (rows: Row[]) => void}
 */
function table(home, columns, choose) {
  const state = { rows: /** @type {Row[]} */ ([]), column: -1, direction: 1, limit: PAGE_ROWS };
  const [body, count, more] = [element("tbody"), element("span"), element("button", "Show more")];

  /** @type {(row: Row) => HTMLElement} */
  function line(row) {
    const cells = row.cells.map((cell) => {
      const made = element("td", String(cell ?? "–"));
      if (typeof cell === "string") made.title = cell;
      else made.className = "number";
      return made;
    });
    const made = element("tr", ...cells);
    if (!choose) return made;
    made.tabIndex = 0;
    made.classList.toggle("chosen", row === chosen);
    made.onclick = () => {
      body.querySelector(".chosen")?.classList.remove("chosen");
      made.classList.add("chosen");
      choose(row);
    };
    made.onkeydown = (event) => {
      if (event.key === "Enter") made.click();
    };
    return made;
  }

  /** @type {() => void} */
  function draw() {
    const { rows, column, direction, limit } = state;
    if (column >= 0) rows.sort((a, b) => compare(a.cells[column], b.cells[column], direction));
    body.replaceChildren(...rows.slice(0, limit).map(line));
    count.textContent = `${Math.min(limit, rows.length)} of ${rows.length} rows `;
    more.hidden = rows.length <= limit;
    headings.forEach((heading, index) => {
      heading.ariaSort = index !== column ? null : direction > 0 ? "ascending" : "descending";
      if (rows.length) heading.className = typeof rows[0].cells[index] === "string" ? "" : "number";
    });
  }

  const headings = columns.map((name, index) => {
    const heading = element("th", element("button", name));
    heading.onclick = () => {
      const first = heading.className === "number" ? -1 : 1;
      state.direction = state.column === index ? -state.direction : first;
      state.column = index;
      draw();
    };
    return heading;
  });
  more.onclick = () => {
    state.limit += PAGE_ROWS;
    draw();
  };
  const scroll = element("div", element("table", element("thead", element("tr", ...headings)), body));
  scroll.className = "scroll";
  home.append(scroll, element("p", count, more));
  return (rows) => {
    state.rows = [...rows];
    draw();
  };
}

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (string | Node)[]) => Element} */
function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @type {(id: string, points: Point[], own: Point, figure: "percent" | "shared", top: number) => void} */
function plot(id, points, own, figure, top) {
  /** @type {(threads: number) => number} */
  const x = (threads) => 52 + (threads / 1024) * 490;
  /** @type {(value: number) => number} */
  const y = (value) => 172 - (value / top) * 160;
  const grid = [0, 1, 2, 3, 4].flatMap((step) => {
    const [value, threads] = [(top * step) / 4, 256 * step];
    return [
      shape("line", { x1: x(0), x2: x(1024), y1: y(value), y2: y(value) }),
      shape("text", { x: x(0) - 8, y: y(value) + 4, "text-anchor": "end" }, String(value)),
      shape("text", { x: x(threads), y: 190, "text-anchor": "middle" }, String(threads)),
    ];
  });
  const sorted = [...points].sort((a, b) => a.threads - b.threads);
  // Variants that share a block size lie on no one line.
  const isCurve = new Set(sorted.map((point) => point.threads)).size === sorted.length;
  const path = isCurve ? sorted.map((point) => `${x(point.threads)},${y(point[figure])}`) : [];
  const dots = [...sorted, own].map((point) => {
    const look = point === own ? { r: 5.5, class: "own" } : { r: 3.5, class: "" };
    return shape("circle", { cx: x(point.threads), cy: y(point[figure]), ...look }, shape("title", {}, point.label));
  });
  const axis = shape("text", { x: x(512), y: 206, "text-anchor": "middle" }, "threads per block");
  byId(id).replaceChildren(...grid, axis, shape("polyline", { points: path.join(" ") }), ...dots);
}

/** @type {(row: Row) => void} */
function select(row) {
  chosen = row;
  const [file, kernel, variant, target] = row.cells;
  const title = `${file}: ${kernel}${variant ? ` with ${variant}` : ""} for ${target}`;
  byId("title").textContent = row.point ? title : `${title} (${row.cells[data.columns.indexOf("limited by")]})`;
  if (!row.point) return ["occupancy", "shared"].forEach((id) => byId(id).replaceChildren());
  const points = data.plots[row.plot ?? 0];
  const most = Math.max(1024, ...points.map((point) => point.shared));
  plot("occupancy", points, row.point, "percent", 100);
  plot("shared", points, row.point, "shared", 2 ** Math.ceil(Math.log2(most)));
}

const first = data.rows.find((row) => row.point && row.cells[2]) ?? data.rows[0];
if (first) select(first);

const showRecords = table(byId("records"), data.columns, select);
const filter = /** @type {HTMLInputElement} */ (byId("filter"));
filter.oninput = () => {
  const words = filter.value.toLowerCase().split(" ");
  showRecords(data.rows.filter((row) => {
    const text = row.cells.slice(0, 4).join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  }));
};
showRecords(data.rows);

if (data.changes) {
  byId("comparison").hidden = false;
  const rows = data.changes.map(({ kind, title, details }) => ({ cells: [kind, title, details] }));
  table(byId("changes"), ["change", "record", "figures"])(rows);
}

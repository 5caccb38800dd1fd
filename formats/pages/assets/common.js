/* What both pages use: elements, numbers, sorted tables and the source view. All scripts of a page
 * share one scope. Text from a profile only ever becomes a text node or a property. */
"use strict";
/* exported readData, compact, percent, nameFilter, sortedTable, sourceView, startPage */

/** @typedef {Node | string} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Content[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties = {}, children = []) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child);
  return made;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id of a script element that holds JSON */
function readData(id) {
  return JSON.parse(byId(id).textContent);
}

const groupedFormat = new Intl.NumberFormat("en-US");
const compactFormat = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

/** Digits beyond 2^53 were lost in parsing, so they are not shown. @param {number} count */
function grouped(count) {
  return count > Number.MAX_SAFE_INTEGER ? count.toPrecision(6) : groupedFormat.format(count);
}

/** In at most seven characters. @param {number} count */
function compact(count) {
  if (count >= 1e15) return count.toPrecision(2);
  return count < 1e6 ? grouped(count) : compactFormat.format(count);
}

/** Only nothing reads as 0%, and only the whole as 100%. @param {number} share */
function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(share < 1 ? Math.min(share * 100, 99.9) : share * 100).toFixed(1)}%`;
}

/** Sets the length of the bar that the style sheet draws. @param {HTMLElement} target @param {number} share */
function withShare(target, share) {
  target.style.setProperty("--share", `${share * 100}%`);
  return target;
}

/**
 * A name matches if it holds the query, as plain text or as a regular expression, in either case.
 * @param {string} query
 * @returns {(name: string) => boolean}
 */
function nameFilter(query) {
  const plain = query.toLowerCase();
  try {
    const pattern = new RegExp(query, "i");
    return (name) => name.toLowerCase().includes(plain) || pattern.test(name);
  } catch {
    return (name) => name.toLowerCase().includes(plain);
  }
}

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} key to sort by
 * @property {(row: Row) => Content} cell
 * @property {boolean} [isName] it takes the spare width
 * @property {boolean} [rises] at first; otherwise it falls
 */

/**
 * A table that sorts by any column and grows on request. It is one stop for the Tab key, within
 * which the arrows move.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {number} sortedBy the index of a column
 * @param {(row: Row) => void} choose
 * @param {(row: Row) => boolean} isCurrent
 */
function sortedTable(columns, sortedBy, choose, isCurrent = () => false) {
  const ROWS_AT_ONCE = 200;
  /** @type {Row[]} */
  let rows = [];
  let rises = Boolean(columns[sortedBy].rises);
  const body = element("tbody");
  const more = element("button", { type: "button", onclick: grow });
  const empty = element("p", { className: "remark" }, ["None."]);
  const headers = columns.map((column, index) => {
    const onclick = () => {
      rises = index === sortedBy ? !rises : Boolean(column.rises);
      sortedBy = index;
      show(rows);
    };
    return element("th", { scope: "col", className: column.isName ? "name" : "" }, [
      element("button", { type: "button", onclick }, [column.title]),
    ]);
  });

  function markCurrent() {
    for (const [index, line] of [...body.rows].entries())
      line.ariaCurrent = String(isCurrent(rows[index]));
  }

  function grow() {
    for (const row of rows.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE)) {
      const cells = columns.map((column) =>
        element("td", column.isName ? { className: "name", title: String(column.key(row)) } : {}, [
          column.cell(row),
        ]),
      );
      body.append(
        element("tr", { tabIndex: body.firstChild ? -1 : 0, onclick: () => choose(row) }, cells),
      );
    }
    more.hidden = body.rows.length === rows.length;
    more.textContent = `Show more (${grouped(rows.length - body.rows.length)} left)`;
    markCurrent();
  }

  /** @param {Row[]} given */
  function show(given) {
    const key = columns[sortedBy].key;
    const keyed = given.map((row) => ({ row, key: key(row) }));
    keyed.sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (rises ? 1 : -1));
    rows = keyed.map(({ row }) => row);
    for (const header of headers) header.ariaSort = null;
    headers[sortedBy].ariaSort = rises ? "ascending" : "descending";
    empty.hidden = rows.length > 0;
    body.replaceChildren();
    grow();
  }

  body.onkeydown = (event) => {
    const line = /** @type {HTMLElement} */ (event.target).closest("tr");
    if (!line || hasModifier(event)) return;
    if (event.key === "ArrowDown" && !line.nextSibling) grow();
    const next = {
      ArrowDown: line.nextSibling,
      ArrowUp: line.previousSibling,
      Home: body.firstChild,
      End: body.lastChild,
    }[event.key];
    if (event.key === "Enter") {
      line.click();
    } else if (next instanceof HTMLElement) {
      line.tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
    } else {
      return;
    }
    event.preventDefault();
  };

  const head = element("thead", {}, [element("tr", {}, headers)]);
  const view = element("div", {}, [
    element("table", { className: "sorted" }, [head, body]),
    more,
    empty,
  ]);
  return { view, show, markCurrent, focus: () => body.rows[0]?.focus() };
}

/**
 * @typedef {object} SourceLine
 * @property {number | string} number
 * @property {string[]} counts
 * @property {Content[]} code
 * @property {string} [className]
 * @property {string} [title] of the counts
 * @property {number} [share] for the bar behind the code
 * @property {Content[]} [notes] shown below it
 */

/**
 * Lines come in blocks that the browser lays out only when they are in sight.
 * @param {string[]} captions of the counts
 * @param {SourceLine[]} lines
 */
function sourceView(captions, lines) {
  const LINES_IN_BLOCK = 100;
  /** @param {SourceLine} line */
  const rowOf = ({ number, counts, code, className = "", title = "", share }) => {
    const row = element("div", { className: `line ${className}` }, [
      element("span", { className: "number" }, [String(number)]),
      ...counts.map((count) => element("span", { className: "count", title }, [count])),
      element("code", {}, code),
    ]);
    return share ? withShare(row, share) : row;
  };
  const rows = lines.map(rowOf);
  const view = element("div", { className: "source" }, [
    rowOf({ number: "Line", counts: captions, code: [], className: "captions" }),
  ]);
  for (let first = 0; first < lines.length; first += LINES_IN_BLOCK) {
    const block = element("div", { className: "block" });
    const some = lines.slice(first, first + LINES_IN_BLOCK);
    for (const [index, { notes }] of some.entries()) {
      block.append(rows[first + index]);
      if (notes?.length) block.append(element("div", { className: "notes" }, notes));
    }
    block.style.containIntrinsicHeight = `auto ${some.length}lh`;
    view.append(block);
  }
  return { view, rows };
}

/** Such keys are the browser's. @param {KeyboardEvent} event */
function hasModifier(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

/**
 * Sets up the header, and the keys that work wherever no text is being typed.
 * @param {(query: string) => void} search
 * @param {() => void} finishSearch
 * @param {Record<string, () => void>} keys
 */
function startPage(search, finishSearch, keys) {
  const field = /** @type {HTMLInputElement} */ (byId("search"));
  byId("title").textContent = document.title;
  field.oninput = () => search(field.value);
  field.onkeydown = (event) => {
    if (event.key === "Enter") finishSearch();
    if (event.key === "Escape" && !field.value) field.blur();
  };
  byId("theme").onclick = () => {
    const style = document.documentElement.style;
    const isDark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  };
  document.onkeydown = (event) => {
    const isTyping = event.target === field || event.target instanceof HTMLSelectElement;
    const action = event.key === "/" ? () => field.select() : keys[event.key];
    if (!action || isTyping || hasModifier(event)) return;
    event.preventDefault();
    action();
  };
  return field;
}

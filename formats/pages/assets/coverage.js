/* The pages of code coverage: an index by folder, and annotated files. coverage_page.c writes their
 * data. One page holds either all of it, or the index alone, or one file alone. */
"use strict";

/** Covered and total, by enum profconv_measure. @typedef {[number, number][]} Summary */

/**
 * @typedef {object} Decision
 * @property {number} line
 * @property {[string, number, number][]} conditions the text, and the two test vectors that show its
 *     effect, from 1; 0 if none do, and -1 for a constant
 * @property {string[]} vectors T, F or - for each condition, and then the result
 */

/** Number, count, and then a text and a count by region. @typedef {(string | number | null)[]} Line */

/** The line and text of its use, its own lines, and the macros that it uses. @typedef {[number, string, Line[], Expansion[]]} Expansion */

/**
 * @typedef {object} FileData
 * @property {number} textLines how many lines its text has
 * @property {Line[]} lines
 * @property {[number, string, number | null, number | null][]} branches line, text, true, false
 * @property {Decision[]} decisions
 * @property {[number, string, number, Line[]?][]} functions line, name, count, and for one of several
 *     instantiations its lines, where those without regions have the file's text
 * @property {Expansion[]} expansions
 */

/**
 * @typedef {object} CoverageIndex
 * @property {{path: string, summary: Summary, page?: string}[]} files
 * @property {string} [indexPage] on the page of one file: where the index is
 * @property {[number, number]} watermarks the percentages from which coverage is good, and fair
 * @property {boolean} isBinary counts only tell whether code ran
 */

/** @param {CoverageIndex} index */
function showCoverage({ files, indexPage, watermarks, isBinary }) {
  const MEASURES = ["Lines", "Regions", "Branches", "MC/DC", "Functions"];
  const content = byId("content");
  const top = commonFolder(files.map((file) => file.path));
  /** Moves on in the file that is shown. @type {(kind: "code" | "branches", step: number) => void} */
  let jump = () => {};

  /** @param {string} path a folder ends in "/" */
  function folderOf(path) {
    return path.slice(0, path.slice(0, -1).lastIndexOf("/") + 1);
  }

  /** @param {string[]} paths */
  function commonFolder(paths) {
    let folder = folderOf(paths[0] ?? "");
    for (const path of paths) while (!path.startsWith(folder)) folder = folderOf(folder);
    return folder;
  }

  /** @param {string} path */
  function linkTo(path) {
    return `${indexPage ?? ""}#${new URLSearchParams({ path })}`;
  }

  /** @param {{summary: Summary}[]} parts @returns {Summary} */
  function sumOf(parts) {
    return MEASURES.map((_, measure) => [
      parts.reduce((sum, part) => sum + part.summary[measure][0], 0),
      parts.reduce((sum, part) => sum + part.summary[measure][1], 0),
    ]);
  }

  /** @param {[number, number]} figure @param {"span" | "strong"} tag */
  function figureView([covered, total], tag) {
    if (!total) return element("span", {}, ["–"]);
    const share = covered / total;
    const className = ["poor", "fair", "good"][
      watermarks.filter((mark) => covered * 100 >= mark * total).length
    ];
    return element("span", { className: tag === "span" ? `figure ${className}` : className }, [
      element(tag, {}, [percent(share)]),
      element("small", {}, [`${grouped(covered)}/${grouped(total)}`]),
      withShare(element("span", { className: "meter" }), share),
    ]);
  }

  /** @param {string} path @param {Summary} summary */
  function showHeading(path, summary) {
    /** @type {Content[]} */
    const parts = [];
    const first = indexPage ? "" : top;
    for (let at = path; at.length > first.length; at = folderOf(at)) {
      const name = at.slice(folderOf(at).length);
      parts.unshift(at === path ? name : element("a", { href: linkTo(at) }, [name]));
    }
    parts.unshift(element("a", { href: linkTo(first) }, [first || "All files "]));
    byId("path").replaceChildren(...parts);
    const cards = MEASURES.map((title, measure) =>
      element("div", { className: "panel", hidden: !summary[measure][1] }, [
        element("h2", {}, [title]),
        figureView(summary[measure], "strong"),
      ]),
    );
    byId("summary").replaceChildren(...cards);
  }

  /** @typedef {{path: string, summary: Summary, page?: string}} Entry */

  /** @param {string} folder @param {Entry[]} entries */
  function showEntries(folder, entries) {
    const sum = sumOf(entries);
    /** @param {Entry} entry */
    const hrefOf = (entry) => entry.page ?? linkTo(entry.path);
    /** @type {Column<Entry>[]} */
    const columns = [
      {
        title: "Name",
        isName: true,
        rises: true,
        key: (entry) => entry.path,
        cell: (entry) =>
          element(
            "a",
            { href: hrefOf(entry), tabIndex: -1, onclick: (event) => event.stopPropagation() },
            [entry.path.slice(folder.length)],
          ),
      },
      {
        title: "Lines missed",
        key: ({ summary }) => summary[0][1] - summary[0][0],
        cell: ({ summary }) => grouped(summary[0][1] - summary[0][0]),
      },
    ];
    for (const [measure, title] of MEASURES.entries()) {
      if (!sum[measure][1]) continue;
      columns.push({
        title,
        rises: true,
        key: ({ summary }) =>
          summary[measure][1] ? summary[measure][0] / summary[measure][1] : Infinity,
        cell: ({ summary }) => figureView(summary[measure], "span"),
      });
    }
    const table = sortedTable(columns, 0, (entry) => location.assign(hrefOf(entry)));
    table.show(entries);
    showHeading(folder, sum);
    content.replaceChildren(table.view);
    jump = () => {};
    return table;
  }

  /** A folder that holds only one thing is passed over. @param {string} folder */
  function showFolder(folder) {
    /** @type {Map<string, Entry[]>} */
    const groups = new Map();
    for (const file of files.filter(({ path }) => path.startsWith(folder))) {
      const name = file.path.slice(folder.length).split("/")[0];
      if (!groups.has(name)) groups.set(name, []);
      groups.get(name)?.push(file);
    }
    const entries = [...groups.values()].map((group) =>
      group.length === 1
        ? group[0]
        : { path: commonFolder(group.map(({ path }) => path)), summary: sumOf(group) },
    );
    return showEntries(folder, entries);
  }

  /** @param {number} count */
  const countText = (count) => (isBinary && count ? "✓" : compact(count));

  /** @param {FileData["branches"][0]} branch */
  function branchView([, text, ...counts]) {
    const sides = counts.flatMap((count, side) =>
      count === null
        ? []
        : [
            " · ",
            element(count ? "span" : "strong", { title: grouped(count) }, [
              `${side ? "false" : "true"} ${countText(count)}`,
            ]),
          ],
    );
    return element("span", { className: counts.includes(0) ? "branch partial" : "branch" }, [
      text || "branch",
      ...sides,
    ]);
  }

  /** @param {Decision} decision */
  function decisionView({ conditions, vectors }) {
    const varying = conditions.filter(([, vector]) => vector >= 0);
    const covered = varying.filter(([, vector]) => vector > 0).length;
    /** @param {"th" | "td"} tag @param {string[]} cells */
    const row = (tag, cells) =>
      element(
        "tr",
        {},
        cells.map((cell) => element(tag, {}, [cell])),
      );
    const rows = conditions.map(([text, first, second], at) =>
      row("td", [
        text || `Condition ${at + 1}`,
        ...vectors.map((vector) => vector[at]),
        first < 0 ? "constant" : first ? `tests ${first} and ${second}` : "not shown",
      ]),
    );
    return element("details", { className: covered < varying.length ? "partial" : "" }, [
      element("summary", {}, [`MC/DC: ${covered} of ${varying.length} conditions`]),
      element("table", {}, [
        row("th", ["Test", ...vectors.map((_, at) => String(at + 1)), "Effect"]),
        ...rows,
        row("th", ["Result", ...vectors.map((vector) => vector.slice(-1)), ""]),
      ]),
    ]);
  }

  /** @param {Line} line @returns {Omit<SourceLine, "notes"> & {notes: HTMLElement[]}} */
  function lineOf([number, count, ...regions]) {
    /** @type {Content[]} */
    const code = [];
    let className = count === null ? "" : count ? "covered" : "missed";
    for (let region = 0; region < regions.length; region += 2) {
      const [text, own] = [String(regions[region]), regions[region + 1]];
      if (own === 0 && count && text.trim()) className = "partial";
      if (own === 0 && count !== null) code.push(element("mark", { title: "Never ran" }, [text]));
      else if (typeof own === "number" && regions.length > 2 && !isBinary)
        code.push(element("span", { title: grouped(own) }, [text]));
      else code.push(text);
    }
    const title = typeof count === "number" && !isBinary ? grouped(count) : "";
    return {
      number: Number(number),
      counts: [typeof count === "number" ? countText(count) : ""],
      title,
      code,
      className,
      notes: [],
    };
  }

  /** A note whose content is made when it is opened. @param {string} caption @param {() => Content[]} fill */
  function inset(caption, fill) {
    const view = element("details", { className: "inset" }, [element("summary", {}, [caption])]);
    view.ontoggle = () => {
      if (view.childElementCount === 1) view.append(...fill());
      view.style.display = view.open ? "block" : "";
    };
    return view;
  }

  /** @param {string} name @param {Line[]} lines @param {Expansion[]} expansions */
  function linesInset(name, lines, expansions) {
    const ran = lines.filter(([, count]) => count).length;
    return inset(`${name}: ${ran} of ${lines.length} lines ran`, () => {
      const shown = lines.map(lineOf);
      noteExpansions(expansions, (number) => shown.find((line) => line.number === number)?.notes);
      const { view } = sourceView(["Count"], shown);
      view.firstChild?.remove();
      return [view];
    });
  }

  /** @typedef {(line: number) => HTMLElement[] | undefined} NotesOf */

  /** Instantiations often count a macro alike. @param {Expansion[]} expansions @param {NotesOf} notesOf */
  function noteExpansions(expansions, notesOf) {
    for (const [line, name, lines, inner] of distinct(expansions))
      notesOf(line)?.push(linesInset(name || "Macro", lines, inner));
  }

  /** @param {FileData} file @param {NotesOf} notesOf */
  function noteInstantiations({ functions, lines, textLines }, notesOf) {
    /** @param {Line} line @returns {Line} */
    const withText = (line) => {
      const number = Number(line[0]);
      if (line.length > 2 || number > textLines) return line;
      const texts = lines[number - 1].filter((part) => typeof part === "string");
      return [...line, texts.join(""), line[1]];
    };
    /** @type {Map<number, [string, Line[]][]>} */
    const groups = new Map();
    for (const [line, name, , own] of functions) {
      if (own && !groups.has(line)) groups.set(line, []);
      if (own) groups.get(line)?.push([name, own]);
    }
    for (const [line, members] of groups) {
      notesOf(line)?.push(
        inset(`${grouped(members.length)} instantiations`, () =>
          members.map(([name, own]) => linesInset(name, own.map(withText), [])),
        ),
      );
    }
  }

  /** @template T @param {T[]} items */
  function distinct(items) {
    return new Map(items.map((each) => [JSON.stringify(each), each])).values();
  }

  /**
   * The lines that keys jump to. Lines in a row that never ran are one stop. A line that ran but has
   * an uncovered branch is marked on the way.
   * @param {ReturnType<typeof lineOf>[]} lines
   */
  function findStops(lines) {
    /** @type {{code: number[], branches: number[]}} */
    const stops = { code: [], branches: [] };
    let previous = "";
    for (const line of lines) {
      if (line.className === "partial" || (line.className === "missed" && previous !== "missed"))
        stops.code.push(Number(line.number));
      previous = line.className || previous;
      if (
        line.className === "missed" ||
        !line.notes.some((note) => note.classList.contains("partial"))
      )
        continue;
      stops.branches.push(Number(line.number));
      line.className &&= "partial";
    }
    return stops;
  }

  /** @param {number} id @param {number} wantedLine */
  function showFile(id, wantedLine) {
    /** @type {FileData} */
    const file = readData(`file-${id}`);
    const lines = file.lines.map(lineOf);
    const indexOf = new Map(lines.map((line, at) => [line.number, at]));
    /** @param {number} number */
    const notesOf = (number) => lines[indexOf.get(number) ?? -1]?.notes;
    for (const branch of file.branches) notesOf(branch[0])?.push(branchView(branch));
    // The instantiations of a template often have the same test vectors.
    for (const decision of distinct(file.decisions))
      notesOf(decision.line)?.push(decisionView(decision));
    noteExpansions(file.expansions, notesOf);
    noteInstantiations(file, notesOf);
    const stops = findStops(lines);
    const { view, rows } = sourceView(["Count"], lines);
    const position = element("output", {}, [stops.code.length ? "" : "All code ran."]);
    let current = 0;
    /** @param {number} line */
    const goTo = (line) => {
      const row = rows[indexOf.get(line) ?? -1];
      if (!row) return;
      current = line;
      row.tabIndex = -1;
      row.focus({ preventScroll: true });
      row.scrollIntoView({ block: "center" });
      history.replaceState(
        null,
        "",
        `#${new URLSearchParams({ path: files[id].path, line: String(line) })}`,
      );
    };
    jump = (kind, step) => {
      const all = stops[kind];
      const line =
        step > 0
          ? (all.find((stop) => stop > current) ?? all[0])
          : (all.findLast((stop) => stop < current) ?? all.at(-1));
      if (!line) return;
      goTo(line);
      position.textContent = `Uncovered ${kind}: ${grouped(all.indexOf(line) + 1)} of ${grouped(all.length)}`;
    };
    for (const [at, row] of rows.entries())
      row.firstChild?.addEventListener("click", () => goTo(Number(lines[at].number)));

    const functions = element(
      "select",
      { ariaLabel: "Go to a function", hidden: !file.functions.length },
      [
        new Option("Go to a function…", "0"),
        ...file.functions.map(
          ([line, name, count]) =>
            new Option(`${name} (${count ? countText(count) : "never ran"})`, String(line)),
        ),
      ],
    );
    // Arrows change a closed list at once, so it keeps the focus.
    functions.onchange = () => {
      goTo(Number(functions.value));
      functions.focus({ preventScroll: true });
    };
    const bar = element("div", { className: "bar" }, [
      element(
        "button",
        { type: "button", disabled: !stops.code.length, onclick: () => jump("code", 1) },
        ["Next uncovered"],
      ),
      element(
        "button",
        { type: "button", disabled: !stops.code.length, onclick: () => jump("code", -1) },
        ["Previous"],
      ),
      functions,
      element("label", { hidden: !file.branches.length }, [
        element("input", { id: "branches", type: "checkbox", checked: true }),
        " Branches",
      ]),
      position,
      element("span", { className: "keys" }, [
        ...[
          ["n", "next"],
          ["p", "previous"],
          ["b", "next branch"],
          ["u", "up"],
        ].flatMap(([key, what]) => [element("kbd", {}, [key]), ` ${what}`]),
      ]),
    ]);
    const remark = element("p", { className: "remark", hidden: lines.length === file.textLines }, [
      file.textLines
        ? "The file is shorter than when it was compiled, so counts may stand at wrong lines."
        : "This page does not hold the file's text.",
    ]);
    showHeading(files[id].path, files[id].summary);
    content.replaceChildren(bar, remark, view);
    content.scrollTop = 0;
    content.tabIndex = -1;
    content.focus();
    goTo(wantedLine);
  }

  function wantedPath() {
    return indexPage
      ? files[0].path
      : (new URLSearchParams(location.hash.slice(1)).get("path") ?? top);
  }

  /** Shows what the address names. */
  function navigate() {
    const path = wantedPath();
    const id = files.findIndex((file) => file.path === path && !file.page);
    field.value = "";
    if (id >= 0) showFile(id, Number(new URLSearchParams(location.hash.slice(1)).get("line")));
    else showFolder(path.startsWith(top) && path.endsWith("/") ? path : top).focus();
  }

  /** @param {string} query */
  function search(query) {
    const filter = nameFilter(query);
    if (query)
      showEntries(
        top,
        files.filter((file) => filter(file.path.slice(top.length))),
      );
    else showFolder(top);
    history.replaceState(null, "", "#");
  }

  const field = startPage(search, () => content.querySelector("td")?.click(), {
    n: () => jump("code", 1),
    p: () => jump("code", -1),
    b: () => jump("branches", 1),
    B: () => jump("branches", -1),
    u: () => location.assign(linkTo(folderOf(wantedPath()))),
  });
  field.hidden = indexPage !== undefined;
  window.onhashchange = navigate;
  navigate();
}

showCoverage(readData("index"));

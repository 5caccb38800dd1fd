/* The page of a profile, or of the difference between two. stack_page.c writes its data. */
"use strict";

/**
 * @typedef {object} ProfileData
 * @property {{name: string, measure: string}[]} units in a difference: the base's, then the test's
 * @property {number} mainUnit
 * @property {number | null} similarity null unless it is a difference
 * @property {boolean} isEstimate
 * @property {[string, string, number][]} functions the name, a shorter one or "", and the tone
 * @property {number[]} depths by node; see Tree
 * @property {number[]} names by node: an index of `functions`
 * @property {number[][]} weights by unit and node, without those of callees
 * @property {number[][]} lines function, file, line, first line, and then self and total by unit
 * @property {number} context how many lines of text there are around each of those
 * @property {Record<number, {path: string, isNewer: boolean, text: Record<number, string>}>} files
 */

/** Weights are by unit. @typedef {{id: number, self: number[], total: number[]}} Weighed */

/** @param {number[]} depths @returns {Tree} */
function linkTree(depths) {
  const callers = new Uint32Array(depths.length);
  const ends = new Uint32Array(depths.length);
  const lastAtDepth = [0];
  for (let node = 1; node < depths.length; node++) {
    callers[node] = lastAtDepth[depths[node] - 1];
    lastAtDepth[depths[node]] = node;
  }
  for (let node = depths.length - 1; node >= 0; node--) {
    ends[node] ||= node + 1;
    ends[callers[node]] ||= ends[node];
  }
  return { depths, callers, ends };
}

/** @param {number} weight @param {string} measure */
function weightIn(weight, measure) {
  /** @type {Record<string, [number, string[]] | undefined>} */
  const scales = {
    bytes: [1024, ["B", "KiB", "MiB", "GiB", "TiB"]],
    nanoseconds: [1000, ["ns", "µs", "ms", "s"]],
  };
  const [step, names] = (Object.hasOwn(scales, measure) && scales[measure]) || [];
  if (!step || !names) return grouped(weight);
  let scale = 0;
  for (; weight >= step && scale + 1 < names.length; scale++) weight /= step;
  return `${scale ? weight.toFixed(weight < 100 ? 2 : 0) : weight} ${names[scale]}`;
}

/** @param {ProfileData} data */
function showProfile(data) {
  const [BASE, TEST] = [0, 1];
  const isDifference = data.similarity !== null;
  const about = data.isEstimate ? "≈" : "";
  const tree = linkTree(data.depths);
  const { callers, ends } = tree;
  const totals = data.weights.map((weights) => {
    const sums = Float64Array.from(weights);
    for (let node = sums.length - 1; node > 0; node--) sums[callers[node]] += sums[node];
    return sums;
  });
  let unit = isDifference ? TEST : data.mainUnit;
  let chosen = -1;
  /** By function; empty without a search. @type {boolean[]} */
  let isMatch = [];
  /** The outermost matching nodes, widest first. @type {number[]} */
  let matches = [];
  let matchAt = -1;

  /**
   * Adds up the nodes by key. A stack counts once for a total, however often it recurses.
   * @param {(node: number) => number} keyOf negative for a node that has no part
   */
  function addUp(keyOf) {
    /** @type {Map<number, Weighed & {countedUntil: number}>} */
    const sums = new Map();
    for (let node = 1; node < ends[0]; node++) {
      const id = keyOf(node);
      if (id < 0) continue;
      let sum = sums.get(id);
      if (!sum)
        sums.set(
          id,
          (sum = { id, self: totals.map(() => 0), total: totals.map(() => 0), countedUntil: 0 }),
        );
      const isOutermost = node >= sum.countedUntil;
      for (let each = 0; each < totals.length; each++) {
        sum.self[each] += data.weights[each][node];
        if (isOutermost) sum.total[each] += totals[each][node];
      }
      if (isOutermost) sum.countedUntil = ends[node];
    }
    return sums;
  }
  const functions = addUp((node) => data.names[node]);

  /** @param {number} id */
  const nameOf = (id) => data.functions[id][0];
  /** @param {number} id */
  const labelOf = (id) => data.functions[id][1] || nameOf(id);
  /** @param {number[]} weights */
  const shareOf = (weights, of = unit) => weights[of] / totals[of][0] || 0;
  /** @param {number[]} weights */
  const changeOf = (weights) => shareOf(weights, TEST) - shareOf(weights, BASE);
  /** @param {number} node */
  const totalOf = (node) => totals.map((sums) => sums[node]);
  /** @param {Weighed} row */
  const hasWeight = (row) => isDifference || row.total[unit] > 0;
  /** @param {number} weight */
  const amount = (weight, of = unit) => about + weightIn(weight, data.units[of].measure);

  /** In percentage points. @param {number} change */
  function points(change) {
    const digits = Math.abs(change * 100).toFixed(2);
    return Number(digits) ? `${change > 0 ? "+" : "−"}${digits}` : digits;
  }

  /** @param {number[]} weights */
  function describe(weights) {
    const share = percent(shareOf(weights));
    if (isDifference)
      return `${percent(shareOf(weights, BASE))} → ${share} (${points(changeOf(weights))} points)`;
    return `${share} (${amount(weights[unit])})`;
  }

  /** @param {Omit<Weighed, "id">} row */
  const describeBoth = (row) => `Total ${describe(row.total)} · Self ${describe(row.self)}`;

  /** @param {string} title @param {"self" | "total"} part @returns {Column<Weighed>} */
  function shareColumn(title, part) {
    const key = (/** @type {Weighed} */ row) => shareOf(row[part]);
    return {
      title,
      key,
      cell: (row) =>
        withShare(
          element("span", { className: "share", title: describe(row[part]) }, [
            about + percent(key(row)),
          ]),
          key(row),
        ),
    };
  }

  /** A change ranks by its size. @param {"self" | "total"} part @returns {Column<Weighed>} */
  function changeColumn(part) {
    return {
      title: "Change",
      key: (row) => Math.abs(changeOf(row[part])),
      cell: (row) => {
        const text = points(changeOf(row[part]));
        return element("span", { className: { "+": "more", "−": "less" }[text[0]] ?? "" }, [text]);
      },
    };
  }

  /** @param {string} title @returns {Column<Weighed>} */
  function nameColumn(title) {
    return {
      title,
      isName: true,
      rises: true,
      key: (row) => nameOf(row.id),
      cell: (row) => labelOf(row.id),
    };
  }

  /** @type {Column<Weighed>} */
  const amountColumn = {
    title: "Amount",
    key: (row) => row.self[unit],
    cell: (row) => element("small", {}, [amount(row.self[unit])]),
  };
  const columns = [
    shareColumn("Self", "self"),
    isDifference ? changeColumn("self") : amountColumn,
    shareColumn("Total", "total"),
  ];
  if (isDifference) columns.push(changeColumn("total"));
  const table = sortedTable(
    [...columns, nameColumn("Function")],
    isDifference ? 1 : 0,
    (row) => choose(row.id),
    (row) => row.id === chosen,
  );

  /** @param {string} title @param {(node: number) => number} keyOf */
  function neighbors(title, keyOf) {
    const shares = isDifference
      ? [shareColumn("Total", "total"), changeColumn("total")]
      : [shareColumn("Total", "total")];
    const list = sortedTable([...shares, nameColumn(title)], shares.length - 1, (row) => {
      choose(row.id);
      byId("details").focus();
    });
    list.show([...addUp(keyOf).values()].filter(hasWeight));
    return list.view;
  }

  /** The sampled lines of one function in one file, amid their text. @param {number[][]} entries @param {number} most */
  function annotate(entries, most) {
    const file = data.files[entries[0][1]];
    const weighed = new Map(
      entries.map((entry) => [entry[2], entry.slice(4 + 2 * unit, 6 + 2 * unit)]),
    );
    const shown = new Set(weighed.keys());
    for (const [, , line, firstLine] of entries) {
      const start = Math.max(line - data.context, firstLine <= line ? firstLine : 0);
      for (let near = start; line && near <= line + data.context; near++)
        if (near in file.text) shown.add(near);
      if (firstLine in file.text) shown.add(firstLine);
    }
    const hasText = [...shown].some((number) => number in file.text);
    /** @type {SourceLine[]} */
    const lines = [];
    for (const number of [...shown].sort((a, b) => a - b)) {
      const weights = weighed.get(number) ?? [0, 0];
      const previous = Number(lines.at(-1)?.number);
      if (hasText && previous + 1 < number)
        lines.push({ number: "⋯", counts: ["", ""], code: [], className: "gap" });
      lines.push({
        number: number || "no line",
        counts: weights.map((weight) => (weight ? about + percent(weight / totals[unit][0]) : "")),
        title: weights[1] ? `Self ${amount(weights[0])}, total ${amount(weights[1])}` : "",
        code: [file.text[number] ?? ""],
        className: weights[1] ? "hot" : "",
        share: weights[1] / most,
      });
    }
    const remarks = [];
    if (!hasText) remarks.push("This page does not hold the file's text.");
    if (hasText && file.isNewer)
      remarks.push("The file is newer than the binary, so its lines may have moved.");
    if (isDifference) remarks.push("These figures are of the second profile.");
    return [
      element("h3", {}, [file.path]),
      ...remarks.map((remark) => element("p", { className: "remark" }, [remark])),
      sourceView(["Self", "Total"], lines).view,
    ];
  }

  /** @param {number} id */
  function choose(id) {
    const row = functions.get(id);
    if (!row) return;
    chosen = id;
    table.markCurrent();
    /** @param {number[]} entry */
    const weightOf = (entry) => entry[5 + 2 * unit];
    const lines = data.lines
      .filter((entry) => entry[0] === id && weightOf(entry) > 0)
      .sort((a, b) => weightOf(b) - weightOf(a));
    const files = [...new Set(lines.map((entry) => entry[1]))];
    byId("details").replaceChildren(
      element("h2", {}, [nameOf(id)]),
      element("p", { className: "remark" }, [describeBoth(row)]),
      element("div", { className: "neighbors" }, [
        neighbors("Callers", (node) =>
          data.names[node] === id && callers[node] ? data.names[callers[node]] : -1,
        ),
        neighbors("Callees", (node) =>
          callers[node] && data.names[callers[node]] === id ? data.names[node] : -1,
        ),
      ]),
      ...files.flatMap((file) =>
        annotate(
          lines.filter((entry) => entry[1] === file),
          weightOf(lines[0]),
        ),
      ),
    );
    byId("details").scrollTop = 0;
  }

  /** In a difference, both shares count, so that a frame which only one side has is seen. @param {number} node */
  function widthOf(node) {
    return isDifference
      ? totals[BASE][node] / totals[BASE][0] + totals[TEST][node] / totals[TEST][0]
      : totals[unit][node];
  }

  /** @param {number} node */
  function colorOf(node) {
    if (node === 0) return "tone-0";
    if (isMatch.length) return isMatch[data.names[node]] ? "match" : "other";
    if (!isDifference) return `tone-${data.functions[data.names[node]][2]}`;
    const change = changeOf(totalOf(node)) / widthOf(node);
    const level = [0.02, 0.1, 0.33].filter((least) => Math.abs(change) >= least).length;
    return level ? `${change > 0 ? "more" : "less"}-${level}` : "tone-0";
  }

  const reset = /** @type {HTMLButtonElement} */ (byId("reset"));
  const graph = flameGraph(byId("flame"), tree, {
    width: widthOf,
    label: (node) => (node ? labelOf(data.names[node]) : "all"),
    className: colorOf,
    point: (node) => {
      const figures = describeBoth({
        total: totalOf(node),
        self: data.weights.map((weights) => weights[node]),
      });
      byId("status").replaceChildren(
        element("strong", {}, [node ? labelOf(data.names[node]) : "all"]),
        ` · ${figures}`,
      );
    },
    zoomed: (node) => {
      reset.disabled = node === 0;
      if (node) choose(data.names[node]);
    },
  });

  /** @param {string} query */
  function search(query) {
    const filter = nameFilter(query);
    isMatch = query ? data.functions.map(([name]) => filter(name)) : [];
    matches = [];
    matchAt = -1;
    for (let node = 1; query && node < ends[0];) {
      const isFound = isMatch[data.names[node]] && widthOf(node) > 0;
      if (isFound) matches.push(node);
      node = isFound ? ends[node] : node + 1;
    }
    matches.sort((a, b) => widthOf(b) - widthOf(a));
    const matched = totals.map((sums) => matches.reduce((sum, node) => sum + sums[node], 0));
    byId("matches").textContent =
      query && (matches.length ? `Matched ${describe(matched)}` : "Nothing matches");
    table.show(
      [...functions.values()].filter((row) => hasWeight(row) && (!query || isMatch[row.id])),
    );
    graph.layOut();
  }

  /** @param {number} step */
  function nextMatch(step) {
    if (!matches.length) return;
    matchAt = (Math.max(matchAt, -step) + step + matches.length) % matches.length;
    byId("flame").focus();
    graph.moveTo(matches[matchAt]);
    choose(data.names[matches[matchAt]]);
  }

  const field = startPage(search, () => nextMatch(1), {
    n: () => nextMatch(1),
    N: () => nextMatch(-1),
    Escape: () => graph.zoomTo(0),
  });

  function showUnit() {
    /** @param {number} of */
    const whole = (of) => `${amount(totals[of][0], of)} ${data.units[of].name}`;
    const facts = [isDifference ? `${whole(BASE)} → ${whole(TEST)}` : whole(unit)];
    if (data.similarity !== null)
      facts.push(`similarity of stacks ${(data.similarity * 100).toFixed(3)}%`);
    if (data.isEstimate)
      facts.push("≈ marks counts that are estimated from samples without branch records");
    byId("facts").textContent = facts.join(" · ");
    search(field.value);
    graph.zoomTo(0);
    if (chosen >= 0) choose(chosen);
    else byId("functions").querySelector("td")?.click();
  }

  const units = /** @type {HTMLSelectElement} */ (byId("unit"));
  units.append(...data.units.map(({ name }, index) => new Option(name, "", false, index === unit)));
  units.hidden = isDifference || data.units.length < 2;
  units.onchange = () => {
    unit = units.selectedIndex;
    showUnit();
  };
  reset.onclick = () => {
    byId("flame").focus();
    graph.zoomTo(0);
  };
  byId("legend").hidden = !isDifference;
  byId("functions").append(table.view);
  showUnit();
}

showProfile(readData("profile"));
